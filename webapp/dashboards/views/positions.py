"""Bringing in the rows' true positions: choose a GeoJSON file, look at it, and confirm."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from webapp.dashboards.charts import chart_response
from webapp.dashboards.row_map import preview_map
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm, Row
from webapp.reports import drafts, geojson
from webapp.reports.models import Draft
from webapp.reports.sheet.problems import SheetError

DRAFT_KIND = "positions"


class FileForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("GeoJSON file"), max_length=255, widget=forms.FileInput({"accept": ".geojson,.json"})
    )

    def clean_file(self) -> "UploadedFile[bytes]":
        file: UploadedFile[bytes] = self.cleaned_data["file"]
        try:
            geojson.check_size(file.size or 0)
        except SheetError as error:
            raise forms.ValidationError(str(error)) from None
        return file


@farm_view(Ability.MANAGE)
def choose(request: FarmRequest, farm: Farm) -> HttpResponse:
    if "clear" in request.POST:
        geojson.clear_positions(farm)
        messages.success(request, _("The positions were removed. The map is a schematic again."))
        return redirect("dashboards:map", farm.pk)
    form = FileForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        kept = drafts.keep(farm=farm, kind=DRAFT_KIND, file=form.cleaned_data["file"], user=request.user)
        return redirect("dashboards:positions_draft", farm.pk, kept.pk)
    placed = Row.objects.filter(block__farm=farm, geometry__isnull=False).count()
    clearable = placed or farm.blocks.filter(geometry__isnull=False).exists()
    context = {"farm": farm, "form": form, "placed": placed, "clearable": clearable}
    return render(request, "dashboards/positions.html", context)


def _read(draft: Draft) -> geojson.Positions:
    with draft.file.open("rb") as file:
        return geojson.read_positions(draft.farm, file.read())


@farm_view(Ability.MANAGE)
def preview(request: FarmRequest, farm: Farm, draft_id: int) -> HttpResponse:
    draft = get_object_or_404(farm.drafts, pk=draft_id, kind=DRAFT_KIND)
    context: dict[str, Any] = {"farm": farm, "draft": draft}
    try:
        context["found"] = found = _read(draft)
    except SheetError as error:
        context["refusal"] = error
    else:
        if request.method == "POST" and not found.problems.count:
            geojson.save_positions(farm, found)
            drafts.discard(draft)
            messages.success(request, _("The positions were saved."))
            return redirect("dashboards:map", farm.pk)
    return render(request, "dashboards/positions_draft.html", context)


@farm_view(Ability.MANAGE)
def preview_figure(request: FarmRequest, farm: Farm, draft_id: int) -> HttpResponseBase:
    try:
        found = _read(get_object_or_404(farm.drafts, pk=draft_id, kind=DRAFT_KIND))
    except SheetError:
        raise Http404 from None
    if found.problems.count:
        raise Http404
    blocks = list({*found.blocks, *(row.block for row in found.rows)})
    return chart_response(request, preview_map(farm, blocks, found.rows))
