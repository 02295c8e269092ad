"""A video file as upright sRGB frames, each with its own time. A frame is converted only when it is asked for."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter

from detection.media import colour, exif
from detection.media.colour import Pixels
from detection.media.errors import VideoError as VideoError
from detection.media.geometry import is_sideways, turn_upright
from detection.media.photos import Source

MAX_VIDEO_BYTES = 16_000_000_000  # a GoPro chapter is at most 12 GB
MAX_FRAME_PIXELS = 36_000_000  # 8K
MAX_SECONDS = 4 * 3600
MAX_UNDECODED_SECONDS = 0.5  # a glitch this short hides no berries, since the next frames show the same bushes
CODECS = frozenset({"h264", "hevc", "av1", "libdav1d", "vp9", "mpeg4", "mjpeg", "prores"})
ORIENTATIONS = {90: 8, 180: 3, 270: 6}  # degrees anticlockwise to the EXIF orientation that undoes them
# By default FFmpeg repeats each colour sample over four pixels and rounds down, which shows on a 10 px berry.
SCALERS = {
    "rgb24": Interpolation.BICUBIC | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND,
    "gray": Interpolation.AREA,
}

NOT_A_VIDEO = "This is not an MP4 or MOV video from a phone or an action camera."
DAMAGED = "The video is damaged or was cut short while copying. Copy it from the camera again."


class Video:
    """What a video's header says, and its frames on request."""

    def __init__(self, source: Source) -> None:
        self._source = source
        with _opened(source) as (container, stream):
            self.seconds = _length(stream) or (container.duration or 0) / av.time_base
            if self.seconds > MAX_SECONDS:
                raise VideoError("too_large", f"The limit for one video file is {MAX_SECONDS // 3600} hours.")
            first = next(container.decode(stream), None)
            if first is None:
                raise VideoError("damaged", DAMAGED)
            self.orientation = ORIENTATIONS.get(first.rotation % 360, 1)
            stretch = min(max(float(stream.sample_aspect_ratio or 1), 0.5), 2)
            size = round(first.width * stretch), first.height
            self.width, self.height = size[::-1] if is_sideways(self.orientation) else size
            tags = container.metadata
            gopro = "GoPro" in stream.metadata.get("handler_name", "")
            self.taken_at = _read_time(tags, gopro)
            self.position = _read_position(tags)
            self.camera = "GoPro" if gopro else _read_camera(tags)

    def frames(self) -> Iterator["Frame"]:
        """Raises VideoError, at the latest after the last frame, unless the whole video was decoded."""
        converters = VideoReformatter(), VideoReformatter(), VideoReformatter()
        with _opened(self._source) as (container, stream):
            stream.thread_type = "AUTO"
            start, end, undecoded = None, 0.0, 0.0
            for packet in container.demux(stream):
                if packet.is_corrupt:
                    raise VideoError("damaged", DAMAGED)
                try:
                    pictures = packet.decode()
                except av.InvalidDataError:
                    pictures, undecoded = [], undecoded + _length(packet)
                for picture in pictures:
                    start = picture.time if start is None else start
                    seconds = picture.time - start
                    end = seconds + _length(picture)
                    if picture.is_corrupt:
                        undecoded += _length(picture)
                    else:
                        yield Frame(seconds, self, picture, converters)
                if undecoded > MAX_UNDECODED_SECONDS:
                    raise VideoError("damaged", DAMAGED)
            if end < _length(stream) - MAX_UNDECODED_SECONDS:
                raise VideoError("damaged", DAMAGED)


@dataclass(frozen=True)
class Frame:
    seconds: float
    video: Video
    picture: av.VideoFrame
    converters: tuple[VideoReformatter, VideoReformatter, VideoReformatter]  # each keeps its set-up between frames

    def rgb(self, scale: float = 1) -> Pixels:
        pixels = self._convert(self.converters[0], scale, "rgb24")
        return colour.apply_code_points(pixels, self.picture.color_primaries, self.picture.color_trc)

    def grey(self, scale: float) -> Pixels:
        return self._convert(self.converters[1 + (scale < 0.5)], scale, "gray")

    def _convert(self, converter: VideoReformatter, scale: float, layout: str) -> Pixels:
        size = [max(1, round(side * scale)) for side in (self.video.width, self.video.height)]
        width, height = size[::-1] if is_sideways(self.video.orientation) else size
        converted = converter.reformat(self.picture, width, height, layout, interpolation=SCALERS[layout], threads=1)
        return turn_upright(np.ascontiguousarray(converted.to_ndarray(), np.uint8), self.video.orientation)


def open_video(source: Source) -> Video:
    """Reads the header and the first frame. An open file has to stay open for as long as frames are read."""
    return Video(source)


def starts_like_video(head: bytes) -> bool:
    """Whether a file's first eight bytes are those of an MP4 or a MOV."""
    return head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")


@contextmanager
def _opened(source: Source) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(Path(source).open("rb")) if isinstance(source, str | os.PathLike) else source
        except OSError as error:
            raise VideoError("unreadable", f"The file cannot be read: {error.strerror}.") from error
        file.seek(0, os.SEEK_END)
        if file.tell() > MAX_VIDEO_BYTES:
            raise VideoError("too_large", f"The limit for one video file is {MAX_VIDEO_BYTES // 10**9} GB.")
        file.seek(0)
        if not starts_like_video(file.read(8)):
            raise VideoError("not_a_video", NOT_A_VIDEO)
        file.seek(0)
        try:
            # Naming the format stops FFmpeg from guessing that this is a playlist and reading the files it lists.
            options = {"max_pixels": str(MAX_FRAME_PIXELS)}
            container = stack.enter_context(av.open(file, "r", "mov", options, metadata_errors="replace"))
            stream = container.streams.best("video")
            if not container.duration and not stream:
                raise VideoError("damaged", DAMAGED)
            if not isinstance(stream, av.VideoStream) or not stream.codec_context or stream.frames == 1:
                raise VideoError("not_a_video", NOT_A_VIDEO)
            if stream.codec_context.name not in CODECS:
                raise VideoError("not_a_video", NOT_A_VIDEO)
            if stream.width * stream.height > MAX_FRAME_PIXELS:
                raise VideoError("too_large", "The limit for a video's picture size is 8K.")
            yield container, stream
        except av.FFmpegError as error:
            raise VideoError("damaged", DAMAGED) from error


def _length(part: "av.VideoStream | av.Packet[av.VideoStream] | av.VideoFrame") -> float:
    return float((part.duration or 0) * (part.time_base or 0))


def _read_time(tags: Mapping[str, str], gopro: bool) -> datetime | None:
    try:
        taken_at = datetime.fromisoformat(tags.get("com.apple.quicktime.creationdate") or tags["creation_time"])
    except (KeyError, ValueError):
        return None
    if taken_at.year <= exif.UNSET_CLOCK_YEAR:
        return None
    return taken_at.replace(tzinfo=None) if gopro else taken_at  # a GoPro writes its wall clock and calls it UTC


def _read_position(tags: Mapping[str, str]) -> exif.Position | None:
    place = tags.get("com.apple.quicktime.location.ISO6709") or tags.get("location", "")
    match = re.match(r"([+-]\d+\.?\d*)([+-]\d+\.?\d*)", place)
    return exif.position_of(float(match[1]), float(match[2])) if match else None


def _read_camera(tags: Mapping[str, str]) -> str:
    make = tags.get("com.apple.quicktime.make") or tags.get("com.android.manufacturer", "")
    return exif.camera_name(make, tags.get("com.apple.quicktime.model") or tags.get("com.android.model", ""))
