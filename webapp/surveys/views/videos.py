"""The farm's videos, one video's page, and what a person can do to it."""

import datetime as dt
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.paginator import Paginator
from django.db.models import F
from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into, rows_by_block
from webapp.farms.models import Farm
from webapp.surveys.models import Analysis, Video, VideoPicture
from webapp.surveys.reasons import explain_video
from webapp.surveys.videos import chapters, corrections, forms, listing, timeline
from webapp.surveys.videos.stored import ChunkReader
from webapp.surveys.videos.stretches import recording_of, rows_in
from webapp.surveys.views.photos import PICTURE_CACHE_S

VIDEOS_PER_PAGE = 30
DOUBTFUL_AGE = dt.timedelta(days=60)  # a GoPro that has lost its clock restarts in 2016


@farm_view(Ability.VIEW)
def video_list(request: FarmRequest, farm: Farm) -> HttpResponse:
    asked = forms.VideoFilter(request.GET)
    page = Paginator(listing.for_list(asked.narrow(listing.videos_of(farm))), VIDEOS_PER_PAGE)
    shown = page.get_page(request.GET.get("page"))
    context = {
        "farm": farm,
        "page": shown,
        "videos": [(video, rows_in(video.stretches.all())) for video in shown],
        "narrowed": asked.has_changed(),
        "unfinished": listing.unfinished(farm),
    }
    return render(request, "videos/list.html", context)


@farm_view(Ability.VIEW)
def video(request: FarmRequest, farm: Farm, video_id: int) -> HttpResponse:
    video = get_object_or_404(listing.videos_of(farm).select_related("analysis", "uploaded_by"), pk=video_id)
    action = request.POST.get("action")
    if action and Ability.SURVEY not in request.abilities:
        raise PermissionDenied
    started = timezone.localtime(video.captured_at).time() if video.captured_at and video.time_known else None
    dating = forms.DateForm(request.POST if action == "date" else None, initial={"day": video.day, "time": started})
    parts, problem = None, ""
    if dating.is_valid():
        with errors_into(dating):
            corrections.redate(video, **dating.cleaned_data)
            return _saved(request, video)
    elif action == "labels":
        corrections.forget_marks(video)
        return _saved(request, video)
    elif action == "marks" and request.POST.get("footage") != timeline.footage_id(video):
        problem = _("A chapter was added or removed meanwhile, so the times have moved. Mark the rows again.")
    elif action == "marks":
        parts = forms.posted_parts(request.POST)
        try:
            corrections.mark(video, forms.stretches_from(parts, farm))
            return _saved(request, video)
        except ValidationError as error:
            problem = " ".join(error.messages)
    context = {
        "farm": farm,
        "dating": dating,
        "problem": problem,
        "files": video.files.all(),
        "doubtful_date": video.day and not video.dated_by_hand and video.day < video.uploaded_at.date() - DOUBTFUL_AGE,
    }
    return render(request, "videos/video.html", context | _state(video) | _findings(request, video, parts))


def _saved(request: FarmRequest, video: Video) -> HttpResponse:
    messages.success(request, _("Saved. The totals follow."))
    return redirect("surveys:video", video.farm_id, video.pk)


def _state(video: Video) -> dict[str, Any]:
    unfinished = video.analyses.filter(state__in=[Analysis.State.WAITING, Analysis.State.RUNNING])
    shown = video.analyses.filter(pk=F("video__analysis"), state=Analysis.State.FAILED).values_list(
        "failure", flat=True
    )
    return {
        "video": video,
        "job": unfinished.defer("details").order_by("state").first(),
        "failure": explain_video(shown.first() or ""),
        "missing": ", ".join(map(str, chapters.missing_chapters(video))),
    }


def _findings(request: FarmRequest, video: Video, parts: list[dict[str, str]] | None) -> dict[str, Any]:
    recording, farm = recording_of(video), request.farm
    if recording is None or video.analysis is None:
        return {}
    stretches = list(video.stretches.select_related("row__block"))
    seen = {observation.row_id: observation for observation in video.observations.all()}
    pictures = [
        (picture.seconds, reverse("surveys:video_picture", args=[farm.pk, video.pk, picture.pk]))
        for picture in video.analysis.pictures.all()
    ]
    charted = [(number, stretch) for number, stretch in enumerate(stretches) if not stretch.headland]
    asked = [pair for pair in charted if str(pair[0]) == request.GET.get("part")]
    return {
        "recording": recording,
        "rows": [(filmed, seen.get(filmed.row.pk)) for filmed in rows_in(stretches)],
        "without_row": [
            stretch for stretch in stretches if not stretch.row and not stretch.headland and stretch.berries
        ],
        "charted": charted,
        "part": next(iter(asked or [pair for pair in charted if pair[1].row or pair[1].berries]), None),
        "samples": [(seconds, url) for seconds, url in pictures if seconds is not None],
        "footage": timeline.footage_id(video),
        "form": forms.VideoForm(farm=farm),
        "rows_by_block": rows_by_block(farm),
        "timeline": {
            **timeline.for_script(video, recording, stretches, farm),
            "sheets": [url for seconds, url in pictures if seconds is None],
            "strip": video.analysis.details["strip"],
            **({"parts": parts} if parts else {}),
        },
    }


@farm_view(Ability.VIEW)
def progress(request: FarmRequest, farm: Farm, video_id: int) -> HttpResponse:
    return render(request, "videos/progress.html", _state(get_object_or_404(farm.videos, pk=video_id)))


@farm_view(Ability.VIEW)
@cache_control(private=True, max_age=PICTURE_CACHE_S)
def picture(request: FarmRequest, farm: Farm, video_id: int, picture_id: int) -> FileResponse:
    found = get_object_or_404(VideoPicture, pk=picture_id, analysis__video=video_id, analysis__farm=farm)
    try:
        return FileResponse(found.file.open("rb"), content_type="image/jpeg")
    except FileNotFoundError:
        raise Http404 from None


@farm_view(Ability.VIEW)
def download(request: FarmRequest, farm: Farm, file_id: int) -> StreamingHttpResponse:
    """A storage fault ends it short of its stated length, which a browser reports as a failed download."""
    file = get_object_or_404(farm.video_files.exclude(video=None), pk=file_id)
    response = StreamingHttpResponse(
        iter(partial(ChunkReader(file).read, file.chunk_bytes), b""), content_type="application/octet-stream"
    )
    response["Content-Length"] = file.size_bytes
    response["Content-Disposition"] = str(content_disposition_header(True, file.name))
    return response


@farm_view(Ability.SURVEY)
@require_POST
def count(request: FarmRequest, farm: Farm, video_id: int) -> HttpResponse:
    corrections.count_now(get_object_or_404(farm.videos, pk=video_id))
    return redirect("surveys:video", farm.pk, video_id)


@farm_view(Ability.SURVEY)
@require_POST
def remove(request: FarmRequest, farm: Farm, video_id: int) -> HttpResponse:
    video = get_object_or_404(farm.videos, pk=video_id)
    chapters.remove_video(video)
    messages.success(request, _("%(name)s was removed. The totals follow.") % {"name": video.name})
    return redirect("surveys:videos", farm.pk)
