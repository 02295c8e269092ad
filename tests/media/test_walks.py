import json
from itertools import chain

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from detection.berries import Berries
from detection.inference.recording import Mark, Recording, counts_by_row
from detection.inference.walk import count_recording
from detection.media.labels import RowLabel, parse_label
from detection.media.videos import VideoError, open_video
from tests.media.clips import pan, route, with_label, write_clip
from tests.media.dots import HEIGHT, WIDTH, DotDetector, hedge, leaves

LENGTH = 1800
SCENE, BERRIES = hedge(LENGTH)
END = LENGTH - WIDTH


@pytest.fixture
def count(tmp_path):
    def run(*chapters, detector=None, **options):
        paths = [write_clip(tmp_path / f"{index}.mp4", frames) for index, frames in enumerate(chapters)]
        return count_recording([open_video(path) for path in paths], detector or DotDetector(), 0.4, **options)

    return run


def shots(positions, scene=SCENE):
    return pan(scene, WIDTH, positions, shake=2)


def twice(berries):
    return {stage: 2 * number for stage, number in berries.counts().items()}


@pytest.mark.parametrize("speed", [8, 28, 110])
def test_each_berry_counts_once_through_a_stop_and_a_step_back(count, speed):
    recording = count(shots(route(END, speed, stop=20, back=600)))
    assert recording.counts() == BERRIES.counts()
    assert recording.breaks == []
    assert recording.views_at(recording.seconds) == pytest.approx(END / WIDTH, abs=0.2)


def test_the_detector_runs_by_distance_not_by_time(count):
    still, there, there_and_back = DotDetector(), DotDetector(), DotDetector()
    count(shots([0] * 60), detector=still)
    count(shots(range(0, END + 1, 24)), detector=there)
    recording = count(shots([*range(0, END, 24), *range(END, -1, -24)]), detector=there_and_back)
    assert still.calls <= 2
    assert there_and_back.calls <= there.calls + 2 <= 20
    assert recording.counts() == BERRIES.counts()


def test_a_walk_leftwards_or_upwards_counts_the_same(count):
    assert count(shots(range(END, -1, -30))).counts() == BERRIES.counts()
    assert count(np.rot90(frame) for frame in shots(range(0, END + 1, 30))).counts() == BERRIES.counts()


def test_berries_nearer_than_the_leaves_keep_their_tracks(count):
    """The bottom of the picture passes 40% faster than the top, so no one motion fits both."""
    positions = np.array(route(END, 14, stop=5, back=200))
    far = shots(positions / 1.4, leaves(LENGTH, seed=5))
    frames = (np.vstack([top[:160], bottom[160:]]) for top, bottom in zip(far, shots(positions), strict=True))
    assert count(frames).counts() == BERRIES.counts()


def test_votes_outweigh_one_wrong_stage_one_miss_and_one_phantom(count):
    def tamper(berries, call):
        phantom = Berries.of([[200, 40, 212, 52]], [2])
        wrong = Berries.of(berries.boxes, (berries.stages + 1) % 3)
        return {5: wrong, 8: Berries.of(), 10: Berries.join([berries, phantom])}.get(call, berries)

    assert count(shots(range(0, END + 1, 12)), detector=DotDetector(tamper)).counts() == BERRIES.counts()


def test_a_hand_over_the_lens_changes_nothing(count):
    frames = list(shots(range(0, END + 1, 12)))
    frames[40:50] = [np.full_like(frames[0], 30)] * 10
    recording = count(frames)
    assert (recording.counts(), recording.breaks) == (BERRIES.counts(), [])


def test_a_cut_to_other_bushes_is_counted_and_reported(count):
    other, others = hedge(LENGTH, seed=1)
    positions = range(0, END + 1, 30)
    recording = count(chain(shots(positions), shots(positions[::-1], other)))
    assert recording.counts() == Berries.join([BERRIES, others]).counts()
    assert recording.breaks == [pytest.approx(len(positions) / 30, abs=0.05)]


def test_a_picture_that_is_lost_for_good_is_reported(count):
    recording = count(chain(shots(range(0, 300, 30)), (leaves(WIDTH, seed) for seed in range(10, 45))))
    assert recording.breaks == [pytest.approx(0.3, abs=0.05)]


def test_a_fault_of_the_detector_stops_the_count(count):
    with pytest.raises(ZeroDivisionError):
        count(shots([0, 0]), detector=DotDetector(lambda berries, call: 1 / 0))


def test_walking_back_past_other_bushes_is_not_a_step_back(count):
    """As when the cart moves over to the next row and returns along it, with no cut in the picture."""
    other, others = hedge(LENGTH, seed=1)
    scene = SCENE.copy()
    scene[:, END - WIDTH :] = other[:, END - WIDTH :] = leaves(2 * WIDTH, seed=9)
    positions = range(0, END + 1, 30)
    recording = count(chain(shots(positions, scene), shots(positions[::-1], other)))
    expected = sum((berries.centres[:, 0] < END - WIDTH).sum() for berries in (BERRIES, others))
    assert sum(recording.counts().values()) == pytest.approx(expected, abs=8)  # a third of a frame
    assert len(recording.breaks) == 1


def test_chapters_are_one_walk(count):
    frames, heard = list(shots(range(0, END + 1, 30))), []
    recording = count(frames[:20], frames[20:], progress=heard.append)
    assert recording.counts() == BERRIES.counts()
    assert (recording.frames, recording.seconds) == (len(frames), pytest.approx(len(frames) / 30, abs=0.01))
    assert heard == sorted(heard)
    assert (heard[0], heard[-1]) == (0, 1)


def test_a_walk_longer_than_the_memory_counts_every_berry(count):
    scene, berries = hedge(7200)
    recording = count(shots(range(0, 7200 - WIDTH + 1, 96), scene))
    assert recording.counts() == berries.counts()
    assert 6 <= len(recording.samples) <= 12
    assert recording.samples[-1].seconds > recording.seconds * 0.7


def test_a_covered_lens_is_an_error_not_a_count_of_zero(count):
    with pytest.raises(VideoError, match="shows nothing"):
        count([np.zeros((HEIGHT, WIDTH, 3), np.uint8)] * 5)


def test_labels_split_a_recording_into_rows(count):
    post = leaves(WIDTH, seed=7)
    first, second, passed = (with_label(post, 160, "Cuartel Ñuble", row) for row in ("3", "4", "9"))
    scene = np.hstack([SCENE, first, SCENE, first, passed, second, SCENE, SCENE])
    recording = count(shots(range(0, scene.shape[1] - WIDTH + 1, 60), scene))
    recording = Recording.from_json(json.loads(json.dumps(recording.to_json())))

    stretches = recording.split(recording.label_marks())
    assert [stretch.label and stretch.label.row for stretch in stretches] == [None, "3", None, "4"]
    assert stretches[0].counts == BERRIES.counts()
    assert counts_by_row(stretches) == {
        RowLabel("Cuartel Ñuble", "3", "1"): BERRIES.counts(),
        RowLabel("Cuartel Ñuble", "4", "1"): twice(BERRIES),
    }
    halves = recording.along(stretches[3], 2)
    assert halves[0].views == pytest.approx(halves[1].views)
    assert sum(sum(half.counts.values()) for half in halves) == 2 * len(BERRIES)


@pytest.mark.parametrize(
    "text", ["https://x.example/?block=A&row=1", "https://x.example/walk/?block=A", "http://[", ""]
)
def test_other_qr_codes_are_not_labels(text):
    assert parse_label(text) is None


@given(
    berries=st.lists(st.tuples(st.floats(0, 60), st.integers(0, 2))),
    marks=st.lists(st.builds(Mark, st.floats(-5, 70), st.sampled_from([None, RowLabel("A", "1"), RowLabel("A", "2")]))),
)
def test_any_marks_put_every_berry_in_one_stretch(berries, marks):
    recording = Recording(WIDTH, HEIGHT, 60)
    for seconds, stage in berries:
        recording.add(seconds, stage)
    stretches = recording.split(marks)
    assert sum(sum(stretch.counts.values()) for stretch in stretches) == len(berries)
    assert [stretch.start for stretch in stretches] + [60] == [0] + [stretch.end for stretch in stretches]
