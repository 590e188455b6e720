"""Browser fixtures, on the system's Chromium."""

import os
import shutil

import pytest
from page_audit import offline_tab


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
    """A tab with no network. `page.problems` lists its errors and outside requests."""
    tab = offline_tab(browser)
    yield tab
    tab.close()
