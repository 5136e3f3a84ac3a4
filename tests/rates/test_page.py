import re

import pytest

from benchmarks.rates.scenarios import Scenario, burns_tripled
from schemas.settings.root import Settings
from tests.page.conftest import replayed
from tests.page.support import fetch, serving


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    sky, sets = Scenario(burns_tripled, others=0).catalog()
    store = replayed(tmp_path_factory.mktemp("surge"), sets, sky.satcat, sky.missions, Settings())
    with serving(store) as url:
        yield url, next(each["data"] for each in reversed(store.alerts) if each["subject"] == "owner:SIMW")


def test_a_warning_is_shown_with_its_baseline_and_never_beside_other_figures(site):
    url, data = site
    for path in ("/rates?group=owner:SIMW", f"/events/{data['event_id']}"):
        page = fetch(url, path).text
        assert f"baseline, {data['baseline_start_time'][:10]} to" in page
        assert f"its level, {100 * data['baseline_rate']:.3g}%" in page
    page = fetch(url, "/rates").text
    tables = "".join(re.findall(r"<table.*?</table>", page, re.DOTALL))
    assert data["summary"] in page and "SIMW" in tables and "warning" not in tables


def test_the_page_keeps_to_the_days_that_were_chosen(site):
    url, data = site
    before = fetch(url, "/rates?since=2026-01-15&until=2026-02-10").text
    assert "from 2026-02-04 to 2026-02-10, and in parentheses from 2026-01-15" in before
    assert data["summary"] not in before and "--since 2026-01-15 --until 2026-02-10" in before
    assert data["summary"] in fetch(url, "/rates?since=2026-02-11").text
    for query in ("since=2027-01-01", "until=2020-01-01", "until=2020-01-01&group=SIMW"):
        assert "no counts for those days" in fetch(url, f"/rates?{query}").text
