import os
import shutil

import pytest
from django.test import Client
from playwright.sync_api import sync_playwright

from tests.browser.visitor import HOST, Visitor
from tests.needs import missing


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        missing("Chromium is not installed")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Playwright runs an event loop in this thread, which Django takes for async code.
        patch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        rules = f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(executable_path=path, args=[rules, "--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium, settings):
    """Opens a browser of its own on a site. The test fails on a console error or a request to another host."""
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, HOST]
    visitors = []

    def start(site_url, *, width=1280, user=None):
        visitor = Visitor(chromium, site_url, width)
        visitors.append(visitor)
        if user is not None:
            client = Client()
            client.force_login(user, backend=settings.AUTHENTICATION_BACKENDS[-1])
            session = client.cookies[settings.SESSION_COOKIE_NAME]
            visitor.page.context.add_cookies([{"name": session.key, "value": session.value, "url": visitor.origin}])
        return visitor

    yield start
    for visitor in visitors:
        visitor.page.context.close()
    assert [problem for visitor in visitors for problem in visitor.problems] == []
