"""The ripeness and forecast tables as JSON, for scripts with a read-only token."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse
from ninja import Query, Router
from pydantic import BaseModel, Field

from webapp.devices.auth import READER, ApiRequest
from webapp.devices.schemas import refusals
from webapp.farms.places import Places
from webapp.reports.exports import EXPORTS, Export
from webapp.reports.exports.scope import Scope
from webapp.reports.writer import Line
from webapp.surveys.models import Source

router = Router(auth=READER)


class Filters(BaseModel):
    block: str | None = Field(None, description="Only the block of this name.")
    until: date | None = Field(None, description="Use nothing dated later than this day.")


class SurveyFilters(Filters):
    since: date | None = Field(None, description="Leave out earlier days.")
    source: Source | None = Field(None, description="Only counts from this source.")


class Table(BaseModel):
    results: list[dict[str, Any]] = Field(description="The lines of the CSV export, keyed by its column names.")


@router.get("/ripeness", response={200: Table, **refusals(400)}, summary="Read ripeness by row and day")
def ripeness(request: ApiRequest, filters: Query[SurveyFilters]) -> StreamingHttpResponse:
    """Berries per bush and the ripe percentage for each row, day and source. Needs a read-only token."""
    return _table(request, "ripeness", filters)


@router.get("/forecast", response={200: Table, **refusals(400)}, summary="Read the forecast by block")
def forecast(request: ApiRequest, filters: Query[Filters]) -> StreamingHttpResponse:
    """Each block's next pick and season total, as P10, P50 and P90. Needs a read-only token."""
    return _table(request, "forecast", filters)


def _table(request: ApiRequest, kind: str, filters: Filters) -> StreamingHttpResponse:
    farm, export = request.auth.farm, EXPORTS[kind]
    block = Places(farm).block(filters.block) if filters.block else None
    scope = Scope(block, **filters.model_dump(exclude={"block"}, exclude_none=True))
    return StreamingHttpResponse(_json(export, export.lines(farm, scope)), content_type="application/json")


def _json(export: Export, lines: Iterator[Line]) -> Iterator[str]:
    yield '{"results": ['
    for number, line in enumerate(lines):
        yield ("," if number else "") + json.dumps(dict(zip(export.columns, line, strict=True)), cls=DjangoJSONEncoder)
    yield "]}"
