"""From a network's many overlapping candidates to one box per berry."""

import numpy as np
from numpy.typing import NDArray

from detection.berries import Berries

SAME_BERRY_IOU = 0.5  # touching berries overlap less than this
VOTER_IOU = 0.6

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]


def overlaps(boxes: Floats, others: Floats) -> tuple[Indices, Indices, Floats]:
    """Pairs (i, j) where others[j] is centred in boxes[i], with their IoU. Any pair at 0.5 or more is among them."""
    centres = (others[:, :2] + others[:, 2:]) / 2
    order = np.argsort(centres[:, 0], kind="stable")
    first = np.searchsorted(centres[order, 0], boxes[:, 0])
    found = np.maximum(np.searchsorted(centres[order, 0], boxes[:, 2], "right") - first, 0)
    i = np.repeat(np.arange(len(boxes)), found)
    j = order[np.arange(len(i)) + np.repeat(first - (np.cumsum(found) - found), found)]
    inside = (centres[j, 1] >= boxes[i, 1]) & (centres[j, 1] <= boxes[i, 3])
    i, j = i[inside], j[inside]
    a, b = boxes[i], others[j]
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(1)
    union = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared
    return i, j, shared / np.maximum(union, 1e-9)


def berry_scores(candidates: Floats) -> Floats:
    """The chance of a berry at any stage: doubt between two stages is no doubt that there is a berry."""
    return np.asarray(np.minimum(candidates[:, 4] + candidates[:, 5] + candidates[:, 6], 1))


def suppress(candidates: Floats) -> Berries:
    """Greedy suppression across stages. A winner's box and stage are the vote of the candidates that agree with it.

    `candidates` is (N, 7): a box, then a probability per stage. Doubt about whether a berry is ripe, which decides the
    pick, takes up to three tenths off its score.
    """
    scores = berry_scores(candidates)
    order = np.argsort(-scores, kind="stable")
    candidates, scores = candidates[order], scores[order]
    i, j, iou = overlaps(candidates[:, :4], candidates[:, :4])

    rivals = (i < j) & (iou > SAME_BERRY_IOU)
    stronger, weaker = i[rivals], j[rivals]
    kept = np.ones(len(scores), bool)
    while True:  # each round settles at least the next-strongest candidate; a handful settle all
        survivors = np.ones_like(kept)
        survivors[weaker[kept[stronger]]] = False
        if (survivors == kept).all():
            break
        kept = survivors

    voting = kept[i] & ((i == j) | ((i < j) & (iou > VOTER_IOU)))
    winner, voter = i[voting], j[voting]
    say = scores[voter] ** 2
    sums = [np.bincount(winner, say * column, len(kept))[kept] for column in candidates[voter].T]
    votes = np.stack(sums, 1) / np.maximum(np.bincount(winner, say, len(kept))[kept, None], 1e-12)
    unripe, ripe = votes[:, 4] + votes[:, 5], votes[:, 6]
    sure = np.sqrt(1 - np.minimum(unripe, ripe) / np.maximum(unripe + ripe, 1e-12))
    berries = Berries.of(votes[:, :4], votes[:, 4:].argmax(1), scores[kept] * sure)
    return berries[np.argsort(-berries.scores, kind="stable")]
