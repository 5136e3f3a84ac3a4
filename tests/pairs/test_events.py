from datetime import datetime, timedelta

import numpy as np
import pytest

from monitor.orbits.propagation import orbits_from_sets, window_states
from monitor.pairs.judging import SURE_LOG_ODDS
from monitor.pairs.motion.relative import relative_at
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY, impulses
from tests.pairs.scenes import (
    CHASER,
    DRIFT_KM_PER_DAY_PER_M_PER_S,
    TARGET,
    days_of,
    fly,
    hop,
    in_line,
    loud,
    pair_messages,
    rendezvous,
    steps,
    with_sets_of,
)
from tests.scenes import new_monitor, row_of

PROTECTED = {"ours": {"norad_ids": [TARGET], "protected": True}}


@pytest.fixture(scope="module")
def approach():
    return rendezvous()


def test_an_approach_is_one_event_that_warns_early_then_holds_then_settles(approach):
    sets, truth = approach
    told = pair_messages(sets)

    assert steps(told) == [
        ("opened", "warning", "approach"),
        ("updated", "warning", "hold"),
        ("updated", "info", "steady"),
    ]
    assert len({data["event_id"] for data in told}) == 1
    first = told[0]
    assert first["day"] < truth.first_close_day - START_DAY - 1
    assert [named["norad_id"] for named in first["objects"]] == [CHASER, TARGET]
    assert first["mover_norad_id"] == first["burn"]["norad_id"] == CHASER
    assert first["closest_forecast"]["range_km"]["value"] < 25 < first["range_km"]["low"]
    assert 0 <= first["pairwatch_score"] <= 1
    assert "SIMAB burned about" in first["summary"] and "is closing on SIMAA" in first["summary"]
    assert told[1]["range_km"]["value"] == pytest.approx(5, abs=4)


@pytest.mark.parametrize("regime", ["LEO", "GEO"])
@pytest.mark.parametrize("ending", ["hold", "inspection", "flyby"])
def test_each_kind_of_rendezvous_is_a_warning_before_it_is_over(regime, ending):
    sets, truth = rendezvous(regime, ending, gap_km=-900)

    assert loud(pair_messages(sets))[0]["day"] < truth.first_close_day - START_DAY + 1


def test_a_flyby_closes_with_its_closest_approach():
    sets, truth = rendezvous(ending="flyby")
    last = pair_messages(sets)[-1]

    assert (last["state"], last["kind"]) == ("closed", "departure")
    assert last["closest_past"]["range_km"]["value"] == pytest.approx(truth.closest_km, abs=3)


def test_the_same_pass_with_no_burn_is_no_event():
    craft = in_line(0, -3000, altitude_km=np.array([700, 698.5]))
    monitor = new_monitor()
    sets = fly(craft, 25)

    assert (
        pair_messages(
            sets[days_of(sets) < 14],
            monitor,
        )
        == []
    )
    assert pair_messages(sets[days_of(sets) >= 14], monitor) == []


def plane_change():
    craft = in_line(0, 0, inclination_rad=np.pi / 2 + np.array([0, 0.01]), raan_rad=np.array([0, -0.0125]))
    craft["orbit"]["mean_anomaly_rad"][1] += 1
    drifting = new_monitor()
    drifting.process(fly(craft, 11), "simulated")
    orbit = drifting.tracks.latest[row_of(drifting, CHASER)]
    past_node_rad = (orbit["arg_perigee_rad"] + orbit["mean_anomaly_rad"]) % (2 * np.pi)
    rate_rad_per_day = orbit["mean_anomaly_rad_per_day"] + orbit["arg_perigee_rad_per_day"]
    at_node = orbit["epoch_day"] + (2 * np.pi - past_node_rad) / rate_rad_per_day
    return craft, impulses(CHASER, at_node, -0.375, -75.0)


def test_a_plane_change_into_another_orbit_warns_while_the_two_are_far_apart():
    craft, orders = plane_change()
    told = pair_messages(fly(craft, 16, orders))

    assert steps(told) == [("opened", "warning", "orbit_match")]
    assert told[0]["range_km"]["low"] > 3000


def test_a_formation_that_keeps_station_is_recorded_once_and_quietly():
    craft = in_line(0, 8)
    craft["keeping_burns_per_day"], craft["keeping_phase"] = 0.1, 0.5

    assert steps(pair_messages(fly(craft, 40))) == [("opened", "info", "steady")]


def test_a_steady_pair_that_backs_off_and_returns_is_news_again():
    sets = fly(in_line(0, -5), 34, hop(CHASER, 10, -80, 2), hop(CHASER, 20, 80, 5))
    told = pair_messages(sets)

    assert steps(told)[:2] == [("opened", "info", "steady"), ("updated", "warning", "approach")]
    assert 20 < told[1]["day"] < 25


def test_a_bad_set_that_points_at_a_neighbor_is_retracted():
    sets = fly(in_line(0, -400), 16)
    bad = np.flatnonzero((sets["norad_id"] == CHASER) & (days_of(sets) > 12))[0]
    sets["mean_motion_rev_per_day"][bad] += 0.006

    told = pair_messages(sets)

    assert [(data["state"], data["severity"]) for data in told] == [("opened", "warning"), ("retracted", "warning")]


def test_a_cross_tag_is_no_warning():
    sets, twin = fly(in_line(0, -180), 30), fly(in_line(-180, 0), 30)
    swapped = [(one["norad_id"] == CHASER) & (days_of(one) > 12) & (days_of(one) < 20) for one in (sets, twin)]
    told = pair_messages(in_arrival_order(np.concatenate([sets[~swapped[0]], twin[swapped[1]]])))

    assert told and not loud(told)


def test_a_visitor_docks_and_leaves_though_no_set_shows_it_approach():
    sets = with_sets_of(fly(in_line(0, -6000), 30), CHASER, TARGET, 8, 18)
    told = pair_messages(sets)

    assert steps(told) == [
        ("opened", "info", "docking"),
        ("updated", "info", "separation"),
        ("closed", "info", "separation"),
    ]
    assert 8 < told[0]["day"] < 10 and 18 < told[1]["day"] < 21
    assert "stack" in told[0]["relationships"]
    assert loud(pair_messages(sets, fleets=PROTECTED))[0]["kind"] == "docking"


def test_a_stack_is_one_object_named_by_its_first_launched(approach):
    sets, _ = approach
    module = sets[sets["norad_id"] == TARGET]
    module["norad_id"], module["designator"] = 90_003, b"2025-999A"
    told = pair_messages(in_arrival_order(np.concatenate([sets, module])))

    assert steps(data for data in told if data["subject"] == "90001-90003") == [("opened", "info", "docked")]
    assert {data["subject"] for data in loud(told)} == {"90001-90002"}


def test_a_constellation_member_taking_a_place_near_its_own_is_traffic():
    craft = in_line(0, -400, *np.linspace(2000, 40_000, 38))
    sets = fly(craft, 18, hop(CHASER, 10, 380, 3))
    assert loud(pair_messages(sets))

    sets["name"] = b"SHELL-1"
    assert pair_messages(sets) == []


def test_silence_in_a_warning_is_told_and_then_closes_it(approach):
    sets, _ = approach
    told = pair_messages(sets[(sets["norad_id"] == TARGET) | (days_of(sets) < 16.5)])

    assert "cannot be followed" in told[-2]["summary"] and told[-2]["severity"] == "warning"
    assert told[-1]["state"] == "closed" and "lack of data" in told[-1]["summary"]


def test_a_confirmed_approach_to_a_protected_object_is_critical_and_no_later(approach):
    told = pair_messages(approach[0], fleets=PROTECTED)

    assert "critical" in {data["severity"] for data in told}
    assert told[0]["fleets"] == ["ours"]
    assert loud(told)[0]["day"] <= loud(pair_messages(approach[0]))[0]["day"]


@pytest.mark.parametrize(
    "settings",
    [
        {"pairs": {"expected": [[CHASER, TARGET]]}, "fleets": PROTECTED},
        {"fleets": {"ours": {"norad_ids": [TARGET, CHASER], "protected": True}}},
        {"fleets": {"ours": {"norad_ids": [CHASER], "protected": True}}},
    ],
)
def test_expected_pairs_and_a_fleets_own_activity_are_recorded_as_info(approach, settings):
    told = pair_messages(approach[0], **settings)

    assert told[0]["kind"] == "approach" and not loud(told)


def test_a_fleet_can_ask_to_hear_of_its_own_activity(approach):
    fleet = {"norad_ids": [TARGET, CHASER], "protected": True, "warn_on_own_activity": True}

    assert {data["severity"] for data in loud(pair_messages(approach[0], fleets={"ours": fleet}))} == {"warning"}


@pytest.mark.parametrize("use_pairwatch", [True, False])
def test_sensitivity_decides_a_doubtful_pass_with_or_without_pairwatch(use_pairwatch):
    """A small trim, in the course of a pass that was coming anyway."""
    sets = fly(
        in_line(0, -2500, altitude_km=np.array([700, 699]), inclination_rad=np.array([1.7, 1.7001])),
        20,
        hop(CHASER, 12, 1200, 30),
    )
    counts = [
        len(loud(pair_messages(sets, pairs={"warnings_per_week": n, "use_pairwatch": use_pairwatch})))
        for n in (0.1, 50)
    ]

    assert counts[0] == 0 < counts[1]


def test_physics_alone_warns_and_gives_no_score(approach):
    told = pair_messages(approach[0], pairs={"use_pairwatch": False})

    assert loud(told) and {data["pairwatch_score"] for data in told} == {None}
    assert not loud(pair_messages(approach[0], pairs={"disabled_rules": ["steered", "stopped", "held", "matched"]}))


def test_any_slow_pass_of_a_watched_object_is_one_warning_but_its_formation_is_not():
    watched = {"theirs": {"norad_ids": [CHASER], "watched": True}}
    told = pair_messages(fly(in_line(0, -3000, altitude_km=np.array([700, 698.5])), 25), fleets=watched)

    assert steps(told) == [("opened", "warning", "approach"), ("closed", "warning", "departure")]
    assert not loud(pair_messages(fly(in_line(0, 8), 12), fleets=watched))


def test_a_pair_that_is_already_near_and_closes_further_is_news():
    told = pair_messages(fly(in_line(0, -14), 36, hop(CHASER, 25, 13.5, 3)))

    assert steps(told)[0] == ("opened", "info", "steady")
    assert 25 < loud(told)[0]["day"] < 33


def test_an_orbit_match_stays_on_record_and_a_pass_months_later_is_news():
    craft, orders = plane_change()
    told = pair_messages(fly(craft, 80, orders))
    assert steps(told) == [("opened", "warning", "orbit_match"), ("updated", "info", "orbit_match")]

    ahead_km = told[-1]["range_km"]["value"]
    later = loud(pair_messages(fly(craft, 95, orders, hop(CHASER, 70, -3 * ahead_km, 45))))[1:]
    assert steps(later)[0] == ("updated", "warning", "approach")
    assert "one has moved toward the other before" in later[0]["reasons"]


def along_the_belt(*ahead_km, stop_day=None, **fields):
    """The second sets out on day 10, and drifts 300 km a day."""
    days = START_DAY + np.array([10, 10.5, *([stop_day, stop_day + 0.5] if stop_day else [])])
    m_per_s = 150 / DRIFT_KM_PER_DAY_PER_M_PER_S * np.array([-1, -1, 1, 1])[: len(days)]
    craft = in_line(*ahead_km, regime="GEO", **fields)
    return fly(craft, 40, impulses(CHASER, days, m_per_s))


def test_a_travelers_pass_is_recorded_weeks_ahead():
    told = pair_messages(along_the_belt(0, -7000, inclination_rad=np.array([0.001, 0.02])))

    assert steps(told)[0] == ("opened", "info", "approach") and told[0]["day"] < 17
    assert not loud(told) and told[-1]["state"] == "closed"
    forecast, found = (
        datetime.fromisoformat(at["time"]) for at in (told[0]["closest_forecast"], told[-1]["closest_past"])
    )
    assert abs(forecast - found) < timedelta(days=1.1)


def stopping_place_km(**fields):
    monitor = new_monitor()
    sets = along_the_belt(0, -4500, stop_day=25, **fields)
    monitor.process(sets[days_of(sets) < 28], "simulated")
    return relative_at(
        *monitor.tracks.latest[[row_of(monitor, TARGET), row_of(monitor, CHASER)]], START_DAY + 28
    ).ahead_km


def test_a_stop_among_several_neighbors_is_one_warning_on_the_nearest():
    at_km = stopping_place_km()
    told = pair_messages(along_the_belt(at_km + 15, -4500, at_km + 50, at_km + 75, stop_day=25))

    assert {data["subject"] for data in loud(told)} == {f"{TARGET}-{CHASER}"}


def test_a_stop_in_another_plane_is_news_a_little_past_the_gates_speed():
    fields = {"inclination_rad": np.array([0.001, 0.076])}
    told = loud(pair_messages(along_the_belt(stopping_place_km(**fields) + 15, -4500, stop_day=25, **fields)))

    assert told[0]["closest_forecast"]["relative_speed_m_per_s"] > 222


@pytest.mark.parametrize(("regime", "ending"), [("LEO", "flyby"), ("GEO", "flyby"), ("LEO", "inspection")])
def test_every_stated_range_is_that_of_sgp4_on_the_sets_of_its_time(regime, ending):
    sets, _ = rendezvous(regime, ending, days=40, gap_km=-900)
    told = pair_messages(sets)

    def ranges_km(days, known_day):
        known = sets[sets["known_us"] <= (START_DAY + known_day) * US_PER_DAY + 1e6]
        first, second = (
            window_states(orbits_from_sets(known[known["norad_id"] == n]), days)[0] for n in (TARGET, CHASER)
        )
        return np.linalg.norm(first - second, axis=1)

    def day_of(text):
        return datetime.fromisoformat(text).timestamp() / 86_400

    for data in told:
        for at in (
            {"time": data["end_time"], "range_km": data["range_km"]},
            data["closest_past"],
            data["closest_forecast"],
        ):
            assert at["range_km"]["value"] == pytest.approx(
                ranges_km(np.array([day_of(at["time"])]), data["day"]), abs=0.02
            )
    span = np.arange(day_of(told[-1]["start_time"]), day_of(told[-1]["end_time"]), 1 / 2880)
    assert told[-1]["closest_past"]["range_km"]["value"] == pytest.approx(ranges_km(span, 40).min(), rel=0.05, abs=0.3)


def test_one_that_sweeps_by_many_warns_with_the_first_two_and_then_only_if_sure():
    burns = impulses(90_001, START_DAY + np.array([10, 10.0343]), np.array([-1.5, -1.5]))
    sets = fly(in_line(0, *range(1500, 8000, 1000)), 24, burns)
    log_odds = [data["verdict_log_odds"] for data in loud(pair_messages(sets)) if data["state"] == "opened"]
    assert max(log_odds[:2]) < SURE_LOG_ODDS <= min(log_odds[2:], default=np.inf)


def test_one_of_a_batch_needs_more_evidence_than_one_of_two():
    def first_warned_day(launched):
        craft = in_line(0, 300, *(3000 + 2500 * np.arange(launched - 2)))
        craft["name"] = [f"SIM-{number}" for number in range(launched)]
        craft["designator"] = [f"2020-001{chr(65 + number)}" for number in range(launched)]
        told = loud(pair_messages(fly(craft, 24, hop(90_001, 10, 280, 5))))
        return min((data["day"] for data in told), default=np.inf)

    assert first_warned_day(2) + 1 < first_warned_day(12)
