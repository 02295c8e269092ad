"""What a site keeps of a photo besides the file itself."""

import io
import math
from datetime import datetime
from typing import IO, NamedTuple

from PIL import Image

from detection.media.exif import Position
from detection.media.photos import Photo, open_photo

PREVIEW_PX, THUMBNAIL_PX = 2560, 400


class Summary(NamedTuple):
    format: str
    width: int
    height: int
    taken_at: datetime | None
    position: Position | None
    camera: str
    preview: bytes = b""  # upright sRGB JPEGs
    thumbnail: bytes = b""


def summarise(file: IO[bytes], with_pictures: bool) -> Summary:
    photo = open_photo(file)
    pictures = _shrink(photo) if with_pictures else ()
    return Summary(photo.format, photo.width, photo.height, photo.taken_at, photo.position, photo.camera, *pictures)


def _shrink(photo: Photo) -> tuple[bytes, bytes]:
    scale = min(1, PREVIEW_PX / max(photo.width, photo.height))
    halved = 2 ** math.floor(math.log2(scale))  # JPEG decodes to a half or a quarter at far less cost
    image = Image.fromarray(photo.pixels(halved if halved >= 0.75 * scale else scale))
    photo.release()
    preview, thumbnail = io.BytesIO(), io.BytesIO()
    image.save(preview, "JPEG", quality=85)
    image.thumbnail((THUMBNAIL_PX, THUMBNAIL_PX))
    image.save(thumbnail, "JPEG", quality=80)
    return preview.getvalue(), thumbnail.getvalue()
