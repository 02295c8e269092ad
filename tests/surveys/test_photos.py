import datetime as dt
import io

import pytest
from django.core.exceptions import ValidationError
from django.core.files.storage import FileSystemStorage
from PIL import Image, ImageEnhance

from tests.photos import jpeg
from tests.scripted import berries
from webapp.surveys import photos, reviews
from webapp.surveys.models import Analysis, Observation, Photo, RowDay

pytestmark = pytest.mark.usefixtures("scripted")
DAY = dt.date(2026, 7, 1)


def stored(media):
    return [path for path in media.rglob("*") if path.is_file()]


def totals():
    return list(RowDay.objects.order_by("row").values_list("row__name", "day", "ripe_per_bush"))


@pytest.mark.parametrize(
    ("tags", "given", "filed"),
    [
        ({"taken": "2026:07:01 23:30:00"}, {}, "2026-07-01 23:30"),
        ({"taken": "2026:07:01 02:00:00", "offset": "+02:00"}, {}, "2026-06-30 17:00"),
        ({}, {"day": DAY}, "2026-07-01 09:30"),
        ({}, {"day": dt.date(2026, 6, 5)}, "2026-06-05"),
        ({}, {"fallback_time": dt.date(2026, 6, 5)}, "2026-07-01 09:30"),
        ({"taken": None}, {"fallback_time": dt.datetime(2026, 7, 2, 3, tzinfo=dt.UTC)}, "2026-07-01 20:00"),
        ({"taken": None}, {}, None),
        ({"taken": "2000:01:01 00:03:00"}, {}, None),
        ({"taken": "2099:01:01 00:03:00"}, {}, None),
    ],
)
def test_a_photo_is_dated_by_the_person_the_camera_or_the_page_and_never_by_the_upload(add_photo, tags, given, filed):
    photo = add_photo(file=jpeg(**tags), **given)
    form = "%Y-%m-%d %H:%M" if photo.time_known else "%Y-%m-%d"
    assert (photo.captured_at and photo.captured_at.astimezone(photo.farm.zone).strftime(form)) == filed
    assert (photo.day and photo.day.isoformat()) == (filed and filed[:10])


def test_a_clock_that_is_some_hours_ahead_files_nothing_under_tomorrow(add_photo, farm, monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: farm.noon(DAY))
    tomorrow = farm.noon(DAY) + dt.timedelta(hours=13)
    assert add_photo(file=jpeg(taken="2026:07:02 01:00:00"), fallback_time=tomorrow).day is None


def test_the_same_file_twice_counts_once_and_two_files_of_one_name_twice(add_photo, rows, count_photos, media):
    assert add_photo(0) == add_photo(0, name="copy.jpg", row=rows[1]) != add_photo(1)
    count_photos()
    assert (RowDay.objects.get().samples, len(stored(media))) == (2, 6)


def test_a_repeat_gives_a_photo_the_date_and_row_that_it_lacked(add_photo, count_photos):
    add_photo(file=jpeg(taken=None), row=None, bushes=None)
    count_photos()
    assert totals() == []
    add_photo(file=jpeg(taken=None), day=DAY, bushes=2)
    assert totals() == [("1", DAY, 1.5)]


@pytest.mark.parametrize(
    ("code", "kept"), [("empty", slice(0)), ("damaged", slice(-4000)), ("not_a_photo", slice(9, 99))]
)
def test_a_bad_file_is_refused_with_its_reason_and_leaves_nothing(add_photo, media, code, kept):
    with pytest.raises(ValidationError) as refusal:
        add_photo(file=io.BytesIO(jpeg().read()[kept]))
    assert (refusal.value.code, stored(media), Photo.objects.count()) == (code, [], 0)


def test_a_full_disk_leaves_no_half_stored_photo(add_photo, media, monkeypatch):
    save = FileSystemStorage._save

    def fill_up(storage, name, content):
        saved = save(storage, name, content)
        if "thumbnail" in name:
            raise OSError(28, "No space left on device")
        return saved

    monkeypatch.setattr(FileSystemStorage, "_save", fill_up)
    with pytest.raises(OSError, match="No space"):
        add_photo()
    assert (stored(media), Photo.objects.count()) == ([], 0)


def test_the_preview_is_upright_and_the_original_untouched(add_photo, shared):
    path = shared / "data/cameras/Landscape_6.jpg"
    with path.open("rb") as file:
        photo = add_photo(file=file)
    assert Image.open(photo.preview.path).size == (photo.width, photo.height) == (1800, 1200)
    with photo.original.open() as original:
        assert original.read() == path.read_bytes()


def test_totals_follow_every_change_to_a_photo(add_photo, block, rows, count_photos):
    photo, later = add_photo(), dt.date(2026, 7, 8)
    count_photos()
    assert totals() == [("1", DAY, 3)]
    photos.move_photos([photo], block=block, row=rows[2])
    photos.redate_photos([photo], day=later)
    photos.cover_photos([photo], bushes=None, metres=1.6)
    assert totals() == [("3", later, 1.5)]
    photos.remove_photos([photo])
    assert (totals(), Observation.objects.count(), Analysis.objects.count()) == ([], 0, 0)


def test_a_photo_moved_while_it_is_counted_lands_in_its_new_row(add_photo, block, rows, scripted, count_photos):
    photo = add_photo()
    scripted.answers = [lambda: photos.move_photos([photo], block=block, row=rows[1])]
    count_photos()
    assert totals() == [("2", DAY, 3)]


def test_a_dark_photo_does_not_pass_as_an_empty_bush(add_photo, scripted, count_photos):
    file = io.BytesIO()
    ImageEnhance.Brightness(Image.open(jpeg())).enhance(0.1).save(file, "JPEG")
    photo = add_photo(file=file, day=DAY)
    scripted.answers = [berries()]
    count_photos()
    assert (Observation.objects.get().flag, totals()) == ("dark", [])
    reviews.dismiss_flag(photo)
    assert totals() == [("1", DAY, 0)]


def test_a_review_changes_the_totals_and_keeps_the_detectors_result(add_photo, owner, count_photos):
    add_photo()
    count_photos()
    photo = Photo.objects.get()
    found = reviews.berries_of(photo)
    edited = [found[0] | {"stage": "ripe"}, *found[3:], {"box": [5, 200, 40, 240], "stage": "ripe"}]
    review = reviews.save_review(photo=photo, berries=edited, author=owner)
    assert (review.added, review.removed, review.restaged) == (1, 2, 1)
    assert (totals(), Analysis.objects.get().ripe) == ([("1", DAY, 5)], 3)
    reviews.set_excluded(photo=photo, excluded=True, author=owner)
    assert (totals(), photo.reviews.first().action) == ([], "excluded")


@pytest.mark.parametrize(
    "wrong", [None, [7], [{"box": [0, 0, 9, 9], "stage": "blue"}], [{"box": [0, 0, 9, float("nan")], "stage": "ripe"}]]
)
def test_a_malformed_review_is_refused(add_photo, owner, wrong):
    with pytest.raises(ValidationError):
        reviews.save_review(photo=add_photo(), berries=wrong, author=owner)


def test_the_least_certain_photo_is_reviewed_first(add_photo, farm, scripted, count_photos):
    sure, unsure = add_photo(0), add_photo(1)
    scripted.answers = [berries(4, score=0.9), berries(4, score=0.4)]
    count_photos()
    assert list(reviews.review_queue(farm)) == [unsure, sure]


def test_files_go_with_their_block_or_farm(
    add_photo, farm, block, media, count_photos, django_capture_on_commit_callbacks
):
    add_photo(0), add_photo(1, row=None)
    count_photos()
    for doomed, files_left in [(block, 3), (farm, 0)]:
        with django_capture_on_commit_callbacks(execute=True):
            doomed.delete()
        assert len(stored(media)) == files_left
