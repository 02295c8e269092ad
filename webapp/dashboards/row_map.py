"""The farm's rows, coloured by their newest survey. The axes are plain ones: a map trace would fetch outside files."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import OuterRef, Subquery
from django.urls import reverse
from django.utils.translation import gettext as _

from webapp.dashboards.charts import INK, Chart, plain, short
from webapp.dashboards.heat_map import COLUMNS, FIXED_KEY, SCALES, round_number
from webapp.dashboards.lens import Lens, Measure, Reading, readings
from webapp.farms.entries import IDS_PER_QUERY
from webapp.farms.models import Block, Farm, Row
from webapp.farms.units import length_unit, number_text
from webapp.forecasts.wording import day_text
from webapp.reports.geojson import METRES_PER_DEGREE, Geometry, paths_of
from webapp.surveys.models import RowDay

RIPE_EDGES = (5.0, 15.0, 30.0, 50.0)
USUAL_ROW_SPACING_M = 3.0
HEDGE_SHARE = 0.7  # of the distance between rows that is drawn filled
MOST_POINTS = 16  # of a line: a GPS track has hundreds, and a screen shows none of the difference
MOST_TARGETS = 3000  # points that answer a tap
OUTLINE, BLANK = "#a9abb9", "#f6f5f0"
HIDDEN = {"visible": False}

Point = tuple[float, float]


class MapRow(NamedTuple):
    pk: int
    block_id: int
    name: str
    geometry: Geometry | None
    reading: Reading | None = None


@dataclass
class Drawing:
    shapes: dict[int, list[list[Point]]] = field(default_factory=dict)  # each row's outlines
    spines: dict[int, list[Point]] = field(default_factory=dict)  # where a tap opens it
    outlines: list[list[Point]] = field(default_factory=list)
    layout: dict[str, Any] = field(default_factory=dict)


def rows_in_view(blocks: Sequence[Block], lens: Lens) -> list[MapRow]:
    """In the order of `blocks`, each with its newest survey that has the measure."""
    rows = Row.objects.filter(block__in=blocks)
    measured = {"bushes__isnull": False} if lens.measure == Measure.LOAD else {}
    newest = RowDay.objects.filter(row=OuterRef("pk"), **lens.lookup, **measured).order_by("-day").values("pk")[:1]
    listed = list(rows.annotate(latest=Subquery(newest)).values_list("pk", "block", "name", "geometry", "latest"))
    # By id, because for a subquery PostgreSQL reads every total there is.
    ids = [row[-1] for row in listed if row[-1]]
    parts = (RowDay.objects.filter(pk__in=ids[at : at + IDS_PER_QUERY]) for at in range(0, len(ids), IDS_PER_QUERY))
    seen = {reading.place: reading for part in parts for reading in readings(part, "row")}
    order = {block.pk: index for index, block in enumerate(blocks)}
    found = (MapRow(*row[:4], seen.get(row[0])) for row in listed)
    return sorted(found, key=lambda row: order[row.block_id])


def row_map(farm: Farm, blocks: Sequence[Block], lens: Lens, *, schematic: bool) -> Chart:
    rows, names = rows_in_view(blocks, lens), {block.pk: block.name for block in blocks}
    lines = (
        [seen.day, names[row.block_id], row.name, lens.source.value, *seen[2:]]
        if (seen := row.reading)
        else [None, names[row.block_id], row.name, *[None] * 4]
        for row in rows
    )
    name = f"{lens.block or farm} map"
    if not rows:
        return Chart(name, [], COLUMNS, lines)
    true = not schematic and any(row.geometry for row in rows)
    drawing = _on_the_ground(farm, blocks, rows) if true else _side_by_side(blocks, rows)
    drawn = [row for row in rows if row.pk in drawing.shapes]
    values = {row.pk: value for row in drawn if row.reading and (value := row.reading.value(lens.measure)) is not None}
    suffix = "%" if lens.measure == Measure.RIPE else ""
    edges = RIPE_EDGES if lens.measure == Measure.RIPE else _round_edges(list(values.values()))
    classes: dict[int | None, list[list[Point]]] = defaultdict(list)
    for row in drawn:
        classes[bisect_right(edges, values[row.pk]) if row.pk in values else None] += drawing.shapes[row.pk]
    traces = [_area(drawing.outlines, "", "rgba(0,0,0,0)", OUTLINE)] if drawing.outlines else []
    for index, (label, colour) in enumerate(zip(_class_names(edges, suffix), SCALES[lens.measure], strict=True)):
        if index in classes:
            traces.append(_area(classes[index], label, colour, colour))
    if None in classes:
        traces.append(_area(classes[None], _("No figure"), BLANK, OUTLINE))

    days = {day: day_text(day) for day in {row.reading.day for row in drawn if row.reading}}
    place, missing = _("%(block)s, row %(row)s"), _("No figure in these days")

    def words(row: MapRow) -> str:
        figure = f"{values[row.pk]:.0f}{suffix} · {days[row.reading.day]}" if row.reading and row.pk in values else ""
        return f"{plain(place % {'block': names[row.block_id], 'row': row.name})}<br>{figure or missing}"

    # Thousands of calls to `reverse` would take longer than the rest of the map.
    before, _id, after = reverse("dashboards:row", args=[farm.pk, 0]).rpartition("0")
    links = {row.pk: f"{before}{row.pk}{after}?source={lens.source.value}" for row in drawn}
    traces.append(_targets(drawing, {row.pk: words(row) for row in drawn}, links))
    return Chart(name, traces, COLUMNS, lines, drawing.layout)


def preview_map(farm: Farm, blocks: Sequence[Block], rows: Sequence[Row]) -> Chart:
    """Positions as a file gives them, before they are saved."""
    placed = [MapRow(row.pk, row.block_id, row.name, row.geometry) for row in rows]
    drawing = _on_the_ground(farm, blocks, placed)
    colour = SCALES[Measure.RIPE][-1]
    shapes = [shape for of_row in drawing.shapes.values() for shape in of_row]
    traces = [
        _area(drawing.outlines, "", "rgba(0,0,0,0)", OUTLINE),
        _area(shapes, "", colour, colour),
        _targets(drawing, {row.pk: plain(f"{row.block.name} · {row.name}") for row in rows}, {}),
    ]
    starts = ((row, paths_of(row.geometry)[0][0]) for row in rows if row.geometry)
    lines = ((row.block.name, row.name, start[0], start[1]) for row, start in starts)
    return Chart("positions", traces, ["block", "row", "longitude", "latitude"], lines, drawing.layout)


def _round_edges(values: Sequence[float]) -> list[float]:
    classes = len(RIPE_EDGES) + 1
    low, high = min(values, default=0), max(values, default=0)
    step = round_number(max((high - low) / classes, 1))
    return [step * (low // step + index) for index in range(1, classes)]


def _class_names(edges: Sequence[float], suffix: str) -> Iterator[str]:
    yield _("Under %(value)s") % {"value": number_text(edges[0]) + suffix}
    yield from (f"{number_text(low)}–{number_text(high)}{suffix}" for low, high in pairwise(edges))
    yield _("%(value)s or more") % {"value": number_text(edges[-1]) + suffix}


def _area(shapes: list[list[Point]], name: str, fill: str, edge: str) -> dict[str, Any]:
    points: list[tuple[float | None, float | None]] = []
    for shape in shapes:
        points += [*shape, shape[0], (None, None)]
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "showlegend": bool(name),
        "x": [x and round(x, 2) for x, _y in points],
        "y": [y and round(y, 2) for _x, y in points],
        "fill": "toself",
        "fillcolor": fill,
        "line": {"color": edge, "width": 0.6},
        "hoverinfo": "skip",
    }


def _targets(drawing: Drawing, words: Mapping[int, str], links: Mapping[int, str]) -> dict[str, Any]:
    """Plotly answers the pointer only at points, so each row gets unseen ones along its length."""
    each = min(max(MOST_TARGETS // max(len(drawing.spines), 1), 1), 12)
    points = [(pk, _along(spine, (step + 0.5) / each)) for pk, spine in drawing.spines.items() for step in range(each)]
    return {
        "type": "scatter",
        "mode": "markers",
        "showlegend": False,
        "x": [round(x, 2) for _pk, (x, _y) in points],
        "y": [round(y, 2) for _pk, (_x, y) in points],
        "hovertext": [words[pk] for pk, _point in points],
        "hoverinfo": "text",
        "customdata": [{"url": links[pk]} for pk, _point in points] if links else None,
        "marker": {"opacity": 0, "size": 1},
    }


def _along(spine: list[Point], share: float) -> Point:
    index, rest = divmod(share * (len(spine) - 1), 1)
    (x0, y0), (x1, y1) = spine[int(index)], spine[int(index) + 1]
    return x0 + rest * (x1 - x0), y0 + rest * (y1 - y0)


def _label(text: str, x: float, y: float, **placing: Any) -> dict[str, Any]:
    font = {"color": INK, "size": 12, "weight": 650}
    return {"text": text, "x": x, "y": y, "showarrow": False, "yanchor": "bottom", "font": font} | placing


def _side_by_side(blocks: Sequence[Block], rows: Sequence[MapRow]) -> Drawing:
    """The schematic: each block a tile of equal size, with its rows upright and in order."""
    rows_of = defaultdict(list)
    for row in rows:
        rows_of[row.block_id].append(row)
    tiles = [block for block in blocks if block.pk in rows_of]
    across = min(math.ceil(math.sqrt(len(tiles))), 4)
    down = math.ceil(len(tiles) / across)
    drawing, labels, ticks = Drawing(), [], {}
    for index, block in enumerate(tiles):
        line, column = divmod(index, across)
        left, top = 1000 * column, -1000 * line
        pitch = (1000 if across == 1 else 920) / len(rows_of[block.pk])
        labels.append(_label(short(block.name, 44 // across), left, top - 230, xanchor="left"))
        for number, row in enumerate(rows_of[block.pk]):
            middle, half = left + (number + 0.5) * pitch, 0.4 * pitch
            drawing.spines[row.pk] = [(middle, top - 250), (middle, top - 960)]
            drawing.shapes[row.pk] = [_ribbon(drawing.spines[row.pk], half)]
            ticks[middle] = row.name
    step = math.ceil(len(ticks) / 20)
    named = {"tickvals": list(ticks)[::step], "ticktext": [short(name, 8) for name in list(ticks.values())[::step]]}
    alone = len(tiles) == 1
    drawing.layout = {
        "height": 380 if alone else 50 + 120 * down,
        "annotations": [] if alone else labels,
        "xaxis": {"range": [-5, 1000 * across + (5 if alone else -70)]}
        | (named | {"showline": False, "title": {"text": _("Row")}} if alone else HIDDEN),
        "yaxis": HIDDEN | {"range": [-1000 * down + 30, -240 if alone else 0]},
        "showlegend": True,
        "legend": FIXED_KEY,
    }
    return drawing


def _on_the_ground(farm: Farm, blocks: Sequence[Block], rows: Sequence[MapRow]) -> Drawing:
    """In metres east and north of the first point. Over the size of a farm the earth is flat enough."""
    first = next(thing.geometry for things in (rows, blocks) for thing in things if thing.geometry)
    lon0, lat0 = paths_of(first)[0][0]
    east_m = METRES_PER_DEGREE * math.cos(math.radians(lat0))

    def in_metres(path: Sequence[Sequence[float]]) -> list[Point]:
        return [(((lon - lon0 + 180) % 360 - 180) * east_m, (lat - lat0) * METRES_PER_DEGREE) for lon, lat in path]

    drawing = Drawing()
    corners: dict[int, list[Point]] = defaultdict(list)
    for block in blocks:
        for ring in map(in_metres, paths_of(block.geometry) if block.geometry else []):
            drawing.outlines.append(ring)
            corners[block.pk] += ring
    half_m = {block.pk: HEDGE_SHARE * (block.row_spacing_m or USUAL_ROW_SPACING_M) / 2 for block in blocks}
    for row in rows:
        if not row.geometry:
            continue
        if "Polygon" in row.geometry["type"]:
            drawing.shapes[row.pk] = [in_metres(ring) for ring in paths_of(row.geometry)]
            drawing.spines[row.pk] = _diagonal(drawing.shapes[row.pk][0])
        else:
            paths = [
                in_metres([*path[: -1 : 1 + len(path) // MOST_POINTS], path[-1]]) for path in paths_of(row.geometry)
            ]
            drawing.shapes[row.pk] = [_ribbon(path, half_m[row.block_id]) for path in paths]
            drawing.spines[row.pk] = max(paths, key=lambda path: math.dist(path[0], path[-1]))
        corners[row.block_id] += (point for shape in drawing.shapes[row.pk] for point in shape)

    boxes = {block_id: _box(points) for block_id, points in corners.items()}
    west, south, east, north = _box([corner for box in boxes.values() for corner in (box[:2], box[2:])])
    size = max(east - west, north - south, 10)
    unit = length_unit(farm)
    bar = unit.to_metric(round_number(unit.from_metric(size / 8)))
    foot = south - size / 14
    labels = [
        _label(short(block.name, 14), (box[0] + box[2]) / 2, (box[1] + box[3]) / 2, yanchor="middle", bgcolor="#fff")
        for block in blocks
        if (box := boxes.get(block.pk)) and len(boxes) > 1
    ]
    drawing.layout = {
        "height": 600,
        "meta": {"aspect": (north - foot + size / 10) / max(east - west, size / 2)},
        "xaxis": HIDDEN,
        "yaxis": HIDDEN | {"scaleanchor": "x"},
        "annotations": [*labels, _label(unit.text(bar, 0), west + bar / 2, foot)],
        "shapes": [{"type": "line", "x0": west, "x1": west + bar, "y0": foot, "y1": foot, "line": {"color": INK}}],
        "legend": FIXED_KEY,
    }
    return drawing


def _box(points: Sequence[Sequence[float]]) -> tuple[float, float, float, float]:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _diagonal(ring: list[Point]) -> list[Point]:
    start = max(ring, key=lambda point: math.dist(point, ring[0]))
    return [start, max(ring, key=lambda point: math.dist(point, start))]


def _ribbon(path: list[Point], half_width: float) -> list[Point]:
    """A line as an outline, so that its width is on the ground's scale and not the screen's."""
    left, right = [], []
    for index, (x, y) in enumerate(path):
        (x0, y0), (x1, y1) = path[max(index - 1, 0)], path[min(index + 1, len(path) - 1)]
        scale = half_width / (math.hypot(x1 - x0, y1 - y0) or 1)
        left.append((x - (y1 - y0) * scale, y + (x1 - x0) * scale))
        right.append((x + (y1 - y0) * scale, y - (x1 - x0) * scale))
    return left + right[::-1]
