"""An explorer in a page opened from disk."""

import pytest
from explorer_gallery import gallery
from playwright.sync_api import expect

from flexreg_lab.explorers.assets import script, stylesheet


@pytest.fixture
def address(tmp_path):
    path = tmp_path / "gallery.html"
    head = (
        '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    )
    assets = f"<style>{stylesheet()}</style><script>{script('stored')}</script>"
    path.write_text(head + assets + gallery().to_html(), "utf-8")
    return path.as_uri()


def test_the_keyboard_reaches_the_right_frame(page, address):
    page.goto(address)
    readouts = page.locator(".explorer-readouts")
    expect(readouts).to_have_text("Setting: power 2")
    page.get_by_label("Power", exact=True).press("End")
    expect(readouts).to_have_text("Setting: power 3")
    page.get_by_label("power", exact=True).press("ArrowRight")
    expect(readouts).to_have_text("Setting: wave 3")
    assert page.problems == []


def test_a_point_is_drawn_where_its_axes_say(page, address):
    page.goto(address)
    area = page.locator(".explorer-marks").first
    dot = area.locator("circle").nth(4)  # x = 0.5, y = 0.25
    across = float(dot.get_attribute("cx")) / float(area.get_attribute("width"))
    down = float(dot.get_attribute("cy")) / float(area.get_attribute("height"))
    assert (across, 1 - down) == pytest.approx((0.5, 0.25))


def test_labels_stay_text(page, address):
    page.goto(address)
    expect(page.get_by_text("<b>Curve</b>")).to_be_visible()
    expect(page.get_by_text("</script> & words")).to_be_visible()
    expect(page.locator(".explorer-picture")).to_have_attribute("aria-label", gallery().alt)


def test_touch_on_a_phone(browser, address):
    phone = browser.new_page(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    phone.goto(address)
    phone.get_by_label("Power", exact=True).tap(position={"x": 3, "y": 12})
    phone.get_by_label("wave").tap()
    expect(phone.locator(".explorer-readouts")).to_have_text("Setting: wave 1")
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.close()


def test_full_screen_holds_the_controls_and_the_whole_picture(page, address):
    page.goto(address)
    page.get_by_role("button", name="Full screen").click()
    expect(page.get_by_role("button", name="Leave full screen")).to_be_in_viewport(ratio=1)
    expect(page.locator(":fullscreen input[type=range]")).to_be_in_viewport(ratio=1)
