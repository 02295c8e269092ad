"""From a video, its analysis and its marks to its stretches, and to one observation for each row."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone

from detection.berries import STAGES
from detection.inference.recording import Mark, Recording, most_shown
from detection.whole_row import too_short
from webapp.farms.entries import digest_of
from webapp.farms.layout import lock_farm
from webapp.farms.models import Block, Row
from webapp.farms.places import Places
from webapp.surveys.models import Observation, Source, Stretch, Video
from webapp.surveys.observations import CLOCK_LEEWAY, check_observation
from webapp.surveys.totals import recompute

SAME_AS_VIDEO = ("farm", "time_known", "offset_known", "camera", "latitude", "longitude")


class Coverage(NamedTuple):
    """With none of the three, the footage counts toward shares only."""

    whole_row: bool = False
    bushes: float | None = None
    metres: float | None = None

    @classmethod
    def of(cls, footage: Video | Stretch) -> "Coverage":
        return cls(footage.whole_row, footage.bushes, footage.metres)

    def give_to(self, footage: Video | Stretch) -> None:
        footage.whole_row, footage.bushes, footage.metres = self


@dataclass
class FilmedRow:
    """A row that was interrupted and taken up again is the sum of its stretches."""

    row: Row
    stretches: list[Stretch]

    @property
    def counts(self) -> dict[str, int]:
        return {stage: sum(getattr(stretch, stage) for stretch in self.stretches) for stage in STAGES}

    @property
    def berries(self) -> int:
        return sum(stretch.berries for stretch in self.stretches)

    @property
    def too_short(self) -> bool:
        most = most_shown(stretch.views for stretch in self.stretches)
        return self.stretches[0].whole_row and too_short(self.row.plants, self.row.length_m, most)

    @property
    def coverage(self) -> dict[str, float | None]:
        first = self.stretches[0]
        if not first.whole_row or self.too_short:
            return {"bushes": first.bushes, "metres": first.metres}
        return {"bushes": self.row.plants} if self.row.plants else {"metres": self.row.length_m}


def rows_in(stretches: Iterable[Stretch]) -> list[FilmedRow]:
    rows: dict[Row, FilmedRow] = {}
    for stretch in stretches:
        if stretch.row:
            rows.setdefault(stretch.row, FilmedRow(stretch.row, [])).stretches.append(stretch)
    return list(rows.values())


def recording_of(video: Video) -> Recording | None:
    """None until it is counted. While it is counted again, the earlier result stands."""
    details = video.analysis.details if video.analysis else None
    return Recording.from_json(details["recording"]) if details else None


@contextmanager
def changing(video: Video) -> Iterator[Video]:
    """Yields the video, fresh and locked; afterwards saves it, and its stretches, observations and totals follow."""
    with transaction.atomic():
        lock_farm(video.farm_id)
        fresh = Video.objects.select_related("farm", "row__block", "analysis").get(pk=video.pk)
        yield fresh
        fresh.save()
        recording = recording_of(fresh)
        stretches = list(fresh.stretches.select_related("row__block")) if fresh.marked_by_hand else []
        if recording:
            stretches = _counted(stretches or _from_labels(fresh, recording), recording)
        replace_stretches(fresh, stretches)
        _observe(fresh, rows_in(stretches) if recording else [])


def replace_stretches(video: Video, stretches: Sequence[Stretch]) -> None:
    """Each lasts until the next begins."""
    ends = [*(stretch.start_s for stretch in stretches[1:]), video.duration_s]
    for stretch, end in zip(stretches, ends, strict=False):
        stretch.pk, stretch.video, stretch.end_s = None, video, end
    video.stretches.all().delete()
    Stretch.objects.bulk_create(stretches)


def _from_labels(video: Video, recording: Recording) -> list[Stretch]:
    marks = recording.label_marks()
    places = Places(video.farm) if marks else None
    stretches = []
    for seconds, label in marks:
        stretch = Stretch(start_s=seconds, headland=label is None)
        if label and places:
            try:
                if label.farm in ("", str(video.farm_id)):
                    stretch.row = places.row(places.block(label.block), label.row)
            except ValidationError:
                pass
            stretch.label = "" if stretch.row else "".join(filter(str.isprintable, " / ".join(label[:2])))[:255]
        stretches.append(stretch)
    # Before a label of another row lies the way there, which must not pass for the row that the form still showed.
    if not stretches or (video.row and stretches[0].row == video.row):
        stretches[:1] = [Stretch(start_s=0, row=video.row)]
    elif stretches[0].start_s > 0:
        stretches.insert(0, Stretch(start_s=0))
    for stretch in stretches:
        Coverage.of(video).give_to(stretch)
    return stretches


def _counted(stretches: list[Stretch], recording: Recording) -> list[Stretch]:
    by_start = {stretch.start_s: stretch for stretch in stretches}
    counted = []
    for piece in recording.split(Mark(start, None) for start in by_start):
        stretch = by_start[piece.start]
        stretch.views, stretch.too_short = piece.views, False
        for stage, count in piece.counts.items():
            setattr(stretch, stage, count)
        counted.append(stretch)
    for filmed in rows_in(counted):
        filmed.stretches[0].too_short = filmed.too_short
    return counted


def _observe(video: Video, rows: list[FilmedRow]) -> None:
    new = [seen for filmed in rows if (seen := _observation_of(video, filmed))]
    # The same video's lines may have come in first from another site's export.
    twins = Observation.objects.filter(farm=video.farm, external_id__in=[seen.external_id for seen in new])
    old = Observation.objects.filter(Q(pk__in=video.observations.values("pk")) | Q(pk__in=twins.values("pk")))
    block_days = list(old.values_list("block", "day"))
    old.delete()
    Observation.objects.bulk_create(new)
    recompute([*block_days, *((seen.block_id, seen.day) for seen in new)])


def _observation_of(video: Video, filmed: FilmedRow) -> Observation | None:
    if not video.captured_at or not video.analysis:
        return None
    row = filmed.row
    reached = video.captured_at + dt.timedelta(seconds=int(filmed.stretches[0].start_s) if video.time_known else 0)
    seen = Observation(
        video=video,
        external_id=f"video-{video.sha256[:24]}-{digest_of(row.block.key, row.key)[:12]}",
        block=row.block,
        row=row,
        source=Source.VIDEO,
        captured_at=min(reached, timezone.now() + CLOCK_LEEWAY),
        model=video.analysis.model,
        created_by_id=video.uploaded_by_id,
        **filmed.counts,
        **filmed.coverage,
        **{field: getattr(video, field) for field in SAME_AS_VIDEO},
    )
    check_observation(seen)
    return seen


def follow_plants(block: Block, **_signal: Any) -> None:
    """A whole row holds another number of bushes once its plants are corrected. A grubbed row keeps its past."""
    whole = Stretch.objects.filter(video=OuterRef("video"), row=OuterRef("row"), whole_row=True)
    filmed = Observation.objects.filter(Exists(whole), block=block, source=Source.VIDEO)
    stale = filmed.exclude(row__plants=0).exclude(bushes__isnull=False, bushes=F("row__plants"), metres=None)
    for video in Video.objects.filter(pk__in=stale.values("video")):
        with changing(video):
            pass
