"""Files past a limit, made cheaply. Where a reader must judge by the header, only the header is large."""

import io
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from detection.painter import paint_bush
from tests.media.clips import pan, write_clip
from tests.reports.sheets import workbook

SMALL = (96, 64)


def picture(kind, size=SMALL, mode="RGB", **options):
    Image.new(mode, size, "white").save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def _swap(content, old, new):
    assert old in content
    return content.replace(old, new, 1)


def jpeg_claiming(side, **options):
    return _swap(picture("JPEG", **options), struct.pack(">HH", *SMALL[::-1]), struct.pack(">HH", side, side))


def heic_claiming(side):
    extents = b"ispe" + bytes(4)
    return _swap(picture("HEIF"), extents + struct.pack(">II", *SMALL), extents + struct.pack(">II", side, side))


def webp_claiming(side):
    start = b"\x9d\x01\x2a"
    return _swap(picture("WEBP"), start + struct.pack("<HH", *SMALL), start + struct.pack("<HH", side, side))


def png_with_text(length):
    text = PngImagePlugin.PngInfo()
    text.add(b"zTXt", b"note\0\0" + zlib.compress(bytes(length), 1))
    return picture("PNG", pnginfo=text)


def _filmed(frames, **options):
    with tempfile.TemporaryDirectory() as folder:
        return write_clip(Path(folder, "a.mp4"), frames, **options).read_bytes()


def clip(size=SMALL, **options):
    return _filmed([np.zeros((*size[::-1], 3), np.uint8)] * 3, **options)


def walk():
    """Within every limit, for what can be asked only of a counted video."""
    return _filmed(pan(paint_bush(2, width=480, height=192, berries=6)[0], 256, range(0, 80, 8)))


def xlsx_with(part, content):
    """A real workbook, with one part replaced."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook(Sheet=[["block", "row", "plants"]]))) as real,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as changed,
    ):
        for name in real.namelist():
            changed.writestr(name, content if name == part else real.read(name))
    return file.getvalue()


def entity_bomb():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    return xlsx_with("xl/workbook.xml", f'<!DOCTYPE w [<!ENTITY e0 "berry">{entities}]><workbook>&e10;</workbook>')
