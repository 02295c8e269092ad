"""What js/timeline.js is given to draw and edit a video's timeline."""

from typing import Any

from django.utils.translation import gettext as _

from detection.inference.recording import Mark, Recording
from webapp.farms.entries import digest_of
from webapp.farms.models import Farm
from webapp.surveys.models import Stretch, Video
from webapp.surveys.videos.forms import HEADLAND, coverage_answers
from webapp.surveys.videos.stretches import Coverage

MAX_BARS, SHORTEST_BAR_S = 160, 0.25


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


def footage_id(video: Video) -> str:
    """Changes with the video's chapters, so that marks set on an older page are not laid on other footage."""
    return digest_of(*video.files.values_list("pk", flat=True))


def for_script(video: Video, recording: Recording, stretches: list[Stretch], farm: Farm) -> dict[str, Any]:
    bars = max(1, min(MAX_BARS, int(recording.seconds / SHORTEST_BAR_S)))
    slices = recording.split(Mark(recording.seconds * number / bars, None) for number in range(bars))
    return {
        "seconds": recording.seconds,
        "bars": [list(piece.counts.values()) for piece in slices],
        "parts": [_part(stretch, video, farm) for stretch in stretches],
        "text": {"no_row": _("No row yet"), "headland": _("Not a row"), "row": _("Row %(name)s")},
    }


def _part(stretch: Stretch, video: Video, farm: Farm) -> dict[str, Any]:
    return {
        "start": stretch.start_s,
        "block": stretch.row.block_id if stretch.row else "",
        "row": stretch.row_id or (HEADLAND if stretch.headland else ""),
        **coverage_answers(Coverage.of(stretch if stretch.row else video), farm),
    }
