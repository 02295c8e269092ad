import datetime as dt
import smtplib

import pytest
from django.core.mail import EmailMultiAlternatives
from django.test import Client
from django.utils import timezone
from pytest_django.asserts import assertContains

from tests.forecasts.made_up import give_forecast
from webapp.dashboards.weekly_mail import send_due
from webapp.farms import layout

MONDAY_MORNING = dt.datetime(2026, 7, 6, 12, tzinfo=dt.UTC)  # 05:00 on the farm


@pytest.fixture
def at(monkeypatch, settings):
    """Sets the clock, in hours from Monday morning."""
    settings.MAIL_CONFIGURED = True

    def set_clock(hours):
        monkeypatch.setattr(timezone, "now", lambda: MONDAY_MORNING + dt.timedelta(hours=hours))

    set_clock(0)
    return set_clock


def choose(pages, answer):
    pages.client.post(pages.url("weekly_mail"), {answer: ""})


def test_it_goes_once_a_week_by_the_farms_clock_to_those_who_asked(at, pages, teammate, mailoutbox):
    at(-1)
    choose(pages, "on")
    sent = []
    for hours in (-1, 0, 0, 30, 167, 200, 201):
        at(hours)
        if hours == 30:
            choose(pages, "off")
            choose(pages, "on")
        send_due()
        sent.append(len(mailoutbox))
    assert sent == [0, 1, 1, 1, 1, 2, 2]
    assert mailoutbox[0].to == ["owner@example.org"]


def test_a_worker_that_dies_while_sending_does_not_send_again(at, pages, mailoutbox, monkeypatch):
    choose(pages, "on")

    def deliver_and_die(mail):
        mailoutbox.append(mail)
        raise SystemExit

    monkeypatch.setattr(EmailMultiAlternatives, "send", deliver_and_die)
    with pytest.raises(SystemExit):
        send_due()
    at(2)
    send_due()
    assert len(mailoutbox) == 1


def test_a_refused_mail_is_tried_later_and_holds_up_no_other(at, pages, owner, teammate, mailoutbox, monkeypatch):
    for user in (teammate, owner):
        pages.client.force_login(user)
        choose(pages, "on")
    deliver = EmailMultiAlternatives.send

    def refuse_the_owner(mail):
        if mail.to == [owner.email]:
            raise smtplib.SMTPRecipientsRefused({})
        deliver(mail)

    with monkeypatch.context() as patch:
        patch.setattr(EmailMultiAlternatives, "send", refuse_the_owner)
        send_due()
    assertContains(pages.get("weekly_mail"), "could not be sent")
    at(1)
    send_due()
    assert [mail.to for mail in mailoutbox] == [[teammate.email], [owner.email]]


def test_it_waits_for_the_days_forecasts(at, pages, block, mailoutbox):
    at(-48)
    give_forecast(block)
    at(0)
    choose(pages, "on")
    send_due()
    assert mailoutbox == []
    at(1)
    give_forecast(block)
    send_due()
    assert len(mailoutbox) == 1


def test_it_speaks_the_readers_language_and_the_farms_units_and_names_stay_text(at, pages, owner, farm, mailoutbox):
    layout.update_farm(farm, weight_unit="lb")
    give_forecast(layout.create_block(farm=farm, name="<a href=/x>x</a>"), kg=1000)
    choose(pages, "on")
    owner.language = "es"
    owner.save()
    send_due()
    (mail,) = mailoutbox
    assert "2\xa0200\xa0lb" in mail.subject
    assert "julio" in mail.body.lower()
    assert "- <a href=/x>x</a>: " in mail.body
    html = mail.alternatives[0].content
    assert "&lt;a href=/x&gt;x&lt;/a&gt;" in html
    assert "<a href=/x>" not in html


def test_its_link_turns_it_off_without_signing_in_but_not_by_being_opened(at, pages, mailoutbox):
    choose(pages, "on")
    send_due()
    link = mailoutbox[0].extra_headers["List-Unsubscribe"].strip("<>")
    assert link in mailoutbox[0].body
    stranger = Client(enforce_csrf_checks=True)
    assertContains(stranger.get(link), "Stop this weekly email?")
    assertContains(stranger.post(link, {"List-Unsubscribe": "One-Click"}), "is off")
    at(170)
    send_due()
    assert len(mailoutbox) == 1


def test_someone_who_left_the_farm_or_was_deactivated_gets_none(at, pages, owner, teammate, mailoutbox):
    for user in (teammate, owner):
        pages.client.force_login(user)
        choose(pages, "on")
    teammate.memberships.all().delete()
    owner.is_active = False
    owner.save()
    send_due()
    assert mailoutbox == []
