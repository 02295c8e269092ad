"""How well found berries agree with labelled ones."""

import math

import numpy as np
from numpy.typing import NDArray

from detection.berries import STAGES, Berries
from detection.inference.suppression import overlaps

Pair = tuple[Berries, Berries]  # found and true, in one picture
ANY_STAGE = tuple(range(len(STAGES)))


def match(found: Berries, true: Berries, least_iou: float = 0.5) -> NDArray[np.intp]:
    """For each found berry, the true one that it claims or -1. The highest score chooses first."""
    i, j, iou = overlaps(found.boxes, true.boxes)
    claims, taken = np.full(len(found), -1, np.intp), set()
    for pair in np.lexsort((-iou, i, -found.scores[i])):
        if iou[pair] >= least_iou and claims[i[pair]] < 0 and j[pair] not in taken:
            claims[i[pair]] = j[pair]
            taken.add(j[pair])
    return claims


def precision_by_recall(
    pairs: list[Pair], stages: tuple[int, ...] = ANY_STAGE, least_iou: float = 0.5
) -> NDArray[np.float64]:
    """The best precision at each of COCO's 101 recalls, with no cap on boxes. Its mean is the average precision."""
    chosen = [(found[np.isin(found.stages, stages)], true[np.isin(true.stages, stages)]) for found, true in pairs]
    hits = np.concatenate([match(found, true, least_iou) >= 0 for found, true in chosen])
    hits = hits[np.argsort(-np.concatenate([found.scores for found, _ in chosen]), kind="stable")].cumsum()
    precision = np.maximum.accumulate((hits / np.arange(1, len(hits) + 1))[::-1])[::-1]
    recall = hits / max(1, sum(len(true) for _, true in chosen))
    return np.append(precision, 0)[np.searchsorted(recall, np.linspace(0, 1, 101))]


def count_table(berries: list[Berries]) -> NDArray[np.int64]:
    """(pictures, stages)."""
    return np.array([list(found.counts().values()) for found in berries])


def count_errors(pairs: list[Pair], min_score: float) -> dict[str, float]:
    ours = count_table([found[found.scores >= min_score] for found, _ in pairs])
    true = count_table([true for _, true in pairs])
    total = max(1, true.sum())
    share_gap = ours[:, -1] / ours.sum(1).clip(1) - true[:, -1] / true.sum(1).clip(1)
    return {
        "count_wape": float(abs(ours.sum(1) - true.sum(1)).sum() / total),
        "count_bias": float((ours.sum() - true.sum()) / total),
        "ripe_share_mae": float((abs(share_gap) * true.sum(1)).sum() / total),
    }


def unbiased_score(pairs: list[Pair]) -> float:
    """The threshold at which as many berries are found as were labelled."""
    scores = np.sort(np.concatenate([found.scores for found, _ in pairs]))[::-1]
    wanted = min(len(scores), sum(len(true) for _, true in pairs))
    return max(0.02, math.floor(float(scores[wanted - 1]) * 1000) / 1000) if wanted else 0.5


def figures(pairs: list[Pair], min_score: float) -> dict[str, float]:
    """`pairs` should hold everything found down to a low score; counts use only what reaches `min_score`."""
    by_stage = {f"ap50_{name}": precision_by_recall(pairs, (stage,)).mean() for stage, name in enumerate(STAGES)}
    measured = {
        "ap50_any_berry": precision_by_recall(pairs).mean(),
        **by_stage,
        "map50": np.mean(list(by_stage.values())),
        **count_errors(pairs, min_score),
    }
    return {name: round(float(value), 3) for name, value in measured.items()}
