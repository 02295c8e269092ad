"""What the migrations fill in for a site of the first release."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from tests.scripted import berries
from webapp.commands import migrate
from webapp.surveys.models import BlockDay, Photo
from webapp.surveys.observations import log_hand_count


def copies():
    days = BlockDay.objects.order_by("source").values_list("counted_by", flat=True)
    return list(Photo.objects.order_by("pk").values_list("certainty", "model_sha256")), [sorted(each) for each in days]


@pytest.mark.django_db(transaction=True)
def test_an_upgrade_fills_in_what_counting_would_have(block, add_photo, scripted, count_photos):
    scripted.answers = [berries(4, score=0.5), berries()]
    day = add_photo(0).day
    add_photo(1)
    count_photos()
    add_photo(2)
    for model, flag in (("a", ""), ("a", ""), ("", ""), ("b", "dark")):
        log_hand_count(
            block=block, row=None, immature=1, semi_ripe=0, ripe=0, bushes=1, day=day, model=model, flag=flag
        )
    expected = [(0.5, "a" * 64), (0, "a" * 64), (None, "")], [["", "a"], ["scripted aaaaaaaa"]]
    assert copies() == expected
    try:
        MigrationExecutor(connection).migrate([("surveys", "0001_initial")])
    finally:
        migrate()
    assert copies() == expected
