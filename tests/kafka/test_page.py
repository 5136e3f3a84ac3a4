"""The page and the answers over a broker."""

import json

from schemas.times import US_PER_DAY
from tests.page.scenes import MOVER, sky_sets
from tests.page.support import chromium, tab, visit_the_answers


def test_the_page_and_the_commands_answer_from_the_topics(deployment):
    sets = sky_sets()
    deployment.publish([sets[sets["known_us"] > sets["known_us"].max() - 45 * US_PER_DAY]])
    deployment.drain(deployment.worker())
    view = deployment.start("view", "--port", 0)
    url = view.says(r"The page is at (\S+)")[1]
    with chromium() as browser, tab(browser, url) as page:
        visit_the_answers(page, url)
    printed = [json.loads(line) for line in deployment.run("belt", "--json").splitlines() if line.startswith("{")]
    assert printed == json.loads(view.get("/api/belt")[1])
    assert [each["status"] for each in printed if each["norad_id"] == MOVER] == ["drifting"]
