"""Evidence in, forecast out."""

from datetime import date, timedelta

from webapp.agronomy.calibration import a_year_on
from webapp.agronomy.deciduous import deciduous_forecast
from webapp.agronomy.evergreen import evergreen_forecast
from webapp.agronomy.evidence import Evidence
from webapp.agronomy.results import Forecast
from webapp.agronomy.season import LastSeason, Season
from webapp.agronomy.seasons import split_seasons
from webapp.agronomy.verdict import with_verdict

YEAR_DAYS = 365.25
LATEST_START_DAYS = 120  # past last season's start; after that, plan for the year after


def forecast(evidence: Evidence, as_of: date) -> Forecast:
    """The same evidence, in any order, gives the same forecast. Nothing dated after `as_of` is used."""
    current, previous = split_seasons(evidence, as_of)
    season = Season(current, as_of, _last_season(previous, current, as_of) if previous else None)
    return with_verdict(season, evergreen_forecast(season) if evidence.evergreen else deciduous_forecast(season))


def _last_season(previous: Evidence, current: Evidence, as_of: date) -> LastSeason | None:
    season = Season(previous, previous.picks[-1].day + timedelta(7))
    if not season.passes:
        return None
    first_day = season.passes[0].first_day
    years = 1 + int(max((as_of - first_day).days - LATEST_START_DAYS, 0) // YEAR_DAYS)
    calibration = deciduous_forecast(season).calibration if season.surveys and current.observations else None
    start = first_day + timedelta(round(years * YEAR_DAYS))
    return LastSeason(start, season.picked_kg, a_year_on(calibration) if calibration else None)
