"""Blocks, cultivars and seasons as lines on one chart. Earlier seasons are laid over the newest by calendar date."""

import datetime as dt
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from operator import itemgetter
from statistics import fmean
from typing import Any

from django import forms
from django.db.models import Max, Min, Sum
from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from webapp.agronomy.season import STALE_DAYS
from webapp.dashboards.charts import Chart, short
from webapp.dashboards.lens import DECIMALS, Measure, figures, sources_of, spans_of
from webapp.dashboards.plan_charts import CULTIVAR_COLOURS
from webapp.dashboards.selectors import Season, sizes_of
from webapp.dashboards.week import monday_of
from webapp.dashboards.week_ends import week_ends
from webapp.farms.models import Block, Farm
from webapp.farms.names import name_key
from webapp.farms.units import weight_unit, yield_unit
from webapp.surveys.models import BlockDay, Source

PICKED, PER_PLANT, PER_AREA = "picked", "per_plant", "per_area"
MEASURES = {
    **dict(Measure.choices),
    PICKED: _("Picked so far"),
    PER_PLANT: _("Picked so far, per plant"),
    PER_AREA: _("Picked so far, by area"),
}
COLUMN = dict(zip(MEASURES, ["ripe_pct", "berries_per_bush", "kg", "kg_per_plant", "kg_per_ha"], strict=True))
DASHES = ("solid", "dash", "dot", "dashdot")
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
MOST_GROUPS, MOST_SEASONS, FIRST_SHOWN = len(CULTIVAR_COLOURS), len(DASHES), 4

Points = list[tuple[dt.date, float]]


@dataclass(frozen=True)
class Group:
    """What gets a colour: one block, or all the blocks of a cultivar."""

    kind: str
    name: str
    blocks: Sequence[Block]


class ComparisonForm(forms.Form):
    measure = forms.ChoiceField(label=_("Compare"), required=False, choices=list(MEASURES.items()))
    source = forms.ChoiceField(label=_("Source"), required=False, choices=Source.choices)
    seasons = forms.MultipleChoiceField(label=_("Seasons"), required=False, widget=forms.CheckboxSelectMultiple)
    cultivars = forms.MultipleChoiceField(label=_("Cultivars"), required=False, widget=forms.CheckboxSelectMultiple)
    blocks = forms.MultipleChoiceField(label=_("Blocks"), required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, farm: Farm, asked: QueryDict) -> None:
        """A choice that is no longer there, as in an old bookmark, is passed over."""
        self.farm = farm
        blocks = list(farm.blocks.defer("geometry"))
        surveyed = spans_of(blocks)
        sources = list(sources_of(surveyed)) or [Source.PHOTO]
        self.compared = str(asked["measure"]) if asked.get("measure") in MEASURES else Measure.RIPE.value
        self.seen_by = next((source for source in sources if source == asked.get("source")), sources[0])
        if self.weighed:
            picked = farm.picks.order_by().values_list("block").annotate(first=Min("day"), last=Max("day"))
            spans = {pk: ends for pk, *ends in picked}
        else:
            spans = {span.block_id: [span.first, span.last] for span in surveyed if span.source == self.seen_by}
        self.season_names = _season_names(blocks, spans)
        years = [year for year in self.season_names if str(year) in asked.getlist("seasons")]
        self.years = years[:MOST_SEASONS] or list(self.season_names)[:1]

        cultivars = defaultdict(list)
        for block in (block for block in blocks if block.cultivar):
            cultivars[name_key(block.cultivar)].append(block)
        groups = {
            "cultivars": {key: Group("cultivar", same[0].cultivar, same) for key, same in sorted(cultivars.items())},
            "blocks": {str(block.pk): Group("block", block.name, [block]) for block in blocks},
        }
        ticked = {name: [key for key in groups[name] if key in asked.getlist(name)] for name in groups}
        if not any(ticked.values()) and "measure" not in asked:
            ticked["blocks"] = [str(pk) for pk in _most_to_show(spans)]
        chosen = [group for name in groups for key, group in groups[name].items() if key in ticked[name]]
        self.groups, self.too_many = chosen[:MOST_GROUPS], len(chosen) > MOST_GROUPS or len(years) > MOST_SEASONS

        super().__init__(
            initial={"measure": self.compared, "source": self.seen_by.value, "seasons": self.years} | ticked
        )
        fields: dict[str, Any] = self.fields
        fields["source"].choices = [(source.value, source.label) for source in sources]
        fields["seasons"].choices = list(self.season_names.items())
        for name, offered in groups.items():
            fields[name].choices = [(key, group.name) for key, group in offered.items()]

    @property
    def weighed(self) -> bool:
        return self.compared in (PICKED, PER_PLANT, PER_AREA)


def _most_to_show(spans: dict[int, list[dt.date]]) -> list[int]:
    """Of the blocks that are still being followed, those with the longest records."""
    newest = max((last for _first, last in spans.values()), default=dt.date.min)
    return sorted(spans, key=lambda pk: ((newest - spans[pk][1]).days > STALE_DAYS, spans[pk][0], pk))[:FIRST_SHOWN]


def _season_names(blocks: Sequence[Block], spans: dict[int, list[dt.date]]) -> dict[int, str]:
    """By the year that each starts in, the newest first, and named as most blocks name it."""
    names: dict[int, Counter[str]] = defaultdict(Counter)
    for block in (block for block in blocks if block.pk in spans):
        first, last = (block.season_start(day) for day in spans[block.pk])
        for year in range(first.year, last.year + 1):
            names[year][Season(first.replace(year=year)).label] += 1
    return {year: names[year].most_common(1)[0][0] for year in sorted(names, reverse=True)}


def comparison(form: ComparisonForm) -> Chart:
    series = _weights(form) if form.weighed else _surveys(form)
    unit = yield_unit(form.farm) if form.compared == PER_AREA else weight_unit(form.farm)
    traces = []
    for (index, year), points in series.items():
        name = form.groups[index].name
        if form.groups[index].kind == "cultivar":
            name = gettext("All %(cultivar)s") % {"cultivar": name}
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "name": short(name) + (f", {form.season_names[year]}" if len(form.years) > 1 else ""),
                "x": [_in_year(day, day.year + form.years[0] - year) for day, _value in points],
                "y": [round(unit.from_metric(value) if form.weighed else value, 2) for _day, value in points],
                "line": {
                    "color": CULTIVAR_COLOURS[index],
                    "dash": DASHES[form.years.index(year)],
                    "shape": "hv" if form.weighed else "linear",
                    "width": 2.5 if year == form.years[0] else 1.5,
                },
                "marker": {"symbol": SYMBOLS[index % len(SYMBOLS)], "size": 8 if len(points) < 40 else 4},
                "cliponaxis": False,
            }
        )
    suffix = f" {unit.symbol}" if form.weighed else "%" if form.compared == Measure.RIPE else ""
    layout = {
        "height": 420 + 10 * len(traces),
        "showlegend": True,
        "hovermode": "x unified",
        "xaxis": {"type": "date", "tickformat": "%-d %b", "hoverformat": "%-d %B"},
        "yaxis": {"rangemode": "tozero", "ticksuffix": suffix, "tickformat": ",~r"},
    }
    source = None if form.weighed else form.seen_by.value
    lines = (
        [day, form.groups[index].kind, form.groups[index].name, form.season_names[year], source, round(value, 3)]
        for (index, year), points in series.items()
        for day, value in points
    )
    columns = ["date", "kind", "name", "season", "source", COLUMN[form.compared]]
    return Chart(f"{form.farm} comparison", traces, columns, lines, layout)


def _in_year(day: dt.date, year: int) -> dt.date:
    return dt.date(year, day.month, 1) + dt.timedelta(day.day - 1)  # 29 February may have to become 1 March


def _scope(form: ComparisonForm) -> dict[str, Any]:
    years = form.years or [form.farm.today().year]
    blocks = {block for group in form.groups for block in group.blocks}
    return {"block__in": blocks, "day__range": (dt.date(min(years), 1, 1), dt.date(max(years) + 1, 12, 31))}


def _by_line(form: ComparisonForm, records: list[tuple[int, dt.date, float]]) -> dict[tuple[int, int], list[Points]]:
    """For each group and season, the points of each of its blocks that has any. `records` run by block and day."""
    blocks = {block.pk: block for group in form.groups for block in group.blocks}
    points: dict[tuple[int, int], Points] = {}
    for block_id, of_block in groupby(records, itemgetter(0)):
        dated = [(day, value) for _block_id, day, value in of_block]
        while dated:
            start = blocks[block_id].season_start(dated[-1][0])
            cut = bisect_left(dated, start, key=itemgetter(0))
            dated, points[block_id, start.year] = dated[:cut], dated[cut:]
    found = {
        (index, year): [points[block.pk, year] for block in group.blocks if (block.pk, year) in points]
        for index, group in enumerate(form.groups)
        for year in form.years
    }
    return {line: parts for line, parts in found.items() if parts}


def _surveys(form: ComparisonForm) -> dict[tuple[int, int], Points]:
    """A group of one block shows every survey, and a larger one a mean for each week."""
    scope = _scope(form)
    totals = BlockDay.objects.filter(source=form.seen_by, day__range=scope["day__range"])
    alone = {group.blocks[0] for group in form.groups if len(group.blocks) == 1}
    days = totals.filter(block__in=scope["block__in"]).values_list("day", flat=True).distinct()
    weekly = week_ends(scope["block__in"] - alone, form.seen_by.value, form.compared, days)
    records = figures(totals.filter(block__in=alone) | weekly, "block", form.compared)
    return {
        (index, year): _weekly_mean(parts)
        if len(form.groups[index].blocks) > 1
        else [(day, round(value, DECIMALS)) for day, value in parts[0]]
        for (index, year), parts in _by_line(form, records).items()
    }


def _weekly_mean(blocks: list[Points]) -> Points:
    """Blocks are surveyed on different days, so they meet by the week. Each counts once, however many photos it has."""
    weeks: dict[dt.date, Points] = defaultdict(list)
    for points in blocks:
        for monday, (day, value) in {monday_of(point[0]): point for point in points}.items():
            weeks[monday].append((day, round(value, DECIMALS)))
    return [
        (dt.date.fromordinal(round(fmean(day.toordinal() for day, _kg in points))), fmean(each for _d, each in points))
        for _monday, points in sorted(weeks.items())
    ]


def _weights(form: ComparisonForm) -> dict[tuple[int, int], Points]:
    scope = _scope(form)
    records = sorted(form.farm.picks.filter(**scope).order_by().values_list("block", "day").annotate(total=Sum("kg")))
    sizes = {}
    if form.compared != PICKED:
        for block_id, size in sizes_of(scope["block__in"]).items():
            if amount := size.plants if form.compared == PER_PLANT else size.hectares:
                sizes[block_id] = amount
        records = [record for record in records if record[0] in sizes]
    picked = {block.pk: block for group in form.groups for block in group.blocks}
    in_season = {(block_id, picked[block_id].season_start(day).year) for block_id, day, _kg in records}
    series = {}
    for (index, year), parts in _by_line(form, records).items():
        daily: dict[dt.date, float] = defaultdict(float)
        for day, kg in sorted(point for part in parts for point in part):
            daily[day] += kg
        giving = (block.pk for block in form.groups[index].blocks if (block.pk, year) in in_season)
        divisor = sum(sizes[block_id] for block_id in giving) if sizes else 1
        series[index, year] = [(day, kg / divisor) for day, kg in zip(daily, accumulate(daily.values()), strict=True)]
    return series
