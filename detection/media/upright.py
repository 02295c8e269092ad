"""A photo as a plain JPEG that every tool reads alike."""

import io
from typing import IO, NamedTuple

from PIL import Image

from detection.media.photos import open_photo


class Upright(NamedTuple):
    jpeg: bytes
    width: int
    height: int


def upright_jpeg(file: IO[bytes], max_side_px: int) -> Upright:
    """In sRGB and without EXIF, so that no reader turns it again or learns where it was taken."""
    photo = open_photo(file)
    image = Image.fromarray(photo.pixels(min(1, max_side_px / max(photo.width, photo.height))))
    photo.release()
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=95, subsampling=0)
    return Upright(jpeg.getvalue(), image.width, image.height)
