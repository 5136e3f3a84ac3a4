import re
import threading
import time
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import numpy as np
import pytest
from markupsafe import escape

from schemas.settings.root import Settings
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page import app
from stream.page.list_views import EVENTS_A_PAGE
from stream.reports import plots
from stream.storage.folder import state_file
from tests.archive.support import Store, message, named
from tests.page.scenes import belt_sets
from tests.page.support import CHASER, TARGET, fetch, serving
from tests.released.state import unpack_state


def event_numbers(text):
    return [int(event_id, 16) for event_id in re.findall(r'href="\./events/([0-9a-f]{16})"', text)]


def test_open_alerts_come_by_severity_then_newest_first_and_ended_ones_after(tmp_path):
    store = Store(tmp_path)
    store.add(message(1, day=1), message(2, day=0, severity="critical"), message(3, day=2), message(4, severity="info"))
    store.add(message(5), message(5, 2, day=3, state="closed", severity="info", summary="It is over"))
    with serving(store) as url:
        opened, ended = fetch(url, "/").text.split("Recently ended")
    assert (event_numbers(opened), event_numbers(ended)) == ([2, 3, 1], [5])
    assert "1 critical, 2 warning" in opened
    assert "SAT-90001 moved" in ended


def test_paging_keeps_the_filter_and_loses_no_event(tmp_path):
    store = Store(tmp_path)
    store.add(*(message(n, objects=[n] if n % 2 else [n, 999]) for n in range(1, 3 * EVENTS_A_PAGE)))
    with serving(store) as url:
        first = fetch(url, "/events?type=Object").text
        following = re.search(r'href="([^"]+)">Next', first)[1].replace("&amp;", "&")
        second = fetch(url, f"/events{following}").text
    assert sorted(event_numbers(first + second)) == list(range(1, 3 * EVENTS_A_PAGE, 2))


def test_an_empty_archive_and_an_event_with_no_sets_still_have_pages(tmp_path):
    store = Store(tmp_path)
    with serving(store) as url:
        assert [fetch(url, path).status for path in ("/", "/events", "/rates", "/search")] == [200] * 4
        store.add(message(1), message(2, objects=[1, 2]))
        for event in (1, 2):
            assert "too few element sets" in fetch(url, f"/events/{event:016x}").text


@pytest.mark.parametrize(("mode", "age_days", "warns"), [("live", 0.1, False), ("live", 2, True), ("replay", 2, False)])
def test_a_live_page_says_when_its_data_has_stopped(tmp_path, demo_store, mode, age_days, warns):
    store, sets = Store(tmp_path), demo_store.sets[:1].copy()
    sets["known_us"] = (time.time() - age_days * 86_400) * 1e6
    store.writer.add_sets(sets, mode)
    store.connection.commit()
    with serving(store) as url:
        text = fetch(url, "/").text
    assert ("No new element set for 2 days" in text, "Replayed history" in text) == (warns, mode == "replay")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/objects/7", 404, "no element set of object 7"),
        ("/objects/99999999999999999999", 404, "no page"),
        (f"/pairs/{TARGET}-{TARGET}", 404, "two different objects"),
        (f"/events/{'0' * 16}", 404, "no event"),
        (f"/objects/{TARGET}/range.csv", 404, "no page"),
        (f"/objects/{TARGET}?days=0", 400, "from 1 to 730"),
        ("/?severity=loud", 400, "severity"),
        ("/?page=x", 400, "whole number"),
        ("/search?q=" + "x" * 300, 400, "at most 200"),
        ("/rates?group=nobody", 404, "no group"),
    ],
)
def test_a_wrong_address_names_its_fault(site, path, status, cause):
    reply = fetch(site, path)
    assert (reply.status, cause in reply.text) == (status, True)


@pytest.mark.parametrize(
    ("query", "target"),
    [
        (f"0{CHASER}", f"objects/{CHASER}"),
        ("%3D1%2B1", f"objects/{TARGET}"),
        ("2024-995", f"objects/{TARGET}"),
        (f"{CHASER}+{TARGET}", f"pairs/{CHASER}-{TARGET}"),
        ("00000000000000AB.3", "events/00000000000000ab"),
    ],
)
def test_a_search_with_one_answer_goes_straight_there(site, query, target):
    assert fetch(site, f"/search?q={query}").getheader("Location") == f"./{target}"


def test_a_plot_does_not_depend_on_what_was_drawn_before(site, pair_event_id):
    paths = [f"/events/{pair_event_id}", "/pairs/90003-90004?days=3", "/objects/90005", f"/objects/{CHASER}?days=3"]
    paths += ["/rates", "/rates?group=owner:SIMA"]
    drawn_anew = {}
    for path in paths:
        plots._spare_axes.clear()
        drawn_anew[path] = fetch(site, path).text
        assert "<svg" in drawn_anew[path]
    assert [path for path in paths if fetch(site, path).text != drawn_anew[path]] == []


def test_links_stay_below_a_proxys_path(site, pair_event_id):
    for path in ("/", f"/events/{pair_event_id}", "/no/such/page/"):
        targets = re.findall(r'<(?:a|form)\b[^>]*\b(?:href|action)="([^"]*)"', fetch(site, path).text)
        assert len(targets) > 4
        assert all(
            urlsplit(urljoin(f"http://proxy/orbwatch{path}", each)).path.startswith("/orbwatch/") for each in targets
        )


def test_the_page_is_read_only_and_answers_to_its_own_names_only(demo_store):
    with serving(demo_store, public_url="https://ops.example/orbwatch") as url:
        assert fetch(url, "/", "POST").status == 405
        for host, status in [("localhost:1", 200), ("[::1]:80", 200), ("OPS.example", 200), ("other.example", 421)]:
            assert fetch(url, "/search", Host=host).status == status


def test_the_page_warms_up_as_soon_as_the_monitor_is_ready_and_no_sooner(tmp_path, monkeypatch):
    path, metrics, warmed = Store(tmp_path).path, Metrics("run"), threading.Event()
    monkeypatch.setattr(app, "warm_up", warmed.set)
    with serve_in_thread(metrics, "127.0.0.1", 0, lambda server: app.add_page(server, path, Settings())):
        assert not warmed.wait(3 * app.READY_POLL_S)
        metrics.not_ready = None
        assert warmed.wait(5)


def test_an_old_file_that_has_just_come_is_not_taken_for_todays_data(tmp_path):
    store, sets = Store(tmp_path), belt_sets(1, "ONE", [(0, 0), (1, 0)])
    sets["known_us"] = time.time() * 1e6
    store.writer.add_sets(sets, "live")
    store.add()
    with serving(store) as url:
        text = fetch(url, "/").text
    assert "with data through 2026-04-01 00:00 UTC" in text
    assert "The newest element set is" in text


def test_a_feed_of_which_little_is_left_and_a_new_message_about_old_sets_say_so(tmp_path):
    store = Store(tmp_path)
    for number in range(1, 6):
        store.writer.add_sets(
            belt_sets(number, "SAT", [(0, number), (1, number)], np.arange(10.0 + 30 * (number == 5))), "replay"
        )
    store.add(message(1, objects=[named(1) | {"set_age_h": 30 * 24}], day=39))
    with serving(store) as url:
        text = fetch(url, "/").text
    assert "Only 1 of 5 objects have an element set" in text
    assert "From element sets of 2026-01-10" in text
    assert "unknown, as no element set has come since 2026-01-10" in text


def test_what_the_first_release_stored_is_shown(tmp_path):
    sorts = {(each["data"]["kind"], each["data"]["severity"]): each for each in unpack_state(tmp_path)}
    with serving(SimpleNamespace(path=state_file(tmp_path))) as url:
        for each in sorts.values():
            assert escape(each["data"]["summary"]) in fetch(url, f"/events/{each['data']['event_id']}").text
        assert "Before 2026-" in fetch(url, "/objects/90001").text
        assert all('class="card warning"' in fetch(url, path).text for path in ("/", "/brief"))
