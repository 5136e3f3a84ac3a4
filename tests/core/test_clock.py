"""Wrong clocks and wrong dates neither carry stream time off nor blind the monitor."""

from functools import cache

import numpy as np
import pytest

from monitor.catalog.records import Admission
from monitor.engine import Monitor
from schemas.elsets import arrival_bounds, in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY, impulses
from stream.simulation.demo import demo_catalog
from stream.simulation.sky import Sky
from tests.scenes import WEIGHTS, new_monitor, scattered

FAULT_US = (START_DAY + 18) * US_PER_DAY


@cache
def scene():
    """The sets before the fault, five new ones at it, and the rest, which hold a plane change and a rendezvous."""
    sets = demo_catalog(object_count=40).sets
    at = np.searchsorted(sets["known_us"], FAULT_US)
    return np.split(sets, [at, at + 5])


def warnings_of(monitor, sets, mode):
    events = [
        e for arrival in np.split(sets, arrival_bounds(sets)[1:-1]) for e in monitor.process(arrival, mode).events
    ]
    return {event.message["subject"] for event in events if event.message["data"]["severity"] != "info"}


@cache
def control_warnings():
    found = warnings_of(new_monitor(), np.concatenate(scene()), "replay")
    assert found >= {"90005", "90001-90002"}
    return found


def started():
    monitor = new_monitor()
    monitor.process(scene()[0], "replay")
    return monitor


def shifted(sets, known_days, epoch_days=0):
    sets = sets.copy()
    sets["known_us"] += round(known_days * US_PER_DAY)
    sets["epoch_us"] += round(epoch_days * US_PER_DAY)
    return sets


@pytest.mark.parametrize("fast_days", [0.5, 2, 12, 365])
def test_a_fast_clock_that_is_corrected_costs_no_warning(fast_days):
    monitor, (_, five, later) = started(), scene()
    output = monitor.process(shifted(five, fast_days), "live")
    assert set(output.outcomes["admission"]) == {Admission.ACCEPTED}
    assert output.sets["known_us"].max() == monitor.stream_time_us < FAULT_US + 3 * US_PER_DAY
    assert warnings_of(monitor, later, "live") == control_warnings()
    assert monitor.stream_time_us == later["known_us"][-1]


@pytest.mark.parametrize("mode", ["live", "replay"])
@pytest.mark.parametrize("ahead_days", [12, 365])
def test_a_state_that_is_already_ahead_recovers(monkeypatch, mode, ahead_days):
    monitor, (_, five, later) = started(), scene()
    meanwhile, later = np.split(later, [np.searchsorted(later["known_us"], FAULT_US + US_PER_DAY)])
    with monkeypatch.context() as credulous:  # as release 0.1.0 was
        credulous.setattr("monitor.clock.Clock.trusts", lambda *_: True)
        monitor.process(shifted(five, ahead_days), mode)
        monitor.process(meanwhile, mode)
    assert monitor.stream_time_us > FAULT_US + 11 * US_PER_DAY
    monitor = Monitor.restore(monitor.snapshot(), monitor.settings, WEIGHTS)
    assert warnings_of(monitor, later, mode) == control_warnings()
    assert (monitor.stream_time_us, monitor.object_count) == (later["known_us"][-1], 40)


def test_a_warning_that_opened_while_the_state_was_ahead_still_calms_down(monkeypatch):
    craft = scattered(6, "GEO")
    craft["sets_per_day"] = 2
    sets = Sky(craft, 1, impulses(90_001, START_DAY + 35, 3.0), bad_set_share=0).sets(60)
    cuts = np.searchsorted(sets["known_us"], (START_DAY + np.array([34, 41])) * US_PER_DAY)
    monitor, (before, meanwhile, later) = new_monitor(), np.split(sets, cuts)
    monitor.process(before, "live")
    with monkeypatch.context() as credulous:
        credulous.setattr("monitor.clock.Clock.trusts", lambda *_: True)
        credulous.setattr("monitor.alerts.lifecycle.OLDEST_LIVE_NEWS_H", np.inf)
        monitor.process(shifted(meanwhile, 40), "live")
    assert [alert["subject"] for alert in monitor.open_alerts()] == ["90001"]
    monitor.process(later, "live")
    assert monitor.open_alerts() == []


@pytest.mark.parametrize(("known_days", "epoch_days"), [(240, 0), (73 * 365, 0), (240, 240), (6, 6)])
def test_one_record_with_a_wrong_date_does_not_spoil_the_next_replay(known_days, epoch_days):
    monitor, (_, five, later) = started(), scene()
    lone = five[five["norad_id"] > 90_005][-1:]
    monitor.process(shifted(lone, known_days, epoch_days), "replay")
    assert monitor.stream_time_us < FAULT_US + 7 * US_PER_DAY
    assert warnings_of(monitor, later, "replay") == control_warnings()
    assert monitor.stream_time_us == later["known_us"][-1]


def test_a_real_gap_is_crossed_although_each_set_comes_alone():
    monitor, later = started(), shifted(scene()[2][:80], 100, 100)
    later["known_us"] = later["epoch_us"]
    admissions = monitor.process(in_arrival_order(later), "replay").outcomes["admission"]
    assert admissions.tolist() == [Admission.TOO_FAR_AHEAD] + [Admission.ACCEPTED] * 79


def test_older_history_with_other_objects_does_not_set_the_clock_back():
    monitor, older = started(), scene()[0][:60].copy()
    older["norad_id"] += 1000
    time_us = monitor.stream_time_us
    assert monitor.process(older, "replay").rewound_to_us is None
    assert monitor.stream_time_us == time_us


def test_an_old_file_that_arrives_live_is_dated_by_its_sets_and_pages_nobody():
    sets = np.concatenate(scene())
    early, late = np.split(sets, [np.searchsorted(sets["known_us"], (START_DAY + 22) * US_PER_DAY)])
    monitor = new_monitor()
    monitor.process(early, "replay")
    assert warnings_of(monitor, shifted(late, 135), "live") == set()
    assert abs(monitor.stream_time_us - late["epoch_us"].max()) < US_PER_DAY
