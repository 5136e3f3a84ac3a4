"""In a real Chromium, while a monitor is writing."""

import re

import numpy as np
from playwright.sync_api import expect

from benchmarks.state.crashes import ending_now
from schemas.times import US_PER_DAY
from tests.embedded.driving import service, write_sets
from tests.page.scenes import DAYS, sky_sets
from tests.page.support import tab, visit_the_answers


def test_a_live_feed_with_an_old_file_says_so_until_new_sets_come(browser, tmp_path):
    sets = sky_sets()
    sets = ending_now(sets[sets["known_us"] >= sets["known_us"].max() - (DAYS - 45) * US_PER_DAY])
    is_old = sets["known_us"] < sets["known_us"].max() - 9.5 * US_PER_DAY
    write_sets(tmp_path / "in" / "old.jsonl", sets[is_old])
    arguments = "run", "--state", tmp_path / "state", "--watch", tmp_path / "in"
    with service(tmp_path / "log", *arguments) as (_, url), tab(browser, url) as page:
        page.clock.install()
        page.goto(url)

        def shows(selector, text):
            for _ in range(240):
                if text in page.locator(selector).inner_text():
                    return
                page.clock.fast_forward(60_000)
                page.wait_for_timeout(250)
            expect(page.locator(selector)).to_contain_text(text)

        shows("#status", f"data through {np.datetime64(int(sets['epoch_us'][is_old].max()), 'us').astype('M8[D]')}")
        expect(page.locator("#outage")).to_contain_text(re.compile(r"element set .*1[01] days"))
        write_sets(tmp_path / "in" / "new.jsonl", sets[~is_old])
        shows("#status", "12 objects")
        expect(page.locator("#outage")).to_have_text(re.compile(r"^\s*$"))
        visit_the_answers(page, url)
