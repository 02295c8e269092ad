"""Ripeness by block and by row."""

from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from webapp.dashboards.charts import chart_response
from webapp.dashboards.model_marks import marked
from webapp.dashboards.selectors import blocks_with_latest, rows_with_latest, select, sizes_of
from webapp.dashboards.stage_chart import stage_chart
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm, Row
from webapp.surveys import galleries, jobs
from webapp.surveys.models import BlockDay, RowDay

SURVEYS_PER_PAGE = 25


@farm_view(Ability.VIEW)
def blocks(request: FarmRequest, farm: Farm) -> HttpResponse:
    return render(request, "dashboards/blocks.html", {"farm": farm, "blocks": blocks_with_latest(farm)})


@farm_view(Ability.VIEW)
def block(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    totals = BlockDay.objects.filter(block=block)
    selection = select(block, totals, request.GET)
    context = {
        "farm": farm,
        "farm_block": block,
        "size": sizes_of([block])[block.pk],
        "selection": selection,
        "progress": jobs.progress(farm),
        "troubles": galleries.troubles(farm.photos.filter(block=block)),
        "photos": galleries.newest(block.photos.all()),
    }
    if selection:
        rows = rows_with_latest(block, selection)
        context |= {
            "latest": totals.filter(**selection.lookup).latest("day"),
            "sampled": [(row, survey) for row, survey in rows if survey],
            "unsampled": [row for row, survey in rows if not survey],
            "rowless": RowDay.objects.filter(block=block, row=None, **selection.lookup).order_by("day").last(),
        }
    return render(request, "dashboards/block.html", context)


@farm_view(Ability.VIEW)
def block_stages(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponseBase:
    block = get_object_or_404(farm.blocks, pk=block_id)
    totals = BlockDay.objects.filter(block=block)
    selection = select(block, totals, request.GET)
    surveys = list(totals.filter(**selection.lookup).order_by("day")) if selection else []
    return chart_response(request, marked(stage_chart(block.name, surveys), surveys))


@farm_view(Ability.VIEW)
def row(request: FarmRequest, farm: Farm, row_id: int) -> HttpResponse:
    row = get_object_or_404(Row.objects.select_related("block__farm"), block__farm=farm, pk=row_id)
    selection = select(row.block, row.days.all(), request.GET)
    surveys = list(row.days.filter(**selection.lookup).order_by("-day")) if selection else []
    neighbours = row.block.rows.only("name", "block")
    context = {
        "farm": farm,
        "farm_block": row.block,
        "row": row,
        "previous": neighbours.filter(sort_key__lt=row.sort_key).last(),
        "next": neighbours.filter(sort_key__gt=row.sort_key).first(),
        "selection": selection,
        "latest": surveys[0] if surveys else None,
        "page": Paginator(surveys, SURVEYS_PER_PAGE).get_page(request.GET.get("page")),
        "progress": jobs.progress(farm),
        "photos": galleries.newest(row.photos.all()),
    }
    return render(request, "dashboards/row.html", context)


@farm_view(Ability.VIEW)
def row_stages(request: FarmRequest, farm: Farm, row_id: int) -> HttpResponseBase:
    row = get_object_or_404(Row.objects.select_related("block__farm"), block__farm=farm, pk=row_id)
    selection = select(row.block, row.days.all(), request.GET)
    surveys = list(row.days.filter(**selection.lookup).order_by("day")) if selection else []
    chart = stage_chart(f"{row.block.name} {row.name}", surveys)
    return chart_response(request, marked(chart, surveys))
