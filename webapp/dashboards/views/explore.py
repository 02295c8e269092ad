"""Three ways to look across rows and blocks: the map, the heat map and the comparison."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from webapp.agronomy.season import STALE_DAYS
from webapp.dashboards import comparison as lines
from webapp.dashboards.charts import chart_response
from webapp.dashboards.heat_map import heat_map as heat_map_chart
from webapp.dashboards.lens import Lens
from webapp.dashboards.lens_form import LensForm
from webapp.dashboards.row_map import row_map, rows_in_view
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Block, Farm, Row

SEASON_DAYS = dt.timedelta(weeks=15).days  # from first colour to the last pick, with room to spare


@farm_view(Ability.VIEW)
def heat_map(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = LensForm(farm, request.GET, days=SEASON_DAYS)
    return render(request, "dashboards/heat_map.html", {"farm": farm, "form": form, "lens": form.lens})


@farm_view(Ability.VIEW)
def heat_map_figure(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    form = LensForm(farm, request.GET, days=SEASON_DAYS)
    return chart_response(request, heat_map_chart(farm, form.blocks, form.lens))


def _blocks(farm: Farm, lens: Lens) -> Sequence[Block]:
    return list(farm.blocks.filter(pk=lens.block.pk) if lens.block else farm.blocks.all())


@farm_view(Ability.VIEW)
def map_of_rows(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = LensForm(farm, request.GET, days=STALE_DAYS)
    rows = Row.objects.filter(block__in=[form.lens.block] if form.lens.block else form.blocks)
    counts = rows.aggregate(rows=Count("*"), placed=Count("geometry"))
    context = {
        "farm": farm,
        "form": form,
        "lens": form.lens,
        "schematic": request.GET.get("layout") == "schematic" or not counts["placed"],
        "unplaced": counts["rows"] - counts["placed"],
    }
    return render(request, "dashboards/map.html", context | counts)


@farm_view(Ability.VIEW)
def map_figure(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    lens = LensForm(farm, request.GET, days=STALE_DAYS).lens
    schematic = request.GET.get("layout") == "schematic"
    return chart_response(request, row_map(farm, _blocks(farm, lens), lens, schematic=schematic))


@farm_view(Ability.VIEW)
def geojson(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    """A row without a position has a null geometry, as RFC 7946 provides, so that a GIS can still join its figures."""
    lens = LensForm(farm, request.GET, days=STALE_DAYS).lens
    blocks = {block.pk: block for block in _blocks(farm, lens)}
    details = Row.objects.filter(block__in=blocks).values_list("pk", "cultivar", "plants", "length_m")
    planted = {pk: rest for pk, *rest in details}

    def feature(geometry: Any, block: Block, **properties: Any) -> dict[str, Any]:
        shared = {"block": block.name, "row": None, "cultivar": block.cultivar, "simulated": farm.simulated}
        return {"type": "Feature", "geometry": geometry, "properties": shared | properties}

    features = [feature(block.geometry, block) for block in blocks.values() if block.geometry]
    for row in rows_in_view(list(blocks.values()), lens):
        block, seen = blocks[row.block_id], row.reading
        cultivar, plants, length_m = planted.get(row.pk, [None] * 3)
        figures = (seen.day, lens.source.value, *seen[2:]) if seen else (None,) * 5
        survey = dict(zip(("date", "source", "samples", "ripe_pct", "berries_per_bush"), figures, strict=True))
        planting = {"cultivar": cultivar or block.cultivar, "plants": plants, "length_m": length_m}
        features.append(feature(row.geometry, block, row=row.name, **planting, **survey))
    name = slugify(f"{lens.block or farm} rows", allow_unicode=True)
    return JsonResponse(
        {"type": "FeatureCollection", "features": features},
        content_type="application/geo+json",
        headers={"Content-Disposition": content_disposition_header(True, f"{name}.geojson")},
    )


@farm_view(Ability.VIEW)
def compare(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = lines.ComparisonForm(farm, request.GET)
    context = {"farm": farm, "form": form, "title": lines.MEASURES[form.compared]}
    return render(request, "dashboards/compare.html", context | {"most": (lines.MOST_GROUPS, lines.MOST_SEASONS)})


@farm_view(Ability.VIEW)
def compare_figure(request: FarmRequest, farm: Farm) -> HttpResponseBase:
    return chart_response(request, lines.comparison(lines.ComparisonForm(farm, request.GET)))
