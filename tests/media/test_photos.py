import io
import struct
from contextlib import suppress
from datetime import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base

from detection.media import photos
from detection.media.photos import PhotoError, open_photo

FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"]
CORNERS = Image.fromarray(np.uint8([[[220, 30, 30], [30, 220, 30]], [[30, 30, 220], [220, 220, 220]]])).resize(
    (96, 64), Image.Resampling.NEAREST
)
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8))


def saved(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file


def tagged(details=None, gps=None, **tags):
    exif = Image.Exif()
    exif.update({Base[name]: value for name, value in tags.items()})
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in (details or {}).items()})
    exif.get_ifd(IFD.GPSInfo).update({GPS[name]: value for name, value in (gps or {}).items()})
    return exif.tobytes()


def difference(first, second):
    return np.abs(np.asarray(first, int) - np.asarray(second, int)).mean()


def code_of(source):
    with pytest.raises(PhotoError) as refusal:
        open_photo(source).pixels()
    return refusal.value.code


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone_once(kind, orientation):
    exif = tagged(Orientation=orientation)
    expected = ImageOps.exif_transpose(Image.open(saved(CORNERS, "PNG", exif=exif)))
    photo = open_photo(saved(CORNERS, kind, exif=exif))
    assert (photo.width, photo.height, photo.format) == (*expected.size, kind)
    assert difference(photo.pixels(), expected) < 8


@given(scale=st.floats(0.001, 3), width=st.integers(1, 70), height=st.integers(1, 70), orientation=st.integers(0, 9))
def test_pixels_have_exactly_the_size_asked_for(scale, width, height, orientation):
    photo = open_photo(saved(NOISE.resize((width, height)), exif=tagged(Orientation=orientation)))
    assert photo.pixels(scale).shape == (max(1, round(photo.height * scale)), max(1, round(photo.width * scale)), 3)


def test_a_large_jpeg_is_decoded_small_and_once_and_averaged():
    stripes = np.zeros((1800, 2400), np.uint8)
    stripes[:, ::2] = 200
    file = saved(Image.fromarray(stripes))
    photo = open_photo(file)
    assert difference(photo.pixels(0.13), 100) < 3
    file.truncate(1000)
    assert difference(photo.pixels(0.5), 100) < 3
    with pytest.raises(PhotoError):
        photo.pixels(0.6)


@pytest.mark.parametrize(
    ("image", "kind", "expected"),
    [
        (Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
        (Image.new("I;16", (8, 8), 100 * 257), "PNG", (100, 100, 100)),
        (Image.new("I;16B", (8, 8), 100 * 257), "TIFF", (100, 100, 100)),
        (Image.new("L", (8, 8), 70), "JPEG", (70, 70, 70)),
        (Image.new("RGB", (8, 8), (0, 51, 204)).convert("P"), "PNG", (0, 51, 204)),
        (Image.new("RGBA", (8, 8), (0, 0, 200, 0)), "PNG", photos.BACKDROP),
    ],
)
def test_every_pixel_layout_becomes_rgb(image, kind, expected):
    assert difference(open_photo(saved(image, kind)).pixels(), expected) < 2


def test_display_p3_becomes_srgb(shared):
    """sRGB (200, 40, 90) is (184, 56, 91) in Display P3."""
    profile = Image.open(shared / "data/cameras/IMG_5195.HEIC").info["icc_profile"]
    photo = open_photo(saved(Image.new("RGB", (8, 8), (184, 56, 91)), "PNG", icc_profile=profile))
    assert difference(photo.pixels(), (200, 40, 90)) < 1.5


def test_a_heic_may_name_its_primaries_without_a_profile():
    image = Image.new("RGB", (64, 64), (184, 56, 91))
    photo = open_photo(saved(image, "HEIF", quality=95, color_primaries=12, transfer_characteristics=13))
    assert difference(photo.pixels(), (200, 40, 90)) < 3


def test_broken_metadata_does_not_spoil_the_picture():
    photo = open_photo(saved(CORNERS, icc_profile=b"not a profile", exif=b"Exif\0\0not tags"))
    assert difference(photo.pixels(), CORNERS) < 8


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("kept", [0.02, 0.5, 0.95])
def test_a_file_cut_short_fails(kind, kept):
    content = saved(NOISE, kind).getvalue()
    assert code_of(io.BytesIO(content[: int(len(content) * kept)])) == "damaged"


@pytest.mark.parametrize("ending", [b"\xff\xd9", bytes(200_000)], ids=["closed by a repair tool", "padded"])
def test_half_a_jpeg_fails_even_if_the_file_goes_on(ending):
    content = saved(NOISE).getvalue()
    assert code_of(io.BytesIO(content[: len(content) // 2] + ending)) == "damaged"


def test_a_jpeg_may_be_followed_by_other_data():
    """Motion photos append a whole video."""
    assert open_photo(io.BytesIO(saved(NOISE).getvalue() + bytes(5000))).pixels().shape == (128, 128, 3)


def test_other_files_fail_with_their_own_reason(tmp_path):
    assert code_of(saved(CORNERS, "GIF")) == code_of(io.BytesIO(b"%!PS-Adobe-3.0")) == "not_a_photo"
    assert code_of(io.BytesIO()) == "empty"
    assert code_of(tmp_path / "gone.jpg") == code_of(tmp_path) == "unreadable"


@given(kind=st.sampled_from(FORMATS[:4]), changes=st.dictionaries(st.integers(0, 220), st.integers(0, 255), max_size=6))
@pytest.mark.filterwarnings("ignore")
def test_a_garbled_header_gives_pixels_or_a_reason(kind, changes):
    content = bytearray(saved(NOISE, kind, exif=tagged(Orientation=6, Make="A")).getvalue())
    for place, value in changes.items():
        content[place] = value
    with suppress(PhotoError):
        assert open_photo(io.BytesIO(content)).pixels(0.05).shape[2] == 3


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("size", "progressive", "accepted"),
    [
        ((16320, 12240), False, True),
        ((16320, 12240), True, False),
        ((20000, 15000), False, False),
        ((65000, 65000), False, False),
    ],
)
def test_size_is_judged_from_the_header(size, progressive, accepted):
    content = saved(CORNERS, progressive=progressive).getvalue()
    file = io.BytesIO(content.replace(struct.pack(">HH", 64, 96), struct.pack(">HH", *size[::-1]), 1))
    if accepted:
        assert open_photo(file).width == size[0]
    else:
        assert code_of(file) == "too_large"


@pytest.mark.parametrize(
    ("details", "expected"),
    [
        ({"DateTimeOriginal": "2026:07:01 09:30:00", "OffsetTimeOriginal": "-07:00"}, "2026-07-01T09:30:00-07:00"),
        ({"DateTimeOriginal": "2026:07:01 09:30:00", "OffsetTime": "+02:00"}, "2026-07-01T09:30:00"),
        ({"DateTimeOriginal": "2026:07:01 09:30:00\0", "OffsetTimeOriginal": "   :  "}, "2026-07-01T09:30:00"),
        ({"DateTimeDigitized": "2026-07-01 09:30:00"}, "2026-07-01T09:30:00"),
        ({"DateTimeOriginal": "0000:00:00 00:00:00"}, None),
        ({"DateTimeOriginal": "1970:01:01 00:02:10"}, None),
        ({}, None),
    ],
)
def test_the_time_is_the_capture_s_never_the_edit_s(details, expected):
    taken_at = open_photo(saved(CORNERS, exif=tagged(details, DateTime="2026:09:09 10:00:00"))).taken_at
    assert (taken_at and taken_at.isoformat()) == expected


@pytest.mark.parametrize(
    ("degrees", "hemispheres", "expected"),
    [((36, 30, 0), "SW", (-36.5, -36.5)), ((36, 30, 0), "", None), ((0, 0, 0), "NE", None), ((95, 0, 0), "NE", None)],
)
def test_a_position_needs_a_fix_and_hemispheres(degrees, hemispheres, expected):
    gps = dict(zip(("GPSLatitudeRef", "GPSLongitudeRef"), hemispheres, strict=False))
    gps |= {"GPSLatitude": degrees, "GPSLongitude": degrees}
    assert open_photo(saved(CORNERS, exif=tagged(gps=gps))).position == expected


def test_real_camera_files(shared):
    def camera(name):
        return open_photo(io.BytesIO((shared / "data/cameras" / name).read_bytes()))

    assert difference(camera("Landscape_1.jpg").pixels(0.1), camera("Landscape_6.jpg").pixels(0.1)) < 5
    iphone = camera("IMG_5195.HEIC")
    assert (iphone.width, iphone.height, iphone.camera) == (2566, 3313, "Apple iPhone 11 Pro Max")
    assert iphone.taken_at.isoformat() == "2021-04-11T15:47:53-05:00"
    assert iphone.position == pytest.approx((39.0513, -94.2888), abs=1e-4)
    assert camera("frozenpond.mpo").taken_at == datetime(2014, 3, 2, 13, 30)
    assert camera("frozenpond.mpo").pixels().shape == (480, 640, 3)
    assert camera("pil_sample_cmyk.jpg").pixels().shape == (100, 100, 3)
    for name in ("L_16__128x128.png", "RGB_10__128x128.heif"):
        assert camera(name).pixels().mean() == pytest.approx(128, abs=3)
