from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest

from detection.media import videos
from detection.media.chapters import group_chapters, is_complete
from detection.media.videos import VideoError, open_video
from tests.media.clips import pan, write_clip
from tests.media.dots import leaves


def flat(colour, frames=3):
    return [np.full((48, 64, 3), colour, np.uint8)] * frames


def first_frame(path):
    return next(open_video(path).frames())


def code_of(path):
    with pytest.raises(VideoError) as refusal:
        list(open_video(path).frames())
    return refusal.value.code


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_frames_are_upright(tmp_path, rotation):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:16, :16] = 255
    frame = first_frame(write_clip(tmp_path / "a.mov", [np.rot90(upright, -rotation // 90)] * 2, rotation=rotation))
    assert (frame.video.width, frame.video.height) == (48, 64)
    assert np.abs(frame.rgb().astype(int) - upright).mean() < 3
    assert np.abs(frame.grey(0.25).astype(int) - upright[::4, ::4, 0]).mean() < 10


def test_each_frame_has_its_own_time(tmp_path):
    times = [0, 0.02, 0.1, 0.9, 0.95]
    video = open_video(write_clip(tmp_path / "a.mp4", flat(90, 5), times=times))
    assert [frame.seconds for frame in video.frames()] == pytest.approx(times)


@pytest.mark.parametrize(
    ("transfer", "signal", "srgb"),
    [
        # BT.2408's white is 75% of HLG and 58% of PQ. The blue is sRGB (60, 70, 160) taken through BT.2100 by hand.
        (18, (191, 191, 191), (255, 255, 255)),
        (18, (59, 60, 129), (60, 70, 160)),
        (16, (148, 148, 148), (255, 255, 255)),
        (16, (81, 82, 119), (60, 70, 160)),
    ],
)
def test_hdr_is_converted_to_srgb(tmp_path, transfer, signal, srgb):
    path = write_clip(tmp_path / "a.mov", flat(signal), crf=1, color_trc=transfer, color_primaries=9)
    assert first_frame(path).rgb()[20, 20].tolist() == pytest.approx(srgb, abs=7)


def test_a_gopro_clip_decodes_to_its_end_and_its_time_is_local(shared):
    video = open_video(shared / "data/cameras/gopro_max-heromode.mp4")
    assert sum(1 for _ in video.frames()) == 315
    assert (video.taken_at, video.camera) == (datetime(2019, 11, 18, 15, 45, 32), "GoPro")
    assert video.position == (33.1268, -117.3273)


def test_an_iphone_gives_its_own_offset(tmp_path):
    tags = {"com.apple.quicktime.creationdate": "2026-07-01T18:30:00-0700", "creation_time": "2026-07-09T00:00:00Z"}
    with write_clip(tmp_path / "a.mov", flat(90), tags=tags).open("rb") as file:
        video = open_video(file)
        assert video.taken_at == datetime(2026, 7, 1, 18, 30, tzinfo=timezone(timedelta(hours=-7)))
        assert len(list(video.frames())) == 3
    assert open_video(write_clip(tmp_path / "b.mov", flat(90))).taken_at is None


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.97])
def test_a_clip_cut_short_is_an_error(tmp_path, kept):
    path = write_clip(tmp_path / "a.mp4", pan(leaves(600, 0), 320, range(40)))
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert code_of(path) == "damaged"


def test_a_clip_whose_second_half_was_never_written_is_an_error(tmp_path):
    path = write_clip(tmp_path / "a.mp4", pan(leaves(600, 0), 320, range(60)))
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    assert code_of(path) == "damaged"


@pytest.mark.parametrize("playlist", ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXTINF:1,\nreal.mp4\n", ""])
def test_a_playlist_is_not_followed(tmp_path, playlist):
    write_clip(tmp_path / "real.mp4", flat(90))
    (tmp_path / "list.mp4").write_text(playlist)
    assert code_of(tmp_path / "list.mp4") == "not_a_video"


@pytest.mark.parametrize("limit", ["MAX_VIDEO_BYTES", "MAX_FRAME_PIXELS", "MAX_SECONDS"])
def test_limits_are_enforced(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(videos, limit, 1)
    assert code_of(write_clip(tmp_path / "a.mp4", flat(90, 40))) == "too_large"


def test_chapters_are_grouped_in_playing_order():
    names = ["GX020007.MP4", "a.mp4", "GX010008.MP4", "GX010007.MP4", "GX010007.JPG", "GP010002.MP4", "GOPR0002.MP4"]
    groups = group_chapters(map(Path, names))
    assert [[path.name for path in group] for group in groups] == [
        ["GX010007.MP4", "GX020007.MP4"],
        ["a.mp4"],
        ["GX010008.MP4"],
        ["GX010007.JPG"],
        ["GOPR0002.MP4", "GP010002.MP4"],
    ]
    assert all(map(is_complete, groups))
    assert not is_complete([Path("GX020007.MP4")])
