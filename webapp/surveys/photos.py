"""Taking a photo in, and putting it right afterwards."""

import datetime as dt
import hashlib
import io
import math
import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PureWindowsPath
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from PIL import Image

from detection.media import photos as decoding
from webapp.accounts.models import User
from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Farm, Row
from webapp.farms.validation import check_day, check_fields, check_place
from webapp.surveys import jobs
from webapp.surveys.counting import changing
from webapp.surveys.files import PHOTO_FILES, discard, discard_on_commit
from webapp.surveys.models import Analysis, Observation, Photo, Upload
from webapp.surveys.observations import check_moment, remove_observations
from webapp.surveys.reasons import explain

PREVIEW_PX, THUMBNAIL_PX = 2560, 400
FIRST_CAMERA_YEAR = 2005  # a camera whose battery ran flat restarts in 1970, 1980 or around 2000
SUFFIXES = {"JPEG": "jpg", "HEIF": "heic"}
DECODERS = threading.BoundedSemaphore(2)  # a large photo takes several hundred MB, and the site has many threads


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
    name = "".join(filter(str.isprintable, PureWindowsPath(name).name))[-255:]
    photo = Photo(farm=farm, name=name, uploaded_by=uploaded_by)
    _place(photo, block or (row.block if row else None), row)
    _cover(photo, bushes, metres)
    try:
        picture = decoding.open_photo(file)
        _date_from(photo, picture.taken_at, day, fallback_time)
        photo.sha256, photo.size_bytes = _fingerprint(file)
        if twin := farm.photos.filter(sha256=photo.sha256).first():
            return Accepted(_fill_in(twin, photo), new=False)
        with DECODERS:
            preview, thumbnail = _shrink(picture)
    except decoding.PhotoError as error:
        # Only the decoder knows which of its limits was passed.
        raise ValidationError(error.reason if error.code == "too_large" else explain(error.code), error.code) from error
    photo.width, photo.height, photo.camera = picture.width, picture.height, picture.camera
    photo.latitude, photo.longitude = picture.position or (None, None)
    stem = f"farms/{farm.pk}/photos/{photo.sha256[:2]}/{uuid.uuid4().hex}"
    suffix = SUFFIXES.get(picture.format, picture.format.lower())
    files = {f"{stem}.{suffix}": file, f"{stem}-preview.jpg": preview, f"{stem}-thumbnail.jpg": thumbnail}
    return _store(photo, files)


def _fingerprint(file: IO[bytes]) -> tuple[str, int]:
    content = hashlib.sha256()
    for chunk in File(file).chunks():
        content.update(chunk)
    return content.hexdigest(), file.tell()


def _shrink(picture: decoding.Photo) -> tuple[IO[bytes], IO[bytes]]:
    """Decoding the whole picture here also refuses a cut-short file while the person is still watching."""
    scale = min(1, PREVIEW_PX / max(picture.width, picture.height))
    halved = 2 ** math.floor(math.log2(scale))  # JPEG decodes to a half or a quarter at far less cost
    image = Image.fromarray(picture.pixels(halved if halved >= 0.75 * scale else scale))
    picture.release()
    preview, thumbnail = io.BytesIO(), io.BytesIO()
    image.save(preview, "JPEG", quality=85)
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(thumbnail, "JPEG", quality=80)
    return preview, thumbnail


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


def _place(upload: Upload, block: Block | None, row: Row | None) -> None:
    check_place(upload.farm_id, block, row)
    upload.block, upload.row = block, row


def _cover(upload: Upload, bushes: float | None, metres: float | None) -> None:
    for name, value in {"bushes": bushes, "metres": None if bushes else metres}.items():
        setattr(upload, name, value)
    check_fields(upload, only=["bushes", "metres"])


def _set_time(upload: Upload, when: dt.date) -> None:
    """From an exact moment, a wall-clock time, or only a day."""
    farm = upload.farm
    if isinstance(when, dt.datetime):
        upload.time_known, upload.offset_known = True, timezone.is_aware(when)
        moment = when if upload.offset_known else when.replace(tzinfo=farm.zone)
        check_moment(moment)
    else:
        check_day(farm, when)
        upload.time_known, moment = False, farm.noon(when)
    upload.captured_at, upload.day = moment, moment.astimezone(farm.zone).date()


def _date_from(photo: Photo, taken_at: dt.datetime | None, day: dt.date | None, fallback: dt.date | None) -> None:
    if taken_at and taken_at.year >= FIRST_CAMERA_YEAR:
        with suppress(ValidationError):  # a camera set to the future has told us nothing
            _set_time(photo, taken_at)
    if day and day != photo.day:
        _set_time(photo, day)
    elif fallback and not photo.day:
        _set_time(photo, fallback)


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
                _set_time(photo, dt.datetime.combine(day, time) if time else day)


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
