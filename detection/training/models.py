"""A network together with how its input is prepared, saved as plain weights and JSON: never as a pickle."""

import copy
import inspect
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from detection.inference.manifest import ModelError
from detection.networks.aifi import AIFI
from detection.networks.bmdnet import BMDNet
from detection.networks.brdetr import BRDETR
from detection.networks.widths import Widths, narrow
from detection.training.anchor_loss import anchor_loss
from detection.training.batches import Batch
from detection.training.query_loss import query_loss

REFERENCE_PX = 640  # the size at which both papers count FLOPs


class Kind(NamedTuple):
    """A network has a `backbone`, a `neck`, and `candidates(images)` giving (B, N, 7): box and stage probabilities."""

    build: Callable[..., nn.Module]
    loss: Callable[[Any, Batch], Tensor]


KINDS = {"bmdnet-yolo": Kind(BMDNet, anchor_loss), "br-detr": Kind(BRDETR, query_loss)}


@dataclass(frozen=True)
class Design:
    """Travels with the weights from training to the manifest, so that the two cannot disagree."""

    network: str = "bmdnet-yolo"
    options: dict[str, Any] = field(default_factory=dict)  # the network's keyword arguments
    berry_px: float = 26  # the working scale: a photo is resized to make its median berry this large
    near_gain: float = 0  # how far that size grows in a close-up
    clahe: float | None = None  # the clip limit
    licence: str = ""  # inherited by every model that is trained on from these weights
    commercial_use: bool = True
    widths: Widths | None = None  # of the layers that pruning has narrowed


@dataclass(frozen=True)
class Model:
    design: Design
    network: nn.Module

    @classmethod
    def untrained(cls, design: Design) -> Self:
        if design.network not in KINDS:
            raise ModelError(f"There is no network {design.network!r}; choose {' or '.join(KINDS)}.")
        build = KINDS[design.network].build
        defaults = {name: option.default for name, option in inspect.signature(build).parameters.items()}
        for name, value in design.options.items():
            if name not in defaults:
                raise ModelError(f"{design.network} has no such option: {name}. It has {', '.join(defaults)}.")
            if type(value) is not type(defaults[name]):  # gd=off would otherwise count as true
                wanted = "true or false" if isinstance(defaults[name], bool) else f"a name, such as {defaults[name]}"
                raise ModelError(f"The option {name} is {wanted}, not {value}.")
        try:
            network = build(**design.options)
        except KeyError as error:
            raise ModelError(f"No option of {design.network} can be {error}.") from error
        narrow(network, design.widths or {})
        return cls(design, network)

    @classmethod
    def load(cls, path: Path) -> Self:
        """From a .safetensors file, the .onnx beside it, or a training run's folder."""
        path = path / "model.safetensors" if path.is_dir() else path.with_suffix(".safetensors")
        try:
            with safe_open(path, "pt") as file:
                model = cls.untrained(Design(**json.loads(file.metadata()["design"])))
                model.network.load_state_dict({name: file.get_tensor(name) for name in file.keys()})  # noqa: SIM118
        except (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ModelError(f"{path} does not hold Bluecast weights: {error}") from error
        return model

    def save(self, path: Path) -> None:
        """Matrices go in half precision, which halves the file and moves no count."""
        weights = {
            name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous()
            for name, tensor in self.network.state_dict().items()
        }
        draft = path.with_suffix(".part")
        draft.write_bytes(save(weights, {"design": json.dumps(asdict(self.design))}))
        draft.replace(path)

    def candidates(self, images: Tensor) -> Tensor:
        found: Tensor = self.network.candidates(images)  # type: ignore[operator]
        return found

    def deployed(self, *, half: bool = False) -> nn.Module:
        """A copy for export, with RepBN folded away. `half` puts backbone and neck in FP16; boxes need all 32 bits."""
        network = copy.deepcopy(self.network).cpu().eval()
        for layer in list(network.modules()):
            if isinstance(layer, AIFI):
                layer.fold()
        if half:
            backbone, neck = (network.get_submodule(name).half() for name in ("backbone", "neck"))
            backbone.register_forward_pre_hook(lambda _, images: images[0].half())
            neck.register_forward_hook(lambda _, __, maps: [x.float() for x in maps])
        return network

    def size(self) -> dict[str, float]:
        """At 640 px, with FLOPs as twice the multiply-adds."""
        self.network.eval()
        with FlopCounterMode(display=False) as counter, torch.no_grad():
            self.candidates(torch.zeros(1, 3, REFERENCE_PX, REFERENCE_PX).to(next(self.network.parameters())))
        parameters = sum(weight.numel() for weight in self.network.parameters())
        return {"parameters": parameters, "gflops": round(counter.get_total_flops() / 1e9, 3)}
