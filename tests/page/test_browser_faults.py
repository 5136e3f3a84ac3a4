"""In a real Chromium: the page gives no false all-clear, dates its figures, and keeps its evidence."""

import re

import pytest
from playwright.sync_api import expect

from tests.archive.support import Store, message
from tests.page.scenes import FAR, HOLDER, IMAGER, MOVER, NEIGHBOR, PLANE_MATE, SILENT, STOPPER, belt_sets
from tests.page.support import serving, tab


@pytest.fixture
def page(browser, sky_site):
    with tab(browser, sky_site) as page:
        yield page


def filtered(page, **fields):
    for label, text in fields.items():
        page.get_by_label(label.replace("_", " ").capitalize(), exact=True).fill(text)
    page.get_by_role("button", name=re.compile("Filter|Show|Prepare")).click()


def searched(page, text):
    page.get_by_role("searchbox").fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page.url


def test_a_filter_takes_names_says_what_it_understood_and_refuses_the_unknown(page, sky_site):
    page.goto(sky_site)
    filtered(page, owner="Russia")
    expect(page.locator("#events article")).to_have_count(2)
    expect(page.locator("#understood")).to_have_text("Owner “Russia” is Russia (CIS), with 1 object.")
    filtered(page, owner="", object="mover2589")
    expect(page.locator("#understood")).to_contain_text(f"MOVER 2589 ({MOVER})")
    expect(page.locator("#events article")).to_have_count(2)

    filtered(page, object="retierd")
    expect(page.get_by_role("alert")).to_have_text("No object is known as “retierd”. Did you mean RETIRED?")
    expect(page.locator("main")).not_to_contain_text("No open alert")
    page.go_back()
    expect(page.get_by_label("Object", exact=True)).to_have_value("mover2589")

    page.goto(f"{sky_site}/?page=2")
    expect(page.locator("#events article")).to_have_count(5)
    page.get_by_label("Fleet").select_option("added later")
    filtered(page)
    expect(page.locator("#events article")).to_contain_text(["RETIRED left the belt"])


def test_old_figures_are_dated_and_the_present_stands_beside_them(page, sky_site):
    page.goto(sky_site)
    card = page.locator("article", has_text="FAR holds under 170 km")
    expect(card).to_contain_text(re.compile(r"As of 2026-01-16 00:00 UTC:.*Now: 28,8\d\d km apart", re.DOTALL))
    card.get_by_role("link").click()
    expect(page.locator("#now")).to_contain_text(re.compile(r"Closest in the next 3 days.*at 2026-04-0", re.DOTALL))
    expect(page.locator("main")).not_to_contain_text("Closest ahead")
    expect(page.locator("table", has_text="Delta-v")).to_contain_text(re.compile(r"0\.38 m/s.*3\.6 m/s", re.DOTALL))

    page.goto(f"{sky_site}/objects/{SILENT}?days=60")
    expect(page.get_by_role("status").first).to_contain_text("No element set of SILENT has come since 2026-01-20")
    expect(page.get_by_role("heading", name="From 2026-01-01 to 2026-01-20")).to_be_visible()


def test_lists_and_plots_take_a_first_and_a_last_day(page, sky_site):
    page.goto(f"{sky_site}/events?severity=info")
    dates = page.locator("#events .end").all_inner_texts()
    assert len(dates) == 14
    assert dates == sorted(dates, reverse=True)
    filtered(page, first_day="2026-01-16", last_day="2026-01-23")
    expect(page.locator("#events .end")).to_contain_text(["2026-01-23", "2026-01-16"])

    page.goto(f"{sky_site}/objects/{NEIGHBOR}?days=365")
    expect(page.get_by_role("status")).to_have_text("The record begins on 2026-01-01.")
    filtered(page, first_day="2026-02-01", last_day="2026-02-28")
    expect(page.locator("table", has_text="Delta-v").locator("tbody tr")).to_have_count(2)
    with page.expect_download() as download:
        page.get_by_role("link", name="timeline.csv").click()
    assert re.findall(r'^"(2026-..-..)', download.value.path().read_text(), re.MULTILINE) == [
        "2026-02-13",
        "2026-02-27",
    ]


def test_no_line_crosses_weeks_without_sets(page, sky_site):
    for norad_id, strokes in ((HOLDER, 1), (FAR, 2)):
        page.goto(f"{sky_site}/objects/{norad_id}")
        line = (
            page.get_by_role("img", name="Inclination").locator("g > path[style^='fill: none'][style*='--blue']").first
        )
        assert line.get_attribute("d").count("M") == strokes


def test_search_allows_slips_and_leads_to_pairs(page, sky_site):
    page.goto(sky_site)
    for text in ("neighbor zarya", "24502A", "ZARYA"):
        assert searched(page, text) == f"{sky_site}/objects/{NEIGHBOR}"
    searched(page, "ZARAYA")
    expect(page.get_by_role("link", name="NEIGHBOR (ZARYA)")).to_be_visible()
    assert (
        searched(page, "mover 2589 and stopper")
        == searched(page, "mover2589 stopper")
        == f"{sky_site}/pairs/{MOVER}-{STOPPER}"
    )
    searched(page, "object c")
    expect(page.locator(".identity")).to_contain_text("also known as OBJECT C")
    page.get_by_label("Compare with").fill("imager")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="IMAGER-2").click()
    expect(page).to_have_url(f"{sky_site}/pairs/{MOVER}-{PLANE_MATE}")


def test_from_the_menu_to_the_belt_the_brief_near_and_an_export(page, sky_site):
    page.goto(sky_site)
    page.get_by_role("link", name="Belt", exact=True).click()
    expect(page.locator(".keys")).to_have_text("holdingdriftingadriftmoved and stoppedleft for the graveyard")
    expect(page.locator("tr", has_text="left 60.0°E")).to_contain_text(re.compile(r"HOLDER \d+ Apr.*NEIGHBOR"))
    page.locator("svg a", has_text="STOPPER").click()
    expect(page.locator(".life")).to_contain_text("170.0°E from 2026-01-01 to 2026-01-21, then 160.0°W")

    page.get_by_role("link", name="Brief").click()
    expect(page.locator("article").first).to_contain_text("1. MOVER 2589, HOLDER and FAR")
    expect(page.locator(".routine")).to_contain_text("1 upkeep burn by 1 object")

    page.get_by_role("link", name="Near", exact=True).click()
    filtered(page, object="imager 1")
    page.get_by_role("link", name="IMAGER-2").click()
    expect(page).to_have_url(f"{sky_site}/pairs/{PLANE_MATE}-{IMAGER}")

    page.get_by_role("link", name="Export").click()
    filtered(page, owner="China")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download burns.csv").click()
    assert download.value.path().read_text().count("STOPPER") == 2


def test_the_dark_theme_reaches_the_plots_and_print_stays_light_with_whole_dates(page, sky_site):
    def brightness(selector, name):
        color = page.locator(selector).first.evaluate(f"node => getComputedStyle(node).{name}")
        return sum(map(int, re.findall(r"\d+", color)[:3])) / 3

    page.emulate_media(color_scheme="dark")
    page.goto(f"{sky_site}/objects/{NEIGHBOR}")
    assert brightness("body", "backgroundColor") < 50 < 140 < brightness("figure svg text", "fill")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    assert brightness("body", "color") < 50
    assert page.locator("th:not(thead th)").count() == 0
    assert page.locator("td.nowrap a").first.evaluate("link => link.getClientRects().length") == 1


def test_the_list_renews_itself_keeps_text_and_focus_and_says_when_it_cannot(browser, tmp_path):
    store = Store(tmp_path)
    store.writer.add_sets(belt_sets(1, "ONE", [(0, 0), (1, 0)]), "replay")
    store.add(message(1, objects=[1]))
    with tab(browser, "http://127.0.0.1") as page:
        page.clock.install()
        with serving(store) as url:
            page.goto(url)
            page.get_by_label("Owner").fill("half a wo")
            page.get_by_role("link", name="SAT-1 moved").focus()
            store.add(message(2, objects=[2], severity="critical"))
            page.clock.fast_forward(60_000)
            expect(page.locator("#events article")).to_have_count(2)
            expect(page.get_by_label("Owner")).to_have_value("half a wo")
            expect(page.get_by_role("link", name="SAT-1 moved")).to_be_focused()
        page.clock.fast_forward(60_000)
        expect(page.get_by_role("alert")).to_contain_text("This list is not being updated")
