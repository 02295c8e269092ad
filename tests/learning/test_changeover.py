"""A model that sees twice the berries, and riper, must not show as more or riper fruit from some day on."""

import datetime as dt

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from detection.inference.manifest import STARTER, Manifest, load_manifest
from detection.media.errors import PhotoError
from tests.learning.models import own_model
from tests.photos import jpeg
from tests.scripted import ScriptedDetector, berries
from webapp.farms.tallies import Tally
from webapp.forecasts.evidence import FarmRecords
from webapp.surveys import changeover, detectors, galleries, jobs, reviews
from webapp.surveys.models import BlockDay, Changeover, Observation
from webapp.surveys.observations import check_observation, record_observations

OLD, NEW = (30, 5, 15), (40, 10, 50)


@pytest.fixture
def ours(farm, monkeypatch):
    model = own_model(farm)
    model.detector = ScriptedDetector()

    def detector_for(asked):
        detector = model.detector if asked else ScriptedDetector()
        detector.manifest = Manifest(**asked.manifest) if asked else load_manifest(STARTER)
        detector.answers = detector.answers or [berries(*(NEW if asked else OLD))]
        return detector

    monkeypatch.setattr("workers.photos.detector_for", detector_for)
    monkeypatch.setattr("workers.photos.assess", lambda photo, found: [])
    return model


@pytest.fixture
def survey(add_photo, count_photos, ours):
    def on(*days):
        photos = [add_photo(file=jpeg(day, taken=None), day=dt.date(2026, 7, day)) for day in days]
        count_photos()
        return photos

    return on


@pytest.fixture
def finish(count_photos):
    def turns():
        for _turn in range(4):
            changeover.advance_all()
            count_photos()

    return turns


def totals():
    return list(BlockDay.objects.order_by("day").values_list("immature", "semi_ripe", "ripe"))


def load_for_forecasts(block):
    seen = FarmRecords(block.farm, dt.date(2026, 7, 31)).evidence(block).observations
    return {(each.setup, round(each.immature + each.semi_ripe + each.ripe)) for each in seen}


def test_no_chart_total_or_forecast_ever_meets_two_models(
    client, owner, farm, block, ours, survey, finish, count_photos, add_photo, monkeypatch
):
    def ripe_line():
        return client.get(reverse("dashboards:block_stages", args=[farm.pk, block.pk])).json()["data"][2]["y"]

    client.force_login(owner)
    monkeypatch.setattr(changeover, "QUEUED_AT_ONCE", 2)
    survey(1, 2, 3, 4)
    before = load_for_forecasts(block)
    changeover.begin(farm, ours)
    changeover.advance_all()
    survey(5)
    assert changeover.headway(Changeover.objects.get()) == (2, 0, 5)
    assert (totals(), ripe_line(), load_for_forecasts(block)) == ([OLD] * 5, [30] * 5, before)

    for _turn in range(2):
        changeover.advance_all()
        count_photos()
    add_photo(file=jpeg(6, taken=None), day=dt.date(2026, 7, 6))  # still in the old model's queue
    changeover.advance_all()
    assert jobs.active_detector(farm) is None
    finish()
    survey(7)
    assert (totals(), ripe_line(), load_for_forecasts(block)) == ([NEW] * 7, [50] * 7, {("ours bbbbbbbb", 50)})

    changeover.begin(farm, None)
    assert changeover.headway(Changeover.objects.get()) == (6, 0, 7)
    finish()
    assert (totals(), load_for_forecasts(block), jobs.active_detector(farm)) == ([OLD] * 7, before, None)


def test_corrections_and_exclusions_outlast_a_change(farm, owner, ours, survey, finish):
    corrected, excluded, _plain = survey(1, 2, 3)
    reviews.save_review(photo=corrected, berries=berries(ripe=1).to_json(), author=owner)
    reviews.set_excluded(photo=excluded, excluded=True, author=owner)
    changeover.begin(farm, ours)
    finish()
    assert totals() == [(0, 0, 1), NEW]
    assert set(farm.observations.values_list("model", flat=True)) == {"ours bbbbbbbb"}
    with pytest.raises(ValidationError, match="still come from it"):
        detectors.remove_model(ours)


def test_the_review_queue_follows_the_model_that_counts(farm, ours, survey, finish):
    photos = survey(1, 2, 3)
    ours.detector.answers = [berries(5, score=0.8), berries(5, score=0.6), berries()]
    changeover.begin(farm, ours)
    assert list(reviews.review_queue(farm)) == photos
    finish()
    queue = list(reviews.review_queue(farm))
    assert [photo.analysis.certainty for photo in queue] == [None, pytest.approx(0.6), pytest.approx(0.8)]
    assert changeover.counted_otherwise(farm) == Tally(0)


def test_failures_hold_the_change_until_the_owner_decides(client, owner, farm, ours, survey, finish):
    survey(1, 2)
    client.force_login(owner)
    ours.detector.answers = [PhotoError("damaged", "Damaged.")]
    client.post(reverse("surveys:use_model", args=[farm.pk, ours.pk]))
    finish()
    assert "could not count 1 photo" in client.get(reverse("surveys:models", args=[farm.pk])).text
    assert totals() == [OLD, OLD]
    client.post(reverse("surveys:settle_changeover", args=[farm.pk]), {"despite_failures": ""})
    finish()
    assert (totals(), changeover.counted_otherwise(farm)) == ([OLD, NEW], Tally(1))
    changeover.begin(farm, ours)
    finish()
    assert totals() == [NEW, NEW]


def test_stopping_leaves_the_farm_as_it_was(farm, ours, survey, finish):
    survey(1, 2)
    changeover.begin(farm, ours)
    changeover.advance_all()
    changeover.cancel(farm)
    finish()
    detectors.remove_model(ours)
    assert (totals(), farm.analyses.count(), jobs.active_detector(farm)) == ([OLD, OLD], 2, None)


def test_a_chart_breaks_its_lines_where_a_device_changed_model(client, owner, farm, block, rows):
    place = {"farm": farm, "block": block, "row": rows[0], "source": "device", "immature": 5, "semi_ripe": 0}
    sent = [
        Observation(**place, day=dt.date(2026, 7, day), ripe=ripe, model=model)
        for day, ripe, model in [(1, 5, "old"), (2, 5, "old"), (3, 15, "new")]
    ]
    for each in sent:
        check_observation(each)
    record_observations(farm, sent)
    client.force_login(owner)
    chart = client.get(reverse("dashboards:block_stages", args=[farm.pk, block.pk])).json()
    assert chart["data"][2]["y"] == [50, 50, None, 75]
    assert [mark["x0"] for mark in chart["layout"]["shapes"]] == ["2026-07-03"]


@pytest.fixture
def update_starter(ours, monkeypatch):
    def update():
        ours.detector.manifest = Manifest(**ours.manifest)
        ours.detector.answers = [berries(*NEW)] * 9
        monkeypatch.setattr("workers.photos.detector_for", lambda _asked: ours.detector)
        monkeypatch.setattr(changeover, "load_manifest", lambda _path: ours.detector.manifest)

    return update


def test_a_new_starter_leaves_stored_counts_alone_until_the_owner_asks(
    client, owner, farm, block, survey, finish, update_starter
):
    def page(name, *ids):
        return client.get(reverse(name, args=[farm.pk, *ids]))

    client.force_login(owner)
    corrected, _plain = survey(1, 2)
    reviews.save_review(photo=corrected, berries=berries(ripe=1).to_json(), author=owner)
    update_starter()
    survey(3)
    finish()
    assert totals() == [(0, 0, 1), OLD, NEW]
    assert page("dashboards:block_stages", block.pk).json()["data"][2]["y"][-3:] == [30, None, 50]
    assert len({setup for setup, _count in load_for_forecasts(block)}) == 2
    assert "2 photos were counted by another model" in page("surveys:models").text

    client.post(reverse("surveys:use_starter", args=[farm.pk]))
    assert totals() == [(0, 0, 1), OLD, NEW]
    assert "Each photo's counts change as it is done" in page("surveys:models").text
    finish()
    assert (totals(), changeover.counted_otherwise(farm)) == ([(0, 0, 1), NEW, NEW], Tally(0))
    assert not Changeover.objects.exists()


def test_a_photo_that_a_new_starter_cannot_count_keeps_its_counts(
    client, owner, farm, ours, survey, finish, update_starter
):
    client.force_login(owner)
    failed, _counted = survey(1, 2)
    update_starter()
    ours.detector.answers[0] = PhotoError("damaged", "Damaged.")
    changeover.begin(farm, None)
    finish()
    assert (totals(), changeover.headway(Changeover.objects.get())) == ([OLD, NEW], (1, 1, 2))
    assert f"{sum(OLD)} berries" in client.get(reverse("surveys:photo", args=[farm.pk, failed.pk])).text
    assert galleries.troubles(farm.photos.all())["failed"] == 0
    assert "could not be analysed" not in client.get(reverse("dashboards:farm", args=[farm.pk])).text


def test_going_back_to_the_starter_across_an_update_ends_with_one_model(farm, ours, survey, finish, update_starter):
    survey(1, 2)
    changeover.begin(farm, ours)
    finish()
    changeover.begin(farm, None)
    update_starter()
    finish()
    assert (totals(), jobs.active_detector(farm)) == ([NEW, NEW], None)


def test_stopping_a_new_starter_stops_it(farm, survey, finish, update_starter):
    photos = survey(1, 2)
    update_starter()
    changeover.begin(farm, None)
    changeover.cancel(farm)
    finish()
    assert (totals(), changeover.counted_otherwise(farm)) == ([OLD, OLD], Tally(len(photos)))
    assert set(farm.analyses.values_list("state", flat=True)) == {"done"}
