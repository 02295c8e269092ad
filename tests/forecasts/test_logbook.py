import datetime as dt
from dataclasses import replace

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.forecasts.made_up import give_forecast, made_up
from webapp.agronomy.results import LoggedPass, Range
from webapp.farms import layout
from webapp.farms.models import Pick
from webapp.farms.picks import log_pick
from webapp.forecasts import track_record
from webapp.forecasts.evidence import FarmRecords
from webapp.forecasts.models import Loss, SamplePick
from webapp.forecasts.selectors import block_forecast
from webapp.surveys.models import BlockDay, Observation

BOOKS = {
    "picks": ("edit_pick", Pick, {"kg": 12}, {"kg": 13}),
    "losses": ("edit_loss", Loss, {"share": 20, "cause": "birds", "ripe_only": "True"}, {"share": 30}),
    "samples": ("edit_sample", SamplePick, {"bushes": 5, "kg": 2, "hundred_g": 210}, {"kg": 3}),
    "hand_counts": ("edit_hand_count", Observation, {"immature": 90, "semi_ripe": 5, "ripe": 5}, {"ripe": 9}),
}


@pytest.fixture
def typed(block, rows):
    return {"ticket": "first", "block": block.pk, "row": rows[0].pk, "day": block.farm.today().isoformat()}


def url(name, farm, *more):
    return reverse(f"forecasts:{name}", args=[farm.pk, *more])


@pytest.mark.parametrize("book", BOOKS)
def test_a_repeat_logs_nothing_but_a_second_entry_is_never_lost(signed_in, farm, typed, book):
    _edit, table, answers, other = BOOKS[book]
    signed_in.post(url(book, farm), typed | answers)
    assert b"logged already" in signed_in.post(url(book, farm), typed | answers, follow=True).content
    assert table.objects.count() == 1
    signed_in.post(url(book, farm), typed | answers | other)  # after Back: the old ticket, another figure
    signed_in.post(url(book, farm), typed | answers | {"ticket": "second"})  # another crate of the same weight
    assert table.objects.count() == 3


@pytest.mark.parametrize("book", BOOKS)
def test_the_forecast_follows_an_entry_as_it_is_logged_corrected_and_deleted(signed_in, farm, block, typed, book):
    edit, table, answers, other = BOOKS[book]

    def outdates(address, data):
        give_forecast(block)
        assert signed_in.post(address, data).status_code == 302
        return block_forecast(block).refreshing

    assert outdates(url(book, farm), typed | answers)
    shown = signed_in.get(url(edit, farm, table.objects.get().pk)).context["form"]
    assert {name: str(shown[name].value()).removesuffix(".0") for name in answers} == {
        name: str(value) for name, value in answers.items()
    }
    assert outdates(url(edit, farm, table.objects.get().pk), typed | answers | other)
    ((field, value),) = other.items()
    assert getattr(table.objects.get(), field) == (0.3 if field == "share" else value)
    assert outdates(url(edit, farm, table.objects.get().pk), {"delete": ""})
    assert not table.objects.exists()
    assert not BlockDay.objects.exists()


@pytest.mark.parametrize("book", BOOKS)
def test_a_future_day_or_another_farms_block_is_refused(signed_in, farm, other_farm, typed, book):
    _edit, table, answers, _other = BOOKS[book]
    theirs = layout.create_block(farm=other_farm, name="Theirs")
    for wrong in ({"day": farm.today() + dt.timedelta(1)}, {"block": theirs.pk}):
        assert signed_in.post(url(book, farm), typed | answers | wrong).context["form"].errors
    assert not table.objects.exists()


@pytest.mark.parametrize("weight", ["-1", "nan", "inf", "", "1e30"])
def test_an_impossible_weight_is_refused(signed_in, farm, typed, weight):
    assert "kg" in signed_in.post(url("picks", farm), typed | {"kg": weight}).context["form"].errors


@pytest.mark.parametrize(
    ("weights", "ends", "warning"),
    [
        ([19_000], False, "19,000\xa0kg, far above the 1,500–2,300\xa0kg"),
        ([2100, 2089], False, "4,189\xa0kg, far above"),  # 1,900 kg, weighed in pounds
        ([190], True, "190\xa0kg, far below"),
        ([190], False, ""),
        ([2600], True, ""),
    ],
)
def test_a_pass_far_from_its_forecast_is_kept_with_a_warning(signed_in, farm, block, typed, weights, ends, warning):
    give_forecast(block, days_ahead=(0, 7))
    for kg in weights:
        page = signed_in.post(url("picks", farm), typed | {"row": "", "kg": kg, "ends_pass": ends}, follow=True)
    warnings = [str(message) for message in page.context["messages"] if message.level_tag == "warning"]
    assert [warning in each for each in warnings] == ([True] if warning else [])
    assert sorted(farm.picks.values_list("kg", flat=True)) == sorted(weights)


def test_the_warning_outlasts_a_forecast_that_followed_the_slip(signed_in, farm, block, typed):
    give_forecast(block, days_ahead=(0, 7))
    pick = log_pick(block=block, day=farm.today(), kg=19_000)
    give_forecast(block, days_ahead=(7,), kg=19_000, passes=(LoggedPass(1, pick.day, pick.day, pick.kg, True),))
    assert "far above" in signed_in.get(reverse("dashboards:block", args=[farm.pk, block.pk])).text
    for kg, warned in ((18_000, True), (1800, False)):
        page = signed_in.post(url("edit_pick", farm, pick.pk), typed | {"kg": kg}, follow=True)
        assert ("far above" in page.text) == warned


@pytest.mark.parametrize(
    ("kg", "warning"),
    [(1900, ""), (500, ""), (4189, "far above the 1,500–2,300"), (190, "far below the 1,500–2,300")],
)
def test_a_pass_logged_with_the_one_before_is_held_to_its_own_forecast(signed_in, farm, block, typed, kg, warning):
    said = made_up(farm.today() - dt.timedelta(10), days_ahead=(3, 10))
    light_start = (replace(said.picks[0], kg=Range(400, 500, 600)), said.picks[1])
    track_record.issue(block, replace(said, picks=light_start), timezone.now())
    log_pick(block=block, day=farm.today() - dt.timedelta(7), kg=500)
    page = signed_in.post(url("picks", farm), typed | {"row": "", "kg": kg, "ends_pass": True}, follow=True)
    warnings = [str(message) for message in page.context["messages"] if message.level_tag == "warning"]
    assert [warning in each for each in warnings] == ([True] if warning else [])


def test_pounds_are_stored_as_kilograms(signed_in, farm, typed):
    layout.update_farm(farm, weight_unit="lb")
    page = signed_in.post(url("picks", farm), typed | {"kg": 100}, follow=True)
    assert Pick.objects.get().kg == pytest.approx(45.359237)
    assert "Logged 100\xa0lb from North." in page.text


def test_a_pass_is_finished_with_its_last_pick_or_afterwards(signed_in, farm, block, typed):
    def finished():
        return sorted(pick.kg for pick in FarmRecords(farm, farm.today()).evidence(block).picks if pick.finishes_pass)

    signed_in.post(url("picks", farm), typed | {"kg": 1, "ends_pass": "on"})
    log_pick(block=block, day=farm.today(), kg=2)
    assert finished() == [1]
    signed_in.post(url("finish_pass", farm, block.pk))
    assert finished() == [1, 2]


@pytest.mark.parametrize(
    ("language", "weight", "kg"),
    [
        ("en", "12,5", 12.5),
        ("en", "1,900", 1900),
        ("en", "1.900", 1.9),
        ("en", "1,900.5", 1900.5),
        ("es", "12,5", 12.5),
        ("es", "0,125", 0.125),
        ("es", "1\xa0900,5", 1900.5),
        ("es", "1.900,5", 1900.5),
        ("es", "1.900.000", 1_900_000),
        ("es", "1.900", None),
        ("es", "1,900", None),
        ("en", "1,2,3", None),
        ("en", "nan", None),
    ],
)
def test_a_weight_is_read_as_it_was_meant_or_refused(signed_in, farm, typed, language, weight, kg):
    signed_in.post(url("picks", farm), typed | {"kg": weight}, headers={"accept-language": language})
    assert [pick.kg for pick in Pick.objects.all()] == ([kg] if kg else [])


def test_a_weight_with_three_decimals_can_be_left_as_it_is_in_spanish(signed_in, farm, block, typed):
    log_pick(block=block, day=farm.today(), kg=2.125)
    address = url("edit_pick", farm, Pick.objects.get().pk)
    shown = signed_in.get(address).context["form"]["kg"].value()
    assert signed_in.post(address, typed | {"kg": shown}, headers={"accept-language": "es"}).status_code == 302
    assert Pick.objects.get().kg == 2.125
