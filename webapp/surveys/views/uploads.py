"""The upload page, the address that takes its files one by one, and the progress of their analysis."""

from typing import Any, cast

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from detection.media.photos import MAX_FILE_BYTES
from webapp.accounts.models import User
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into, rows_by_block
from webapp.farms.models import Farm
from webapp.farms.views.farms import may_add_farms
from webapp.farms.zones import zone_names
from webapp.surveys import galleries, jobs
from webapp.surveys.folders import place_by_folders
from webapp.surveys.forms import ChangeForm, PhotoForm, UploadForm
from webapp.surveys.models import Photo
from webapp.surveys.photos import accept_photo, redate_photos
from webapp.surveys.samples import create_sample_farm


@farm_view(Ability.SURVEY)
def upload(request: FarmRequest, farm: Farm) -> HttpResponse:
    place = {name: request.GET[name] for name in ("block", "row") if name in request.GET}
    blocks = farm.blocks.values_list("pk", flat=True)[:2]
    if len(blocks) == 1:
        place.setdefault("block", str(blocks[0]))
    form = PhotoForm(farm=farm, bushes=farm.photo_bushes, metres=farm.photo_metres, initial=place)
    context = {"form": form, "rows_by_block": rows_by_block(farm), "text": _script_text()}
    return render(request, "surveys/upload.html", context | _analysis(farm))


def _script_text() -> dict[str, Any]:
    states = {
        "waiting": (_("Waiting"), ""),
        "sending": (_("Sending"), "info"),
        "pausing": (_("Trying again"), "warning"),
        "stored": (_("Received"), "success"),
        "duplicate": (_("Already here"), ""),
        "undated": (_("Needs a date"), "warning"),
        "refused": (_("Not used"), "error"),
        "unsent": (_("Not sent"), "error"),
    }
    return {
        "states": {state: {"label": label, "tone": tone} for state, (label, tone) in states.items()},
        "count": _("%(sent)s of %(total)s received"),
        "max_bytes": MAX_FILE_BYTES,
        "too_large": _("This file is too large for a photo."),
        "no_connection": _("The connection was lost."),
        "server_fault": _("The site could not store it. Its disk may be full."),
        "signed_out": _("You are no longer signed in. Sign in again in another tab, then try again."),
    }


@farm_view(Ability.SURVEY)
@require_POST
def receive(request: FarmRequest, farm: Farm) -> JsonResponse:
    """A refusal is an answer like any other, so only a fault in transit makes the page send a file again."""
    form = UploadForm(request.POST, request.FILES, farm=farm)
    if not form.is_valid():
        return _refusal(form)
    answers, coverage = form.cleaned_data, form.coverage()
    block, row = place_by_folders(farm, answers["path"], answers["block"], answers["row"])
    try:
        photo, new = accept_photo(
            farm=farm,
            file=answers["file"],
            name=answers["file"].name,
            block=block,
            row=row,
            day=answers["date"],
            fallback_time=answers["taken_at"],
            uploaded_by=request.user,
            **coverage,
        )
    except ValidationError as error:
        return JsonResponse({"state": "refused", "reason": " ".join(error.messages)})
    usual = (coverage["bushes"], coverage["metres"])
    if any(usual) and usual != (farm.photo_bushes, farm.photo_metres):
        Farm.objects.filter(pk=farm.pk).update(photo_bushes=usual[0], photo_metres=usual[1])
    return JsonResponse(
        {
            "state": "undated" if photo.day is None else "stored" if new else "duplicate",
            "reason": _filed_under(photo),
            "url": reverse("surveys:photo", args=[farm.pk, photo.pk]),
            "id": photo.pk,
        }
    )


@farm_view(Ability.SURVEY)
@require_POST
def give_date(request: FarmRequest, farm: Farm) -> JsonResponse:
    """The answer to the page's question about photos that carry no date."""
    form = ChangeForm(request.POST, farm=farm)
    form.fields["date"].required = True
    if form.is_valid():
        with errors_into(form):
            chosen = form.cleaned_data["photos"]
            redate_photos(chosen.filter(day=None), day=form.cleaned_data["date"])
            filed = {photo.pk: _filed_under(photo) for photo in chosen.select_related("block", "row")}
            return JsonResponse({"filed": filed})
    return _refusal(form)


def _refusal(form: PhotoForm) -> JsonResponse:
    problems = (str(message) for errors in form.errors.values() for message in errors)
    return JsonResponse({"state": "refused", "reason": " ".join(problems)})


def _filed_under(photo: Photo) -> str:
    if photo.block is None:
        place = _("Not sorted yet")
    elif photo.row is None:
        place = _("%(block)s, row not known") % {"block": photo.block}
    else:
        place = _("%(block)s, row %(row)s") % {"block": photo.block, "row": photo.row}
    return f"{place} · {date_format(photo.day, 'j M Y')}" if photo.day else place


def _analysis(farm: Farm) -> dict[str, Any]:
    photos = farm.photos.all()
    return {
        "farm": farm,
        "progress": jobs.progress(farm),
        "troubles": galleries.troubles(photos),
        "photos": galleries.newest(photos),
    }


@farm_view(Ability.VIEW)
def latest(request: FarmRequest, farm: Farm) -> HttpResponse:
    return render(request, "surveys/latest.html", _analysis(farm))


@farm_view(Ability.VIEW)
def progress(request: FarmRequest, farm: Farm) -> HttpResponse:
    return render(request, "surveys/progress.html", {"progress": jobs.progress(farm)})


@require_POST
def try_samples(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not may_add_farms(user):
        raise PermissionDenied
    zone = request.POST.get("timezone", "")
    farm = create_sample_farm(user, zone if zone in zone_names() else "UTC")
    return redirect("dashboards:farm", farm.pk)
