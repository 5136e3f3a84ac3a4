import numpy as np
import pytest

from monitor.engine import Monitor
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY
from stream.simulation.sky import Sky
from tests.objects.scenes import FIRST, of_kind, without
from tests.scenes import WEIGHTS, new_monitor, object_stories, scattered, standing_maneuvers


@pytest.mark.parametrize(("protected", "severity"), [(False, "info"), (True, "warning")])
def test_an_object_is_stale_until_its_sets_return(protected, severity):
    sets = without(Sky(scattered(8), 1).sets(40), 20, 32, [FIRST])
    fleets = {"ours": {"norad_ids": [FIRST], "protected": protected}}

    [story] = of_kind(object_stories(sets, fleets=fleets), "stale")
    assert [(data["state"], data["severity"]) for data in story] == [("opened", severity), ("closed", severity)]
    assert story[0]["objects"][0]["norad_id"] == FIRST


@pytest.mark.parametrize("lost_objects", [60, 119, 120])
def test_a_failing_feed_makes_nothing_stale(lost_objects):
    craft = scattered(120)
    craft["sets_per_day"] = 8
    sets = without(Sky(craft, 1).sets(25), 10, 22, craft["norad_id"][:lost_objects])

    assert of_kind(object_stories(sets), "stale") == []


def test_a_protected_object_is_stale_though_most_of_the_feed_has_stopped():
    craft = scattered(120)
    sets = without(Sky(craft, 1).sets(25), 10, 26, craft["norad_id"][:117])

    [story] = of_kind(object_stories(sets, fleets={"ours": {"norad_ids": [FIRST], "protected": True}}), "stale")
    assert (story[0]["objects"][0]["norad_id"], story[0]["severity"]) == (FIRST, "warning")


def test_an_object_goes_stale_again_after_one_set():
    sets = Sky(scattered(8), 1).sets(55)
    lone = sets[(sets["norad_id"] == FIRST) & (sets["known_us"] > (START_DAY + 38) * US_PER_DAY)][:1]
    sets = in_arrival_order(np.concatenate([without(sets, 20, 56), lone]))

    assert [story[-1]["state"] for story in of_kind(object_stories(sets), "stale")] == ["closed", "opened"]


def test_a_reentry_is_a_decay_and_no_maneuver():
    craft = scattered(5, altitude_km=np.array([290.0, 700, 700, 700, 700]), bstar=6e-4)
    sets = Sky(craft, 1, bad_set_share=0).sets(60)
    last = np.flatnonzero(sets["norad_id"] == FIRST)[-1]
    sets["mean_motion_rev_per_day"][last] = 16.33  # the simulator stops above 200 km

    stories = object_stories(sets)
    [story] = of_kind(stories, "decay")
    assert "reentered" in story[-1]["summary"]
    assert not standing_maneuvers(stories) and not of_kind(stories, "stale")


def test_a_long_silent_object_is_retired_and_its_row_reused():
    craft = scattered(6)
    craft["silent_day"][0] = START_DAY + 10
    craft["orbit"]["epoch_day"][5] = START_DAY + 75
    monitor = new_monitor()

    events = monitor.process(Sky(craft, 1).sets(80), "simulated").events

    assert (monitor.object_count, monitor.tracks.row_count) == (5, 5)
    assert [e.message["data"]["state"] for e in events if e.message["data"]["kind"] == "stale"] == ["opened", "closed"]
    for one in (Monitor.restore(monitor.snapshot(), monitor.settings, WEIGHTS), monitor):
        assert [score.subject for score in one.take_scores() if score.message is None] == [str(FIRST)]
