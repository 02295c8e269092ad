import datetime as dt

import pytest
from django.core.exceptions import ValidationError

from webapp.farms import layout
from webapp.farms.models import Block
from webapp.farms.names import name_key
from webapp.farms.picks import log_pick
from webapp.farms.places import Places, find_farm, row_in_folder_name


@pytest.mark.parametrize(
    ("one", "other"),
    [("North", " NORTH "), ("Cuartel Ñuble", "cuartel  N\u0303uble"), ("03", "3"), ("B 07", "b7"), ("0", "00")],
)
def test_names_match_whatever_their_case_spacing_or_padding(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(("one", "other"), [("1 2", "12"), ("10", "1"), ("1.05", "1.5"), ("Ñuble", "Nuble")])
def test_different_names_stay_apart(one, other):
    assert name_key(one) != name_key(other)


@pytest.mark.parametrize(("folder", "row"), [("Row 3", "3"), ("hilera_12", "12"), ("r4", "4"), ("Rowan", "Rowan")])
def test_a_folder_name_gives_its_row(folder, row):
    assert row_in_folder_name(folder) == row


def test_rows_come_in_natural_order_and_adding_them_again_keeps_the_first(block, rows):
    added = layout.add_rows(block=block, first=1, last=12, plants=80)
    assert len(added) == 9
    assert list(block.rows.values_list("name", "plants")) == [(str(n), 120 if n <= 3 else 80) for n in range(1, 13)]


@pytest.mark.parametrize("wrong", [{"last": 0}, {"last": 10**9}, {"plants": -1}, {"length_m": float("nan")}])
def test_impossible_rows_add_nothing(block, wrong):
    with pytest.raises(ValidationError):
        layout.add_rows(**{"block": block, "first": 1, "last": 4, "plants": 10} | wrong)
    assert not block.rows.exists()


def test_a_name_is_taken_only_within_its_farm_or_block(farm, other_farm, block, rows):
    layout.create_block(farm=other_farm, name="North")
    with pytest.raises(ValidationError, match="already a block"):
        layout.create_block(farm=farm, name="north ")
    with pytest.raises(ValidationError, match="already has a row"):
        layout.update_row(rows[0], name="02")


def test_places_read_a_blocks_rows_once_and_only_when_asked(farm, block, rows, django_assert_num_queries):
    south = layout.create_block(farm=farm, name="South")
    (lone,) = layout.add_rows(block=south, first=1, last=1, plants=9)
    places = Places(farm)
    with django_assert_num_queries(1):
        found = [places.row(block, name) for name in "123"]
    with django_assert_num_queries(1):
        assert places.row(south, "1") == lone
    assert (found, set(places.rows.values())) == (list(rows), {*rows, lone})
    assert places.rows[block.pk, "1"] is found[0]


def test_places_find_only_this_farms_rows(farm, other_farm, block, rows):
    assert Places(farm).row(Places(farm).block("NORTH"), " 02") == rows[1]
    with pytest.raises(ValidationError, match="no block “North”"):
        Places(other_farm).block("North")


def test_farms_that_share_a_name_are_told_apart_by_number(farm, outsider):
    twin = layout.create_farm(name="hillside", timezone="UTC", owner=outsider)
    with pytest.raises(ValidationError, match=f"#{twin.pk}"):
        find_farm("Hillside")
    assert find_farm(f"#{twin.pk}") == twin


@pytest.mark.parametrize(
    ("zone", "start"),
    [("Europe/Warsaw", "2026-01-01"), ("America/Santiago", "2025-07-01"), ("America/Buenos_Aires", "2025-07-01")],
)
def test_a_season_starts_in_the_farms_own_winter(owner, zone, start):
    block = layout.create_block(farm=layout.create_farm(name="A", timezone=zone, owner=owner), name="B")
    assert block.season_start(dt.date(2026, 1, 20)).isoformat() == start


def test_saving_a_stale_block_never_winds_its_stamp_back(block):
    log_pick(block=block, day=dt.date(2026, 7, 1), kg=12)
    stamped = Block.objects.get().evidence_stamp
    layout.update_block(block, cultivar="Draper")
    assert Block.objects.get().evidence_stamp > stamped > 0


def test_a_row_with_records_cannot_be_deleted_but_its_block_can(block, rows):
    log_pick(block=block, row=rows[0], day=dt.date(2026, 7, 1), kg=12)
    with pytest.raises(ValidationError, match="surveys or picks"):
        layout.delete_row(rows[0])
    layout.delete_row(rows[1])
    assert block.rows.count() == 2
    block.delete()
    assert not block.farm.picks.exists()
