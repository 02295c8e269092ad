from collections.abc import Iterator
from contextlib import contextmanager

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from detection.media.filmstrip import Filmstrip
from detection.media.videos import Frame, Video, VideoError
from webapp.surveys.files import discard
from webapp.surveys.models import VideoFile, VideoPicture
from webapp.surveys.videos.results import save_video_result
from webapp.surveys.videos.stored import ChunkReader, pictures_folder
from workers.attempt import Attempt, from_storage
from workers.detectors import detector_for


class Chapter(Video):
    """A stored file, read straight from its chunks. Its frames go past the filmstrip on their way to be counted."""

    strip: Filmstrip

    def __init__(self, file: VideoFile, start_s: float) -> None:
        self._file, self._start_s, self._reader = file, start_s, ChunkReader(file)
        with self._reading():
            super().__init__(self._reader.as_file)

    def frames(self) -> Iterator[Frame]:
        with self._reading():
            for frame in super().frames():
                self.strip.offer(frame, self._start_s + frame.seconds)
                yield frame

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Tells a damaged file from storage that is away, and notes which file has to be sent again."""
        try:
            try:
                yield
            finally:
                self._reader.rest()
                with from_storage():
                    self._reader.check()
        except (VideoError, FileNotFoundError):
            VideoFile.objects.filter(pk=self._file.pk).update(damaged=True)
            raise


def count_video(attempt: Attempt) -> None:
    from detection.inference.walk import count_recording  # an idle lane holds no runtime in memory

    job = attempt.job
    assert job.video, "the video lane holds only videos"
    with from_storage():
        detector = detector_for(job.detector)
    chapters: list[Chapter] = []
    for file in job.video.files.all():
        chapters.append(Chapter(file, sum(chapter.seconds for chapter in chapters)))
        attempt.report(0)
    if not chapters:  # removed since the job was claimed
        return
    pictures: list[VideoPicture] = []

    def keep(jpeg: bytes, seconds: float | None = None) -> None:
        # Named after the claim, so that a worker which has lost it overwrites nothing.
        name = f"{pictures_folder(job)}/{job.claim}-{len(pictures)}.jpg"
        pictures.append(VideoPicture(analysis=job, file=name, seconds=seconds))
        with from_storage():
            default_storage.save(name, ContentFile(jpeg))

    strip = Filmstrip(chapters[0].width, chapters[0].height, sum(chapter.seconds for chapter in chapters), keep)
    for chapter in chapters:
        chapter.strip = strip
    try:
        recording = count_recording(chapters, detector, detector.manifest.min_score, attempt.report)
        layout = strip.finish()
        for seconds, jpeg in recording.samples:
            keep(jpeg, seconds)
    except Exception:
        discard(str(picture.file) for picture in pictures)
        raise
    if not save_video_result(job, recording=recording, pictures=pictures, strip=layout, manifest=detector.manifest):
        discard(str(picture.file) for picture in pictures)
