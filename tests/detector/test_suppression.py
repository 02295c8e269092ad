import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.inference.suppression import SAME_BERRY_IOU, suppress


def candidates(*lines):
    return np.array(lines, np.float32).reshape(-1, 7)


def iou(a, b):
    shared = (np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return shared / ((a[2:4] - a[:2]).prod() + (b[2:4] - b[:2]).prod() - shared)


def test_a_berry_given_two_stages_counts_once_at_the_likelier():
    found = suppress(candidates([10, 10, 30, 30, 0.1, 0.7, 0], [11, 10, 31, 30, 0.5, 0.1, 0]))
    assert found.counts() == {"immature": 0, "semi_ripe": 1, "ripe": 0}


def test_doubt_between_the_unripe_stages_does_not_lower_the_score():
    assert suppress(candidates([10, 10, 30, 30, 0.4, 0.35, 0])).scores == pytest.approx([0.75])


@pytest.mark.parametrize(("stages", "score"), [((0, 0, 0.75), 0.75), ((0, 0.27, 0.48), 0.6), ((0.4, 0.08, 0.27), 0.6)])
def test_doubt_about_ripe_lowers_the_score_alike_on_either_side(stages, score):
    assert suppress(candidates([10, 10, 30, 30, *stages])).scores == pytest.approx([score])


def test_touching_berries_stay_two():
    assert len(suppress(candidates([10, 10, 30, 30, 0, 0, 0.9], [22, 10, 42, 30, 0, 0, 0.8]))) == 2


def test_nothing_in_gives_nothing_out():
    assert len(suppress(candidates())) == 0


def test_there_is_no_cap():
    grid = [[x, y, x + 20, y + 20, 0.9, 0, 0] for x in range(0, 2100, 21) for y in range(0, 1050, 21)]
    assert len(suppress(candidates(*grid))) == 5000


@given(st.lists(st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(8, 30)] * 2), max_size=40))
def test_it_keeps_what_plain_greedy_suppression_keeps(boxes):
    lines = candidates(*([x, y, x + w, y + h, 0.9 - n / 50, 0, 0] for n, (x, y, w, h) in enumerate(boxes)))
    kept = []
    for line in lines:
        if all(iou(line, other) <= SAME_BERRY_IOU for other in kept):
            kept.append(line)
    assert suppress(lines[::-1]).scores.tolist() == [line[4] for line in kept]
