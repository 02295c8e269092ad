"""Four lists with a form above each: picks, losses, sample picks and hand counts."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into, rows_by_block
from webapp.farms.models import Block, Farm
from webapp.farms.units import weight_unit
from webapp.forecasts import logbook
from webapp.forecasts.evidence import pass_on
from webapp.forecasts.forms.logbook import EntryForm, HandCountForm, LossForm, PickForm, SampleForm
from webapp.forecasts.models import Loss, SamplePick
from webapp.forecasts.surprises import surprise
from webapp.forecasts.views.common import posted, saved
from webapp.surveys.models import RowDay, Source

ENTRIES_PER_PAGE = 30


@dataclass(frozen=True)
class Book:
    name: str  # of its page's URL and template
    form: type[EntryForm]
    entries: Callable[[Farm], QuerySet[Any]]
    ability: Ability = Ability.LOG_PICKS


def _samples(farm: Farm) -> QuerySet[SamplePick]:
    photos = RowDay.objects.filter(row=OuterRef("row"), day=OuterRef("day"), ripe_per_bush__gt=0)
    samples = SamplePick.objects.filter(block__farm=farm).select_related("row")
    return samples.annotate(photographed=Exists(photos.exclude(source=Source.HAND)))


PICKS = Book("picks", PickForm, lambda farm: farm.picks.select_related("row", "pass_end"))
LOSSES = Book("losses", LossForm, lambda farm: Loss.objects.filter(block__farm=farm))
SAMPLES = Book("samples", SampleForm, _samples)
HAND_COUNTS = Book(
    "hand_counts",
    HandCountForm,
    lambda farm: farm.observations.filter(source=Source.HAND).select_related("row"),
    Ability.SURVEY,
)


@farm_view(Ability.VIEW)
def entries(request: FarmRequest, farm: Farm, book: Book) -> HttpResponse:
    blocks = {str(block.pk): block for block in farm.blocks.defer("geometry")}
    chosen = blocks.get(request.GET.get("block", ""))
    initial: dict[str, Any] = {"block": chosen or (next(iter(blocks)) if len(blocks) == 1 else None)}
    if request.GET.get("day"):
        initial["day"] = request.GET["day"]
    form = book.form(posted(request, book.ability), farm=farm, initial=initial)
    if form.is_valid():
        with errors_into(form):
            url = _page(book, farm, form.cleaned_data["block"].pk)
            if form.save(created_by=request.user):
                if book is PICKS:
                    _warn_of_surprise(request, form.cleaned_data["block"], form.cleaned_data["day"])
                return saved(request, _receipt(form), url)
            messages.info(request, _("That was logged already, so it was not added again."))
            return redirect(url)
    listed = book.entries(farm).filter(block=chosen) if chosen else book.entries(farm)
    newest_first = listed.select_related("block", "created_by").defer("block__geometry").order_by("-day", "-id")
    context = {
        "farm": farm,
        "book": book,
        "form": form,
        "has_blocks": bool(blocks),
        "chosen": chosen,
        "rows_by_block": rows_by_block(farm) if book.ability in request.abilities else {},
        "page": Paginator(newest_first, ENTRIES_PER_PAGE).get_page(request.GET.get("page")),
    }
    if book is PICKS:
        context["today"] = listed.filter(day=farm.today()).aggregate(kg=Sum("kg"), entries=Count("pk"))
    return render(request, f"forecasts/logbook/{book.name}.html", context)


@farm_view(Ability.LOG_PICKS)
def edit_entry(request: FarmRequest, farm: Farm, book: Book, entry_id: int) -> HttpResponse:
    entry = get_object_or_404(book.entries(farm), pk=entry_id)
    back = _page(book, farm, entry.block_id)
    form = book.form(posted(request, book.ability), farm=farm, entry=entry)
    if "delete" in request.POST:
        form.delete()
        return saved(request, _("Entry deleted."), back)
    if form.is_valid():
        with errors_into(form):
            form.save()
            if book is PICKS:
                _warn_of_surprise(request, entry.block, entry.day)
            return saved(request, _("Entry corrected."), _page(book, farm, entry.block_id))
    context = {"farm": farm, "form": form, "back": back, "rows_by_block": rows_by_block(farm)}
    return render(request, "forecasts/logbook/edit.html", context)


@farm_view(Ability.LOG_PICKS)
@require_POST
def finish_pass(request: FarmRequest, farm: Farm, block_id: int) -> HttpResponse:
    block = get_object_or_404(farm.blocks, pk=block_id)
    if last := logbook.finish_pass(block):
        _warn_of_surprise(request, block, last.day)
    return saved(request, _("The pass is marked as finished."), reverse("dashboards:block", args=[farm.pk, block.pk]))


def _warn_of_surprise(request: FarmRequest, block: Block, day: dt.date) -> None:
    """After the pick is saved: the weight may be true, and a phone may be back in its pocket before any question."""
    if found := pass_on(block, day):
        complete = found.cover == 1 and any(line.finishes_pass for line in found.lines)
        if warning := surprise(block, found.logged(), complete=complete):
            messages.warning(request, warning)


def _page(book: Book, farm: Farm, block_id: int) -> str:
    """With the block chosen, ready for the next crate."""
    return f"{reverse(f'forecasts:{book.name}', args=[farm.pk])}?block={block_id}"


def _receipt(form: EntryForm) -> str:
    words = {"block": form.cleaned_data["block"].name}
    if "kg" in form.cleaned_data:
        weight = weight_unit(form.farm).text(form.cleaned_data["kg"])
        return _("Logged %(weight)s from %(block)s.") % (words | {"weight": weight})
    return _("Logged for %(block)s.") % words
