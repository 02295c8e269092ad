"""Each farm page and picture as an owner, a scout, a viewer, another farm's owner and nobody."""

import pytest
from django.test import Client
from django.urls import reverse

# The least role that may open each, and the thing in its address.
PAGES = {
    "viewer": {
        None: "dashboards:farm dashboards:blocks surveys:photos surveys:progress surveys:latest",
        "block": "dashboards:block dashboards:block_stages",
        "row": "dashboards:row dashboards:row_stages",
        "photo": "surveys:photo surveys:photo_progress surveys:thumbnail surveys:preview surveys:original",
    },
    "scout": {None: "surveys:upload surveys:sort surveys:change"},
    "owner": {
        None: "farms:settings farms:people farms:delete farms:new_block",
        "block": "farms:edit_block farms:delete_block farms:rows farms:new_row",
        "row": "farms:edit_row",
    },
}


@pytest.fixture
def pages(block, rows, add_photo):
    ids = {None: [], "block": [block.pk], "row": [rows[0].pk], "photo": [add_photo(row=rows[0]).pk]}
    return [
        (least, name, ids[thing])
        for least, things in PAGES.items()
        for thing, names in things.items()
        for name in names.split()
    ]


def test_each_role_opens_only_its_pages(farm, pages, owner, member):
    ranks = list(PAGES)
    for role, user in {"viewer": member("viewer"), "scout": member("scout"), "owner": owner}.items():
        client = Client()
        client.force_login(user)
        for least, name, ids in pages:
            expected = 200 if ranks.index(role) >= ranks.index(least) else 403
            assert client.get(reverse(name, args=[farm.pk, *ids])).status_code == expected, (role, name)


def test_outsiders_find_nothing_under_either_farms_address(client, farm, pages, outsider, other_farm):
    client.force_login(outsider)
    for _least, name, ids in pages:
        url = reverse(name, args=[farm.pk, *ids])
        assert Client().get(url).url.startswith(reverse("accounts:sign_in")), name
        assert client.get(url).status_code == 404, name
        if ids:
            assert client.get(reverse(name, args=[other_farm.pk, *ids])).status_code == 404, name


def test_only_the_farms_surveyors_change_a_photo(client, farm, rows, add_photo, member, outsider, other_farm):
    photo = add_photo(row=rows[0])
    client.force_login(member("viewer"))
    for name in ("photo", "remove", "retry", "count_anyway"):
        response = client.post(reverse(f"surveys:{name}", args=[farm.pk, photo.pk]), {"shows": "unknown"})
        assert response.status_code == 403
    client.force_login(outsider)
    client.post(reverse("surveys:change", args=[other_farm.pk]), {"photos": photo.pk, "remove": ""})
    assert farm.photos.get().row == rows[0]


def test_pictures_stay_out_of_shared_caches_and_originals_only_download(as_owner, farm, add_photo):
    photo = add_photo()
    assert "private" in as_owner.get(reverse("surveys:preview", args=[farm.pk, photo.pk]))["Cache-Control"]
    original = as_owner.get(reverse("surveys:original", args=[farm.pk, photo.pk]))
    assert original["Content-Disposition"].startswith("attachment")
