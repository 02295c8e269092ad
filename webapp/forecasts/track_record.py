"""Every forecast that was issued, and how it fared against the picks that followed."""

import datetime as dt
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet
from pydantic import TypeAdapter

from webapp.agronomy.results import Forecast
from webapp.agronomy.seasons import QUIET_DAYS
from webapp.agronomy.track_record import Outcome, score
from webapp.farms.models import Block
from webapp.forecasts import stored
from webapp.forecasts.models import IssuedForecast

OUTCOME = TypeAdapter(Outcome)
SETTLED_AFTER = dt.timedelta(days=360)  # an evergreen block's forecast knows a year of passes, and no more


def issue(block: Block, forecast: Forecast, at: dt.datetime) -> None:
    """A forecast that says just what the last one said is not a new one."""
    said = stored.as_issued(forecast)
    last = block.issued_forecasts.last()
    if not last or last.said | {"as_of": said["as_of"]} != said:
        block.issued_forecasts.create(as_of=forecast.as_of, issued_at=at, format=stored.FORMAT, said=said)


def rescore(block: Block, now: Forecast) -> None:
    """Follows this season's picks as they are logged and corrected. Scores from earlier seasons stand."""
    season_began = (now.passes[0].first_day if now.passes else now.as_of) - dt.timedelta(QUIET_DAYS)
    issued = list(block.issued_forecasts.filter(as_of__gte=now.as_of - SETTLED_AFTER))
    before = [(each.outcome, each.tallied) for each in issued]
    for each in issued:
        old = outcome_of(each)
        if not old or each.as_of + dt.timedelta(old.lead_days or 0) >= season_began:
            new = score(stored.join(each.said), now)
            each.outcome = OUTCOME.dump_python(new, mode="json") if new.day or new.kg or new.season else None
    _tally_one_a_week(issued)
    changed = [each for each, was in zip(issued, before, strict=True) if (each.outcome, each.tallied) != was]
    IssuedForecast.objects.bulk_update(changed, ["outcome", "tallied"], batch_size=100)


def _tally_one_a_week(issued: Iterable[IssuedForecast]) -> None:
    """The week's earliest day, which is what a manager plans on; of that day's forecasts, the last."""
    weekly: dict[tuple[int, int], IssuedForecast] = {}
    for each in issued:
        each.tallied = False
        week = each.as_of.isocalendar()[:2]
        if each.outcome and weekly.get(week, each).as_of == each.as_of:
            weekly[week] = each
    for each in weekly.values():
        each.tallied = True


def outcome_of(issued: IssuedForecast) -> Outcome | None:
    return OUTCOME.validate_python(issued.outcome) if issued.outcome else None


def opened(issued: Iterable[IssuedForecast]) -> Iterator[tuple[IssuedForecast, Forecast, Outcome | None]]:
    return ((each, stored.join(each.said), outcome_of(each)) for each in issued)


def tallied(issued: QuerySet[IssuedForecast]) -> list[tuple[int, Outcome]]:
    """Each outcome that counts toward the totals, with its block's id."""
    lines: Iterable[tuple[int, Any]] = issued.filter(tallied=True).values_list("block", "outcome")
    return [(block_id, OUTCOME.validate_python(outcome)) for block_id, outcome in lines]
