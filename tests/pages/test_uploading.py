import datetime as dt

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from pytest_django.asserts import assertContains

from tests.photos import jpeg
from webapp.farms import layout
from webapp.surveys.folders import place_by_folders
from webapp.surveys.models import Photo, RowDay


@pytest.fixture
def send(as_owner, farm):
    def post(content, **answers):
        fields = {"file": SimpleUploadedFile("image.jpg", content), "shows": "bushes", "amount": 2, **answers}
        return as_owner.post(reverse("surveys:receive", args=[farm.pk]), fields).json()

    return post


def test_the_same_file_counts_once_and_coverage_is_asked_once(send, as_owner, farm, block, rows):
    answers = [send(jpeg().read(), block=block.pk, row=rows[1].pk) for _ in range(2)]
    assert [answer["state"] for answer in answers] == ["stored", "duplicate"]
    assert answers[0]["reason"] == "North, row 2 · 1 Jul 2026"
    assert farm.photos.get().bushes == 2
    form = as_owner.get(reverse("surveys:upload", args=[farm.pk])).context["form"]
    assert [form[name].value() for name in ("block", "shows", "amount")] == [str(block.pk), "bushes", "2"]


def test_feet_of_row_are_stored_as_metres(send, farm):
    layout.update_farm(farm, area_unit="ac")
    send(jpeg().read(), shows="length", amount=10)
    assert farm.photos.values_list("bushes", "metres").get() == (None, pytest.approx(3.048))


@pytest.mark.parametrize(("length", "reason"), [(0, "empty"), (1, "not a JPEG"), (5000, "cut short")])
def test_a_bad_file_is_refused_with_its_reason(send, farm, length, reason):
    answer = send(jpeg().read(length))
    assert answer["state"] == "refused"
    assert reason in answer["reason"]
    assert not farm.photos.exists()


def test_a_photo_without_a_date_waits_for_one(send, as_owner, farm):
    answer = send(jpeg(taken=None).read())
    assert (answer["state"], farm.photos.get().day) == ("undated", None)
    url = reverse("surveys:give_date", args=[farm.pk])
    assert as_owner.post(url, {"photos": answer["id"], "date": "2999-01-01"}).json()["state"] == "refused"
    as_owner.post(url, {"photos": answer["id"], "date": "2026-07-02"})
    assert farm.photos.get().day == dt.date(2026, 7, 2)


def test_photos_taken_in_the_page_get_its_time_on_the_farms_day(send, farm):
    for seed in (0, 1):
        send(jpeg(seed, taken=None).read(), taken_at="2026-07-02T02:00:00.000Z")
    assert list(farm.photos.values_list("name", "day")) == [("image.jpg", dt.date(2026, 7, 1))] * 2


def test_a_place_must_be_this_farms_and_the_row_its_blocks(send, farm, rows, other_farm):
    theirs = layout.create_block(farm=other_farm, name="Theirs")
    south = layout.create_block(farm=farm, name="South")
    assert send(jpeg().read(), block=theirs.pk)["state"] == "refused"
    assert send(jpeg().read(), block=south.pk, row=rows[0].pk)["state"] == "refused"
    assert not Photo.objects.exists()


@pytest.mark.parametrize(
    ("path", "chosen", "expected"),
    [
        ("a.jpg", "North/2", "North/2"),
        ("Monday/Row 03/a.jpg", "North/", "North/3"),
        ("Monday/hilera_1/a.jpg", "North/2", "North/1"),
        ("3/a.jpg", "North/", "North/3"),
        ("3/a.jpg", "North/2", "North/2"),
        ("Row 3/a.jpg", "North/2", "North/3"),
        ("Row 99/a.jpg", "North/2", "North/"),
        ("Monday/Row 99/a.jpg", "North/2", "North/"),
        ("Monday/Row 3/100APPLE/a.jpg", "North/", "North/3"),
        ("DCIM/100APPLE/a.jpg", "North/2", "North/2"),
        ("July/north/2/a.jpg", "/", "North/2"),
        ("July/1/2/a.jpg", "/", "1/2"),
        ("July/1/a.jpg", "North/", "North/1"),
        ("Monday/Row 3/a.jpg", "/", "/"),
    ],
)
def test_folders_name_the_block_and_row(farm, block, rows, path, chosen, expected):
    layout.add_rows(block=layout.create_block(farm=farm, name="1"), first=1, last=2, plants=10)
    block_name, row_name = chosen.split("/")
    place = place_by_folders(farm, path, block if block_name else None, block.rows.filter(name=row_name).first())
    assert "/".join(str(part or "") for part in place) == expected


def test_totals_follow_a_corrected_or_removed_photo(as_owner, farm, block, rows, add_photo, count_photos):
    photo = add_photo(row=rows[0], bushes=1)
    count_photos()
    url = reverse("surveys:photo", args=[farm.pk, photo.pk])
    changes = {"block": block.pk, "row": rows[2].pk, "date": "2026-06-28", "shows": "bushes", "amount": 4}
    assertContains(as_owner.post(url, changes | {"date": "2999-01-01"}), "future")
    assert RowDay.objects.get().row == rows[0]
    as_owner.post(url, changes)
    assert RowDay.objects.values_list("row", "day", "bushes").get() == (rows[2].pk, dt.date(2026, 6, 28), 4)
    as_owner.post(reverse("surveys:remove", args=[farm.pk, photo.pk]))
    assert not RowDay.objects.exists()


def test_office_uploads_are_grouped_by_time_and_camera(as_owner, farm, block, rows, add_photo):
    times = ["09:00:00", "09:01:30", "09:01:40", "09:03:00", "09:10:00"]
    ids = [add_photo(seed, f"2026:07:01 {time}").pk for seed, time in enumerate(times)]
    farm.photos.filter(pk=ids[2]).update(camera="Another phone")
    url = reverse("surveys:sort", args=[farm.pk])

    def groups(**query):
        return [[ids.index(shot.pk) for shot in group] for group in as_owner.get(url, query).context["page"]]

    assert groups() == [[0, 1, 3], [2], [4]]
    assert groups(pause=1800) == [[0, 1, 3, 4], [2]]
    as_owner.post(url, {"photos": ids[:2], "block": block.pk, "row": rows[0].pk})
    as_owner.post(url, {"photos": ids[4], "block": block.pk})
    assert (groups(), groups(show="rowless"), rows[0].photos.count()) == ([[2], [3]], [[4]], 2)


def test_changing_several_photos_leaves_what_was_not_asked(as_owner, farm, block, rows, add_photo):
    ids = [add_photo(seed, row=rows[seed], bushes=2).pk for seed in (0, 1)]
    url = reverse("surveys:change", args=[farm.pk])
    as_owner.post(url, {"photos": ids, "block": block.pk, "date": "2026-06-30", "amount": 1})
    expected = {(row.pk, dt.date(2026, 6, 30), 2) for row in rows[:2]}
    assert set(farm.photos.values_list("row", "day", "bushes")) == expected
    south = layout.create_block(farm=farm, name="South")
    as_owner.post(url, {"photos": ids, "block": south.pk})
    assert set(farm.photos.values_list("block", "row")) == {(south.pk, None)}


def test_flagged_and_failed_photos_say_why_and_can_be_put_right(as_owner, farm, rows, add_photo, count_photos):
    dark, failed = add_photo(0, row=rows[0]), add_photo(1, row=rows[0])
    count_photos()
    farm.photos.filter(pk=dark.pk).update(flag="dark")
    failed.analyses.update(state="failed", failure="crashed", immature=None, semi_ripe=None, ripe=None)
    url = reverse("surveys:photos", args=[farm.pk])
    assertContains(as_owner.get(url, {"status": "flagged"}), "too dark")
    assertContains(as_owner.get(url, {"status": "failed"}), "stopped three times")
    as_owner.post(reverse("surveys:count_anyway", args=[farm.pk, dark.pk]))
    assertContains(as_owner.get(url, {"status": "flagged"}), "No photos match")
    assertContains(as_owner.post(reverse("surveys:retry", args=[farm.pk, failed.pk]), follow=True), "its turn")
