"""Which files are one recording, and what follows when one joins it or leaves."""

import datetime as dt
from copy import copy
from itertools import accumulate

from django.db import transaction

from webapp.farms.layout import lock_farm
from webapp.surveys import jobs
from webapp.surveys.dating import date_from
from webapp.surveys.models import Stretch, Video, VideoFile
from webapp.surveys.observations import remove_observations
from webapp.surveys.videos import stored
from webapp.surveys.videos.stretches import changing, replace_stretches

# A GoPro's numbers start over on a new card, and two cameras may reach the same one, so the clocks must agree too.
LONGEST_CHAPTER = dt.timedelta(minutes=90)  # 12 GB at 18 Mbit/s
UNDATED_WITHIN = dt.timedelta(days=1)  # without a clock, chapters are taken to be uploaded together


def camera_time(file: VideoFile) -> dt.datetime | None:
    return dt.datetime.fromisoformat(file.camera_time) if file.camera_time else None


def recording_for(file: VideoFile, width: int, height: int) -> Video | None:
    """The video that this file is a chapter of, if another of its chapters is here already."""
    if not file.series:
        return None
    siblings = VideoFile.objects.filter(farm=file.farm, series=file.series, video__width=width, video__height=height)
    taken = siblings.filter(chapter=file.chapter, damaged=False).values("video")
    fitting: list[tuple[dt.timedelta, int, Video | None]] = []
    for sibling in siblings.exclude(video__in=taken).select_related("video"):
        mine, theirs = camera_time(file), camera_time(sibling)
        if mine and theirs:
            apart = abs(mine.replace(tzinfo=None) - theirs.replace(tzinfo=None))
            fits = apart <= LONGEST_CHAPTER * abs(file.chapter - sibling.chapter)
        else:
            apart = abs(file.touched_at - sibling.touched_at)
            fits = mine == theirs and apart <= UNDATED_WITHIN
        if fits:
            fitting.append((apart, sibling.pk, sibling.video))
    return min(fitting)[2] if fitting else None


def join(video: Video, file: VideoFile) -> None:
    with changing(video) as fresh:
        before = list(fresh.files.all())
        for spoilt in fresh.files.filter(chapter=file.chapter):
            delete_file(spoilt)
        file.video = fresh
        file.save()
        _reassemble(fresh, before)


@transaction.atomic
def remove_file(file: VideoFile) -> None:
    """An unfinished upload, or one chapter. A video goes with its last file."""
    lock_farm(file.farm_id)
    for found in VideoFile.objects.filter(pk=file.pk).select_related("video"):
        if found.video is None:
            delete_file(found)
        elif found.video.files.count() == 1:
            remove_video(found.video)
        else:
            with changing(found.video) as fresh:
                before = list(fresh.files.all())
                delete_file(found)
                _reassemble(fresh, before)
        queue_complete(found.farm_id, found.series)


@transaction.atomic
def remove_video(video: Video) -> None:
    lock_farm(video.farm_id)
    remove_observations(video.observations.all())
    for file in video.files.all():
        delete_file(file)
    stored.discard_folder_on_commit(stored.video_folder(video))
    Video.objects.filter(pk=video.pk).delete()


def delete_file(file: VideoFile) -> None:
    stored.discard_folder_on_commit(stored.chunks_folder(file))
    VideoFile.objects.filter(pk=file.pk).delete()


def missing_chapters(video: Video) -> list[int]:
    """Those before the last one here, and those on their way. Nothing in a file says that it is the last."""
    files = list(video.files.all())
    here = {file.chapter for file in files}
    expected = set(range(1, max(here)))
    if files[0].series:
        coming = VideoFile.objects.filter(farm=video.farm_id, series=files[0].series, video=None)
        expected |= set(coming.values_list("chapter", flat=True))
    return sorted(expected - here)


def queue_complete(farm_id: int, series: str) -> None:
    """Half a row would pass for a whole one, so a recording is counted only once no chapter is known to be missing."""
    for video in Video.objects.filter(farm=farm_id, analysis=None, files__series=series).distinct():
        if not missing_chapters(video):
            jobs.enqueue(video)


def _reassemble(video: Video, before: list[VideoFile]) -> None:
    """Earlier results were of other footage, and a worker that is still on them loses its claim."""
    files = list(video.files.all())
    video.name, video.sha256 = files[0].name, files[0].fingerprint
    video.size_bytes = sum(file.size_bytes for file in files)
    video.duration_s = round(sum(file.duration_s for file in files), 3)
    if not video.dated_by_hand:
        date_from(video, camera_time(files[0]), None, None)
    for analysis in video.analyses.only("farm", "video"):
        stored.discard_folder_on_commit(stored.pictures_folder(analysis))
    video.analyses.all().delete()
    video.analysis = None
    if video.marked_by_hand:
        replace_stretches(video, _carried(list(video.stretches.all()), before, files))


def _starts(files: list[VideoFile]) -> dict[VideoFile, float]:
    return dict(zip(files, accumulate((file.duration_s for file in files), initial=0.0), strict=False))


def _carried(stretches: list[Stretch], before: list[VideoFile], after: list[VideoFile]) -> list[Stretch]:
    """A person's marks stay on the footage that they were set on. A new chapter has no row until they give it one."""
    old_starts = _starts(before)
    carried: list[Stretch] = []
    for file, start in _starts(after).items():
        was = old_starts.get(file)
        if was is None:
            carried.append(Stretch(start_s=round(start, 3)))
            continue
        begins, ends = round(was, 3), round(was + file.duration_s, 3)
        for stretch in stretches:
            goes_on = carried and carried[-1].pk == stretch.pk
            if stretch.start_s < ends and stretch.end_s > begins and not goes_on:
                carried.append(copy(stretch))
                carried[-1].start_s = round(start + max(stretch.start_s - begins, 0), 3)
    return carried
