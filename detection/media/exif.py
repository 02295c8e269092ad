"""When, where and with what a photo was taken. A garbled tag reads as an absent one."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from PIL.ExifTags import GPS, IFD, Base
from PIL.Image import Exif

# IFD0's DateTime is left out: editors set it to the day of the edit.
CAPTURE_TAGS = (
    (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
)
UNSET_CLOCK_YEAR = 2000  # a camera that lost its clock restarts in 1970, 1980 or 2000


class Position(NamedTuple):
    latitude: float
    longitude: float


def position_of(latitude: float, longitude: float) -> Position | None:
    """None for 0/0, which is what a camera without a fix writes, and for a place off the globe."""
    if (latitude, longitude) == (0, 0) or not (abs(latitude) <= 90 and abs(longitude) <= 180):
        return None
    return Position(latitude, longitude)


def read_time(exif: Exif) -> datetime | None:
    tags = {**exif, **exif.get_ifd(IFD.Exif)}
    for time_tag, offset_tag in CAPTURE_TAGS:
        stamp = re.sub(r"^(\d{4})[:/](\d\d)[:/]", r"\1-\2-", _text(tags.get(time_tag)))
        for spelling in (stamp + _text(tags.get(offset_tag)), stamp):
            try:
                taken_at = datetime.fromisoformat(spelling)
            except ValueError:
                continue
            if taken_at.year > UNSET_CLOCK_YEAR:
                return taken_at
    return None


def read_position(exif: Exif) -> Position | None:
    tags = exif.get_ifd(IFD.GPSInfo)
    try:
        north = {"N": 1, "S": -1}[_text(tags[GPS.GPSLatitudeRef]).upper()]
        east = {"E": 1, "W": -1}[_text(tags[GPS.GPSLongitudeRef]).upper()]
        return position_of(north * _degrees(tags[GPS.GPSLatitude]), east * _degrees(tags[GPS.GPSLongitude]))
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None


def read_camera(exif: Exif) -> str:
    return camera_name(_text(exif.get(Base.Make)), _text(exif.get(Base.Model)))


def camera_name(make: str, model: str) -> str:
    """Make and model, without the repeat in "Canon Canon EOS R6"."""
    name = model if model.lower().startswith(make.lower().partition(" ")[0]) else f"{make} {model}"
    return "".join(filter(str.isprintable, name)).strip()[:100]


def _degrees(parts: Any) -> float:
    degrees, minutes, seconds = (float(part) for part in parts)
    return degrees + minutes / 60 + seconds / 3600


def _text(value: object) -> str:
    return value.partition("\0")[0].strip() if isinstance(value, str) else ""
