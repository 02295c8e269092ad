import datetime as dt

from django.urls import reverse

from webapp.farms import tallies
from webapp.surveys.observations import log_hand_count


def test_pages_say_when_they_stopped_counting(client, owner, farm, add_photo, scripted, count_photos, monkeypatch):
    def page(view, **query):
        return client.get(reverse(view, args=[farm.pk]), query).text

    for seed in range(3):
        add_photo(seed)
    count_photos()
    client.force_login(owner)
    for views in ("lists", "review"):
        monkeypatch.setattr(f"webapp.surveys.views.{views}.PHOTOS_PER_PAGE", 1)
    assert all(words in page("surveys:photos") for words in (">3 photos", "1 of 3"))
    assert ">3 photos have not been reviewed" in page("surveys:review_queue")

    monkeypatch.setattr(tallies, "COUNTED_UP_TO", 2)
    assert all(words in page("surveys:photos", page=2) for words in ("Over 2 photos", "Page 2", "?page=3"))
    assert "3 of 3" in page("surveys:photos", page=3)
    assert "Over 2 photos have not been reviewed" in page("surveys:review_queue")
    assert "Over 2 photos were counted by another model" in page("surveys:models")
    assert "<dt>Photos</dt><dd>over 2</dd>" in page("farms:delete")


def test_a_rows_older_surveys_are_on_later_pages(client, owner, farm, block, rows, monkeypatch):
    monkeypatch.setattr("webapp.dashboards.views.blocks.SURVEYS_PER_PAGE", 2)
    for day in (1, 2, 3):
        log_hand_count(block=block, row=rows[0], immature=9, semi_ripe=0, ripe=day, bushes=1, day=dt.date(2026, 7, day))
    client.force_login(owner)
    first, second = (client.get(reverse("dashboards:row", args=[farm.pk, rows[0].pk]), {"page": n}) for n in (1, 2))
    assert [[survey.ripe for survey in each.context["page"]] for each in (first, second)] == [[3, 2], [1]]
    assert (second.context["latest"].ripe, "?page=2" in first.text) == (3, True)
