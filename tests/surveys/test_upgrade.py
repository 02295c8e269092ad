"""What the migrations fill in for a site of the first release."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.scripted import berries
from webapp.commands import migrate
from webapp.surveys.models import BlockDay, Photo, RowDay
from webapp.surveys.observations import log_hand_count


def copies():
    totals = (BlockDay.objects.order_by("source"), RowDay.objects.order_by("source", "samples"))
    photos = Photo.objects.order_by("pk").values_list("certainty", "model_sha256")
    return list(photos), *([sorted(each.counted_by) for each in lines] for lines in totals)


@pytest.mark.django_db(transaction=True)
def test_an_upgrade_fills_in_what_counting_would_have(block, rows, add_photo, scripted, count_photos):
    scripted.answers = [berries(4, score=0.5), berries()]
    day = add_photo(0).day
    add_photo(1)
    count_photos()
    add_photo(2)
    alike = {"block": block, "day": day, "immature": 1, "semi_ripe": 0, "ripe": 0, "bushes": 1}
    for row, model, flag in ((None, "a", ""), (None, "a", ""), (None, "", ""), (rows[0], "b", ""), (None, "c", "dark")):
        log_hand_count(row=row, model=model, flag=flag, **alike)
    photos, by_photo = [(0.5, "a" * 64), (0, "a" * 64), (None, "")], ["scripted aaaaaaaa"]
    expected = photos, [["", "a", "b"], by_photo], [["b"], ["", "a"], by_photo]
    assert copies() == expected
    try:
        MigrationExecutor(connection).migrate([("surveys", "0001_initial")])
    finally:
        migrate()
    assert copies() == expected
