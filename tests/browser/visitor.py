import os
import re
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

# Not localhost, which browsers treat as secure: a phone on the farm's network has plain HTTP and fewer features.
HOST = "bluecast.test"
PHONE_MAX_PX = 600
TIMEOUT_MS = 60_000

expect.set_options(timeout=TIMEOUT_MS)


class Visitor:
    def __init__(self, browser, site_url, width):
        self.origin = f"http://{HOST}:{urlsplit(site_url).port}"
        self.width = width
        self.problems = []
        self._expected = []
        phone = width <= PHONE_MAX_PX
        context = browser.new_context(
            base_url=self.origin,
            viewport={"width": width, "height": 844 if phone else 800},
            has_touch=phone,
            is_mobile=phone,
            locale="en-US",
            timezone_id="America/Los_Angeles",
            reduced_motion="reduce",
        )
        context.set_default_timeout(TIMEOUT_MS)
        context.on("console", lambda message: message.type == "error" and self._note(message.text))
        context.on("weberror", lambda error: self._note(str(error.error)))
        context.on("request", self._check_host)
        self.page = context.new_page()

    def _note(self, problem):
        if not any(text in problem for text in self._expected):
            self.problems.append(problem)

    def _check_host(self, request):
        if not request.url.startswith((f"{self.origin}/", "blob:", "data:")):
            self._note(f"Request to another host: {request.url}")

    def expect_error(self, text):
        """Lets console errors with this text pass, in a test that causes them."""
        self._expected.append(text)

    def open(self, url):
        self.page.goto(urlsplit(url)._replace(scheme="", netloc="").geturl())
        return self.page

    def check(self):
        """The page's charts load, it does not scroll sideways, and axe-core finds nothing serious."""
        page = self.page
        page.wait_for_load_state()
        for chart in page.locator("[data-chart]").all():
            expect(chart.locator(".main-svg, [data-when=empty]:visible").first).to_be_attached()
        if folder := os.environ.get("SCREENSHOTS"):
            name = re.sub(r"\W+", "-", urlsplit(page.url).path).strip("-")[:40]
            page.screenshot(path=Path(folder, f"{self.width}-{name}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") <= self.width, f"{page.url} scrolls sideways"
        findings = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
        serious = [
            (finding["id"], [node["html"] for node in finding["nodes"][:3]])
            for finding in findings
            if finding["impact"] in ("serious", "critical")
        ]
        assert serious == [], page.url
