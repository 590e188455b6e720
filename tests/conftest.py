"""Browser fixtures, on the system's Chromium."""

import os
import shutil
from urllib.parse import urlsplit

import pytest


@pytest.fixture(scope="session")
def chromium_path():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("The browser tests need Chromium on the PATH (apt-get install chromium).")
    return path


# Playwright keeps an event loop running, which would upset notebook tests in later modules.
@pytest.fixture(scope="module")
def browser(chromium_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture
def page(browser):
    """A tab that can reach only files and 127.0.0.1.

    `page.problems` lists its console errors, uncaught exceptions and outside requests.
    """
    tab = browser.new_page()
    tab.problems = problems = []

    def refuse(route):
        problems.append(f"outside request: {route.request.url}")
        route.abort()

    def note(message):
        if message.type == "error":
            problems.append(f"console: {message.text} {message.location['url']}")

    tab.route(lambda url: url.startswith("http") and urlsplit(url).hostname != "127.0.0.1", refuse)
    tab.on("console", note)
    tab.on("pageerror", lambda error: problems.append(f"exception: {error}"))
    yield tab
    tab.close()
