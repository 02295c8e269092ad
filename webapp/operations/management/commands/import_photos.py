import datetime as dt
import time
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db.models import QuerySet
from django.utils import timezone

from detection.media.card import is_video, media_files
from detection.media.chapters import chapter_of
from webapp.commands import SiteCommand
from webapp.farms.models import Farm, Row
from webapp.farms.places import Places, find_farm
from webapp.farms.validation import check_day, in_words
from webapp.operations.supervisor import Supervisor
from webapp.operations.sweeper import SWEEP_S
from webapp.surveys import jobs
from webapp.surveys.models import Analysis, Photo, Video
from webapp.surveys.photos import accept_photo, retry_photos
from webapp.surveys.reasons import explain, explain_video
from webapp.surveys.videos import chapters, corrections, listing
from webapp.surveys.videos.stretches import Coverage, rows_in
from webapp.surveys.videos.transfers import Filing, accept_video

UNFINISHED = [Analysis.State.WAITING, Analysis.State.RUNNING]
UNATTENDED = dt.timedelta(seconds=2)  # a running worker answers its wake-up call well within this


class Command(SiteCommand):
    help = "Stores photos and videos of one row and queues them for counting. The site need not be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, videos, or folders of them")
        parser.add_argument("--farm", required=True, metavar="NAME")
        parser.add_argument("--block", required=True, metavar="B")
        parser.add_argument("--row", required=True, metavar="R")
        parser.add_argument("--date", metavar="YYYY-MM-DD", help="default: the date that each photo carries")
        coverage = parser.add_mutually_exclusive_group()
        coverage.add_argument("--bushes", type=float, metavar="N", help="how many bushes each photo shows")
        coverage.add_argument("--metres", type=float, metavar="M", help="or how many metres of row")
        filmed = parser.add_mutually_exclusive_group()
        filmed.add_argument("--video-bushes", type=float, metavar="N", help="default: a video shows the whole row")
        filmed.add_argument("--video-metres", type=float, metavar="M")
        parser.add_argument("--wait", action="store_true", help="return only once they are counted")

    def handle(self, *, paths: list[Path], date: str | None, wait: bool, **options: Any) -> None:
        farm = find_farm(options["farm"])
        places = Places(farm)
        row = places.row(places.block(options["block"]), options["row"])
        try:
            day = dt.date.fromisoformat(date) if date else None
        except ValueError:
            raise CommandError(f"“{date}” is not a date in the form 2026-07-31.") from None
        if day:
            check_day(farm, day)
        files = list(media_files(paths))
        if not files:
            raise CommandError("Found no JPEG, PNG, HEIC, WebP or TIFF photos there, and no MP4 or MOV videos.")
        stills, films = ([path for path in files if is_video(path) == wanted] for wanted in (False, True))
        of_photos, of_videos = ((options[f"{kind}bushes"], options[f"{kind}metres"]) for kind in ("", "video_"))
        if not stills and of_videos == (None, None):
            of_videos = of_photos
        filing = Filing(row, day, Coverage(of_videos == (None, None), *of_videos))
        filing.check(farm)

        self.faults: list[str] = []
        photos = self._add_photos(stills, farm, row, day, *of_photos) if stills else set()
        videos = self._add_videos(films, farm, filing) if films else set()
        if wait:
            self._wait_for(photos, farm.photos.all(), Analysis.Lane.PHOTO)
            self._report(list(photos))
            self._wait_for(videos, farm.videos.all(), Analysis.Lane.VIDEO)
            self._report_videos(farm, videos)
        if self.faults:
            raise CommandError(f"{len(self.faults)} of {len(files)} files will not count. {self.faults[0]}")

    def _add_photos(
        self, files: list[Path], farm: Farm, row: Row, day: dt.date | None, bushes: float | None, metres: float | None
    ) -> set[int]:
        if bushes is None and metres is None:
            bushes, metres = farm.photo_bushes, farm.photo_metres
            if not bushes and not metres:
                self.note("Without --bushes or --metres these photos give ripeness, but no kilograms.")
        photos: dict[int, Photo] = {}
        new = known = 0
        for number, path in enumerate(files, start=1):
            try:
                with path.open("rb") as file:
                    photo, is_new = accept_photo(
                        farm=farm, file=file, name=path.name, row=row, day=day, bushes=bushes, metres=metres
                    )
            except (ValidationError, OSError) as error:
                self._fault(path, in_words(error) if isinstance(error, ValidationError) else f"{error.strerror}.")
                continue
            photos[photo.pk] = photo
            new, known = new + is_new, known + (not is_new)
            if photo.day is None:
                self._fault(path, "It carries no date. Run this again with --date, or date it on the site.")
            else:
                state = "queued" if is_new else "already on the farm"
                self.note(f"{number}/{len(files)} {path}: {state}, as {self._filed(photo)}")
        retry_photos(photos.values())
        self.stdout.write(f"Photos added: {new}. Already on the farm: {known}.")
        return set(photos)

    def _add_videos(self, files: list[Path], farm: Farm, filing: Filing) -> set[int]:
        before, ids = set(farm.videos.values_list("pk", flat=True)), set()
        # Last chapters first: a recording then waits for the rest, and is never counted in part.
        ordered = sorted(files, key=lambda path: -(chapter_of(path.name) or ("", 1))[1])
        for number, path in enumerate(ordered, start=1):
            self.note(f"{number}/{len(files)} {path}: storing")
            try:
                with path.open("rb") as file:
                    ids.add(accept_video(farm=farm, file=file, name=path.name, filing=filing).video.pk)
            except (ValidationError, OSError) as error:
                self._fault(path, in_words(error) if isinstance(error, ValidationError) else f"{error.strerror}.")
        for video in farm.videos.filter(pk__in=ids):
            if video.day is None:
                self._fault(video.name, "It carries no date. Run this again with --date, or date it on the site.")
            elif not video.analysis_id and (missing := chapters.missing_chapters(video)):
                self._fault(video.name, f"It waits for chapter {missing[0]}. Add that, or count it on the site.")
            else:
                corrections.count_now(video)
                self.note(f"{video.name}: filmed on {video.day}")
        self.stdout.write(f"Videos added: {len(ids - before)}. Already on the farm: {len(ids & before)}.")
        return ids

    @staticmethod
    def _filed(photo: Photo) -> str:
        return f"{photo.block or 'no block'}, row {photo.row or 'unknown'}, {photo.day}"

    def _fault(self, name: Path | str, cause: str) -> None:
        self.faults.append(f"{name}: {cause}")
        self.stderr.write(self.faults[-1])

    def _wait_for(self, ids: set[int], uploads: QuerySet[Photo] | QuerySet[Video], lane: Analysis.Lane) -> None:
        """Lends the queue a worker and a sweeper of its own when nobody else is serving it."""
        unfinished = uploads.filter(analysis__state__in=UNFINISHED).values_list("pk", flat=True)
        began, swept, told = timezone.now(), 0.0, 0
        with closing(Supervisor()) as supervisor:
            while left := len(ids.intersection(unfinished.all())):
                if left != told:
                    self.note(f"Left to count: {(told := left)}")
                if time.monotonic() - swept > SWEEP_S:
                    jobs.sweep()
                    swept = time.monotonic()
                since = timezone.now() - UNATTENDED
                busy = Analysis.objects.filter(lane=lane, state=Analysis.State.RUNNING)
                if not supervisor.workers and began < since and jobs.due(lane, since).exists() and not busy.exists():
                    supervisor.start(lane.value)
                supervisor.tend()
                if any(worker.false_starts > 1 for worker in supervisor.workers):
                    raise CommandError("No worker can start, for the cause above. The files stay queued.")
                time.sleep(0.2)

    def _report(self, ids: list[int]) -> None:
        photos = Photo.objects.select_related("analysis").defer("analysis__berries").in_bulk(ids)
        for photo in photos.values():
            result = photo.analysis
            if result and result.shown_state == Analysis.State.FAILED:
                self._fault(photo.name, explain(result.failure))
            elif result:
                flag = f" Not counted: {explain(photo.flag)}" if photo.flag and not photo.flag_dismissed else ""
                counts = f"{result.immature} immature, {result.semi_ripe} semi-ripe, {result.ripe} ripe"
                self.stdout.write(f"{photo.name}: {counts}.{flag}")

    def _report_videos(self, farm: Farm, ids: set[int]) -> None:
        for video in listing.for_list(farm.videos.filter(pk__in=ids).order_by("pk")):
            if video.analysis and video.analysis.state == Analysis.State.FAILED:
                self._fault(video.name, explain_video(video.analysis.failure))
            for filmed in rows_in(video.stretches.all()):
                counts = "{immature} immature, {semi_ripe} semi-ripe, {ripe} ripe".format(**filmed.counts)
                short = " Too short to be the whole row, so it gives no kilograms." if filmed.too_short else ""
                self.stdout.write(f"{video.name}, {filmed.row.block}, row {filmed.row}: {counts}.{short}")
            if video.stretches.filter(listing.WITHOUT_ROW).exists():
                self.stdout.write(f"{video.name}: some footage has no row yet. Give it one on the site.")
