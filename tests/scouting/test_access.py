"""Walking, reviewing and models: who may, and at what cost in queries."""

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from tests.learning.models import own_model
from tests.photos import jpeg
from webapp.farms import layout
from webapp.surveys import changeover, reviews

RANKS = ["viewer", "scout", "agronomist", "owner"]
LEAST_ROLE = {
    "scout": {None: "walk walk_state walk_count labels"},
    "agronomist": {None: "review_queue models model_progress", "photo": "review exclude", "layout": "training_set"},
    "owner": {None: "upload_model use_starter settle_changeover", "model": "use_model remove_model"},
}
POSTED = {"walk_count", "exclude", *" ".join(LEAST_ROLE["owner"].values()).split()}


def test_each_address_answers_only_its_roles(farm, owner, member, outsider, other_farm, add_photo):
    ids = {None: [], "photo": [add_photo().pk], "model": [own_model(farm).pk], "layout": ["yolo"]}
    clients = {}
    for role, user in {role: member(role) for role in RANKS[:-1]}.items() | {("owner", owner), ("outsider", outsider)}:
        clients[role] = Client()
        clients[role].force_login(user)
    for least, things in LEAST_ROLE.items():
        for thing, name in ((thing, name) for thing, names in things.items() for name in names.split()):
            method = "POST" if name in POSTED else "GET"
            url = reverse(f"surveys:{name}", args=[farm.pk, *ids[thing]])
            assert Client().generic(method, url).url.startswith(reverse("accounts:sign_in")), name
            assert clients["outsider"].generic(method, url).status_code == 404, name
            if thing in ("photo", "model"):
                borrowed = reverse(f"surveys:{name}", args=[other_farm.pk, *ids[thing]])
                assert clients["outsider"].generic(method, borrowed).status_code == 404, name
            for rank, role in enumerate(RANKS):
                expected = (200, 302) if rank >= RANKS.index(least) else (403,)
                assert clients[role].generic(method, url).status_code in expected, (name, role)
    scans = {role: clients[role].get(reverse("surveys:scan"), {"farm": farm.pk}).status_code for role in clients}
    assert scans == {"outsider": 404, "viewer": 403, "scout": 302, "agronomist": 302, "owner": 302}


@pytest.mark.usefixtures("scripted")
def test_queries_do_not_grow_with_the_farm(client, owner, farm, add_photo, count_photos, settings):
    settings.SITE_URL = "http://office.test"
    client.force_login(owner)
    first = add_photo(0)

    def grow(number):
        (row, *_others) = layout.add_rows(
            block=layout.create_block(farm=farm, name=f"Z{number}"), first=1, last=9, plants=10
        )
        flagged, _plain = (
            add_photo(file=jpeg(seed, taken=None), row=row, fallback_time=timezone.now())
            for seed in (2 * number - 1, 2 * number)
        )
        count_photos()
        farm.photos.filter(pk=flagged.pk).update(flag="dark")
        reviews.save_review(photo=first, berries=[], author=owner)
        changeover.begin(farm, own_model(farm, str(number), uploaded_by=owner))

    def queries():
        pages = [[name] for name in ("walk", "walk_state", "labels", "review_queue", "models", "model_progress")]
        counts = {}
        for name, *ids in [*pages, ["review", first.pk]]:
            with CaptureQueriesContext(connection) as made:
                assert client.get(reverse(f"surveys:{name}", args=[farm.pk, *ids])).status_code == 200
            counts[name] = len(made)
        return counts

    grow(1)
    small = queries()
    grow(2), grow(3)
    assert queries() == small
