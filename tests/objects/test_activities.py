import re
from itertools import groupby

import numpy as np
import pytest

from benchmarks.objects.audit import disagreements
from monitor.engine import Monitor
from monitor.orbits.belt import DEG_PER_DAY_PER_KM, longitudes_and_drifts
from monitor.orbits.propagation import orbits_from_sets
from stream.simulation.craft import START_DAY, impulses, low_thrust
from tests.objects.scenes import BURN_DAY, FIRST, activities, flown, of_kind, without
from tests.scenes import WEIGHTS, messages, new_monitor, object_stories, scattered, standing_maneuvers, warned

SUN_SYNCHRONOUS_RAD = np.radians(98.19)  # at 700 km


def days_later(*days):
    return BURN_DAY + np.array(days)


def hohmann(day, m_per_s, regime="GEO"):
    return impulses(FIRST, day + np.array([0, 0.5 if regime == "GEO" else 0.034]), m_per_s / 2)


def kept_on_station(craft, days, free_days):
    """Every ten days a burn cancels the drift that SGP4's resonance would give it in the next five."""
    orders = impulses(FIRST, 0.0)[:0]
    for day in range(1, days, 10):
        orbit = orbits_from_sets(flown(craft, orders, days=day + 1))[-1:]
        wanted = -5 * DEG_PER_DAY_PER_KM * orbit["sma_km_per_day"] - longitudes_and_drifts(orbit)[0, 1]
        orders = np.append(orders, impulses(FIRST, START_DAY + day + 1, -2.84 * wanted))
    return flown(craft, orders, days=days + free_days)


def weekly(sets):
    return sets[np.unique(sets["known_us"] // (7 * 86_400_000_000), return_index=True)[1]]


def test_each_reboost_is_its_own_event_and_its_rhythm_is_named():
    stories = object_stories(flown(scattered(), impulses(FIRST, days_later(0, 7, 14, 21), 0.5), days=52))

    assert activities(stories) == ["upkeep"] * 4
    assert re.search(
        r"raised its orbit by 9\d0 m on 16 February .*, as it does about weekly", stories[-1][-1]["summary"]
    )


def test_two_large_reboosts_that_stay_under_a_climb_are_two_events():
    stories = object_stories(flown(scattered(), impulses(FIRST, days_later(0, 6), 2.0), days=48))

    assert activities(stories) == ["upkeep"] * 2
    assert [len(story[-1]["burns"]) for story in stories] == [1, 1]


@pytest.mark.parametrize(
    ("regime", "m_per_s", "activity"), [("LEO", 3, "climb"), ("LEO", -3, "descent"), ("MEO", 2, "climb")]
)
def test_a_staircase_is_one_event_from_its_first_burn(regime, m_per_s, activity):
    stories = object_stories(
        flown(scattered(regime=regime), impulses(FIRST, days_later(0, 4, 8, 12), m_per_s), days=52)
    )

    [story] = stories
    assert (story[-1]["state"], story[-1]["activity"], len(story[-1]["burns"])) == ("closed", activity, 4)
    assert story[-1]["burn_time"].startswith("2026-01-26")
    assert story[-1]["delta_v_m_per_s"]["value"] == pytest.approx(abs(4 * m_per_s), rel=0.1)
    assert not warned(stories)


def test_weeks_of_low_thrust_are_one_climb_that_keeps_its_figures_current():
    craft = scattered()
    [story] = object_stories(flown(craft, low_thrust(craft, START_DAY + 20, START_DAY + 45, 0.5), days=60))

    assert (story[-1]["activity"], story[-1]["low_thrust"], story[-1]["state"]) == ("climb", True, "closed")
    assert story[-1]["delta_v_m_per_s"]["value"] == pytest.approx(12.5, rel=0.1)
    heights_km = [data["change"]["semi_major_axis_km"] for data in story if data["activity"] == "climb"]
    assert len(set(heights_km)) >= 3 and len(story) <= 10


@pytest.mark.parametrize(("before_deg", "turn_deg", "activity"), [(-0.15, 0.3, "upkeep"), (-0.6, 0.8, "plane_change")])
def test_a_turn_that_keeps_an_orbit_sun_synchronous_is_upkeep(before_deg, turn_deg, activity):
    sets = flown(scattered(inclination_rad=SUN_SYNCHRONOUS_RAD + np.radians(before_deg)))
    sets["inclination_deg"][-2:] += turn_deg
    stories = object_stories(sets)

    assert activities(stories) == [activity]
    assert bool(warned(stories)) == (activity == "plane_change")


@pytest.mark.parametrize("thinned", [lambda sets: sets, weekly], ids=["two sets a day", "a set a week"])
def test_a_relocation_is_one_event_from_leaving_to_stopping(thinned):
    orders = np.concatenate([hohmann(BURN_DAY, -2.0), hohmann(BURN_DAY + 30, 2.0)])
    [story] = standing_maneuvers(object_stories(thinned(flown(scattered(regime="GEO"), orders, days=85))))

    warning, last = next(data for data in story if data["severity"] == "warning"), story[-1]
    assert re.search(r"left \d+\.\d°[EW] on 2[67] January and is drifting east at 0.[67]\d?° a day", warning["summary"])
    assert warning["drift_deg_per_day"] == pytest.approx(0.7, abs=0.06)
    assert (last["state"], last["activity"], last["severity"]) == ("closed", "relocation", "info")
    assert (last["longitude_deg"] - last["from_longitude_deg"]) % 360 == pytest.approx(21, abs=2)
    assert "stopped at" in last["summary"]


def test_each_reversal_warns_within_one_event():
    orders = np.concatenate([hohmann(BURN_DAY, 3.0), hohmann(BURN_DAY + 15, -6.0), hohmann(BURN_DAY + 30, 6.0)])
    [story] = object_stories(flown(scattered(regime="GEO"), orders, days=62))

    severities = "".join(data["severity"][0] for data in story)
    assert len(re.findall("w+", severities)) == 3
    assert "reversed its drift" in story[-1]["summary"]


def test_a_turn_during_a_move_warns_again():
    orders = np.concatenate([hohmann(BURN_DAY, 3.0), impulses(FIRST, BURN_DAY + 15, cross_m_per_s=150)])
    [story] = object_stories(flown(scattered(regime="GEO"), orders, days=45))

    assert len(re.findall("w+", "".join(data["severity"][0] for data in story))) == 2
    assert "turned its plane by 2.8°" in story[-1]["summary"]


def test_a_disposal_begins_as_a_relocation():
    [story] = object_stories(
        flown(scattered(regime="GEO"), np.concatenate([hohmann(BURN_DAY, 4.0), hohmann(BURN_DAY + 9, 7.0)]), days=50)
    )

    assert [name for name, _ in groupby(data["activity"] for data in story if data["activity"])] == [
        "relocation",
        "disposal",
    ]
    assert re.search(r"in the graveyard, (29|30)\d km above the belt", story[-1]["summary"])
    assert story[-1]["state"] == "closed"
    assert any(data["severity"] == "warning" and data["activity"] == "disposal" for data in story)


def test_a_satellite_that_stops_holding_its_longitude_is_adrift():
    craft = scattered(regime="GEO", mean_anomaly_rad=np.radians(140.0))
    held = kept_on_station(craft, days=60, free_days=75)

    [story] = warned(object_stories(held))
    assert (story[0]["kind"], story[0]["activity"], story[0]["delta_v_m_per_s"]) == ("adrift", "adrift", None)
    assert "drifting freely" in story[0]["summary"]
    assert not warned(object_stories(kept_on_station(craft, days=0, free_days=135)))


def test_north_south_keeping_is_upkeep():
    stories = object_stories(flown(scattered(regime="GEO"), impulses(FIRST, BURN_DAY, cross_m_per_s=15)))

    assert activities(stories) == ["upkeep"] and not warned(stories)


def test_an_object_that_returns_from_a_gap_in_another_orbit_says_so():
    sets = without(flown(scattered(8), hohmann(BURN_DAY, 30.0, "LEO"), days=55), 18, 36)
    stories = object_stories(sets)

    assert re.search(r"tracked again, in another orbit: 5\d km higher", of_kind(stories, "stale")[0][-1]["summary"])
    [story] = standing_maneuvers(stories)
    assert story[-1]["activity"] == "climb" and "days with no sets" in story[-1]["summary"]


def test_a_burn_warns_once_though_its_object_falls_silent():
    sets = without(flown(scattered(8), impulses(FIRST, BURN_DAY, cross_m_per_s=80), days=60), 26.8, 38)

    [story] = warned(object_stories(sets))
    assert len(re.findall("w+", "".join(data["severity"][0] for data in story))) == 1


@pytest.mark.parametrize(
    ("fleet", "along_m_per_s", "cross_m_per_s", "warnings"),
    [
        ({"watched": True}, 8, 0, 1),
        ({"watched": True}, 1, 0, 0),
        ({}, 8, 0, 0),
        ({"protected": True}, 0, 80, 0),
        ({"protected": True, "warn_on_own_activity": True}, 0, 80, 1),
    ],
)
def test_a_fleets_settings_decide_what_warns(fleet, along_m_per_s, cross_m_per_s, warnings):
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, along_m_per_s, cross_m_per_s))
    stories = object_stories(sets, fleets={"ours": {"names": ["sim*"], **fleet}})

    assert len(warned(stories)) == warnings
    assert standing_maneuvers(stories)[0][0]["fleets"] == ["ours"]


def test_a_shared_name_excuses_nothing():
    craft = scattered(12)
    craft["name"] = b"TWIN"

    assert len(warned(object_stories(flown(craft, impulses(craft["norad_id"], BURN_DAY, cross_m_per_s=80))))) == 12


@pytest.mark.parametrize(
    ("settings", "along_m_per_s", "cross_m_per_s", "warnings"),
    [
        ({"large_burn_m_per_s": 5}, 8, 0, 1),
        ({"large_burn_m_per_s": 10}, 8, 0, 0),
        ({"first_burn_after_days": 20}, 1, 0, 1),
        ({"first_burn_after_days": 20, "first_burn_m_per_s": 2}, 1, 0, 0),
        ({"plane_change_m_per_s": 100}, 0, 80, 0),
        ({"disabled_rules": ["plane_change"]}, 0, 80, 0),
    ],
)
def test_the_settings_have_their_effect(settings, along_m_per_s, cross_m_per_s, warnings):
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, along_m_per_s, cross_m_per_s))

    assert len(warned(object_stories(sets, objects=settings))) == warnings


@pytest.fixture(scope="module")
def busy_sets():
    low, high = scattered(3), scattered(2, "GEO")
    high["norad_id"] += 3
    orders = [
        impulses(FIRST, days_later(0, 5, 10), 3.0),
        impulses(FIRST + 1, BURN_DAY, cross_m_per_s=80),
        impulses(FIRST + 2, days_later(0, 9), 0.4),
        impulses(FIRST + 3, days_later(0, 0.5, 14, 14.5), np.array([1.0, 1, -1, -1])),
        impulses(FIRST + 4, days_later(0, 0.5), 6.0),
    ]
    return flown(np.concatenate([low, high]), np.concatenate(orders), days=55)


def test_every_stated_figure_agrees_with_plain_sgp4(busy_sets):
    told = [message for message in messages(new_monitor(), busy_sets) if "object" in message["type"]]

    assert {message["data"]["activity"] for message in told} >= {
        "upkeep",
        "climb",
        "plane_change",
        "relocation",
        "disposal",
    }
    assert [fault for message in told for fault in disagreements(message, busy_sets)] == []
    told[-1]["data"]["change"]["semi_major_axis_km"] += 30
    assert disagreements(told[-1], busy_sets)


def test_a_restart_in_the_middle_of_them_changes_no_message(busy_sets):
    monitor, resumed = new_monitor(), []
    for part in np.split(busy_sets, np.searchsorted(busy_sets["known_us"], busy_sets["known_us"][::25])):
        resumed += messages(monitor, part)
        monitor = Monitor.restore(monitor.snapshot(), monitor.settings, WEIGHTS)

    assert resumed == messages(new_monitor(), busy_sets)
