"""The report's figures, from each photo's found and true berries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from detection.berries import STAGES
from detection.media.annotate import STAGE_NAMES
from detection.training.metrics import ANY_STAGE, Pair, match, precision_by_recall

GROUPS = {"any berry": ANY_STAGE} | {name: (stage,) for stage, name in enumerate(STAGE_NAMES)}
COCO_IOUS = np.arange(50, 100, 5) / 100
NOTHING = len(STAGES)  # the confusion matrix's last line and column


class Accuracy(NamedTuple):
    """A figure is None where there is nothing to work it out from."""

    labelled: int
    counted: int
    precision: float | None
    recall: float | None
    ap50: float | None
    ap50_95: float | None


def counted(pairs: list[Pair], min_score: float) -> list[Pair]:
    return [(found[found.scores >= min_score], true) for found, true in pairs]


def accuracy(pairs: list[Pair], stages: tuple[int, ...], min_score: float) -> Accuracy:
    """Precision and recall are those of the berries that a count includes."""
    hits = ours = labelled = 0
    for pair in counted(pairs, min_score):
        found, true = (berries[np.isin(berries.stages, stages)] for berries in pair)
        hits, ours, labelled = hits + int((match(found, true) >= 0).sum()), ours + len(found), labelled + len(true)
    precision = hits / ours if ours else None
    if not labelled:
        return Accuracy(0, ours, precision, None, None, None)
    by_iou = [float(precision_by_recall(pairs, stages, least).mean()) for least in COCO_IOUS]
    return Accuracy(labelled, ours, precision, hits / labelled, by_iou[0], float(np.mean(by_iou)))


def confusion(pairs: list[Pair]) -> NDArray[np.int64]:
    """A line per labelled stage and a column per counted one. Boxes are matched whatever their stages."""
    table = np.zeros((NOTHING + 1, NOTHING + 1), np.int64)
    for found, true in pairs:
        claims = match(found, true)
        np.add.at(table, (np.append(true.stages, NOTHING)[claims], found.stages), 1)
        np.add.at(table[:, NOTHING], np.delete(true.stages, claims[claims >= 0]), 1)
    return table
