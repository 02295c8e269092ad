import datetime as dt
import io
import os

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from tests.videos.footage import BERRIES, CHUNK_BYTES, clip
from webapp.surveys.files import names_in
from webapp.surveys.models import Chunk, Observation, VideoFile
from webapp.surveys.videos import transfers
from webapp.surveys.videos.stored import ChunkReader, chunks_folder


@pytest.fixture
def offer(as_scout, farm, rows):
    def ask(content, client=as_scout, **answers):
        probe = SimpleUploadedFile("probe", transfers.read_probe(io.BytesIO(content), len(content)))
        place = {"block": rows[0].block_id, "row": rows[0].pk, "shows": "bushes", "amount": 10}
        body = {"name": "walk.mp4", "size": len(content), "probe": probe, **place, **answers}
        response = client.post(reverse("surveys:offer_video", args=[farm.pk]), body)
        return response.json() if response.status_code == 200 else response.status_code

    return ask


def put(client, answer, content, indexes):
    pieces = {index: content[index * CHUNK_BYTES : (index + 1) * CHUNK_BYTES] for index in indexes}
    return {client.put(f"{answer['url']}{index}", piece).status_code for index, piece in pieces.items()}


def test_an_upload_goes_on_from_another_browser_under_another_name(offer, as_scout, owner, farm, work):
    first = offer(clip())
    assert len(first["missing"]) > 4
    assert put(as_scout, first, clip(), [2, 0]) == put(as_scout, first, clip(), [2]) == {204}
    assert "walk.mp4" in as_scout.get(reverse("surveys:videos", args=[farm.pk])).text
    elsewhere = Client()
    elsewhere.force_login(owner)
    second = offer(clip(), elsewhere, name="copy.mov")
    assert second["missing"] == [index for index in first["missing"] if index not in (0, 2)]
    put(elsewhere, second, clip(), second["missing"])
    assert [offer(clip())["state"] for _ in range(2)] == ["stored", "duplicate"]
    assert b"".join(as_scout.get(first["url"]).streaming_content) == clip()
    work()
    assert list(Observation.objects.values(*BERRIES.counts())) == [BERRIES.counts()]


@pytest.mark.parametrize(
    ("content", "answers", "cause"),
    [
        (None, {"size": 16 * 10**9 + 1}, "16 GB"),
        (None, {"date": "2999-01-01"}, "future"),
        (None, {"amount": ""}, "how much"),
        (b"", {}, "empty"),
        (b"#EXTM3U\n#EXTINF:1,\nother.ts\n", {}, "not an MP4"),
    ],
)
def test_what_cannot_be_used_is_refused_before_it_is_sent(offer, content, answers, cause):
    assert cause in offer(clip() if content is None else content, **answers)["reason"]
    assert not VideoFile.objects.exists()


def test_a_file_that_proves_unreadable_or_changed_leaves_nothing(
    offer, as_scout, farm, django_capture_on_commit_callbacks
):
    headless = clip()[:32] + bytes(3 * CHUNK_BYTES)
    for offered, sent in ((headless, headless), (clip(), clip()[:-10] + bytes(10))):
        answer = offer(offered)
        put(as_scout, answer, sent, answer["missing"])
        with django_capture_on_commit_callbacks(execute=True):
            assert "damaged" in offer(offered)["reason"]
        assert (VideoFile.objects.count(), names_in("farms")) == (0, [])


def test_a_chunk_of_the_wrong_length_is_not_kept(offer, as_scout):
    answer = offer(clip())
    for index, length in ((0, 0), (0, CHUNK_BYTES - 1), (0, CHUNK_BYTES + 1), (999, CHUNK_BYTES)):
        assert as_scout.put(f"{answer['url']}{index}", bytes(length)).status_code == 422
    assert not Chunk.objects.exists()


def test_a_full_disk_loses_nothing_and_says_so(offer, as_scout, monkeypatch):
    answer = offer(clip())
    put(as_scout, answer, clip(), [0])
    with monkeypatch.context() as full:
        for module in ("webapp.storage", "webapp.surveys.videos.transfers"):
            full.setattr(f"{module}.room_in", lambda folder: 0)
        assert (put(as_scout, answer, clip(), [1]), offer(clip())) == ({507}, 507)
    assert offer(clip())["missing"] == answer["missing"][1:]


def test_lost_chunks_are_asked_for_again_and_stray_ones_deleted(offer, as_scout):
    answer = offer(clip())
    put(as_scout, answer, clip(), answer["missing"])
    default_storage.delete(Chunk.objects.get(index=1).file.name)
    stray = default_storage.save(f"{chunks_folder(VideoFile.objects.get())}/00001-crashed", ContentFile(b"half"))
    assert offer(clip())["missing"] == [1]
    assert not default_storage.exists(stray)


def test_only_abandoned_uploads_are_cleared_away(offer, as_scout, add_video, django_capture_on_commit_callbacks):
    add_video(clip(0, 10))
    put(as_scout, offer(clip()), clip(), [0])
    VideoFile.objects.update(touched_at=timezone.now() - dt.timedelta(days=8))
    offer(clip(0, 20))
    with django_capture_on_commit_callbacks(execute=True):
        assert [transfers.discard_abandoned() for _ in range(2)] == [True, False]
    assert {file.size_bytes for file in VideoFile.objects.all()} == {len(clip(0, 10)), len(clip(0, 20))}
    assert set(names_in("farms")) == set(Chunk.objects.values_list("file", flat=True))


def test_a_recording_waits_for_a_chapter_that_is_on_its_way(offer, as_scout, add_video, farm):
    offer(clip(25), name="GX020007.MP4")
    video = add_video(clip(0, 25), "GX010007.MP4")
    assert not video.analyses.exists()
    as_scout.post(reverse("surveys:remove_video_file", args=[farm.pk, VideoFile.objects.get(video=None).pk]))
    assert video.analyses.exists()


def test_chunks_read_as_the_file_did(add_video):
    reader, whole = ChunkReader(add_video().files.get()), io.BytesIO(clip())

    @given(st.integers(0, len(clip()) + 10), st.integers(-1, 3 * CHUNK_BYTES))
    def same(start, length):
        assert reader.seek(start) == whole.seek(start)
        assert (reader.read(length), reader.tell()) == (whole.read(length), whole.tell())

    same()
    assert reader.seek(0, os.SEEK_END) == len(clip())
