"""Faults that stop no process, under a real Prometheus and Alertmanager. Only the wall clock is made up."""

from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.rates.scenarios import Scenario, started
from schemas.times import US_PER_DAY, US_PER_SECOND
from stream.metrics import freshness, warnings
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.simulation.demo import demo_catalog
from tests.deploy.stack import watching
from tests.embedded.driving import wait_for
from tests.scenes import new_monitor

BLIND = {"OrbwatchSetsOld", "OrbwatchFewObjectsUpdating"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    metrics = Metrics("run")
    metrics.not_ready = None
    with (
        pytest.MonkeyPatch.context() as patch,
        serve_in_thread(metrics, "127.0.0.1", 0) as server,
        watching(tmp_path_factory.mktemp("faults"), [server.url.rpartition(":")[2]]) as stack,
    ):
        patch.setattr(warnings, "LEAST_LISTED_S", 0)

        def show(monitor, now_us):
            patch.setattr(freshness, "time", SimpleNamespace(time=lambda: now_us / US_PER_SECOND + 4))
            metrics.show_state(monitor)

        def settles(having=(), without=()):
            wait_for(lambda: (firing := stack.firing()) >= {"OrbwatchWatchdog", *having} and firing.isdisjoint(without))

        yield SimpleNamespace(stack=stack, show=show, settles=settles)


@pytest.fixture(scope="module")
def sets():
    """They end while a rendezvous is under way."""
    demo = demo_catalog(object_count=30)
    return demo.sets[demo.sets["known_us"] < demo.rendezvous.first_close_day * US_PER_DAY]


def split(sets, days_before_end):
    return np.split(
        sets.copy(), [np.searchsorted(sets["known_us"], sets["known_us"][-1] - days_before_end * US_PER_DAY)]
    )


@pytest.mark.parametrize("fast_days", [12, 365])
def test_a_fast_clock_pages_while_it_lasts_and_the_warnings_come_once_it_is_right(site, sets, fast_days):
    monitor, (history, live) = new_monitor(), split(sets, 8)
    monitor.process(history, "replay")
    live["known_us"][:5] += fast_days * US_PER_DAY
    monitor.process(live[:5], "live")
    site.show(monitor, live["known_us"][4])
    site.settles(having=BLIND, without=["OrbwatchPairWarning"])

    monitor.process(live[5:], "live")
    site.show(monitor, live["known_us"][-1])
    site.settles(having=["OrbwatchPairWarning"], without=[*BLIND, "OrbwatchClockWrong"])
    assert "clock" in site.stack.alert("OrbwatchSetsOld")["annotations"]["summary"]


@pytest.mark.parametrize("fault", ["thinned", "behind"])
def test_a_feed_that_looks_busy_and_is_not_pages_as_critical(site, sets, fault):
    monitor, (history, live) = new_monitor(), split(sets, 15)
    monitor.process(history, "replay")
    site.show(monitor, history["known_us"][-1])
    site.settles(without=BLIND)
    if fault == "thinned":
        live = live[live["norad_id"] >= np.unique(live["norad_id"])[-2]]
    else:
        live["known_us"] += 8 * US_PER_DAY
    monitor.process(live, "live")
    site.show(monitor, live["known_us"][-1])
    site.settles(having=BLIND)
    assert {site.stack.alert(name)["labels"]["severity"] for name in BLIND} == {"critical"}


def test_a_rate_warning_is_quiet_through_an_outage_and_fires_and_resolves_on_a_rise(site):
    def surge_for_ten_days(craft, usual, days):
        craft["keeping_burns_per_day"] = usual["keeping_burns_per_day"] * (3 if days < 10 else 1)

    scenario = Scenario(surge_for_ten_days, days_before=55, days_after=30, others=0)
    sky, sets = scenario.catalog()
    days = sets["known_us"] // US_PER_DAY - scenario.onset_day
    monitor, is_fed = started(sky), (days < -12) | (days >= -9)

    def advance(first_day, last_day):
        part = sets[is_fed & (days >= first_day) & (days <= last_day)]
        monitor.process(part, "live")
        site.show(monitor, part["known_us"][-1])

    advance(-scenario.days_before, -13)
    for day in (-9, -6, -3):
        advance(day, day + 2)
        site.stack.let_pass(0.5)
    assert not site.stack.delivered("OrbwatchOwnerRate")
    advance(0, 9)
    assert "rate_rise" in site.stack.alert("OrbwatchOwnerRate")["annotations"]["summary"]
    assert not site.stack.delivered("OrbwatchOwnerRate", "resolved")
    advance(10, scenario.days_after)
    site.stack.alert("OrbwatchOwnerRate", "resolved")
