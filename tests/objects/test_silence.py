import numpy as np
import pytest

from monitor.engine import Monitor
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY
from stream.simulation.sky import Sky
from tests.scenes import WEIGHTS, new_monitor, object_stories, scattered, standing_maneuvers

FIRST = 90_001


def without(sets, first_day, last_day, norad_ids):
    day = sets["known_us"] / US_PER_DAY - START_DAY
    return sets[~((first_day < day) & (day < last_day) & np.isin(sets["norad_id"], norad_ids))]


def of_kind(stories, kind):
    return [story for story in stories if story[0]["kind"] == kind]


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
