"""The training loop: seeded, resumable, and bounded by steps or by time."""

import copy
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from detection.inference.contrast import equalised
from detection.inference.suppression import berry_scores, suppress
from detection.inference.tiling import candidates_in
from detection.training.batches import Batch, Batches, Picture
from detection.training.dataset import Labelled
from detection.training.errors import DataError
from detection.training.metrics import figures, unbiased_score
from detection.training.models import KINDS, Model
from detection.training.optimiser import Optimiser

WARM_UP, COOL_DOWN = 0.02, 0.7  # shares of the run over which the rate rises from, and falls to, nearly nothing
AVERAGED_STEPS = 300  # the saved weights are a moving average over about this many steps
CHECKPOINT_SECONDS = 300
MAX_GRADIENT = 10.0


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The rate follows `steps` where they are given, so that a run can be repeated exactly, and else `minutes`."""

    steps: int | None = None
    minutes: float | None = None
    batch: int = 16
    size: int = 256
    rate: float = 0.003
    frozen: float = 0.0  # the share of the run, from its start, in which the backbone stays as it is
    seed: int = 0
    restage: bool = False  # let colour settle labels between immature and semi-ripe

    def progress(self, step: int, seconds: float) -> float:
        return step / self.steps if self.steps else seconds / 60 / (self.minutes or 1)

    def ended(self, step: int, seconds: float) -> bool:
        return self.progress(step, seconds) >= 1 or (self.minutes is not None and seconds >= self.minutes * 60)

    def rate_at(self, progress: float) -> float:
        return self.rate * max(0.01, min(progress / WARM_UP, 1, (1 - progress) / COOL_DOWN))


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 only where the hardware has it; emulated, it is several times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Trainer:
    """Keeps a run in `folder`: model.safetensors, the state to resume from, and a line of history per checkpoint."""

    def __init__(self, model: Model, folder: Path, schedule: Schedule) -> None:
        self.model, self.folder, self.schedule = model, folder, schedule
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.dtype = fastest_dtype(self.device)
        model.network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = Model(model.design, copy.deepcopy(model.network).eval())
        self.optimiser = Optimiser(model.network, self.dtype)
        self.step, self.seconds = 0, 0.0
        self.state_file = folder / "state.pt"
        if self.state_file.exists():
            state = torch.load(self.state_file, self.device, weights_only=True)
            model.network.load_state_dict(state["network"])
            self.average.network.load_state_dict(state["average"])
            self.optimiser.load_state_dict(state["optimiser"])
            self.step, self.seconds = state["step"], state["seconds"]

    def run(
        self,
        train: list[Labelled],
        val: list[Labelled],
        partial: list[Labelled],
        report: Callable[[float, dict[str, float]], None],
    ) -> Model:
        """`report` gets the progress and the latest figures after every step. Ctrl-C saves before it ends the run."""
        if not any(len(item.berries) for item in train):
            raise DataError(
                "The training pictures have no labelled berries. Are the labels in labels/, beside images/?"
            )
        design, schedule, network = self.model.design, self.schedule, self.model.network
        self.folder.mkdir(parents=True, exist_ok=True)
        batches = Batches(
            train,
            partial,
            berry_px=design.berry_px,
            clahe=design.clahe,
            size=schedule.size,
            seed=schedule.seed,
            restage=schedule.restage,
        )
        pictures = [Picture.load(item, design.berry_px, enlarge=True) for item in val]
        averaged, current = (
            [tensor for tensor in module.state_dict().values() if tensor.is_floating_point()]
            for module in (self.average.network, network)
        )
        losses: list[float] = []
        latest: dict[str, float] = {}
        saved_at, started = self.seconds, time.monotonic() - self.seconds
        try:
            while not schedule.ended(self.step, self.seconds):
                progress = schedule.progress(self.step, self.seconds)
                losses.append(self._learn(batches, progress))
                self.step += 1
                torch._foreach_lerp_(averaged, current, 1 / min(AVERAGED_STEPS, 1 + self.step / 20))
                self.seconds = time.monotonic() - started
                if self.seconds - saved_at > CHECKPOINT_SECONDS or schedule.ended(self.step, self.seconds):
                    self._save()
                    latest = self._record(pictures, float(np.mean(losses)))
                    saved_at, losses = self.seconds, losses[-1:]
                report(progress, latest | {"step": self.step, "loss": float(np.mean(losses[-50:]))})
        except KeyboardInterrupt:
            self._save()
            raise
        return self.average

    def _learn(self, batches: Batches, progress: float) -> float:
        network, frozen = self.model.network, progress < self.schedule.frozen
        network.train()
        network.get_submodule("backbone").train(not frozen).requires_grad_(not frozen)
        torch.manual_seed(self.schedule.seed * 1_000_003 + self.step)
        loss = self._loss(batches.batch(self.step, self.schedule.batch).to(self.device))
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT, error_if_nonfinite=True, foreach=True)
        self.optimiser.step(self.schedule.rate_at(progress))
        return loss.item()

    def _loss(self, batch: Batch) -> Tensor:
        with self._autocast():
            output = self.model.network(batch.images)
        return KINDS[self.model.design.network].loss(output, batch)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16)

    def _save(self) -> None:
        state = {
            "network": self.model.network.state_dict(),
            "average": self.average.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "step": self.step,
            "seconds": self.seconds,
        }
        self.average.save(self.folder / "model.safetensors")
        draft = self.folder / "state.part"
        torch.save(state, draft)
        draft.replace(self.state_file)

    @torch.no_grad()
    def _record(self, pictures: list[Picture], loss: float) -> dict[str, float]:
        """Figures on `val` at the scale that its labels give; `bluecast-model evaluate` also finds the scale."""

        def run(tile: np.ndarray) -> np.ndarray:
            with self._autocast():
                images = torch.tensor(tile[None], device=self.device).permute(0, 3, 1, 2) / 255
                found = self.average.candidates(images)[0].float().cpu().numpy()
            return np.asarray(found[berry_scores(found) >= 0.02])

        clahe = self.model.design.clahe
        pairs = [(suppress(candidates_in(equalised(p.pixels, clahe), run, 640)), p.berries) for p in pictures]
        line = {"step": self.step, "minutes": round(self.seconds / 60, 1), "loss": round(loss, 4)}
        if pairs:
            line |= figures(pairs, unbiased_score(pairs))
        with (self.folder / "history.jsonl").open("a", encoding="utf-8") as history:
            print(json.dumps(line), file=history)
        return line
