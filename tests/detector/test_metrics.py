import pytest

from detection.berries import Berries
from detection.training import metrics

A, B, ELSEWHERE = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]


def test_figures_of_a_case_worked_by_hand():
    # In order of score: a hit, a miss, then a hit at the wrong stage.
    found = Berries.of([A, ELSEWHERE, B], [2, 0, 1], [0.9, 0.8, 0.4])
    figures = metrics.figures([(found, Berries.of([A, B], [2, 0]))], min_score=0.3)
    assert figures["ap50_any_berry"] == pytest.approx((51 + 50 * 2 / 3) / 101, abs=1e-3)
    assert (figures["ap50_ripe"], figures["ap50_immature"]) == (1, 0)
    assert (figures["count_wape"], figures["count_bias"]) == (0.5, 0.5)
    assert figures["ripe_share_mae"] == pytest.approx(1 / 2 - 1 / 3, abs=1e-3)


def test_a_berry_is_claimed_once_by_the_higher_score():
    assert metrics.match(Berries.of([A, A], [0, 0], [0.5, 0.9]), Berries.of([A], [0])).tolist() == [-1, 0]


def test_the_chosen_threshold_leaves_no_bias():
    pairs = [(Berries.of([A, ELSEWHERE, B], [0, 0, 0], [0.9, 0.6666, 0.4]), Berries.of([A, B], [0, 0]))]
    assert metrics.count_errors(pairs, metrics.unbiased_score(pairs))["count_bias"] == 0
