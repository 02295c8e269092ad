"""The review queue, and correcting one photo's berries."""

import json
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.models import Farm
from webapp.farms.tallies import page_of, tally
from webapp.surveys import galleries, reviews
from webapp.surveys.models import Analysis, Photo, Review
from webapp.surveys.training_set import reviewed_photos

PHOTOS_PER_PAGE = 24


def _asked_id(request: FarmRequest, name: str) -> int | None:
    asked = request.GET.get(name, "")
    return int(asked) if asked.isdecimal() and len(asked) <= 18 else None


def _queue(request: FarmRequest) -> QuerySet[Photo]:
    """Without photos that are to be retaken: they are the least certain of all, and count for nothing."""
    waiting = reviews.review_queue(request.farm).filter(Q(flag="") | Q(flag_dismissed=True))
    block_id = _asked_id(request, "block")
    return waiting.filter(block=block_id) if block_id else waiting


def _next_url(request: FarmRequest, photo: Photo) -> str:
    """The photo after this one in the queue; after the last, the queue itself."""
    certainty, waiting = photo.certainty or 0, _queue(request).values_list("pk", flat=True)
    as_certain, surer = waiting.filter(certainty=certainty, pk__gt=photo.pk), waiting.filter(certainty__gt=certainty)
    block_id = _asked_id(request, "block")
    query = {"block": block_id} if block_id else {}
    if following := as_certain.first() or surer.first():
        return reverse("surveys:review", args=[photo.farm_id, following], query=query)
    return reverse("surveys:review_queue", args=[photo.farm_id], query=query)


@farm_view(Ability.REVIEW)
def queue(request: FarmRequest, farm: Farm) -> HttpResponse:
    page = page_of(_queue(request).values_list("pk", flat=True), PHOTOS_PER_PAGE, request.GET.get("page"))
    photos = galleries.for_tiles(farm.photos.all()).in_bulk(list(page))
    context = {
        "farm": farm,
        "page": page,
        "photos": [photos[pk] for pk in page if pk in photos],
        "blocks": farm.blocks.only("name", "farm"),
        "block_id": _asked_id(request, "block"),
        "reviewed": tally(reviewed_photos(farm)),
    }
    return render(request, "surveys/review_queue.html", context)


@farm_view(Ability.REVIEW)
@never_cache
def review(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    photo = get_object_or_404(farm.photos.select_related("block", "row", "analysis"), pk=upload_id)
    if request.method == "POST":
        return _save(request, photo)
    if not photo.reviewed_at and (photo.analysis is None or photo.analysis.immature is None):
        messages.info(request, _("A photo can be reviewed once it has been counted."))
        return redirect("surveys:photo", farm.pk, photo.pk)
    results = photo.analyses.filter(state=Analysis.State.DONE)
    earlier: Any = None
    if "analysis" in request.GET:
        earlier = get_object_or_404(results, pk=_asked_id(request, "analysis"))
    elif "version" in request.GET:
        earlier = get_object_or_404(photo.reviews, pk=_asked_id(request, "version"), action=Review.Action.CORRECTED)
    seen = reviews.berries_of(photo)
    context = {
        "farm": farm,
        "photo": photo,
        "earlier": earlier,
        "history": photo.reviews.select_related("author").defer("berries"),
        "results": results.defer("berries").order_by("-finished_at"),
        "next_url": _next_url(request, photo),
        "review": {"seen": seen, "berries": earlier.berries if earlier else None, "text": _script_text()},
    }
    return render(request, "surveys/review.html", context)


def _script_text() -> dict[str, str]:
    return {
        "selected": _("Selected: %(stage)s."),
        "added": _("Added: %(stage)s."),
        "restaged": _("Changed to: %(stage)s."),
        "removed": _("Removed."),
        "resized": _("Box changed."),
        "undone": _("Undone."),
        "redone": _("Redone."),
        "choose": _("Select a berry to change or remove it."),
        "adding": _("Point at each berry that was missed."),
        "unsaved": _("Not saved. Check the connection, or sign in again in another tab. Your changes are still here."),
    }


def _save(request: FarmRequest, photo: Photo) -> JsonResponse:
    try:
        sent = json.loads(request.body)
        berries, seen = sent["berries"], sent["seen"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return JsonResponse({"reason": _("The review did not arrive whole. Save it again.")}, status=400)
    try:
        saved = reviews.save_review(photo=photo, berries=berries, seen=seen, author=request.user)
    except ValidationError as error:
        return JsonResponse({"reason": " ".join(error.messages)}, status=400)
    if saved.merged:
        messages.info(request, _("Someone else saved this photo meanwhile. It now has their changes and yours."))
        return JsonResponse({"url": reverse("surveys:review", args=[photo.farm_id, photo.pk])})
    if request.farm.observations.filter(photo=photo, flag="").exists():
        messages.success(request, _("Saved. The totals follow."))
    else:
        messages.warning(
            request, _("Saved, but %(name)s is not in the totals. Its page says why.") % {"name": photo.name}
        )
    return JsonResponse({"url": _next_url(request, photo)})


@farm_view(Ability.REVIEW)
@require_POST
def exclude(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    photo = get_object_or_404(farm.photos, pk=upload_id)
    reviews.set_excluded(photo=photo, excluded="include" not in request.POST, author=request.user)
    return redirect(reverse("surveys:review", args=[farm.pk, photo.pk], query=request.GET))
