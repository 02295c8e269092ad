"""Photo files made for a test."""

import io
from functools import cache

from PIL import ExifTags, Image

from detection.painter import paint_bush


@cache
def _bush(seed):
    return Image.fromarray(paint_bush(seed, width=480, height=360, berries=12)[0])


def jpeg(seed=0, taken="2026:07:01 09:30:00", offset=None):
    """A painted bush, dated as a camera would date it."""
    tags = Image.Exif()
    details = tags.get_ifd(ExifTags.IFD.Exif)
    if taken:
        details[ExifTags.Base.DateTimeOriginal] = taken
    if offset:
        details[ExifTags.Base.OffsetTimeOriginal] = offset
    file = io.BytesIO()
    _bush(seed).save(file, "JPEG", quality=90, exif=tags)
    file.seek(0)
    return file
