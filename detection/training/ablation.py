"""The papers' tables as experiments: every row at one budget, with seeds, judged on `val` against the table's first."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from detection.inference.manifest import ModelError, load_manifest
from detection.training import pruning, runs, transfer
from detection.training.errors import DataError
from detection.training.models import Design, Model
from detection.training.trainer import Schedule

FIGURES = ("ap50_any_berry", "map50")
FINE_TUNING_SHARE = 0.25  # of the steps
NOT_RUN = "not run"
# Each row's name is the paper's, and its letters are the changes that are on.
BMDNET_TABLE_4 = dict(zip("abcdefghij", ("", "F", "C", "W", "H", "FC", "FW", "CW", "FCW", "FCWH"), strict=True))
BRDETR_TABLE_4 = dict(zip("123456", ("", "R", "G", "F", "FR", "FRG"), strict=True))


class Row(NamedTuple):
    network: str
    options: dict[str, Any]
    pruned_by: str | None = None
    after_coffee: bool = False

    @property
    def changes(self) -> str:
        """Also the name of the row's folder, so that two tables share a run."""
        on = [name if value is True else value for name, value in self.options.items() if value not in (False, "none")]
        return "+".join(filter(None, [self.network, *on, self.pruned_by, "coffee" * self.after_coffee]))


def _bmdnet(on: str, attention: str = "none") -> Row:
    switches = {"fasterpw": "F" in on, "weighted_concat": "W" in on, "hetconv_head": "H" in on}
    return Row("bmdnet-yolo", switches | {"attention": "ca" if "C" in on else attention})


def table(name: str, size: str) -> dict[str, Row]:
    """Rows by name, the baseline first. `size` is BR-DETR's."""
    detr = {
        row: Row("br-detr", {"size": size, "fasternet": "F" in on, "repbn": "R" in on, "gd": "G" in on})
        for row, on in BRDETR_TABLE_4.items()
    }
    plain = {"yolov8n": _bmdnet(""), "bmdnet": _bmdnet("FCWH")}
    tables = {
        "bmdnet-yolo": {row: _bmdnet(on) for row, on in BMDNET_TABLE_4.items()},
        "attention": {kind: _bmdnet("", kind) for kind in ("none", "se", "cbam", "eca", "ca")},
        "transfer": plain | {f"{row}-coffee": design._replace(after_coffee=True) for row, design in plain.items()},
        "br-detr": detr | {"7": detr["6"]._replace(pruned_by="random")},
        "pruning": {"whole": detr["6"]} | {way: detr["6"]._replace(pruned_by=way) for way in pruning.IMPORTANCE},
    }
    if name not in tables:
        raise ModelError(f"There is no table {name!r}; choose one of {', '.join(tables)}.")
    return tables[name]


def chosen(rows: dict[str, Row], names: list[str] | None) -> list[Row]:
    """In the order to run them: the baseline, then from the last, which is the paper's own design."""
    wanted = [name.lower() for name in names or reversed(rows)]
    if unknown := [name for name in wanted if name not in rows]:
        raise ModelError(f"This table has no row {unknown[0]!r}; it has {', '.join(rows)}.")
    return [rows[name] for name in dict.fromkeys([next(iter(rows)), *wanted])]


@dataclass(frozen=True)
class Study:
    folder: Path
    data: Path
    schedule: Schedule
    coffee: Path | None
    licence: str | None
    non_commercial: bool

    def claim(self) -> None:
        """Runs at different budgets must never meet in one table."""
        budget = {name: getattr(self.schedule, name) for name in ("steps", "batch", "size")}
        begun = any(self.folder.glob("**/state.pt"))
        runs.claim(self.folder / "study.json", {"data": str(self.data.resolve()), **budget}, begun=begun)

    def run(self, rows: list[Row], seeds: int) -> None:
        if self.coffee is None and any(row.after_coffee for row in rows):
            raise DataError("The transfer table needs --coffee.")
        if not runs.train_and_val(self.data)[1]:
            raise DataError(f"{self.data} has too few pictures to hold any out.")
        for row in rows:
            for seed in range(seeds):
                self._trained(row, seed)

    def _place(self, row: Row, seed: int) -> Path:
        return self.folder / row.changes / f"seed-{seed}"

    def _figures(self, row: Row, seed: int) -> dict[str, float]:
        return runs.figures_of(self._place(row, seed))

    def _trained(self, row: Row, seed: int) -> Path:
        place, schedule = self._place(row, seed), replace(self.schedule, seed=seed)
        if self._figures(row, seed):
            return place
        model = runs.licensed(runs.fresh(Design(row.network, row.options), seed), self.licence, self.non_commercial)
        if row.pruned_by:
            whole = Model.load(self._trained(row._replace(pruned_by=None), seed))
            model = pruning.prune(whole, row.pruned_by, pruning.PAPERS_SHARE, seed)
            steps = max(1, round((schedule.steps or 0) * FINE_TUNING_SHARE))
            schedule = replace(schedule, steps=steps, rate=runs.RECOVERY_RATE)
        print(f"{row.changes}, seed {seed}", file=sys.stderr)
        if row.after_coffee:
            sources = transfer.Sources(None, self.coffee, self.data)
            transfer.run(model, sources, place, schedule, name=row.changes, pretrained=False)
        else:
            runs.run(model, self.data, place, schedule, name=row.changes)
        return place

    def results(self, rows: dict[str, Row], seeds: int) -> list[dict[str, Any]]:
        done = {name: [s for s in range(seeds) if self._figures(row, s)] for name, row in rows.items()}
        scores = {
            name: {figure: [self._figures(row, seed)[figure] for seed in done[name]] for figure in FIGURES}
            for name, row in rows.items()
        }
        baseline, lines = scores[next(iter(rows))], []
        for name, row in rows.items():
            line: dict[str, Any] = {"row": name, "changes": row.changes, "seeds": len(done[name])}
            if done[name]:
                manifest = load_manifest(self._place(row, done[name][0]) / "model.onnx")
                line |= {"parameters": manifest.parameters, "gflops": manifest.gflops}
                line |= {figure: compared(scores[name][figure], baseline[figure]) for figure in FIGURES}
            lines.append(line)
        return lines


def compared(scores: list[float], baseline: list[float]) -> dict[str, Any]:
    """A difference no larger than the spread between seeds, of either row, is none. One seed gives no verdict."""
    spread = round(max(scores) - min(scores), 3) if len(scores) > 1 else None
    difference: float | str = "unknown"
    if spread is not None and len(baseline) > 1:
        gap = round(mean(scores) - mean(baseline), 3)
        difference = gap if abs(gap) > max(spread, round(max(baseline) - min(baseline), 3)) else "none"
    return {"mean": round(mean(scores), 3), "spread": spread, "difference": difference}


def markdown(lines: list[dict[str, Any]]) -> str:
    titles = ["Row", "Changes", "Seeds", "Parameters", "GFLOPs"]
    titles += [title for figure in FIGURES for title in (figure, "Spread", "Difference")]
    cells = [titles, ["---"] * len(titles)]
    for line in lines:
        measured = [NOT_RUN]
        if line["seeds"]:
            measured = [f"{line['parameters']:,}", f"{line['gflops']:.2f}"]
            measured += ["" if value is None else str(value) for figure in FIGURES for value in line[figure].values()]
        cells.append([line["row"], line["changes"], str(line["seeds"]), *measured])
    return "\n".join(f"| {' | '.join(row + [''] * (len(titles) - len(row)))} |" for row in cells)
