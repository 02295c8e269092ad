"""A photo file as upright sRGB pixels at any scale, decoded no larger than is needed."""

import os
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image, ImageFile, JpegImagePlugin, PngImagePlugin, TiffImagePlugin
from PIL import WebPImagePlugin as _WebP  # noqa: F401  (registered here so that Pillow need not load every plugin)
from PIL.ExifTags import IFD, Base

from detection.media import colour, exif
from detection.media.colour import Pixels
from detection.media.errors import PhotoError as PhotoError
from detection.media.geometry import is_sideways, resize, turn_upright

Source = str | os.PathLike[str] | IO[bytes]

FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "TIFF")  # Pillow opens MPO as a kind of JPEG
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".heic", ".heif", ".hif", ".webp", ".tif", ".tiff"}
)

# Each limit keeps a decode under 1 GB. Only JPEG can be decoded at a reduced size.
MAX_FILE_BYTES = 250_000_000
MAX_MEGAPIXELS = {"JPEG": 250, "HEIF": 65, "PNG": 65, "TIFF": 65, "WEBP": 40}
MAX_DECODED_PIXELS = 65_000_000
MAX_PROGRESSIVE_SAMPLES = 200_000_000  # libjpeg holds two bytes for each, whatever size it decodes to
# Unpacking a JPEG costs nearly the same at every reduction, so a quick look keeps enough to serve the next call.
MIN_KEPT_PIXELS = 1_000_000
BACKDROP = (128, 128, 128)  # shown through transparent pixels

Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS["JPEG"] * 1_000_000
pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)

NOT_A_PHOTO = "This is not a JPEG, PNG, HEIC, WebP or TIFF photo."
DAMAGED = "The photo is damaged or was cut short while copying. Copy it from the camera again."
LOST_JPEG_DATA = ("premature end", "bad huffman code", "instead of rst")  # libjpeg's warnings
DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, LookupError, struct.error)


class Photo:
    """What a photo's header says, and its pixels on request. For one thread at a time."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._decoded: Pixels | None = None
        self._reduction = 1
        with _opened(source) as image:
            self.format = _format(image)
            _check_size(image)
            tags = _read_tags(image)
            self.taken_at: datetime | None = exif.read_time(tags)
            self.position: exif.Position | None = exif.read_position(tags)
            self.camera: str = exif.read_camera(tags)
            # The TIFF and HEIF readers turn the picture themselves.
            orientation = 1 if self.format in ("TIFF", "HEIF") else tags.get(Base.Orientation)
            self._orientation: int = orientation if isinstance(orientation, int) else 1
            self.width: int = image.height if is_sideways(self._orientation) else image.width
            self.height: int = image.width if is_sideways(self._orientation) else image.height
            self._profile: bytes | None = image.info.get("icc_profile")
            code_points = image.info.get("nclx_profile") or {}
            self._code_points = code_points.get("color_primaries", 1), code_points.get("transfer_characteristics", 1)

    def pixels(self, scale: float = 1.0) -> Pixels:
        """Upright sRGB of shape (round(height * scale), round(width * scale), 3). Copy it before drawing on it."""
        width, height = max(1, round(self.width * scale)), max(1, round(self.height * scale))
        if is_sideways(self._orientation):
            width, height = height, width
        reduction = self._reduction_for(scale)
        if self._decoded is None or reduction < self._reduction:
            self._decoded = None  # freed before its successor is made
            self._decoded, self._reduction = self._decode(reduction), reduction
        pixels = resize(self._decoded, width, height)
        if self._profile or pixels.shape[2] == 4:
            pixels = colour.apply_profile(pixels, self._profile)
        else:
            pixels = colour.apply_code_points(pixels, *self._code_points)
        return turn_upright(pixels, self._orientation)

    def release(self) -> None:
        """Frees the kept decode. The photo stays usable."""
        self._decoded = None

    def _reduction_for(self, scale: float) -> int:
        if self.format != "JPEG":
            return 1
        area = self.width * self.height
        for reduction in (8, 4, 2):
            if scale * reduction <= 1 and area >= MIN_KEPT_PIXELS * reduction**2:
                return reduction
        return 2 if area > MAX_DECODED_PIXELS else 1

    def _decode(self, reduction: int) -> Pixels:
        with _opened(self._source) as image:
            if (
                self.format == "JPEG"
                and image.mode != "CMYK"
                and (pixels := _decode_jpeg(image, reduction)) is not None
            ):
                return pixels
            if reduction > 1:
                image.draft(None, (max(1, image.width // reduction), max(1, image.height // reduction)))
            image.load()
            return _eight_bit(image)


def open_photo(source: Source) -> Photo:
    """Reads the header only. An open file has to stay open for as long as pixels are asked of the photo."""
    return Photo(source)


@contextmanager
def _opened(source: Source) -> Iterator[ImageFile.ImageFile]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        except OSError as error:
            raise PhotoError("unreadable", f"The file cannot be read: {error.strerror}.") from error
        file.seek(0, os.SEEK_END)
        size = file.tell()
        file.seek(0)
        if size == 0:
            raise PhotoError("empty", "The file is empty. Copy it from the camera again.")
        start = file.read(16)
        file.seek(0)
        if not any(accept and accept(start) for _, accept in (Image.OPEN[name] for name in FORMATS)):
            raise PhotoError("not_a_photo", NOT_A_PHOTO)  # before its size, since it may be a video
        if size > MAX_FILE_BYTES:
            raise PhotoError("too_large", f"The file is over the limit of {MAX_FILE_BYTES // 10**6} MB for a photo.")
        try:
            yield stack.enter_context(Image.open(file, formats=FORMATS))
        except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
            raise _too_large("a photo", MAX_MEGAPIXELS["JPEG"]) from error
        except DECODER_ERRORS as error:
            raise PhotoError("damaged", DAMAGED) from error


def _format(image: Image.Image) -> str:
    return "JPEG" if image.format == "MPO" else str(image.format)


def _check_size(image: Image.Image) -> None:
    megapixels, kind = image.width * image.height / 1e6, _format(image)
    if megapixels > MAX_MEGAPIXELS[kind]:
        raise _too_large(f"a {kind.replace('HEIF', 'HEIC')} photo", MAX_MEGAPIXELS[kind])
    if isinstance(image, JpegImagePlugin.JpegImageFile) and image.info.get("progressive"):
        blocks = [across * down for _, across, down, _ in image.layer]
        limit = MAX_PROGRESSIVE_SAMPLES * max(blocks) // max(1, sum(blocks)) // 1_000_000
        if megapixels > limit:
            raise _too_large("a progressive JPEG like this", limit)


def _too_large(kind: str, megapixels: int) -> PhotoError:
    return PhotoError(
        "too_large", f"The limit for {kind} is {megapixels} megapixels. Save it as a smaller, ordinary JPEG."
    )


def _read_tags(image: Image.Image) -> Image.Exif:
    """Broken metadata does not spoil the picture."""
    try:
        # PNG's own getexif decodes the whole picture in search of tags after it.
        tags = Image.Image.getexif(image) if isinstance(image, PngImagePlugin.PngImageFile) else image.getexif()
        for directory in (IFD.Exif, IFD.GPSInfo):
            tags.get_ifd(directory)
    except (*DECODER_ERRORS, UserWarning):
        return Image.Exif()
    return tags


def _decode_jpeg(image: ImageFile.ImageFile, reduction: int) -> Pixels | None:
    """Straight into an array. None for the oddities that only Pillow's more forgiving decoder reads."""
    assert image.fp
    image.fp.seek(0)
    width, height = (-(-side // reduction) for side in image.size)
    try:
        return np.asarray(simplejpeg.decode_jpeg(image.fp.read(), min_width=width, min_height=height, strict=True))
    except ValueError as error:
        # Pillow would fill in what is missing with grey, and half of the berries would go uncounted.
        if any(sign in str(error).lower() for sign in LOST_JPEG_DATA):
            raise
        return None


def _eight_bit(image: Image.Image) -> Pixels:
    """Three channels, or four for CMYK, which is converted after shrinking."""
    if image.mode.startswith("I") or image.mode == "F":
        bits = (
            image.tag_v2.get(Base.BitsPerSample, (16,))[0] if isinstance(image, TiffImagePlugin.TiffImageFile) else 16
        )
        white = 1.0 if image.mode == "F" else 2**bits - 1
        image = Image.fromarray((np.asarray(image) * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", layer.size, BACKDROP)
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode in ("RGB", "CMYK") else image.convert("RGB"))
