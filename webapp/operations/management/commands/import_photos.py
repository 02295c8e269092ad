import datetime as dt
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.utils import timezone

from detection.media.photos import PHOTO_SUFFIXES
from webapp.commands import SiteCommand
from webapp.farms.places import Places, find_farm
from webapp.farms.validation import check_day, in_words
from webapp.operations.supervisor import Supervisor
from webapp.operations.sweeper import SWEEP_S
from webapp.surveys import jobs
from webapp.surveys.models import Analysis, Photo
from webapp.surveys.photos import accept_photo, retry_photos
from webapp.surveys.reasons import explain

UNFINISHED = [Analysis.State.WAITING, Analysis.State.RUNNING]
UNATTENDED = dt.timedelta(seconds=2)  # a running worker answers its wake-up call well within this


def photo_files(paths: list[Path]) -> Iterator[Path]:
    """A named file is tried whatever it is called. In a folder, hidden files and other kinds are passed over."""
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        for inner in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in inner.relative_to(path).parts)
            if inner.suffix.lower() in PHOTO_SUFFIXES and inner.is_file() and not hidden:
                yield inner


class Command(SiteCommand):
    help = "Stores photos of one row and queues them for counting. The site need not be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="photos, or folders of them")
        parser.add_argument("--farm", required=True, metavar="NAME")
        parser.add_argument("--block", required=True, metavar="B")
        parser.add_argument("--row", required=True, metavar="R")
        parser.add_argument("--date", metavar="YYYY-MM-DD", help="default: the date that each photo carries")
        coverage = parser.add_mutually_exclusive_group()
        coverage.add_argument("--bushes", type=float, metavar="N", help="how many bushes each photo shows")
        coverage.add_argument("--metres", type=float, metavar="M", help="or how many metres of row")
        parser.add_argument("--wait", action="store_true", help="return only once the photos are counted")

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
        bushes, metres = options["bushes"], options["metres"]
        if bushes is None and metres is None:
            bushes, metres = farm.photo_bushes, farm.photo_metres
            if not bushes and not metres:
                self.note("Without --bushes or --metres these photos give ripeness, but no kilograms.")
        files = list(photo_files(paths))
        if not files:
            raise CommandError("Found no JPEG, PNG, HEIC, WebP or TIFF photos there.")

        self.faults: list[str] = []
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
        if wait:
            self._wait_for(set(photos), farm.pk)
            self._report(list(photos))
        if self.faults:
            raise CommandError(f"{len(self.faults)} of {len(files)} files will not count. {self.faults[0]}")

    @staticmethod
    def _filed(photo: Photo) -> str:
        return f"{photo.block or 'no block'}, row {photo.row or 'unknown'}, {photo.day}"

    def _fault(self, name: Path | str, cause: str) -> None:
        self.faults.append(f"{name}: {cause}")
        self.stderr.write(self.faults[-1])

    def _wait_for(self, ids: set[int], farm_id: int) -> None:
        """Lends the queue a worker and a sweeper of its own when nobody else is serving it."""
        lane = Analysis.Lane.PHOTO
        unfinished = Photo.objects.filter(farm=farm_id, analysis__state__in=UNFINISHED).values_list("pk", flat=True)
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
                    raise CommandError("No worker can start, for the cause above. The photos stay queued.")
                time.sleep(0.2)

    def _report(self, ids: list[int]) -> None:
        photos = Photo.objects.select_related("analysis").defer("analysis__berries").in_bulk(ids)
        for photo in photos.values():
            result = photo.analysis
            if result and result.state == Analysis.State.FAILED:
                self._fault(photo.name, explain(result.failure))
            elif result:
                flag = f" Not counted: {explain(photo.flag)}" if photo.flag and not photo.flag_dismissed else ""
                counts = f"{result.immature} immature, {result.semi_ripe} semi-ripe, {result.ripe} ripe"
                self.stdout.write(f"{photo.name}: {counts}.{flag}")
