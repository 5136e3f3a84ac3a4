"""The page in a real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.support import CHASER, FORMULA_NAME, PLANE_CHANGER, SCRIPT_NAME, TARGET, fetch, serving, tab

A4_TEXT_WIDTH = 718  # in pixels, with margins of 1 cm
ANSWERS = ["belt", "brief", f"near/{CHASER}", "export"]
PHONE = {"width": 360, "height": 640}


@pytest.fixture
def page(browser, site):
    with tab(browser, site) as page:
        yield page


def plot_titles(page):
    return [plot.get_attribute("aria-label") for plot in page.locator("figure svg").all()]


def test_from_the_alert_list_to_the_pairs_plots(page, site):
    page.goto(site)
    page.locator("article", has_text="pair ·").get_by_role("link", name=SCRIPT_NAME).first.click()
    expect(page.locator("h1")).to_have_text(f"{SCRIPT_NAME} and {FORMULA_NAME}")
    assert {"Range", "Relative track", "PairWatch score"} <= set(plot_titles(page))
    range_plot = page.locator("figure", has=page.get_by_role("img", name="Range"))
    expect(range_plot).to_contain_text("forecast")
    assert range_plot.locator("svg").bounding_box()["height"] > 150
    assert page.locator("script").count() == 0

    page.get_by_role("link", name="This pair now").click()
    expect(page).to_have_url(f"{site}/pairs/{TARGET}-{CHASER}")
    page.get_by_role("link", name=FORMULA_NAME, exact=True).first.click()
    expect(page.locator(".identity")).to_contain_text("fleet <b>ours")
    assert {"Mean altitude", "Inclination", "Anomalous elements"} <= set(plot_titles(page))
    page.locator("table", has_text="PairWatch score").get_by_role("link", name=SCRIPT_NAME).click()
    expect(page).to_have_url(f"{site}/pairs/{TARGET}-{CHASER}")


def test_search_and_filters(page, site):
    page.goto(f"{site}/events")
    expect(page.locator("#events")).to_contain_text("SIM-5")
    page.get_by_label("Fleet").select_option("<b>ours")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#events")).not_to_contain_text("SIM-5")
    expect(page.locator("#events")).to_contain_text(FORMULA_NAME)

    page.get_by_role("searchbox").fill("sim-")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="SIM-5").click()
    expect(page).to_have_url(f"{site}/objects/{PLANE_CHANGER}")
    page.get_by_role("searchbox").fill('"><script>alert(2)</script>')
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text('No object is called “"><script>alert(2)</script>”')


def test_every_page_fits_a_phone_and_opens_with_the_notices(page, site, pair_event_id):
    page.set_viewport_size(PHONE)
    for path in ["", "events", f"events/{pair_event_id}", f"objects/{CHASER}", "rates", "search?q=sim", *ANSWERS]:
        page.goto(f"{site}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        notice = page.locator(".notice")
        expect(notice).to_be_in_viewport(ratio=1)
        expect(notice).to_contain_text(re.compile("Simulated data.*not collision screening", re.DOTALL))


def test_a_groups_name_is_not_broken_within_a_word_on_a_phone(page, site):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/rates")
    name = page.get_by_role("link", name="communications", exact=True)
    assert name.evaluate("link => link.getClientRects().length") == 1


def test_a_report_opens_from_a_file_and_prints(browser, site, pair_event_id, tmp_path):
    report = tmp_path / "report.html"
    report.write_text(fetch(site, f"/events/{pair_event_id}/report.html").text)
    with tab(browser, report.as_uri()) as page:
        page.goto(report.as_uri())
        assert "Relative track" in plot_titles(page)
        assert page.locator("a, script").count() == 0
        expect(page.get_by_role("heading", name=f"Element sets of {SCRIPT_NAME}")).to_be_visible()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
        assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH
        assert page.pdf().startswith(b"%PDF")


def test_from_a_rate_alert_to_the_objects_behind_it(browser, surge_store):
    with serving(surge_store) as url, tab(browser, url) as page:
        page.goto(f"{url}/rates")
        page.locator("article", has_text="warning").get_by_role("link").click()
        assert "Maneuvers" in plot_titles(page)
        page.locator("table", has_text="Usual").get_by_role("link").first.click()
        expect(page).to_have_url(re.compile(r"/objects/\d+\?since=2026-01-.*&until=2026-02-"))
        assert "Mean altitude" in plot_titles(page)
