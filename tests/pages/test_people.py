from django.test import Client
from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from tests.conftest import PASSWORD

NEWCOMER = {"name": "Newcomer", "email": "new@example.org", "password": PASSWORD}


def invite(client, farm, **fields):
    return client.post(reverse("farms:people", args=[farm.pk]), {"role": "viewer", **fields}).context["link"]


def test_an_invitation_lets_one_person_join_in_its_role(as_owner, farm):
    link = invite(as_owner, farm)
    assertNotContains(as_owner.get(reverse("farms:people", args=[farm.pk])), link)
    assertContains(Client().post(link, NEWCOMER, follow=True), "Hillside")
    assert farm.memberships.get(user__email="new@example.org").role == "viewer"
    assert Client().post(link, NEWCOMER | {"email": "late@example.org"}).status_code == 404


def test_an_existing_account_joins_only_by_signing_in(as_owner, farm, outsider):
    link, guest = invite(as_owner, farm), Client()
    assertContains(guest.post(link, NEWCOMER | {"email": outsider.email.upper()}), "already signs in")
    guest.force_login(outsider)
    guest.get(link)
    assert farm.memberships.count() == 1
    guest.post(link)
    assert farm.memberships.get(user=outsider).role == "viewer"


def test_a_withdrawn_link_stops_working(as_owner, farm):
    link = invite(as_owner, farm)
    as_owner.post(reverse("farms:withdraw_invitation", args=[farm.pk, farm.invitations.get().pk]))
    assert Client().get(link).status_code == 404


def test_the_link_is_mailed_where_the_site_has_mail(as_owner, farm, settings, mailoutbox):
    settings.MAIL_CONFIGURED = True
    assert invite(as_owner, farm, email="new@example.org") in mailoutbox[0].body


def test_roles_change_but_the_last_owner_stays(as_owner, farm, owner, teammate):
    def change(user, **fields):
        url = reverse("farms:change_member", args=[farm.pk, farm.memberships.get(user=user).pk])
        return as_owner.post(url, fields, follow=True)

    assertContains(change(owner, remove=""), "A farm needs an owner")
    change(teammate, role="owner")
    assertContains(change(owner, remove=""), "You are not on any farm")
    assert list(farm.memberships.values_list("user", "role")) == [(teammate.pk, "owner")]


def test_a_guest_on_a_farm_cannot_make_farms(client, teammate):
    client.force_login(teammate)
    assert client.get(reverse("farms:new")).status_code == 403
    assert client.post(reverse("surveys:try_samples")).status_code == 403
