"""Doubling an 8-bit map by copying whole pixels and lines, where ONNX Runtime's Resize works byte by byte."""

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.helper import make_node

CONSTANTS = {"doubling/sides": [1, 2, 2, 1], "doubling/lines": [1, 0, -1]}


def replace_resizes(graph: onnx.GraphProto) -> None:
    """In a quantised BMDNet-YOLO, where every Resize doubles a map and keeps its scale. No value changes."""
    maker = {name: node for node in graph.node for name in node.output}
    nodes = []
    for node in graph.node:
        source = maker.get(node.input[0]) if node.input else None
        if node.op_type == "QuantizeLinear" and source and source.op_type == "Resize":
            nodes += _doubled(maker[source.input[0]].input[0], node.output[0])
        elif node.op_type != "Resize":
            nodes.append(node)
    read = {name for node in nodes for name in node.input} | {output.name for output in graph.output}
    tensors = [tensor for tensor in graph.initializer if tensor.name in read]
    tensors += [numpy_helper.from_array(np.array(values, np.int64), name) for name, values in CONSTANTS.items()]
    del graph.node[:], graph.initializer[:]
    graph.node.extend(node for node in nodes if read.intersection(node.output))  # less what fed only a Resize
    graph.initializer.extend(tensors)


def _doubled(source: str, target: str) -> list[onnx.NodeProto]:
    """The runtime keeps 8-bit maps with channels last, so it drops both transposes."""
    cells, shape, grown, pairs, lines, twice, result = (f"{target}/{step}" for step in range(7))
    return [
        make_node("Transpose", [source], [cells], perm=[0, 2, 3, 1]),
        make_node("Shape", [cells], [shape]),
        make_node("Mul", [shape, "doubling/sides"], [grown]),
        make_node("Concat", [cells, cells], [pairs], axis=3),
        make_node("Reshape", [pairs, "doubling/lines"], [lines]),
        make_node("Concat", [lines, lines], [twice], axis=2),
        make_node("Reshape", [twice, grown], [result]),
        make_node("Transpose", [result], [target], perm=[0, 3, 1, 2]),
    ]
