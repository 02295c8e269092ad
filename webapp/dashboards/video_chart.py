"""Where along a row a video found its berries."""

import math
from typing import Any

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from detection.berries import STAGES
from detection.inference.recording import Mark, Recording
from webapp.dashboards.charts import Chart, chart_response
from webapp.dashboards.stages import STAGE_STYLES
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.farms.units import length_unit
from webapp.surveys.models import Stretch
from webapp.surveys.videos.stretches import recording_of
from webapp.surveys.videos.timeline import clock

MAX_BARS = 30


@farm_view(Ability.VIEW)
def along_row(request: FarmRequest, farm: Farm, video_id: int) -> HttpResponseBase:
    video = get_object_or_404(farm.videos.select_related("analysis"), pk=video_id)
    stretches = list(video.stretches.select_related("row__block"))
    stretch = {str(number): each for number, each in enumerate(stretches)}.get(request.GET.get("part", "0"))
    recording = recording_of(video)
    if not recording or not stretch:
        raise Http404
    only_one = sum(each.row_id == stretch.row_id for each in stretches) == 1
    return chart_response(request, _chart(farm, recording, stretch, _metres(stretch) if only_one else None))


def _metres(stretch: Stretch) -> float | None:
    if stretch.row is None or stretch.too_short:
        return None
    return stretch.row.length_m if stretch.whole_row else stretch.metres


def _chart(farm: Farm, recording: Recording, stretch: Stretch, metres: float | None) -> Chart:
    marks = [Mark(stretch.start_s, None), Mark(stretch.end_s, None)]
    whole = next(piece for piece in recording.split(marks) if piece.start == stretch.start_s)
    pieces = recording.along(whole, max(1, min(MAX_BARS, math.ceil(whole.views))))
    edges = [number / len(pieces) for number in range(len(pieces) + 1)]
    unit = length_unit(farm)
    length = unit.from_metric(metres) if metres else 100
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": str(style.label),
            "x": [round((edge + 0.5 / len(pieces)) * length, 1) for edge in edges[:-1]],
            "y": [piece.counts[stage] for piece in pieces],
            "width": 0.88 * length / len(pieces),
            "hovertext": [f"{clock(piece.start)}–{clock(piece.end)}" for piece in pieces],
            "hovertemplate": "%{y} (%{hovertext})",
            "marker": {"color": style.colour, "pattern": {"shape": style.pattern, "fillmode": "overlay"}},
        }
        for stage, style in STAGE_STYLES.items()
        if stretch.berries
    ]
    place = [stretch.row.block.name, stretch.row.name] if stretch.row else [None, None]
    along = {"title": {"text": _("From where filming began")}, "ticksuffix": f" {unit.symbol}" if metres else "%"}
    return Chart(
        name=" ".join([*filter(None, place), "along the row"]),
        traces=traces,
        layout={
            "barmode": "stack",
            "hovermode": "x unified",
            "legend": {"traceorder": "normal"},
            "xaxis": along | {"range": [0, length], "dtick": None if metres else 25},
            "yaxis": {"title": {"text": _("Berries")}},
        },
        columns=["block", "row", "from_pct", "to_pct", "from_m", "to_m", "from_s", "to_s", *STAGES],
        lines=[
            [
                *place,
                *(round(100 * edge, 1) for edge in ends),
                *(round(metres * edge, 2) if metres else None for edge in ends),
                round(piece.start, 2),
                round(piece.end, 2),
                *piece.counts.values(),
            ]
            for piece, *ends in zip(pieces, edges, edges[1:], strict=False)
        ],
    )
