"""One photo: its page, its pictures, and what a person can do to it."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from webapp.farms.access import Ability, FarmRequest, farm_view
from webapp.farms.form_fields import errors_into, rows_by_block
from webapp.farms.models import Farm
from webapp.surveys import photos, reviews
from webapp.surveys.counting import count_stages
from webapp.surveys.forms import UNKNOWN, PhotoForm
from webapp.surveys.models import Photo

PICTURE_CACHE_S = 24 * 3600


@farm_view(Ability.VIEW)
def photo(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    found = farm.photos.select_related("block", "row", "analysis", "observation", "uploaded_by")
    photo = get_object_or_404(found, pk=upload_id)
    initial: dict[str, object] = {"block": photo.block_id, "row": photo.row_id, "date": photo.day}
    if not (photo.bushes or photo.metres):
        initial["shows"] = UNKNOWN
    form = PhotoForm(request.POST or None, farm=farm, bushes=photo.bushes, metres=photo.metres, initial=initial)
    form.fields["date"].required = photo.day is not None
    if form.is_bound and Ability.SURVEY not in request.abilities:
        raise PermissionDenied
    if form.is_valid():
        with errors_into(form):
            _correct(farm.photos.get(pk=photo.pk), form)
            messages.success(request, _("Saved. The totals follow."))
            return redirect("surveys:photo", farm.pk, photo.pk)
    berries = reviews.berries_of(photo)
    neighbours = farm.photos.filter(block=photo.block, day=photo.day).values_list("pk", flat=True).order_by("pk")
    context = {
        "farm": farm,
        "photo": photo,
        "form": form,
        "rows_by_block": rows_by_block(farm),
        "berries": berries,
        "counts": count_stages(berries),
        "previous": neighbours.filter(pk__lt=photo.pk).last(),
        "next": neighbours.filter(pk__gt=photo.pk).first(),
    }
    return render(request, "surveys/photo.html", context)


@farm_view(Ability.VIEW)
def progress(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    return render(request, "surveys/photo_progress.html", {"photo": get_object_or_404(farm.photos, pk=upload_id)})


@transaction.atomic
def _correct(photo: Photo, form: PhotoForm) -> None:
    answers, changed = form.cleaned_data, set(form.changed_data)
    if changed & {"block", "row"}:
        photos.move_photos([photo], block=answers["block"], row=answers["row"])
    if "date" in changed and answers["date"]:
        photos.redate_photos([photo], day=answers["date"])
    if changed & {"shows", "amount"}:
        photos.cover_photos([photo], **form.coverage())


@farm_view(Ability.VIEW)
@cache_control(private=True, max_age=PICTURE_CACHE_S)
def picture(request: FarmRequest, farm: Farm, upload_id: int, size: str) -> FileResponse:
    photo = get_object_or_404(farm.photos, pk=upload_id)
    try:
        file = getattr(photo, size).open("rb")
    except FileNotFoundError:
        raise Http404 from None
    if size == "original":  # a person's own bytes under their own name: never shown as part of this site
        return FileResponse(file, as_attachment=True, filename=photo.name, content_type="application/octet-stream")
    return FileResponse(file, content_type="image/jpeg")


@farm_view(Ability.SURVEY)
@require_POST
def retry(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    photos.retry_photos([get_object_or_404(farm.photos, pk=upload_id)])
    return redirect("surveys:photo", farm.pk, upload_id)


@farm_view(Ability.REVIEW)
@require_POST
def count_anyway(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    reviews.dismiss_flag(get_object_or_404(farm.photos, pk=upload_id))
    messages.success(request, _("This photo now counts."))
    return redirect("surveys:photo", farm.pk, upload_id)


@farm_view(Ability.SURVEY)
@require_POST
def remove(request: FarmRequest, farm: Farm, upload_id: int) -> HttpResponse:
    photo = get_object_or_404(farm.photos, pk=upload_id)
    photos.remove_photos([photo])
    messages.success(request, _("%(name)s was removed. The totals follow.") % {"name": photo.name})
    return redirect(reverse("surveys:photos", args=[farm.pk], query={"block": photo.block_id or ""}))
