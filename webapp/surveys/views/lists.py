"""Many photos: browsing them, sorting them into blocks and rows, and changing them together."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import rows_by_block
from webapp.farms.models import Farm
from webapp.farms.tallies import page_of
from webapp.surveys import galleries, jobs, photos
from webapp.surveys.forms import ChangeForm, FilterForm, GroupingForm
from webapp.surveys.models import UNSORTED

PHOTOS_PER_PAGE = 48
GROUPS_PER_PAGE = 8
NEWEST_FIRST = (F("day").desc(nulls_first=True), "-pk")


@farm_view(Ability.VIEW)
def photo_list(request: FarmRequest, farm: Farm) -> HttpResponse:
    form = FilterForm(request.GET, farm=farm)
    # Paging by id alone keeps the joins to one page's photos.
    ids = form.photos().order_by(*NEWEST_FIRST).values_list("pk", flat=True)
    page = page_of(ids, PHOTOS_PER_PAGE, request.GET.get("page"))
    context = {
        "farm": farm,
        "form": form,
        "page": page,
        "photos": galleries.for_tiles(farm.photos.filter(pk__in=list(page))).order_by(*NEWEST_FIRST),
        "rows_by_block": rows_by_block(farm),
        "progress": jobs.progress(farm),
        "troubles": {"unsorted": farm.photos.filter(UNSORTED).count()},
    }
    return render(request, "surveys/photos.html", context)


@farm_view(Ability.SURVEY)
def change(request: FarmRequest, farm: Farm) -> HttpResponse:
    if request.method == "POST":
        done = _apply(request, ChangeForm(request.POST, farm=farm))
        left = FilterForm(request.GET, farm=farm).photos().exists()
        if done and not left:
            return redirect("surveys:photos", farm.pk)
        return redirect(request.get_full_path())
    chosen = FilterForm(request.GET, farm=farm).photos().order_by(*NEWEST_FIRST)
    context = {
        "farm": farm,
        "form": ChangeForm(farm=farm),
        "page": page_of(chosen.only("name", "farm"), galleries.MAX_AT_ONCE, request.GET.get("page")),
        "rows_by_block": rows_by_block(farm),
    }
    return render(request, "surveys/change.html", context)


@farm_view(Ability.SURVEY)
def sort(request: FarmRequest, farm: Farm) -> HttpResponse:
    if request.method == "POST":
        _apply(request, ChangeForm(request.POST, farm=farm))
        return redirect(request.get_full_path())
    rowless = request.GET.get("show") == "rowless"
    grouping = GroupingForm(request.GET)
    waiting = farm.photos.filter(Q(row=None) & ~UNSORTED if rowless else UNSORTED)
    groups = galleries.group_by_time(galleries.shots_of(waiting), grouping.chosen())
    page = Paginator(groups, GROUPS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "farm": farm,
        "rowless": rowless,
        "grouping": grouping,
        "page": page,
        "blocks": list(farm.blocks.only("name", "farm")),
        "rows_by_block": rows_by_block(farm),
        "today": farm.today(),
    }
    return render(request, "surveys/sort.html", context)


def _apply(request: FarmRequest, form: ChangeForm) -> bool:
    """Does what the form asks to all of its photos or to none, and says which."""
    try:
        if not form.is_valid():
            raise ValidationError([error for errors in form.errors.as_data().values() for error in errors])
        count = len(form.cleaned_data["photos"])
        if "remove" in request.POST:
            photos.remove_photos(form.cleaned_data["photos"])
            said = ngettext("Removed %(count)d photo.", "Removed %(count)d photos.", count)
        elif "retry" in request.POST:
            photos.retry_photos(form.cleaned_data["photos"])
            said = ngettext("Trying %(count)d photo again.", "Trying %(count)d photos again.", count)
        else:
            _change(form)
            said = ngettext("Changed %(count)d photo.", "Changed %(count)d photos.", count)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
        return False
    messages.success(request, said % {"count": count})
    return True


@transaction.atomic
def _change(form: ChangeForm) -> None:
    answers = form.cleaned_data
    if not (answers["block"] or answers["date"] or answers["shows"]):
        raise ValidationError(_("Choose what to change."))
    chosen = answers["photos"]
    if answers["block"]:
        # Without a row, photos that are in this block already keep theirs.
        moved = chosen.all() if answers["row"] else chosen.exclude(block=answers["block"])
        photos.move_photos(moved, block=answers["block"], row=answers["row"])
    if answers["date"]:
        photos.redate_photos(chosen.all(), day=answers["date"])
    if answers["shows"]:
        photos.cover_photos(chosen.all(), **form.coverage())
