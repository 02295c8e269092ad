"""What a video's header says, as a plain value that can leave the process that read it."""

from datetime import datetime
from typing import IO, NamedTuple

from detection.media.exif import Position
from detection.media.videos import open_video


class Header(NamedTuple):
    width: int
    height: int
    seconds: float
    taken_at: datetime | None
    position: Position | None
    camera: str


def read_header(file: IO[bytes]) -> Header:
    video = open_video(file)
    return Header(*(getattr(video, name) for name in Header._fields))
