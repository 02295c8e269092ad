"""Pages must not read a farm's old photos. SQLite counts the steps that it takes, which no clock disturbs."""

import datetime as dt

from django.db import connection
from django.urls import reverse

from webapp.farms import tallies
from webapp.surveys.changeover import weights_of
from webapp.surveys.models import Photo

__test__ = connection.vendor == "sqlite"  # PostgreSQL rightly reads so small a table whole

FEW, MANY = 250, 1250
STRIDE = 20  # steps


def steps(client, url):
    taken = []
    connection.connection.set_progress_handler(lambda: taken.append(STRIDE), STRIDE)
    try:
        assert client.get(url).status_code == 200
    finally:
        connection.connection.set_progress_handler(None, 0)
    return sum(taken)


def test_more_old_photos_make_no_more_work(
    client, owner, farm, block, rows, add_photo, scripted, count_photos, monkeypatch
):
    def add_old(numbers):
        old = {
            "farm": farm,
            "block": block,
            "row": rows[0],
            "day": dt.date(2025, 7, 1),
            "model_sha256": weights_of(None),
        }
        Photo.objects.bulk_create(Photo(sha256=str(number), certainty=0.95, **old) for number in numbers)

    monkeypatch.setattr(tallies, "COUNTED_UP_TO", 100)
    photo = add_photo()
    count_photos()
    client.force_login(owner)
    views = "upload latest photos change sort review_queue models walk_state"
    urls = [
        reverse("dashboards:farms"),
        *(reverse(view, args=[farm.pk]) for view in ("dashboards:farm", "dashboards:report", "farms:delete")),
        *(reverse(view, args=[farm.pk, block.pk]) for view in ("dashboards:block", "farms:delete_block")),
        *(reverse(f"surveys:{view}", args=[farm.pk]) for view in views.split()),
        *(reverse(view, args=[farm.pk, photo.pk]) for view in ("surveys:photo", "surveys:review")),
        reverse("dashboards:row", args=[farm.pk, rows[0].pk]),
        reverse("surveys:sort", args=[farm.pk], query={"show": "rowless"}),
        *(
            reverse(view, args=[farm.pk], query={"block": block.pk})
            for view in ("surveys:review_queue", "surveys:photos")
        ),
        *(
            reverse("surveys:photos", args=[farm.pk], query={"status": status, "block": place})
            for status in ("flagged", "failed", "unsorted", "excluded")
            for place in ("", block.pk)
        ),
    ]
    add_old(range(FEW))
    before = {url: steps(client, url) for url in urls}
    add_old(range(FEW, MANY))
    assert {url: more for url in urls if (more := steps(client, url) - before[url]) >= MANY - FEW} == {}
