"""The Spanish catalogue. `python -m tests.catalogue` refreshes it: see docs/translating.md."""

import datetime as dt
import gettext
import re
import shutil

import pytest
from django.urls import reverse
from django.utils import timezone, translation
from pytest_django.asserts import assertContains

from tests import catalogue
from tests.forecasts.made_up import give_forecast
from tests.needs import missing
from webapp.dashboards.weekly_mail import send_due
from webapp.reports.imports import counts
from webapp.reports.sheet.columns import squeezed

MONDAY_MORNING = dt.datetime(2026, 7, 6, 12, tzinfo=dt.UTC)
PLACEHOLDERS_AND_HTML = re.compile(r"%(?:\(\w+\))?.|\{\w*\}|<[^>]*>|&#?\w+;")


@pytest.fixture
def gettext_tools():
    if not shutil.which("msgfmt"):
        missing("GNU gettext is not installed")


@pytest.fixture
def spanish_browser(client, owner, block, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: MONDAY_MORNING)
    give_forecast(block)
    client.force_login(owner)
    client.defaults["HTTP_ACCEPT_LANGUAGE"] = "es-CL,es;q=0.9"
    yield client
    translation.deactivate()


def compiled(mo):
    with mo.open("rb") as file:
        return gettext.GNUTranslations(file)._catalog


def test_the_catalogue_translates_every_marked_string_and_no_other(gettext_tools, tmp_path):
    po = catalogue.refreshed(tmp_path)
    faults = "".join(catalogue.entries(po, which) for which in ("--untranslated", "--only-fuzzy", "--only-obsolete"))
    assert not faults, f"Run `python -m tests.catalogue`, translate what it prints, and run it again.\n{faults}"


def test_the_compiled_catalogue_is_current(gettext_tools, tmp_path):
    catalogue.compile_to(tmp_path / "django.mo")
    assert compiled(catalogue.MO) == compiled(tmp_path / "django.mo")


def test_translations_keep_placeholders_and_html():
    changed = {}
    for key, spanish in compiled(catalogue.MO).items():
        # A compiled file is keyed by the English singular. Compiling checks the plural's placeholders.
        english, plural = key if isinstance(key, tuple) else (key, 0)
        marks = [
            sorted(mark for mark in PLACEHOLDERS_AND_HTML.findall(text) if not (plural and mark.startswith("%")))
            for text in (english, spanish)
        ]
        # Templates do not escape a translation, so a straight quote would end the attribute that holds it.
        if english and (marks[0] != marks[1] or '"' in spanish):
            changed[english] = spanish
    assert changed == {}


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("dashboards:farm", "Coseche cerca de 1\xa0900\xa0kg esta semana"),
        ("forecasts:plan", "Próximas pasadas"),
        ("surveys:upload", "Suelte aquí fotos o carpetas"),
        ("reports:imports", "Las columnas que necesita cada archivo"),
    ],
)
def test_a_spanish_browser_gets_spanish_pages(spanish_browser, farm, page, words):
    assertContains(spanish_browser.get(reverse(page, args=[farm.pk])), words)


def test_a_forecast_is_a_spanish_sentence_with_spanish_dates(spanish_browser, farm, block):
    page = spanish_browser.get(reverse("dashboards:block", args=[farm.pk, block.pk]))
    assertContains(page, "Cosechar: 8 al 11 de julio, cerca de 1\xa0900\xa0kg, probablemente entre 1\xa0500 y 2\xa0300")


def test_the_sign_in_page_says_who_translated_it(spanish_browser):
    spanish_browser.logout()
    assertContains(spanish_browser.get(reverse("accounts:sign_in")), "Traducido del inglés por un modelo de lenguaje.")


def test_the_weekly_email_is_in_the_language_it_was_asked_for_in(spanish_browser, farm, settings, mailoutbox):
    settings.MAIL_CONFIGURED = True
    spanish_browser.post(reverse("dashboards:weekly_mail", args=[farm.pk]), {"on": ""})
    translation.deactivate()
    send_due()
    (mail,) = mailoutbox
    assert mail.subject == "Hillside: Coseche cerca de 1\xa0900\xa0kg esta semana"
    assert "6 de julio de 2026" in mail.body
    assert "Dejar de recibir este correo" in mail.alternatives[0].content


@pytest.mark.parametrize("word", ["Date", "Block", "Row", "Source", "Bushes", "Immature", "Semi-ripe", "Ripe", "Time"])
def test_a_sheet_may_be_headed_with_the_words_of_the_pages(word):
    (column,) = (column for column in counts.LAYOUTS[0] if squeezed(column.name) == squeezed(word))
    with translation.override("es"):
        assert squeezed(translation.gettext(word)) in map(squeezed, column.spellings)
