"""Taking a video file in, chunk by chunk. The database knows which chunks are here, so any process can go on."""

import datetime as dt
import errno
import hashlib
import math
import os
import uuid
from pathlib import Path
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.media import videos as decoding
from detection.media.chapters import chapter_of
from detection.media.errors import MediaError
from detection.media.video_header import Header, read_header
from webapp.accounts.models import User
from webapp.farms.layout import lock_farm
from webapp.farms.models import Farm, Row
from webapp.farms.validation import check_day, check_fields, check_place
from webapp.storage import room_in
from webapp.surveys.dating import date_from
from webapp.surveys.decoders import isolated
from webapp.surveys.files import discard, discard_on_commit, names_in, shown_name
from webapp.surveys.models import Chunk, Video, VideoFile
from webapp.surveys.reasons import explain_video
from webapp.surveys.videos import chapters, stored
from webapp.surveys.videos.stretches import Coverage, changing

CHUNK_BYTES = 4 * 2**20  # half a minute on a 1 Mbit/s line: the most that a dropped connection costs
PROBE_BYTES = 64 * 2**10
MAX_UNFINISHED = 200  # in one farm; a full memory card holds about a hundred chapters
KEPT_FOR = dt.timedelta(days=7)


class Filing(NamedTuple):
    """What the person said about the video. Of several chapters or repeats, the first to give an answer holds."""

    row: Row | None = None
    day: dt.date | None = None
    coverage: Coverage = Coverage()
    by: User | None = None

    def check(self, farm: Farm) -> None:
        check_place(farm.pk, self.row.block if self.row else None, self.row)
        check_fields(Video(**self.coverage._asdict()), only=["bushes", "metres"])
        if self.day:
            check_day(farm, self.day)


class Accepted(NamedTuple):
    video: Video
    new: bool


def read_probe(file: IO[bytes], size: int) -> bytes:
    """The start, middle and end of a file, which hold its index and its time. js/video_upload.js takes the same.

    With its size they identify a video before it is sent, under any name, where a browser could not hash gigabytes.
    """
    last = max(0, size - PROBE_BYTES)
    pieces = []
    for start in (0, last // 2, last):
        file.seek(start)
        pieces.append(file.read(PROBE_BYTES))
    return b"".join(pieces)


def _fingerprint(size: int, probe: bytes) -> str:
    return hashlib.sha256(f"{size}:".encode() + probe).hexdigest()


def _refusal(code: str) -> ValidationError:
    return ValidationError(explain_video(code), code)


def begin(*, farm: Farm, name: str, size: int, probe: bytes) -> VideoFile:
    """The record of this file: a new one, an unfinished one to go on with, or one that is part of a video already."""
    if not 0 < size <= decoding.MAX_VIDEO_BYTES:
        raise _refusal("too_large" if size else "empty")
    if not decoding.starts_like_video(probe):
        raise _refusal("not_a_video")
    name, fingerprint = shown_name(name), _fingerprint(size, probe)
    series, chapter = chapter_of(name) or ("", 1)
    with transaction.atomic():
        lock_farm(farm.pk)
        known = farm.video_files.filter(fingerprint=fingerprint).first()
        if known and not known.damaged:
            return known
        if known:
            chapters.remove_file(known)
        if farm.video_files.filter(video=None).count() >= MAX_UNFINISHED:
            raise ValidationError(_("Too many uploads are unfinished. Finish or cancel some first."), "too_many")
        details = {"size_bytes": size, "chunk_bytes": CHUNK_BYTES, "series": series, "chapter": chapter}
        return farm.video_files.create(name=name, fingerprint=fingerprint, **details)


def missing_chunks(file: VideoFile) -> list[int]:
    """Raises OSError, as a write would, when a local disk has no room for them."""
    here = set(file.chunks.values_list("index", flat=True))
    missing = [index for index in range(math.ceil(file.size_bytes / file.chunk_bytes)) if index not in here]
    if missing:
        _check_room(len(missing) * file.chunk_bytes)
    return missing


def _check_room(needed: int) -> None:
    if isinstance(default_storage, FileSystemStorage) and room_in(Path(default_storage.location)) < needed:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def store_chunk(file: VideoFile, index: int, content: bytes) -> None:
    """Safe to repeat, and to race. The file is written first, so that no record is ever without one."""
    if not content or len(content) != min(file.chunk_bytes, file.size_bytes - index * file.chunk_bytes):
        raise ValidationError(_("Part of the file did not arrive whole."), "cut_short")
    if file.chunks.filter(index=index).exists():
        return
    name = f"{stored.chunks_folder(file)}/{index:05}-{uuid.uuid4().hex[:8]}"
    name = default_storage.save(name, ContentFile(content))
    with transaction.atomic():
        lock_farm(file.farm_id)
        wanted = VideoFile.objects.filter(pk=file.pk).update(touched_at=timezone.now())
        if not wanted or not Chunk.objects.get_or_create(video_file=file, index=index, defaults={"file": name})[1]:
            discard_on_commit([name])


def finish(file: VideoFile, filing: Filing) -> Accepted | None:
    """Makes a video of the file, or a chapter of one. None while chunks are missing, or if it was cancelled."""
    header = None
    if file.video_id is None:
        if missing_chunks(file) or not _all_in_storage(file):
            return None
        header = _read_header(file)
    with transaction.atomic():
        lock_farm(file.farm_id)
        fresh = VideoFile.objects.filter(pk=file.pk).first()
        if fresh is None:
            return None
        new = fresh.video is None
        if header and new:
            _adopt(fresh, header, filing)
        assert fresh.video, "a file never leaves its video"
        with changing(fresh.video) as video:
            _fill_in(video, filing)
        chapters.queue_complete(fresh.farm_id, fresh.series)
    return Accepted(video, new)


def _all_in_storage(file: VideoFile) -> bool:
    """Forgets chunks that storage has lost, to have them sent again, and deletes what a crash left behind."""
    recorded = set(file.chunks.values_list("file", flat=True))
    present = set(names_in(stored.chunks_folder(file)))
    discard(present - recorded)
    file.chunks.filter(file__in=recorded - present).delete()
    return recorded <= present


def _read_header(file: VideoFile) -> Header:
    reader, size = stored.ChunkReader(file), file.size_bytes
    try:
        if _fingerprint(size, read_probe(reader.as_file, size)) != file.fingerprint:
            raise MediaError("damaged", "The file changed while it was being sent.")
        header = isolated(read_header, reader.as_file)
    except MediaError as error:
        reader.check()
        chapters.remove_file(file)
        raise _refusal(error.code) from error
    reader.check()
    return header


def _adopt(file: VideoFile, header: Header, filing: Filing) -> None:
    file.duration_s, file.camera_time = header.seconds, header.taken_at.isoformat() if header.taken_at else ""
    video = chapters.recording_for(file, header.width, header.height)
    if video is None:
        video = Video(farm=file.farm, sha256=file.fingerprint, uploaded_by=filing.by)
        video.width, video.height, video.camera = header.width, header.height, header.camera
        video.latitude, video.longitude = header.position or (None, None)
        date_from(video, header.taken_at, filing.day, None)
        video.dated_by_hand = filing.day is not None
        video.save()
    chapters.join(video, file)


def _fill_in(video: Video, filing: Filing) -> None:
    video.row = video.row or filing.row
    if not any(Coverage.of(video)):
        filing.coverage.give_to(video)
    if filing.day and not video.day:
        date_from(video, None, filing.day, None)
        video.dated_by_hand = True


def accept_video(*, farm: Farm, file: IO[bytes], name: str, filing: Filing) -> Accepted:
    """For a file on this machine. An interrupted call goes on where it stopped."""
    filing.check(farm)
    size = file.seek(0, os.SEEK_END)
    probe = read_probe(file, size)
    while not (accepted := finish(record := begin(farm=farm, name=name, size=size, probe=probe), filing)):
        for index in missing_chunks(record):
            file.seek(index * record.chunk_bytes)
            store_chunk(record, index, file.read(record.chunk_bytes))
    return accepted


def discard_abandoned() -> bool:
    """One at a time, since a large one takes long to delete from S3. True while there may be more."""
    file = VideoFile.objects.filter(video=None, touched_at__lt=timezone.now() - KEPT_FOR).first()
    if file:
        chapters.remove_file(file)
    return file is not None
