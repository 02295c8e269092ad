import datetime as dt

from pytest_django.asserts import assertContains, assertNotContains

from tests.forecasts.made_up import give_forecast
from webapp.devices.tokens import add_device
from webapp.farms import layout
from webapp.reports.imports.batches import import_file


def write(pages, text, ago=0, **more):
    return pages.client.post(pages.url("report"), {"text": text, "day": pages.farm.today() - dt.timedelta(ago), **more})


def test_notes_print_as_text_with_their_author_and_old_ones_on_request(pages, block, member):
    give_forecast(block)
    pages.client.force_login(member("agronomist"))
    for _tap in range(2):
        write(pages, "=Mummy berry <b>here</b>\nin row 3", block=block.pk)
    assertContains(pages.client.get(write(pages, "Prune harder", ago=90).url), "Prune harder")
    assertContains(write(pages, "Too soon", ago=-1), "in the future")
    report = pages.get("report")
    assertContains(report, "=Mummy berry &lt;b&gt;here&lt;/b&gt;<br>in row 3", count=1)
    assertNotContains(report, "Prune harder")
    (line,) = pages.csv("table", "notes", block=block.pk)
    assert (line["author"], line["note"][:7]) == ("Agronomist", "'=Mummy")


def test_only_its_author_rewords_a_note_and_an_owner_may_delete_it(pages, farm, owner, member, other_farm):
    pages.client.force_login(member("scout"))
    assert write(pages, "Mine").status_code == 403
    pages.client.force_login(member("agronomist"))
    write(pages, "Elsewhere", block=layout.create_block(farm=other_farm, name="South").pk)
    write(pages, "Mine")
    url = pages.url("edit_note", farm.notes.get().pk)
    pages.client.post(url, {"text": "Reworded", "day": farm.today()})
    pages.client.force_login(member("manager"))
    assert pages.client.post(url, {"delete": ""}).status_code == 403
    pages.client.force_login(owner)
    assert pages.client.post(url, {"text": "Forged", "day": farm.today()}).status_code == 403
    assert farm.notes.get().text == "Reworded"
    pages.client.post(url, {"delete": ""})
    assert not farm.notes.exists()


def test_devices_and_imports_download(pages, farm, block):
    add_device(farm=farm, name="=cart")
    import_file(farm=farm, kind="picks", data=b"date,block,kg\n2026-07-01,North,12\n", name="july.csv", answers={})
    (device,) = pages.csv("table", "devices")
    assert (device["name"], device["state"], device["backlog"]) == ("'=cart", "active", "")
    (batch,) = pages.csv("table", "imports")
    assert (batch["file"], batch["added"], batch["imported_at"][-6:-3] in ("-07", "-08")) == ("july.csv", "1", True)
    assert pages.csv("table", "imports", until="2026-01-01") == []
