"""A float graph of convolutions in 8-bit arithmetic, with ranges taken from real photos."""

import logging
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from detection.inference.contrast import equalised
from detection.inference.manifest import TILE_STEP_PX
from detection.inference.session import INPUT
from detection.training.batches import Picture, Pixels
from detection.training.dataset import Labelled
from detection.training.doubling import replace_resizes
from detection.training.models import Design

OPERATORS = ["Conv", "Relu", "Add", "Concat", "Resize", "MaxPool", "Slice"]
LAYERS = re.compile(r"/(backbone|neck(?!/attention)|head(?!/stage))/")  # gates, scores and boxes stay in floats
WEIGHT_STEPS = 64  # either side of zero: on AVX2 without VNNI, a sum of two full 8-bit products would saturate
CALIBRATION_PHOTOS, CALIBRATION_PX = 32, 8 * TILE_STEP_PX


def calibration_crops(labelled: list[Labelled], design: Design) -> list[Pixels]:
    """One from each of some photos, at the working scale and around a berry."""
    crops = []
    for item in labelled[:: -(-len(labelled) // CALIBRATION_PHOTOS)]:
        picture = Picture.load(item, design.berry_px, enlarge=True)
        centre = picture.berries.centres[0] if len(picture.berries) else np.zeros(2)
        left, top = (centre - CALIBRATION_PX / 2).clip(0).astype(int)
        crop = equalised(picture.pixels, design.clahe)[top : top + CALIBRATION_PX, left : left + CALIBRATION_PX]
        # A white and a black line give the input its whole range, so that pixels are 8-bit values as they come.
        crop = np.pad(crop, [(0, CALIBRATION_PX - side) for side in crop.shape[:2]] + [(0, 0)], "reflect")
        crop[0], crop[-1] = 255, 0
        crops.append(crop)
    return crops


class _Feed(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, crops: list[Pixels]) -> None:
        self.inputs = ({INPUT: crop[None].astype(np.float32)} for crop in crops)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.inputs, None)


def _round_kernels(graph: onnx.GraphProto) -> None:
    """Onto the quantiser's grid, handing each weight's rounding error to the next.

    Neighbouring pixels are nearly equal, so it is the sum of a kernel's errors that matters. This keeps it near zero.
    """
    for tensor in graph.initializer:
        if len(tensor.dims) == 4 and tensor.dims[2] > 1:
            weights = numpy_helper.to_array(tensor).reshape(tensor.dims[0], -1).astype(float)
            step = abs(weights).max(1, keepdims=True).clip(1e-12) / WEIGHT_STEPS
            rounded = np.diff((weights / step).cumsum(1).round(), prepend=0) * step
            tensor.CopyFrom(numpy_helper.from_array(rounded.reshape(tensor.dims).astype(np.float32), tensor.name))


def quantised(graph: onnx.ModelProto, crops: list[Pixels]) -> onnx.ModelProto:
    """`graph` takes pixels as floats in 0..255, and the result takes them as bytes."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "graph.onnx"
        _round_kernels(graph.graph)
        onnx.save(graph, file)
        logging.disable(logging.WARNING)  # the quantiser warns of every integer tensor that it leaves alone
        try:
            quantization.quant_pre_process(file, file, skip_symbolic_shape=True)
            quantization.quantize_static(
                file,
                file,
                _Feed(crops),
                op_types_to_quantize=OPERATORS,
                nodes_to_quantize=[node.name for node in graph.graph.node if LAYERS.match(node.name)],
                per_channel=True,
                reduce_range=True,  # to WEIGHT_STEPS
                activation_type=quantization.QuantType.QUInt8,
                weight_type=quantization.QuantType.QInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        result = onnx.load(file)
    entry = next(node for node in result.graph.node if node.op_type == "QuantizeLinear")
    entry.CopyFrom(onnx.helper.make_node("Identity", entry.input[:1], entry.output))
    result.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    replace_resizes(result.graph)
    del result.graph.value_info[:]
    return result
