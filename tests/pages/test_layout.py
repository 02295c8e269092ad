import pytest
from django.urls import reverse
from django.utils import timezone
from pytest_django.asserts import assertContains

from webapp.farms import layout
from webapp.farms.models import Farm
from webapp.surveys.models import Observation

BLOCK = {"name": "South", "habit": "deciduous", "first": 1, "last": 40, "plants": 120}


def test_a_block_and_its_rows_are_one_form(as_owner, farm):
    page = as_owner.post(reverse("farms:new_block", args=[farm.pk]), BLOCK, follow=True)
    assertContains(page, "40 rows · 4,800 plants")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [({"first": 50}, "must not be below"), ({"name": " NORTH"}, "already a block"), ({"plants": 10**12}, "1000000")],
)
def test_a_mistake_is_named_and_leaves_no_half_block(as_owner, farm, block, mistake, message):
    assertContains(as_owner.post(reverse("farms:new_block", args=[farm.pk]), BLOCK | mistake), message)
    assert farm.blocks.count() == 1


def test_feet_are_stored_as_metres_and_do_not_drift(as_owner, farm, rows):
    layout.update_farm(farm, area_unit="ac")
    url = reverse("farms:edit_row", args=[farm.pk, rows[0].pk])
    assertContains(as_owner.get(url), 'value="314.96"')
    for typed, stored in [("314.96", 96), ("100", 30.48)]:
        as_owner.post(url, {"name": "1", "plants": 100, "length_m": typed})
        rows[0].refresh_from_db()
        assert rows[0].length_m == pytest.approx(stored, abs=1e-9)


def test_a_range_adds_missing_rows_or_changes_existing_ones(as_owner, farm, block, rows):
    url = reverse("farms:rows", args=[farm.pk, block.pk])
    as_owner.post(url, {"first": 3, "last": 4, "plants": 50})
    as_owner.post(url, {"first": 0, "last": 1, "plants": 80, "change": ""})
    assert list(block.rows.values_list("plants", "length_m")) == [(80, 96), (120, 96), (120, 96), (50, None)]


def test_a_row_with_photos_is_not_deleted(as_owner, farm, block, rows, add_photo):
    add_photo(row=rows[0])
    for row in rows[:2]:
        as_owner.post(reverse("farms:delete_row", args=[farm.pk, row.pk]))
    assert [row.name for row in block.rows.all()] == ["1", "3"]


@pytest.mark.parametrize("what", ["block", "farm"])
def test_deleting_says_what_goes_and_needs_the_name(as_owner, farm, block, rows, add_photo, what):
    add_photo(row=rows[0])
    doomed = {"block": block, "farm": farm}[what]
    url = reverse("farms:delete", args=[farm.pk])
    if what == "block":
        url = reverse("farms:delete_block", args=[farm.pk, block.pk])
    assertContains(as_owner.post(url, {"name": "yes"}), "<dt>Photos</dt><dd>1</dd>")
    assert farm.photos.exists()
    assertContains(as_owner.post(url, {"name": doomed.name.lower()}, follow=True), "was deleted")
    assert not type(doomed).objects.exists()
    assert not farm.photos.exists()


def test_a_farm_is_deleted_without_loading_its_counts(farm, block, rows, monkeypatch):
    """A large farm's would fill the memory, and pass SQLite's limit on a statement's variables."""
    farm.observations.create(
        block=block, row=rows[0], day=farm.today(), captured_at=timezone.now(), immature=1, semi_ripe=0, ripe=0
    )
    monkeypatch.setattr(Observation, "from_db", lambda *_loaded: pytest.fail("A count was loaded."))
    layout.delete_farm(farm)
    assert not Observation.objects.exists()


def test_settings_are_saved(as_owner, farm):
    new = {"name": "Alto", "timezone": "America/Lima", "weight_unit": "lb", "area_unit": "ac", "temperature_unit": "f"}
    as_owner.post(reverse("farms:settings", args=[farm.pk]), new)
    assert Farm.objects.values(*new).get() == new
