"""What the farm, block and row pages read, each in a fixed number of queries."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Count, F, FloatField, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from webapp.farms.models import Block, Farm, Row
from webapp.surveys.models import BlockDay, RowDay, Source

M2_PER_HECTARE = 10_000


@dataclass(frozen=True)
class Season:
    start: dt.date

    @property
    def end(self) -> dt.date:
        return self.start.replace(year=self.start.year + 1) - dt.timedelta(days=1)

    @property
    def label(self) -> str:
        return str(self.start.year) if self.start.month == 1 else f"{self.start.year}–{self.end:%y}"


@dataclass(frozen=True)
class Selection:
    """One season as one source saw it. Sources are never mixed: a hand count sees five times what a photo does."""

    season: Season
    source: Source
    seasons: list[Season]
    sources: list[Source]

    @property
    def lookup(self) -> dict[str, Any]:
        return {"source": self.source, "day__range": (self.season.start, self.season.end)}

    @property
    def query(self) -> str:
        return urlencode({"season": self.season.start.year, "source": self.source.value})


def select(block: Block, totals: QuerySet[BlockDay] | QuerySet[RowDay], asked: Mapping[str, Any]) -> Selection | None:
    """The season and source that were asked for, or else those of the newest survey. None without any survey."""
    surveys = totals.order_by("-day", "-samples").values_list("day", "source")
    seen = list(dict.fromkeys((Season(block.season_start(day)), Source(source)) for day, source in surveys))
    if not seen:
        return None
    seasons = list(dict.fromkeys(season for season, _source in seen))
    season = next((season for season in seasons if str(season.start.year) == asked.get("season")), seasons[0])
    sources = [source for its_season, source in seen if its_season == season]
    source = next((source for source in sources if source == asked.get("source")), sources[0])
    return Selection(season, source, seasons, sources)


class Size(NamedTuple):
    """A sum over only some of a block's rows would pass for the whole, so it is None."""

    rows: int = 0
    plants: int | None = None
    hectares: float | None = None


def sizes_of(blocks: Iterable[Block]) -> defaultdict[int, Size]:
    """The planted area is each row's length, or else its plants at the block's spacing, times the row spacing."""
    length_m = Coalesce("length_m", F("plants") * F("block__plant_spacing_m"), output_field=FloatField())
    area_m2 = length_m * F("block__row_spacing_m")
    by_block = Row.objects.filter(block__in=blocks).order_by().values_list("block")
    sums = by_block.annotate(
        rows=Count("*"), counted=Count("plants"), total=Sum("plants"), measured=Count(area_m2), m2=Sum(area_m2)
    )
    sizes = defaultdict[int, Size](Size)
    for pk, rows, counted, plants, measured, m2 in sums:
        sizes[pk] = Size(rows, plants if counted == rows else None, m2 / M2_PER_HECTARE if measured == rows else None)
    return sizes


def blocks_with_latest(farm: Farm) -> list[tuple[Block, Size, BlockDay | None]]:
    newest = BlockDay.objects.filter(block=OuterRef("pk")).order_by("-day", "-samples").values("pk")[:1]
    blocks = list(farm.blocks.defer("geometry").annotate(latest=Subquery(newest)))
    surveys = BlockDay.objects.in_bulk([block.latest for block in blocks if block.latest])
    sizes = sizes_of(blocks)
    return [(block, sizes[block.pk], surveys.get(block.latest)) for block in blocks]


def rows_with_latest(block: Block, selection: Selection) -> list[tuple[Row, RowDay | None]]:
    newest = RowDay.objects.filter(row=OuterRef("pk"), **selection.lookup).order_by("-day").values("pk")[:1]
    rows = list(block.rows.defer("geometry").annotate(latest=Subquery(newest)))
    surveys = RowDay.objects.in_bulk([row.latest for row in rows if row.latest])
    return [(row, surveys.get(row.latest)) for row in rows]
