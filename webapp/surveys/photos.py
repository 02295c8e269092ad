"""Taking a photo in, and putting it right afterwards."""

import datetime as dt
import hashlib
import io
import uuid
from collections.abc import Iterable
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from detection.media.errors import MediaError
from detection.media.photos import MAX_FILE_BYTES
from detection.media.previews import summarise
from webapp.accounts.models import User
from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Farm, Row
from webapp.farms.validation import check_day, check_fields, check_place
from webapp.surveys import jobs
from webapp.surveys.counting import changing
from webapp.surveys.dating import date_from, set_time
from webapp.surveys.decoders import isolated
from webapp.surveys.files import PHOTO_FILES, discard, discard_on_commit, shown_name
from webapp.surveys.models import Analysis, Observation, Photo, Upload
from webapp.surveys.observations import remove_observations
from webapp.surveys.reasons import explain

SUFFIXES = {"JPEG": "jpg", "HEIF": "heic"}


class Accepted(NamedTuple):
    photo: Photo
    new: bool


def accept_photo(
    *,
    farm: Farm,
    file: IO[bytes],
    name: str,
    block: Block | None = None,
    row: Row | None = None,
    day: dt.date | None = None,
    fallback_time: dt.date | None = None,
    bushes: float | None = None,
    metres: float | None = None,
    uploaded_by: User | None = None,
) -> Accepted:
    """Stores the photo and queues its analysis. The same content again only fills in what the first lacked.

    Its time is the `day` that the person gave, else the camera's, else `fallback_time`, else left to be asked.
    """
    photo = Photo(farm=farm, name=shown_name(name), uploaded_by=uploaded_by)
    _place(photo, block or (row.block if row else None), row)
    _cover(photo, bushes, metres)
    try:
        photo.sha256, photo.size_bytes = _fingerprint(file)
        twin = farm.photos.filter(sha256=photo.sha256).first()
        # Decoding the whole picture also refuses a cut-short file while the person is still watching.
        picture = isolated(summarise, file, twin is None)
    except MediaError as error:
        raise ValidationError(explain(error.code), error.code) from error
    date_from(photo, picture.taken_at, day, fallback_time)
    if twin:
        return Accepted(_fill_in(twin, photo), new=False)
    photo.width, photo.height, photo.camera = picture.width, picture.height, picture.camera
    photo.latitude, photo.longitude = picture.position or (None, None)
    stem = f"farms/{farm.pk}/photos/{photo.sha256[:2]}/{uuid.uuid4().hex}"
    suffix = SUFFIXES.get(picture.format, picture.format.lower())
    preview, thumbnail = io.BytesIO(picture.preview), io.BytesIO(picture.thumbnail)
    files: dict[str, IO[bytes]] = {
        f"{stem}.{suffix}": file,
        f"{stem}-preview.jpg": preview,
        f"{stem}-thumbnail.jpg": thumbnail,
    }
    return _store(photo, files)


def _fingerprint(file: IO[bytes]) -> tuple[str, int]:
    content = hashlib.sha256()
    for chunk in File(file).chunks():
        content.update(chunk)
        if file.tell() > MAX_FILE_BYTES:  # the decoder is about to refuse it
            break
    return content.hexdigest(), file.tell()


def _store(photo: Photo, files: dict[str, IO[bytes]]) -> Accepted:
    """Files first: a crash in between leaves a stray file, never a photo without one."""
    try:
        for field, (name, content) in zip(PHOTO_FILES, files.items(), strict=True):
            setattr(photo, field, default_storage.save(name, File(content)))
    except Exception:
        discard(files)
        raise
    with transaction.atomic():
        lock_farm(photo.farm_id)
        if twin := Photo.objects.filter(farm=photo.farm, sha256=photo.sha256).first():
            discard_on_commit(files)
            return Accepted(_fill_in(twin, photo), new=False)
        photo.save()
        jobs.enqueue(photo)
    return Accepted(photo, new=True)


def _fill_in(twin: Photo, again: Photo) -> Photo:
    def gaps(photo: Photo) -> list[str]:
        fields = []
        gains_row = again.row_id and not photo.row_id and again.block_id == photo.block_id
        if gains_row or (again.block_id and not photo.block_id):
            fields += ["block", "row"]
        if again.day and not photo.day:
            fields += ["captured_at", "day", "time_known", "offset_known"]
        if (again.bushes or again.metres) and not (photo.bushes or photo.metres):
            fields += ["bushes", "metres"]
        return fields

    if gaps(twin):
        with changing([twin]) as fresh:
            for twin in fresh:
                for field in gaps(twin):
                    setattr(twin, field, getattr(again, field))
    return twin


def _place(photo: Photo, block: Block | None, row: Row | None) -> None:
    check_place(photo.farm_id, block, row)
    photo.block, photo.row = block, row


def _cover(upload: Upload, bushes: float | None, metres: float | None) -> None:
    for name, value in {"bushes": bushes, "metres": None if bushes else metres}.items():
        setattr(upload, name, value)
    check_fields(upload, only=["bushes", "metres"])


def move_photos(photos: Iterable[Photo], *, block: Block | None, row: Row | None) -> None:
    with changing(photos) as fresh:
        for photo in fresh:
            _place(photo, block, row)


def redate_photos(photos: Iterable[Photo], *, day: dt.date, time: dt.time | None = None) -> None:
    """Without a time, photos that are already on that day keep theirs."""
    with changing(photos) as fresh:
        for photo in fresh:
            check_day(photo.farm, day)
            if time or photo.day != day:
                set_time(photo, dt.datetime.combine(day, time) if time else day)


def cover_photos(photos: Iterable[Photo], *, bushes: float | None, metres: float | None) -> None:
    with changing(photos) as fresh:
        for photo in fresh:
            _cover(photo, bushes, metres)


@transaction.atomic
def remove_photos(photos: Iterable[Photo]) -> None:
    doomed = list(photos)
    if doomed:
        lock_farm(doomed[0].farm_id)
        remove_observations(Observation.objects.filter(photo__in=doomed))
        discard_on_commit(getattr(photo, field).name for photo in doomed for field in PHOTO_FILES)
        Photo.objects.filter(pk__in=[photo.pk for photo in doomed]).delete()


@transaction.atomic
def retry_photos(photos: Iterable[Photo]) -> None:
    """Queues the failed ones again, with the farm's present model."""
    for photo in Photo.objects.filter(pk__in=[photo.pk for photo in photos], analysis__state=Analysis.State.FAILED):
        jobs.enqueue(photo)
