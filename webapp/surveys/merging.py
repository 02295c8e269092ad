"""Two people's corrections of one photo, made at the same time."""

from typing import Any

import numpy as np

from detection.inference.suppression import SAME_BERRY_IOU, overlaps

Berry = dict[str, Any]


def merge(*, seen: list[Berry], mine: list[Berry], theirs: list[Berry]) -> list[Berry]:
    """Repeats on `theirs` what was done to turn `seen` into `mine`. Where both changed one berry, `mine` wins."""
    stage_seen = {tuple(berry["box"]): berry["stage"] for berry in seen}
    my_boxes = {tuple(berry["box"]) for berry in mine}
    edited = [berry for berry in mine if stage_seen.get(tuple(berry["box"])) != berry["stage"]]
    touched = (stage_seen.keys() - my_boxes) | {tuple(berry["box"]) for berry in edited}
    rest = [berry for berry in theirs if tuple(berry["box"]) not in touched]
    # A missed berry that both noticed has two slightly different boxes, and is still one berry.
    their_additions = [berry for berry in rest if tuple(berry["box"]) not in stage_seen]
    _mine, twins, iou = overlaps(_boxes(edited), _boxes(their_additions))
    doubled = {id(their_additions[index]) for index in twins[iou >= SAME_BERRY_IOU]}
    return [berry for berry in rest if id(berry) not in doubled] + edited


def _boxes(berries: list[Berry]) -> Any:
    return np.array([berry["box"] for berry in berries], np.float32).reshape(-1, 4)
