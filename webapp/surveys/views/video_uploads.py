"""The page that adds videos, and the two addresses that its script talks to."""

import errno
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from detection.media.videos import MAX_SECONDS, MAX_VIDEO_BYTES
from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import rows_by_block
from webapp.farms.models import Farm
from webapp.surveys.reasons import explain_video
from webapp.surveys.videos import chapters, listing, transfers
from webapp.surveys.videos.forms import OfferForm, VideoForm


@farm_view(Ability.SURVEY)
def add(request: FarmRequest, farm: Farm) -> HttpResponse:
    place = {name: request.GET[name] for name in ("block", "row") if name in request.GET}
    context = {
        "farm": farm,
        "form": VideoForm(farm=farm, initial=place),
        "rows_by_block": rows_by_block(farm),
        "unfinished": listing.unfinished(farm),
        "limits": {"gb": MAX_VIDEO_BYTES // 10**9, "hours": MAX_SECONDS // 3600, "days": transfers.KEPT_FOR.days},
        "text": _script_text(),
    }
    return render(request, "videos/add.html", context)


def _script_text() -> dict[str, Any]:
    return {
        "states": {
            "waiting": [_("Waiting"), ""],
            "sending": [_("Sending"), "info"],
            "pausing": [_("Trying again"), "warning"],
            "stored": [_("Received"), "success"],
            "duplicate": [_("Already here"), ""],
            "refused": [_("Not used"), "error"],
            "unsent": [_("Not sent"), "error"],
        },
        "max_bytes": MAX_VIDEO_BYTES,
        "probe_bytes": transfers.PROBE_BYTES,
        "sent": _("%(sent)s of %(total)s MB"),
        "too_large": explain_video("too_large"),
        "is_photo": _("This is a photo. Add it on the page for photos."),
        "cancelled": _("Someone cancelled this upload."),
        "unreadable": _("The file can no longer be read. Choose it again, and it goes on where it stopped."),
        "no_connection": _("No connection. It goes on by itself when the site can be reached."),
        "no_room": _("The site's disk has no room for this video. It goes on by itself once there is room."),
        "server_fault": _("The site cannot store it just now. It goes on by itself when it can."),
        "signed_out": _("You are no longer signed in. Sign in again in another tab, then try again."),
    }


def _telling_of_full_disk(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def telling(*arguments: Any, **more: Any) -> HttpResponse:
        try:
            return view(*arguments, **more)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            return HttpResponse(status=HTTPStatus.INSUFFICIENT_STORAGE)

    return telling


@farm_view(Ability.SURVEY)
@require_POST
@_telling_of_full_disk
def offer(request: FarmRequest, farm: Farm) -> HttpResponse:
    """Answers with the chunks that are still missing; once there are none, with the video. Always safe to repeat."""
    form = OfferForm(request.POST, request.FILES, farm=farm)
    try:
        if not form.is_valid():
            raise ValidationError([error for errors in form.errors.as_data().values() for error in errors])
        answers = form.cleaned_data
        filing = transfers.Filing(answers["row"], answers["date"], form.coverage(), request.user)
        filing.check(farm)
        probe = answers["probe"].read(3 * transfers.PROBE_BYTES)
        file = transfers.begin(farm=farm, name=answers["name"], size=answers["size"], probe=probe)
        accepted = transfers.finish(file, filing)
    except ValidationError as error:
        return JsonResponse({"state": "refused", "reason": " ".join(error.messages)})
    if accepted is None:
        url = reverse("surveys:video_file", args=[farm.pk, file.pk])
        missing = transfers.missing_chunks(file)
        return JsonResponse({"state": "incomplete", "url": url, "chunk_bytes": file.chunk_bytes, "missing": missing})
    video = accepted.video
    dated = _("Filmed on %(day)s") % {"day": date_format(video.day, "j M Y")} if video.day else _("Needs a date")
    url = reverse("surveys:video", args=[farm.pk, video.pk])
    return JsonResponse({"state": "stored" if accepted.new else "duplicate", "reason": dated, "url": url})


@farm_view(Ability.SURVEY)
@require_http_methods(["PUT"])
@_telling_of_full_disk
def chunk(request: FarmRequest, farm: Farm, file_id: int, index: int) -> HttpResponse:
    file = get_object_or_404(farm.video_files, pk=file_id)
    try:
        transfers.store_chunk(file, index, request.read(file.chunk_bytes + 1))
    except ValidationError as error:
        return JsonResponse({"reason": " ".join(error.messages)}, status=HTTPStatus.UNPROCESSABLE_ENTITY)
    return HttpResponse(status=HTTPStatus.NO_CONTENT)


@farm_view(Ability.SURVEY)
@require_POST
def remove_file(request: FarmRequest, farm: Farm, file_id: int) -> HttpResponse:
    file = get_object_or_404(farm.video_files, pk=file_id)
    chapters.remove_file(file)
    messages.success(request, _("%(name)s was removed.") % {"name": file.name})
    if file.video_id and farm.videos.filter(pk=file.video_id).exists():
        return redirect("surveys:video", farm.pk, file.video_id)
    return redirect("surveys:videos", farm.pk)
