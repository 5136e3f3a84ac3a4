from datetime import datetime

import numpy as np
import pytest

from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY, datetime_from_day
from stream.simulation.craft import START_DAY, impulses, low_thrust
from stream.simulation.sky import Storm
from tests.objects.scenes import BURN_DAY, FIRST, flown
from tests.scenes import object_stories, scattered, standing_maneuvers, warned


def brackets(data, day, slack_days=0.3):
    start, end = (datetime.fromisoformat(data[name]) for name in ("start_time", "end_time"))
    return start <= datetime_from_day(day + slack_days) and datetime_from_day(day - slack_days) <= end


@pytest.mark.parametrize(("regime", "m_per_s"), [("LEO", 0.03), ("LEO", -2.0), ("MEO", 0.2), ("GEO", 0.06)])
def test_a_burn_along_the_track_is_one_event_with_its_size_time_and_direction(regime, m_per_s):
    stories = object_stories(flown(scattered(regime=regime), impulses(FIRST, BURN_DAY, m_per_s)))

    [story] = standing_maneuvers(stories)
    last = story[-1]
    assert (story[0]["state"], last["state"], last["confirmed"]) == ("opened", "closed", True)
    assert last["delta_v_m_per_s"]["low"] <= abs(m_per_s) <= last["delta_v_m_per_s"]["high"]
    assert (last["direction"], last["activity"]) == ("raise" if m_per_s > 0 else "lower", "upkeep")
    assert brackets(last, BURN_DAY)
    assert last["start_time"] <= last["burn_time"] <= last["end_time"]
    assert abs(datetime.fromisoformat(last["burn_time"]) - datetime_from_day(BURN_DAY)).total_seconds() < 8 * 3600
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
    assert (story[-1]["state"], story[-1]["activity"]) == ("closed", "plane_change")
    assert sum(data["severity"] == "warning" and data["state"] != "closed" for data in story) == 2


def test_a_burn_that_is_undone_days_later_is_not_denied():
    stories = object_stories(flown(scattered(), impulses(FIRST, BURN_DAY + np.array([0, 1.2]), np.array([0.5, -0.5]))))

    assert sum(story[-1]["delta_v_m_per_s"]["value"] for story in standing_maneuvers(stories)) == pytest.approx(1, 0.2)
    assert not any("did not burn" in data["summary"] for story in stories for data in story)


def test_thrust_that_has_stopped_is_not_found_again_the_other_way():
    craft = scattered()
    sets = flown(craft, low_thrust(craft, START_DAY, START_DAY + 30, -0.4), days=70)

    ends = [story[-1] for story in standing_maneuvers(object_stories(sets))]
    assert {data["direction"] for data in ends} == {"lower"}
    assert (ends[-1]["activity"], ends[-1]["state"]) == ("descent", "closed") and ends[-1]["end_time"] < "2026-02-02"


def test_a_single_bad_set_is_retracted():
    sets = flown(scattered())
    sets["inclination_deg"][50] += 0.7

    [story] = warned(object_stories(sets))
    assert (story[-1]["state"], story[-1]["kind"]) == ("retracted", "bad_set")
    assert not standing_maneuvers(object_stories(sets))


def test_a_run_of_poor_fits_is_never_told():
    sets = flown(scattered())
    sets["inclination_deg"][50:53] += [0.7, 0.5, 0.6]
    sets["eccentricity"][50:53] += [0.02, 0.008, 0.01]

    assert object_stories(sets) == []


def test_a_bad_set_right_after_a_small_burn_leaves_only_the_small_burn():
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, 0.1))
    sets["inclination_deg"][np.searchsorted(sets["epoch_us"], (BURN_DAY + 0.25) * US_PER_DAY) + 1] += 0.7

    stories = object_stories(sets)
    assert [story[-1]["state"] for story in warned(stories)] == ["retracted"]
    [story] = standing_maneuvers(stories)
    assert (story[-1]["severity"], story[-1]["delta_v_m_per_s"]["value"]) == ("info", pytest.approx(0.1, rel=0.2))


@pytest.mark.parametrize(
    "orbits",
    [
        {"raan_rad": 1.0, "mean_anomaly_rad": np.array([0.0, 0.3])},
        {"raan_rad": np.array([1.0, 1.01]), "mean_anomaly_rad": 0.0},
    ],
    ids=["far along the track", "side by side"],
)
def test_swapped_identities_are_cross_tags(orbits):
    sets = flown(scattered(2, **orbits))
    swapped = sets["known_us"] > BURN_DAY * US_PER_DAY
    for field in ("norad_id", "name", "designator"):
        first, second = np.unique(sets[field])
        sets[field][swapped] = np.where(sets[field][swapped] == first, second, first)

    stories = object_stories(in_arrival_order(sets))
    assert [story[-1]["kind"] for story in stories] == ["cross_tag"] * 2
    assert not warned(stories)


def test_a_number_with_a_new_name_and_designator_is_another_object():
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80))
    later = sets["inclination_deg"].round(2) != sets["inclination_deg"][0].round(2)
    renamed = sets.copy()
    renamed["name"][later] = b"OTHER"
    assert warned(object_stories(renamed))

    renamed["designator"][later] = b"2026-900B"
    assert object_stories(renamed) == []


def test_predicted_sets_are_not_told_in_the_past_tense():
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80), days=30)
    sets["known_us"] = np.minimum(sets["known_us"], round((BURN_DAY - 3) * US_PER_DAY))

    [[data]] = object_stories(in_arrival_order(sets))
    assert "is predicted to turn" in data["summary"]
    assert (data["state"], data["severity"]) == ("opened", "info")


def test_drag_and_a_storm_are_not_burns():
    craft = scattered(80, altitude_km=np.linspace(350, 600, 80), bstar=3e-4)
    stories = object_stories(flown(craft, storms=[Storm(START_DAY + 25, 2, 5.0)]))

    # 6,400 sets, with the heavy-tailed noise of the real catalog.
    assert len(standing_maneuvers(stories)) <= 2
    assert not warned(stories)


@pytest.mark.parametrize(("age_days", "warnings"), [(0, 1), (300, 0)])
def test_old_sets_that_arrive_live_page_nobody(age_days, warnings):
    sets = flown(scattered(), impulses(FIRST, BURN_DAY, cross_m_per_s=80))
    sets["known_us"] += age_days * US_PER_DAY

    assert len(warned(object_stories(sets, "live"))) == warnings
