"""When a photo or a video was taken."""

import datetime as dt
from contextlib import suppress

from django.core.exceptions import ValidationError
from django.utils import timezone

from webapp.farms.validation import check_day
from webapp.surveys.models import Upload
from webapp.surveys.observations import check_moment

FIRST_CAMERA_YEAR = 2005  # a camera whose battery ran flat restarts in 1970, 1980 or around 2000


def set_time(upload: Upload, when: dt.date) -> None:
    """From an exact moment, a wall-clock time, or only a day."""
    farm = upload.farm
    if isinstance(when, dt.datetime):
        moment = when if timezone.is_aware(when) else when.replace(tzinfo=farm.zone)
        check_moment(moment)
        check_day(farm, moment.astimezone(farm.zone).date())
        upload.time_known, upload.offset_known = True, timezone.is_aware(when)
    else:
        check_day(farm, when)
        upload.time_known, moment = False, farm.noon(when)
    upload.captured_at, upload.day = moment, moment.astimezone(farm.zone).date()


def date_from(upload: Upload, taken_at: dt.datetime | None, day: dt.date | None, fallback: dt.date | None) -> None:
    if taken_at and taken_at.year >= FIRST_CAMERA_YEAR:
        with suppress(ValidationError):  # a camera set to the future has told us nothing
            set_time(upload, taken_at)
    if day and day != upload.day:
        set_time(upload, day)
    elif fallback and not upload.day:
        with suppress(ValidationError):  # a phone's wrong clock costs the date, not the photo
            set_time(upload, fallback)
