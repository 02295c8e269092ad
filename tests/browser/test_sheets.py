import pytest
from django.urls import reverse
from playwright.sync_api import expect

from webapp.devices.tokens import holder_of


@pytest.mark.parametrize("width", [390, 1280])
def test_a_manager_imports_exports_and_adds_a_device(live_server, visit, owner, farm, rows, width):
    visitor = visit(live_server.url, width=width, user=owner)
    page = visitor.page

    visitor.open(reverse("reports:imports", args=[farm.pk]) + "?kind=picks")
    sheet = "Cosecha\n\nFecha;Cuartel;Hilera;Peso;Quién\n03/07/2025;North;1;12,5;Cuadrilla 1\n".encode("cp1252")
    page.get_by_label("CSV or xlsx file").set_input_files(
        {"name": "julio.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("3 July 2025").check()
    page.get_by_label("kg", exact=True).check()
    visitor.check()
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("Columns not used: Quién.")).to_be_visible()
    visitor.check()
    page.get_by_role("button", name="Import this file").click()
    expect(page.get_by_text("julio.csv: 1 added")).to_be_visible()
    visitor.check()

    visitor.open(reverse("reports:exports", args=[farm.pk]))
    page.get_by_label("Numbers").select_option("semicolon")
    visitor.check()
    for table, expected in (("Picks", "2025-07-03;North;1;12,5;"), ("Rows", "North;1;120;")):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download: {table}").click()
        assert expected in download.value.path().read_text("utf-8")

    visitor.open(reverse("devices:list", args=[farm.pk]))
    page.get_by_label("Name", exact=True).fill("Cart")
    page.get_by_role("button", name="Add and show the token").click()
    assert holder_of(page.locator("#token").inner_text()).name == "Cart"
    visitor.check()
    page.get_by_role("link", name="Done").click()
    visitor.check()
    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_role("heading", name="Send observations")).to_be_visible()
    visitor.check()
