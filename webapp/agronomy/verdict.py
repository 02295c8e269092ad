"""What a forecast rests on, and the one step that would narrow it."""

from dataclasses import replace

from webapp.agronomy.futures import MEASURED
from webapp.agronomy.results import DateBasis, Forecast, KgBasis, Status, Step
from webapp.agronomy.season import Season


def date_basis(season: Season) -> DateBasis:
    if season.passes:
        return DateBasis.PICKS
    if season.coloured:
        return DateBasis.SURVEYS if _days_with_colour(season) > 1 else DateBasis.ONE_SURVEY
    if season.expected_start:
        return DateBasis.MANAGER
    return DateBasis.LAST_SEASON if season.last else DateBasis.NONE


def _days_with_colour(season: Season) -> int:
    return len({each.day for each in season.coloured})


def with_verdict(season: Season, figures: Forecast) -> Forecast:
    """`figures`, with the status, the next step and the plain facts that every forecast carries."""
    status = _status(season, figures)
    return replace(
        figures,
        status=status,
        step=_step(season, status, figures.kg_basis),
        picked_kg=season.picked_kg,
        passes=tuple(each.logged() for each in season.passes),
        surveys=tuple(each.point() for each in season.surveys),
        last_survey=season.surveys[-1].day if season.surveys else None,
        ripe_missing=season.missing[-1] if status == Status.RIPE_MISSING else None,
    )


def _status(season: Season, figures: Forecast) -> Status:
    if figures.status == Status.FINISHED:
        return Status.FINISHED
    if season.stale:
        return Status.STALE
    if season.missing and not (season.passes and season.passes[-1].first_day > season.missing[-1][1]):
        return Status.RIPE_MISSING
    if figures.date_basis == DateBasis.NONE:
        return Status.GREEN if season.surveys else Status.NO_DATA
    if figures.date_basis in (DateBasis.MANAGER, DateBasis.LAST_SEASON):
        return Status.EXPECTED
    if season.evidence.evergreen:
        return Status.ROLLING
    return Status.TRACKING if _days_with_colour(season) > 1 else Status.PROVISIONAL


def _step(season: Season, status: Status, kg_basis: KgBasis) -> Step:
    counted = any(each.per_bush for each in season.surveys)
    unmeasured = kg_basis not in MEASURED
    most_useful_first = (
        (Step.NONE, status == Status.FINISHED),
        (Step.EXPLAIN_MISSING, status == Status.RIPE_MISSING),
        (Step.SURVEY, status == Status.STALE or not season.surveys),
        (Step.ENTER_BUSHES, unmeasured and not counted),
        (Step.ENTER_PLANTS, unmeasured and not season.evidence.total_plants),
        (Step.SET_EXPECTATION, status == Status.GREEN and not season.evidence.evergreen),
        (Step.SURVEY_AT_COLOUR, status in (Status.GREEN, Status.EXPECTED)),
        (Step.FINISH_PASS, bool(season.passes) and not season.passes[-1].finished),
        (Step.WEIGH_SAMPLE, unmeasured and season.surveys and season.surveys[-1].ripe >= 0.02),
        (Step.SURVEY_AGAIN, status == Status.PROVISIONAL or unmeasured),
        (Step.LOG_PICKS, kg_basis != KgBasis.PICKS),
    )
    return next((step for step, applies in most_useful_first if applies), Step.NONE)
