"""The whole book, built as a reader would build it and visited in a browser."""

import re

import pytest
import yaml
from page_audit import PHONE, audit, open_page
from playwright.sync_api import expect

from flexreg_lab.teaching.book import build_book
from flexreg_lab.teaching.bundle import bundle_root

ROOT = bundle_root()
SOURCES = sorted((ROOT / "book").glob("*.md"))
CHAPTERS = [source for source in SOURCES if source.name[0].isdigit()]


def each(sources):
    return pytest.mark.parametrize("source", sources, ids=lambda source: source.stem)


@pytest.fixture(scope="module")
def html():
    """The build itself fails on a warning, a false claim or a listing that disagrees."""
    return build_book().parent


def test_every_page_is_in_the_contents():
    contents = yaml.safe_load((ROOT / "_toc.yml").read_text("utf-8"))
    listed = [entry["file"] for part in contents["parts"] for entry in part["chapters"]]
    assert sorted([contents["root"], *listed]) == sorted(f"book/{s.stem}" for s in SOURCES)


@pytest.mark.parametrize("name", [*(f"book/{s.stem}" for s in SOURCES), "genindex", "search"])
def test_the_page_has_no_fault(html, page, name):
    assert audit(page, html / f"{name}.html") == []


@each(CHAPTERS)
def test_the_chapter_has_its_parts(source):
    text = source.read_text("utf-8")
    parts = ["{question}", "{exercise}", "{notebook}", "## Summary", "## Further reading"]
    assert [part for part in parts if part not in text] == []
    assert text.count("{answer}") == text.count("{question}") + text.count("{exercise}")
    assert re.search(r"tags: \[.*agrees", text), "No listing is compared with the library."


@each(CHAPTERS)
def test_numbers_carry_the_chapter(html, source):
    text = (html / "book" / f"{source.stem}.html").read_text("utf-8")
    chapters = re.findall(r'class="(?:caption-number|eqno)">[A-Za-z (]*(\d+)', text)
    assert set(map(int, chapters)) == {int(source.name[:2])}


def test_the_index_file_leads_to_the_landing_page(html, page):
    page.goto((html / "index.html").as_uri())
    expect(page.locator("article h1")).to_contain_text("Flexible Regression")


def test_search_works_from_disk(html, page):
    page.goto((html / "search.html").as_uri() + "?q=augmented")
    expect(page.locator("#search-results")).to_contain_text("Penalised splines", timeout=30_000)
    assert page.problems == []


def test_the_menu_opens_on_a_phone(html, page):
    page.set_viewport_size(PHONE)
    page.goto((html / "book" / "index.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    expect(page.get_by_role("link", name="Linear models").first).to_be_in_viewport()


def test_answers_unfold_for_printing(html, page):
    open_page(page, html / "book" / f"{CHAPTERS[-1].stem}.html")
    for event, unwanted in [("beforeprint", ":not([open])"), ("afterprint", "[open]")]:
        page.evaluate(f"dispatchEvent(new Event('{event}'))")
        assert page.locator(f"details.answer{unwanted}").count() == 0
    assert page.locator("details.answer").count() > 0
