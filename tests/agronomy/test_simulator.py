from datetime import timedelta

import pytest

from benchmarks.backtest import after_two_picks, seasons
from tests.agronomy.blocks import START
from webapp.agronomy.simulator import Law, Orchard, simulate


@pytest.mark.parametrize("law", Law)
def test_a_simulated_season_is_repeatable_and_follows_the_hand_rule(law):
    orchard = Orchard(law=law, pass_days=2)
    season = simulate(5, START, orchard)
    assert season == simulate(5, START, orchard)
    assert [day for day, _ in season.passes] == [START + timedelta(7 * i) for i in range(len(season.passes))]
    assert len(season.evidence.picks) == 2 * len(season.passes)
    assert 0.18 < season.passes[0][1] / season.season_kg < 0.36


def test_a_small_backtest_meets_the_targets_for_kilograms():
    lines = list(after_two_picks(seasons(30, 0, Orchard(pass_days=2, law=Law.EITHER_SKEW)), 2))
    assert [line.met for line in lines] == [True, True], lines
