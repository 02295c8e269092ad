import pytest
from django.test import Client
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from tests.scripted import berries
from webapp.surveys.merging import merge
from webapp.surveys.models import RowDay

ACTS = st.lists(st.sampled_from(["keep", "remove", "restage"]), min_size=8, max_size=8)


def berry(left, stage="immature"):
    return {"box": [left, 100, left + 20, 120], "stage": stage}


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def save(client, photo, **sent):
    return client.post(reverse("surveys:review", args=[photo.farm_id, photo.pk]), sent, "application/json")


@given(ACTS, ACTS)
def test_a_merge_keeps_each_change_and_the_later_of_two(earlier, later):
    def edited(acts):
        return [
            berry(30 * n, "ripe" if act == "restage" else "immature") for n, act in enumerate(acts) if act != "remove"
        ]

    both = [first if second == "keep" else second for first, second in zip(earlier, later, strict=True)]
    merged = merge(seen=edited(["keep"] * 8), mine=edited(later), theirs=edited(earlier))
    assert sorted(merged, key=lambda each: each["box"]) == edited(both)


def test_two_people_saving_at_once_lose_nothing(farm, owner, member, add_photo, scripted, count_photos):
    photo, agronomist = add_photo(), member("agronomist")
    count_photos()
    first, second = signed_in(owner), signed_in(agronomist)
    url = reverse("surveys:review", args=[farm.pk, photo.pk])
    seen = first.get(url).context["review"]["seen"]
    save(first, photo, seen=seen, berries=[*seen[1:], berry(200, "ripe"), berry(300, "ripe")])
    theirs = [seen[0], seen[1] | {"stage": "semi_ripe"}, *seen[2:], berry(202, "ripe"), berry(400, "ripe")]
    for _sent_again in range(2):
        assert save(second, photo, seen=seen, berries=theirs).json() == {"url": url}
        assert list(RowDay.objects.values_list("immature", "semi_ripe", "ripe")) == [(4, 2, 6)]
    page = second.get(url)
    assert [change.author for change in page.context["history"]] == [agronomist, agronomist, owner]
    assert "6 immature, 1 semi-ripe, 3 ripe" in page.text
    restored = second.get(url, {"analysis": page.context["results"][0].pk}).context["review"]
    save(second, photo, seen=restored["seen"], berries=restored["berries"])
    assert RowDay.objects.get().ripe == 3


def test_a_save_repeated_after_a_lost_answer_blames_nobody_else(farm, owner, add_photo, scripted, count_photos):
    photo, client = add_photo(), signed_in(owner)
    count_photos()
    seen = client.get(reverse("surveys:review", args=[farm.pk, photo.pk])).context["review"]["seen"]
    for _sent_again in range(2):
        save(client, photo, seen=seen, berries=[*seen, berry(200, "ripe")])
    assert list(photo.reviews.values_list("added", "merged")) == [(0, False), (1, False)]
    assert RowDay.objects.get().ripe == 4


def test_saving_a_photo_that_does_not_count_says_so(farm, owner, add_photo, scripted, count_photos):
    photo, client = add_photo(row=None), signed_in(owner)
    count_photos()
    assert "is not in the totals" in client.get(save(client, photo, seen=[], berries=[]).json()["url"]).text


def test_saving_leads_through_the_queue_from_the_least_certain(farm, owner, add_photo, scripted, count_photos):
    sure, empty, unsure, dark = (add_photo(seed) for seed in range(4))
    scripted.answers = [berries(4, score=0.9), berries(), berries(4, score=0.4), berries()]
    count_photos()
    farm.photos.filter(pk=dark.pk).update(flag="dark")
    client, queue = signed_in(owner), reverse("surveys:review_queue", args=[farm.pk])
    assert client.get(queue).context["photos"] == [empty, unsure, sure]
    onward = [save(client, photo, seen=[], berries=[]).json()["url"] for photo in (empty, unsure, sure)]
    assert onward == [f"{queue}{unsure.pk}/", f"{queue}{sure.pk}/", queue]
    assert client.get(queue).context["photos"] == []


@pytest.mark.parametrize("body", ["", "[]", '{"berries": []}', '{"berries": [], "seen": 3}', "[" * 100_000], ids=len)
def test_a_garbled_review_changes_nothing(farm, owner, add_photo, body):
    photo = add_photo()
    answer = signed_in(owner).post(reverse("surveys:review", args=[farm.pk, photo.pk]), body, "application/json")
    assert (answer.status_code, photo.reviews.count()) == (400, 0)
