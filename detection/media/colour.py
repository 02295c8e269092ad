"""Conversion to sRGB. Ripeness is read from colour, so every source has to agree on what a pixel value means."""

import io
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

Pixels = NDArray[np.uint8]

# Code points of ITU-T H.273, which HEIF and video share.
BT2020, DISPLAY_P3 = 9, 12
PQ, HLG = 16, 18
LINEAR_TO_SRGB = {
    BT2020: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),
    DISPLAY_P3: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),
}
# ITU-R BT.2408 puts a white card at 203 cd/m², which is 75% of the HLG signal.
PQ_WHITE_NITS = 203
HLG_WHITE_SIGNAL = 0.75
# Light is held in 16 bits with white at a quarter of the range, so that highlights keep their hue through the matrix.
LINEAR_WHITE = 16383


def apply_profile(pixels: Pixels, profile: bytes | None) -> Pixels:
    """RGB or CMYK pixels described by an ICC profile, as sRGB."""
    mode = "CMYK" if pixels.shape[2] == 4 else "RGB"
    transform = _transform(profile, mode) if profile else None
    if transform is None and mode == "RGB":
        return pixels
    image = Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), np.ascontiguousarray(pixels).data)
    return np.asarray(transform.apply(image) if transform else image.convert("RGB"))


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None when there is nothing to do. A broken or mismatched profile is ignored, as browsers ignore it."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


def needs_conversion(primaries: int, transfer: int) -> bool:
    return primaries in LINEAR_TO_SRGB or transfer in (PQ, HLG)


def apply_code_points(pixels: Pixels, primaries: int, transfer: int) -> Pixels:
    """RGB pixels in wide primaries or an HDR transfer, as sRGB."""
    if not needs_conversion(primaries, transfer):
        return pixels
    light = cv2.LUT(pixels, _to_light(transfer))
    if primaries in LINEAR_TO_SRGB:
        cv2.transform(light, LINEAR_TO_SRGB[primaries], dst=light)
    return np.asarray(cv2.LUT(light, _to_signal()), np.uint8)


@lru_cache
def _to_light(transfer: int) -> NDArray[np.uint16]:
    signal = np.arange(256) / 255
    if transfer == HLG:
        light = _hlg_light(signal) / _hlg_light(np.array(HLG_WHITE_SIGNAL))
    elif transfer == PQ:  # SMPTE ST 2084
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
        light = nits / PQ_WHITE_NITS
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.rint(light * LINEAR_WHITE).clip(0, 65535), np.uint16)


def _hlg_light(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scene light by ITU-R BT.2100's inverse OETF."""
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)


@lru_cache
def _to_signal() -> Pixels:
    light = np.minimum(np.arange(65536) / LINEAR_WHITE, 1)
    signal = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(np.rint(signal * 255), np.uint8)
