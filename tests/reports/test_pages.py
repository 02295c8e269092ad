from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.reports.sheets import export, lines_of, load
from webapp.farms import layout
from webapp.reports.drafts import discard_abandoned


@pytest.fixture
def upload(client, owner, farm, rows):
    client.force_login(owner)

    def send(text):
        form = {"kind": "picks", "file": SimpleUploadedFile("july.csv", text.encode())}
        return client.post(reverse("reports:imports", args=[farm.pk]), form).url

    return send


def test_a_file_is_questioned_previewed_imported_and_undone(client, farm, upload, media):
    draft = upload("date,block,kg\n03/07/2025,North,12\n")
    assert "7 March 2025" in client.get(draft).text
    assert "3 Jul 2025" in client.get(f"{draft}?first=day").text
    assert not farm.picks.exists()

    assert "july.csv: 1 added" in client.post(f"{draft}?first=day", follow=True).text
    assert farm.picks.get().day.month == 7
    assert not [path for path in media.rglob("*") if path.is_file()]

    undo = reverse("reports:undo", args=[farm.pk, farm.imports.get().pk])
    assert "is removed" in client.get(undo).text
    assert farm.picks.exists()
    assert "Undone" in client.post(undo, follow=True).text
    assert not farm.picks.exists()


def test_errors_are_listed_by_line_and_stay_text(client, upload):
    page = client.get(upload("date,block,kg\n2025-07-01,<a href=/x>x</a>,12\n")).text
    assert "Line 2: This farm has no block “&lt;a href=/x&gt;x&lt;/a&gt;”." in page


def test_abandoned_uploads_are_discarded(farm, upload, media):
    upload("old"), upload("new")
    farm.drafts.filter(pk=farm.drafts.first().pk).update(created_at=timezone.now() - timedelta(days=2))
    discard_abandoned()
    assert [path.read_text() for path in media.rglob("*") if path.is_file()] == ["new"]


@pytest.mark.parametrize("kind", ["rows", "counts", "picks", "weather"])
def test_a_blank_sheet_has_a_header_that_imports(client, farm, upload, kind):
    assert load(farm, kind, client.get(reverse("reports:blank", args=[farm.pk, kind])).getvalue()).added == 0


def test_a_viewer_downloads_a_filtered_table_of_their_own_farm_only(client, farm, rows, member, other_farm):
    load(farm, "picks", "date,block,kg\n2025-07-01,North,1.5\n2025-07-09,North,2.5\n")
    client.force_login(member("viewer"))
    url = reverse("reports:download", args=[farm.pk, "picks"])
    assert url in client.get(reverse("reports:exports", args=[farm.pk])).text
    assert client.get(url).getvalue().decode() == export(farm, "picks")
    assert [line["kg"] for line in lines_of(client.get(url, {"since": "2025-07-02"}).getvalue().decode())] == ["2.5"]
    assert b";1,5;" in client.get(url, {"separator": "semicolon"}).getvalue()
    assert client.get(url, {"block": layout.create_block(farm=other_farm, name="Theirs").pk}).status_code == 400
