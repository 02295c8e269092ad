"""Whether CLAHE, filled-in labels or a pretrained teacher help a short run, judged on `val`.

python -m benchmarks.detector_trials [FOLDER]

It shares its baseline with `bluecast-model ablate transfer --steps 800 --batch 8 --out FOLDER`. The teacher needs timm.
"""

import sys
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.detector_data import FIELD
from detection.berries import Berries
from detection.inference.manifest import STARTER, load_manifest
from detection.training import ablation, evaluation, runs
from detection.training.batches import Batch
from detection.training.dataset import Labelled
from detection.training.export import export
from detection.training.models import Design, Model
from detection.training.trainer import Schedule, Trainer

SCHEDULE, SEEDS = Schedule(steps=800, batch=8), 2
TRIALS = ("clahe", "filled", "teacher")
FIGURES = ("ap50_any_berry", "map50", "count_wape", "ripe_share_mae")
CLAHE = 2.0
TEACHER, TEACHER_GAIN = "resnet18.a1_in1k", 2.0


def unlikeness(ours: Tensor, theirs: Tensor) -> Tensor:
    """One less the linear CKA of two feature maps, which may differ in channels."""
    x, y = (cells - cells.mean(0) for cells in (each.float().movedim(1, -1).flatten(0, 2) for each in (ours, theirs)))
    return 1 - (x.T @ y).square().sum() / ((x.T @ x).norm() * (y.T @ y).norm())


class Taught(Trainer):
    """Also draws the backbone's three maps toward those of an ImageNet network."""

    def __init__(self, model: Model, folder: Path, schedule: Schedule) -> None:
        import timm

        super().__init__(model, folder, schedule)
        teacher = timm.create_model(TEACHER, pretrained=True, features_only=True, out_indices=(2, 3, 4))
        self.teacher = teacher.eval().to(self.device, memory_format=torch.channels_last)
        self.mean, self.std = (
            torch.tensor(teacher.pretrained_cfg[name], device=self.device)[:, None, None] for name in ("mean", "std")
        )
        model.network.get_submodule("backbone").register_forward_hook(lambda *seen: setattr(self, "maps", seen[2]))

    def _loss(self, batch: Batch) -> Tensor:
        loss = super()._loss(batch)
        with torch.no_grad(), self._autocast():
            taught = self.teacher((batch.images - self.mean) / self.std)
        return loss + TEACHER_GAIN * torch.stack(list(map(unlikeness, self.maps, taught))).mean()


def filled_in(train: list[Labelled]) -> list[Labelled]:
    """Adds the berries that the starter counts and whose centres lie in no label. Those are model-labelled."""
    filled, least = [], load_manifest(STARTER).min_score
    for item, (found, known) in zip(train, evaluation.detect_all(STARTER, train), strict=True):
        found = found[found.scores >= least]
        centres = found.centres[:, None]
        inside = ((known.boxes[:, :2] <= centres) & (centres <= known.boxes[:, 2:])).all(2).any(1)
        filled.append(replace(item, berries=Berries.join([known, found[~inside]])))
    print(f"Filled in: {sum(len(item.berries) for item in filled) / sum(len(item.berries) for item in train) - 1:+.1%}")
    return filled


def trial(name: str, row: ablation.Row, folder: Path, seed: int) -> dict[str, float]:
    path = folder / name / f"seed-{seed}" / "model.onnx"
    if not runs.figures_of(path.parent):
        train, val = runs.train_and_val(FIELD)
        model = runs.fresh(Design(row.network, row.options, clahe=CLAHE if name == "clahe" else None), seed)
        schedule = replace(SCHEDULE, seed=seed)
        trainer = (Taught if name == "teacher" else Trainer)(model, path.parent, schedule)
        trainer.run(filled_in(train) if name == "filled" else train, val, [], lambda *_: None)
        export(Model.load(path.parent), path, name, val)
    return runs.figures_of(path.parent)


def main(out: str = "runs/ablation") -> None:
    folder, row = Path(out), ablation.table("transfer", "small")["bmdnet"]
    study = ablation.Study(folder, FIELD, SCHEDULE, coffee=None, licence=None, non_commercial=False)
    study.claim()
    study.run([row], SEEDS)
    baseline = [trial(row.changes, row, folder, seed) for seed in range(SEEDS)]
    for name in (row.changes, *TRIALS):
        results = [trial(name, row, folder, seed) for seed in range(SEEDS)]
        for figure in FIGURES:
            scores = ([each[figure] for each in figures] for figures in (results, baseline))
            print(name, figure, ablation.compared(*scores), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
