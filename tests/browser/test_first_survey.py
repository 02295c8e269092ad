import pytest
from playwright.sync_api import expect

from tests.browser.visitor import HOST
from tests.conftest import PASSWORD
from tests.photos import jpeg
from tests.site import Site


@pytest.fixture
def fresh_site(tmp_path):
    site = Site(tmp_path / "site", BLUECAST_ALLOWED_HOSTS=HOST)
    try:
        yield site.start()
    finally:
        site.stop()


def test_from_the_setup_link_to_the_chart(visit, fresh_site, tmp_path):
    for seed, (folder, day) in enumerate([("Row 01", 1), ("Row 01", 8), ("Row 12", 8)]):
        (tmp_path / "Survey" / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / "Survey" / folder / f"{seed}.jpg").write_bytes(jpeg(seed, f"2026:07:0{day} 09:00:00").read())
    (tmp_path / "Survey/Row 12/cut.jpg").write_bytes(jpeg(3).read(5000))
    (tmp_path / "Survey/Row 12/Thumbs.db").write_bytes(b"clutter")

    grower = visit(fresh_site.url)
    page = grower.open(fresh_site.setup_link)
    grower.check()
    page.get_by_label("Your name").fill("Owner")
    page.get_by_label("Email").fill("owner@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()

    page.get_by_role("link", name="Set up a farm").click()
    expect(page.get_by_label("Time zone")).to_have_value("America/Los_Angeles")
    page.get_by_label("Farm name").fill("Hillside")
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Block name").fill("North")
    page.get_by_label("Last row").fill("40")
    page.get_by_label("Plants in each row").fill("120")
    page.get_by_role("button", name="Add block").click()

    add_photos = page.locator(".empty").get_by_role("link", name="Add photos").get_attribute("href")

    grower.open("/farms/").get_by_role("button", name="Try it with drawn samples").click()
    expect(page.get_by_text("Simulated farm.")).to_be_visible()
    expect(page.locator(".photo .stage-bar")).to_have_count(6)

    grower.open(add_photos)
    page.wait_for_load_state()
    page.get_by_label("Choose a folder").set_input_files(tmp_path / "Survey")
    page.get_by_label("Each photo shows").select_option("Whole bushes")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("heading", name="3 of 4 received")).to_be_visible()
    expect(page.locator("[data-state=refused]")).to_contain_text("cut short")
    expect(page.locator(".photo .stage-bar")).to_have_count(3)
    grower.check()

    page.get_by_role("link", name="See the ripeness of North").click()
    expect(page.locator("#rows tbody th")).to_have_text(["1", "12"])
    expect(page.locator("[data-reload-when-done]")).to_have_count(0)
    expect(page.locator("[data-chart*=stages] .scatterlayer .point")).to_have_count(6)
    grower.check()
