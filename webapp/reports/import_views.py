from datetime import time
from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm, ImportBatch
from webapp.farms.units import MISSING, number_text
from webapp.farms.validation import in_words
from webapp.reports import drafts
from webapp.reports.forms import UploadForm
from webapp.reports.imports.batches import IMPORTERS, import_file, undo_import
from webapp.reports.sheet.conventions import QUESTIONS
from webapp.reports.sheet.dates import When
from webapp.reports.sheet.problems import BadLines, SheetError, Unanswered
from webapp.reports.sheet.reader import Sheet
from webapp.reports.writer import csv_response

PREVIEW_LINES = 10
IMPORTS_PER_PAGE = 20


@farm_view(Ability.IMPORT)
def imports(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None, initial={"kind": request.GET.get("kind")})
    if form.is_valid():
        kept = drafts.keep(farm=farm, user=request.user, **form.cleaned_data)
        return redirect("reports:draft", farm.pk, kept.pk)
    history = Paginator(farm.imports.select_related("created_by").defer("replaced"), IMPORTS_PER_PAGE)
    kinds = [
        (kind, label, ", ".join(column.name for column in IMPORTERS[kind].layouts[0] if column.required))
        for kind, label in ImportBatch.Kind.choices
    ]
    context = {"farm": farm, "form": form, "page": history.get_page(request.GET.get("page")), "kinds": kinds}
    return render(request, "reports/imports.html", context)


@farm_view(Ability.IMPORT)
def blank(request: FarmRequest, farm: Farm, kind: str) -> HttpResponseBase:
    """An empty sheet with the headings to fill in."""
    if kind not in IMPORTERS:
        raise Http404
    return csv_response(request, kind, IMPORTERS[kind].blank_headings, [])


@farm_view(Ability.IMPORT)
def draft(request: FarmRequest, farm: Farm, draft_id: int) -> HttpResponse:
    """GET asks the file's questions or previews it. POST imports it."""
    kept = get_object_or_404(farm.drafts, pk=draft_id, kind__in=IMPORTERS)
    answers = {name: request.GET[name] for name in QUESTIONS if name in request.GET}
    context: dict[str, Any] = {"farm": farm, "draft": kept, "answers": answers}
    confirmed = request.method == "POST"
    with kept.file.open("rb") as file:
        data = file.read()
    try:
        imported = import_file(
            farm=farm,
            kind=kept.kind,
            data=data,
            name=kept.name,
            answers=answers,
            user=request.user,
            preview=not confirmed,
        )
    except SheetError as error:
        context["refusal"] = error
    except Unanswered as error:
        context["questions"] = error.questions
    except BadLines as error:
        context["problems"] = error.problems
    else:
        if confirmed:
            drafts.discard(kept)
            messages.success(request, f"{kept.name}: {imported.summary}")
            return redirect("reports:imports", farm.pk)
        context |= {"imported": imported, **_first_lines(imported.sheet)}
    return render(request, "reports/draft.html", context)


def _first_lines(sheet: Sheet) -> dict[str, Any]:
    names = list(sheet.meanings)
    lines = islice(sheet.lines(), PREVIEW_LINES)
    return {"columns": names, "lines": [(number, [_as_read(line[name]) for name in names]) for number, line in lines]}


def _as_read(value: object) -> str:
    """Dates have their month in words, so that a wrong answer about their order is plain to see."""
    match value:
        case None:
            return MISSING
        case When(day, clock):
            return date_format(day, "j M Y") + ("" if clock is None else f" {_as_read(clock)}")
        case time():
            return value.isoformat("minutes")
        case int() | float():
            return number_text(value, 4)
    return str(value)


@farm_view(Ability.IMPORT)
def undo(request: FarmRequest, farm: Farm, batch_id: int) -> HttpResponse:
    batch = get_object_or_404(farm.imports, pk=batch_id)
    if request.method != "POST":
        return render(request, "reports/undo.html", {"farm": farm, "batch": batch})
    try:
        undo_import(batch)
    except ValidationError as error:
        messages.error(request, in_words(error))
    else:
        messages.success(request, _("The import of %(name)s was undone.") % {"name": batch.file_name})
    return redirect("reports:imports", farm.pk)
