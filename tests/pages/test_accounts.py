import re

import pytest
from django.core.cache import cache
from django.urls import reverse
from pytest_django.asserts import assertContains

from tests.conftest import PASSWORD
from webapp.accounts.models import User
from webapp.accounts.services import issue_setup_token

ACCOUNT = {"name": "Owner", "email": "First@Example.org", "password": PASSWORD}


def sign_in(client, email, password, **more):
    return client.post(reverse("accounts:sign_in"), {"username": email, "password": password, **more})


def test_the_setup_link_names_the_licence_and_works_once(client, db):
    url = reverse("accounts:setup", args=[issue_setup_token()])
    assertContains(client.get(url), "not for commercial use")
    assertContains(client.post(url, ACCOUNT | {"password": "password"}), "too common")
    assertContains(client.post(url, ACCOUNT, follow=True), "Start with your farm")
    assert client.post(url, ACCOUNT | {"email": "second@example.org"}).status_code == 404
    assert list(User.objects.values_list("email", "is_administrator")) == [("first@example.org", True)]


def test_a_mistyped_setup_link_makes_nobody(client, db):
    issue_setup_token()
    assert client.post(reverse("accounts:setup", args=["mistyped"]), ACCOUNT).status_code == 404
    assert not User.objects.exists()


def test_signing_in_ignores_letter_case_and_stays_on_this_site(client, owner):
    assert sign_in(client, "OWNER@example.org", PASSWORD, next="https://example.com/").url == "/"


def test_repeated_wrong_passwords_pause_signing_in(client, owner, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        sign_in(client, owner.email, "wrong")
    assertContains(sign_in(client, owner.email, PASSWORD), "Too many tries", status_code=429)


def test_changing_the_password_keeps_this_session(as_owner, owner):
    new = {"old_password": PASSWORD, "new_password1": "green-until-june", "new_password2": "green-until-june"}
    assertContains(as_owner.post(reverse("accounts:change_password"), new, follow=True), "Password changed")
    owner.refresh_from_db()
    assert owner.check_password("green-until-june")


def test_a_reset_is_mailed_once_and_its_link_works_once(client, owner, settings, mailoutbox):
    cache.clear()
    settings.MAIL_CONFIGURED = True
    for _ in range(2):
        client.post(reverse("accounts:reset"), {"email": owner.email})
    (mail,) = mailoutbox
    link = re.search(r"http://\S+", mail.body)[0]
    new = {"new_password1": "green-until-june", "new_password2": "green-until-june"}
    assertContains(client.post(client.get(link).url, new, follow=True), "Your farms")
    assertContains(client.get(link), "has been used")


def test_a_site_without_mail_names_the_command(client, db, settings):
    settings.MAIL_CONFIGURED = False
    assertContains(client.get(reverse("accounts:reset")), "bluecast reset_password")


@pytest.mark.parametrize("signed_in", [False, True])
def test_a_chosen_language_is_kept(client, owner, signed_in):
    if signed_in:
        client.force_login(owner)
    client.post(reverse("accounts:language"), {"language": "es"})
    assertContains(client.get(reverse("accounts:sign_in")), '<html lang="es">')
    owner.refresh_from_db()
    assert owner.language == ("es" if signed_in else "")
