"""The JSON form of forecasts.

Issued forecasts are kept for good, each with the number of its format. A field may be dropped from `Forecast`, or
added with a default, within a format. Renaming one or changing its meaning takes a new format and a data migration
that rewrites the issued ones; current forecasts in another format are simply made again.
"""

from typing import Any

from pydantic import TypeAdapter

from webapp.agronomy.results import Forecast

FORMAT = 1
FORECAST = TypeAdapter(Forecast)

Json = dict[str, Any]


def split(forecast: Forecast) -> tuple[Json, Json, Json]:
    """What lists show, what only the block's own page shows, and what only the plan needs."""
    summary: Json = FORECAST.dump_python(forecast, mode="json")
    detail = {name: summary.pop(name) for name in ("rows", "surveys", "curve")}
    draws = {"draws": summary.pop("draws")}
    return summary, detail, draws


def as_issued(forecast: Forecast) -> Json:
    said: Json = FORECAST.dump_python(forecast, mode="json", exclude={"surveys", "curve", "draws"})
    return said


def join(*parts: Json) -> Forecast:
    return FORECAST.validate_python({name: value for part in parts for name, value in part.items()})
