from datetime import datetime

import numpy as np
import pytest

from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY, datetime_from_day
from stream.simulation.craft import START_DAY, impulses, low_thrust
from stream.simulation.sky import Sky, Storm
from tests.scenes import object_stories, scattered, standing_maneuvers, warned

BURN_DAY = START_DAY + 25.4
FIRST = 90_001


def flown(craft, orders=None, days=40, seed=3, **options):
    return Sky(craft, seed, orders, bad_set_share=0, **options).sets(days)


def brackets(data, day, slack_days=0.3):
    start, end = (datetime.fromisoformat(data[name]) for name in ("start_time", "end_time"))
    return start <= datetime_from_day(day + slack_days) and datetime_from_day(day - slack_days) <= end


@pytest.mark.parametrize(
    ("regime", "m_per_s"), [("LEO", 0.03), ("LEO", -2.0), ("MEO", 0.2), ("GEO", 0.1), ("GEO", -1.0)]
)
def test_a_burn_along_the_track_is_one_event_with_its_size_time_and_direction(regime, m_per_s):
    stories = object_stories(flown(scattered(regime=regime), impulses(FIRST, BURN_DAY, m_per_s)))

    [story] = standing_maneuvers(stories)
    last = story[-1]
    assert (story[0]["state"], last["state"], last["confirmed"]) == ("opened", "closed", True)
    assert last["delta_v_m_per_s"]["low"] <= abs(m_per_s) <= last["delta_v_m_per_s"]["high"]
    assert last["direction"] == ("raise" if m_per_s > 0 else "lower")
    assert brackets(last, BURN_DAY)
    assert "semi_major_axis" in last["anomalous_elements"]
    assert last["objects"][0]["regime"] == regime
    assert not warned(stories)


def test_a_burn_in_an_eccentric_orbit_is_never_sized_above_the_truth():
    [story] = standing_maneuvers(object_stories(flown(scattered(regime="HEO"), impulses(FIRST, BURN_DAY, 2.0))))

    assert 0.3 < story[-1]["delta_v_m_per_s"]["value"] < 2.2
    assert brackets(story[-1], BURN_DAY)


def test_a_large_plane_change_warns_on_its_first_set():
    [story] = warned(object_stories(flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80))))

    assert (story[0]["severity"], story[0]["confirmed"], story[0]["direction"]) == ("warning", False, "plane")
    assert story[-1]["delta_v_m_per_s"]["value"] == pytest.approx(80, rel=0.1)
    assert story[-1]["change"]["plane_deg"] == pytest.approx(np.degrees(80 / 7500), rel=0.1)
    assert len(story) == 3


def test_north_south_keeping_in_geo_is_routine_but_leaving_the_slot_is_not():
    orders = np.concatenate([impulses(FIRST, BURN_DAY, cross_m_per_s=15), impulses(FIRST + 1, BURN_DAY, 4.0)])
    stories = object_stories(flown(scattered(2, "GEO"), orders))

    assert len(standing_maneuvers(stories)) == 2
    assert [story[0]["objects"][0]["norad_id"] for story in warned(stories)] == [FIRST + 1]


def test_a_large_burn_warns_until_it_becomes_a_habit():
    stories = object_stories(flown(scattered(), impulses(FIRST, BURN_DAY + np.array([0, 8]), 8.0)))

    assert [story[-1]["severity"] for story in standing_maneuvers(stories)] == ["warning", "info"]


def test_a_first_burn_in_months_warns():
    [story] = warned(object_stories(flown(scattered(), impulses(FIRST, START_DAY + 100.5, 1.0), days=106)))

    assert "first burn" in story[-1]["reasons"][0]


@pytest.mark.parametrize(("name", "severity"), [(None, "warning"), (b"TWIN", "info")])
def test_what_the_rest_of_its_constellation_did_is_routine(name, severity):
    craft = scattered(6)
    if name:
        craft["name"] = name

    stories = object_stories(flown(craft, impulses(craft["norad_id"], BURN_DAY + np.array([0, 0, 0, 0, 0, 5]), 8.0)))

    assert standing_maneuvers(stories)[5][-1]["severity"] == severity


@pytest.mark.parametrize(("asked", "warnings"), [(False, 0), (True, 1)])
def test_a_protected_fleets_own_burns_are_quiet_unless_asked_for(asked, warnings):
    fleets = {"ours": {"names": ["sim*"], "protected": True, "warn_on_own_activity": asked}}
    stories = object_stories(flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80)), fleets=fleets)

    assert len(warned(stories)) == warnings
    assert standing_maneuvers(stories)[0][0]["fleets"] == ["ours"]


def test_weeks_of_low_thrust_are_one_event():
    craft = scattered()
    sets = flown(craft, low_thrust(craft, START_DAY + 20, START_DAY + 45, 0.5), days=55)

    [story] = standing_maneuvers(object_stories(sets))
    assert story[-1]["low_thrust"]
    assert story[-1]["delta_v_m_per_s"]["value"] == pytest.approx(12.5, rel=0.1)
    assert brackets(story[-1], START_DAY + 21) and brackets(story[-1], START_DAY + 43)
    assert len(story) <= 4


def test_a_single_bad_set_is_retracted():
    sets = flown(scattered())
    sets["inclination_deg"][50] += 0.7

    [story] = warned(object_stories(sets))
    assert (story[-1]["state"], story[-1]["kind"]) == ("retracted", "bad_set")
    assert not standing_maneuvers(object_stories(sets))


def test_a_bad_set_right_after_a_small_burn_leaves_only_the_small_burn():
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, 0.1))
    sets["inclination_deg"][np.searchsorted(sets["epoch_us"], (BURN_DAY + 0.25) * US_PER_DAY) + 1] += 0.7

    stories = object_stories(sets)
    assert [story[-1]["state"] for story in warned(stories)] == ["retracted"]
    [story] = standing_maneuvers(stories)
    assert (story[-1]["severity"], story[-1]["delta_v_m_per_s"]["value"]) == ("info", pytest.approx(0.1, rel=0.2))


def test_swapped_identities_are_cross_tags():
    craft = scattered(2, raan_rad=1.0, mean_anomaly_rad=np.array([0.0, 0.3]))
    sets = flown(craft)
    swapped = sets["known_us"] > BURN_DAY * US_PER_DAY
    sets["norad_id"][swapped] = 2 * FIRST + 1 - sets["norad_id"][swapped]

    stories = object_stories(in_arrival_order(sets))
    assert [story[-1]["kind"] for story in stories] == ["cross_tag"] * 2
    assert not warned(stories)


def test_drag_and_a_storm_are_not_burns():
    craft = scattered(80, altitude_km=np.linspace(350, 600, 80), bstar=3e-4)
    stories = object_stories(flown(craft, storms=[Storm(START_DAY + 25, 2, 5.0)]))

    # 6,400 sets, with the heavy-tailed noise of the real catalog.
    assert len(standing_maneuvers(stories)) <= 2
    assert not warned(stories)


def test_no_burn_is_inferred_across_a_gap_of_over_two_weeks():
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80), days=50)
    outside = np.abs(sets["epoch_us"] / US_PER_DAY - BURN_DAY) > 8

    assert object_stories(sets[outside]) == []
    assert warned(object_stories(sets))


@pytest.mark.parametrize(("age_days", "warnings"), [(0, 1), (300, 0)])
def test_old_sets_that_arrive_live_page_nobody(age_days, warnings):
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80))
    sets["known_us"] += age_days * US_PER_DAY

    assert len(warned(object_stories(sets, "live"))) == warnings
