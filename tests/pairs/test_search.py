import tracemalloc

import numpy as np
import pytest

from benchmarks.pairs.search import brute_force, missed
from benchmarks.pairs.support import as_one_arrival
from monitor.orbits.propagation import satellites, states
from monitor.pairs.motion.closest import closest_approach, least_possible_km, least_possible_m_per_s
from monitor.pairs.motion.relative import relative_at
from monitor.pairs.search.scan import MOST_EAGER_PAIRS
from schemas.elsets import in_arrival_order
from schemas.messages.pairs import PAIR_SCORE, PairScore
from schemas.settings.pairs import PairSettings
from stream.simulation.craft import START_DAY, new_craft
from stream.simulation.motion import burned, new_orbits
from tests.pairs.scenes import CHASER, TARGET, days_of, fly, hop, in_line, loud, pair_messages
from tests.scenes import ORBITS, new_monitor, row_of

NOW = START_DAY + 4.0


def cloud(count, regime, seed, spread=1.0, **center):
    """Orbits near one, where some pairs pass the gate and most do not."""
    rng, fields = np.random.default_rng(seed), {"raan_rad": 0.0, "mean_anomaly_rad": 0.0} | ORBITS[regime] | center
    widths = {"altitude_km": 8, "inclination_rad": 0.01, "raan_rad": 0.01, "mean_anomaly_rad": 0.02}
    fields |= {name: fields[name] + spread * width * rng.normal(size=count) for name, width in widths.items()}
    fields["eccentricity"] = fields["eccentricity"] + spread * rng.uniform(0, 0.001, count)
    fields["inclination_rad"] = np.abs(fields["inclination_rad"])
    return new_orbits(count, START_DAY, **fields)


@pytest.mark.parametrize("regime", ORBITS)
def test_the_closest_approach_is_that_of_sgp4_sampled_finely(regime):
    orbits = cloud(24, regime, 1, spread=0.3)
    days = np.arange(START_DAY, START_DAY + 3, orbits["sma_km"][0] / 7000 * 8 / 86_400)
    paths = [states(satellite, days)[0] for satellite in satellites(orbits)]
    for first in range(0, len(orbits), 2):
        motion = relative_at(orbits[first], orbits[first + 1], days[0])
        found = closest_approach(orbits[first], orbits[first + 1], motion, days[0], days[-1])
        true_km = np.linalg.norm(paths[first] - paths[first + 1], axis=1).min()

        assert found.range_km == pytest.approx(true_km, rel=0.1, abs=1 if regime == "LEO" else 4)
        assert least_possible_km(motion, 3.0) <= found.range_km


@pytest.mark.parametrize(("altitude_km", "eccentricity"), [(3000, 0.1), (20_180, 0.6), (35_786, 0.3)])
def test_no_pass_is_slower_than_its_bound(altitude_km, eccentricity):
    rng, count = np.random.default_rng(4), 1000
    angles = {name: rng.uniform(0, 2 * np.pi, count) for name in ("arg_perigee_rad", "mean_anomaly_rad")}
    angles["inclination_rad"] = rng.uniform(0, np.pi, count)
    before = new_orbits(count, NOW, altitude_km, eccentricity=eccentricity * rng.uniform(size=count), **angles)
    along_m_per_s, cross_m_per_s = rng.uniform(-300, 300, (2, count))
    after = burned(before, along_m_per_s, cross_m_per_s)  # so each two meet, at the speed of the burn

    bounds = [
        [least_possible_m_per_s(relative_at(*pair, NOW - days_ahead), 0.0) for pair in zip(before, after, strict=True)]
        for days_ahead in (0, 3, 7)
    ]

    assert 0.7 < (bounds / np.hypot(along_m_per_s, cross_m_per_s)).max() <= 1


@pytest.mark.parametrize(
    ("regime", "center"),
    [("LEO", {"raan_rad": -np.pi / 2}), ("LEO", {"inclination_rad": 0.02}), ("GEO", {}), ("HEO", {})],
    ids=["where the index wraps", "equatorial", "geostationary", "eccentric"],
)
def test_the_search_finds_what_brute_force_passes_through_the_gate(regime, center):
    gate = {"gate_stay_h": 0, "horizon_h": 24, "top_k": 100, "use_pairwatch": False}
    monitor = new_monitor(pairs=gate)
    monitor.process(as_one_arrival(fly(new_craft(cloud(50, regime, 2, 0.5, **center)), 4), NOW), "simulated")

    passing = list(brute_force(monitor.tracks.latest[:50], NOW, PairSettings(**gate)))

    assert 10 < len(passing) < 50 * 49 / 4
    assert missed(passing, monitor) == []


def test_wide_open_each_object_keeps_its_ten_nearest_wherever_they_are():
    gate = {"gate_range_km": 1e5, "gate_speed_m_per_s": 1e5, "gate_stay_h": 0, "horizon_h": 0, "use_pairwatch": False}
    monitor = new_monitor(pairs=gate)
    monitor.process(as_one_arrival(fly(new_craft(cloud(40, "LEO", 3, spread=12)), 4), NOW), "simulated")
    places = np.vstack([states(one, np.array([NOW]))[0] for one in satellites(monitor.tracks.latest[:40])])
    apart_km = np.linalg.norm(places[:, None] - places, axis=2)

    kept_km = np.take_along_axis(apart_km, np.array(monitor.pairs.neighbors(np.arange(40))) - TARGET, axis=1)

    assert kept_km == pytest.approx(np.sort(apart_km)[:, 1:11], rel=0.01, abs=3)


def test_a_crowd_does_not_push_an_inspector_out():
    crowd_km = [1.0 + 0.7 * place for place in range(14)]
    craft = in_line(0, -600, *crowd_km, bstar=0.0)
    monitor = new_monitor(pairs={"top_k": 3})

    told = pair_messages(fly(craft, 18, hop(CHASER, 10, 580, 4)), monitor)

    assert CHASER not in monitor.pairs.neighbors(np.array([row_of(monitor, TARGET)]))[0]
    assert f"{TARGET}-{CHASER}" in {data["subject"] for data in loud(told)}
    assert f"{TARGET}-{CHASER}" in {score.subject for score in monitor.take_scores()}


def test_a_kept_pair_is_scored_again_with_each_new_set_and_buried_when_it_parts():
    sets, monitor, taken = fly(in_line(0, -10), 30, hop(CHASER, 15, -600, 6)), new_monitor(), []
    for first_day, last_day in ((0, 10), (10, 14), (14, 16.2), (16.2, 30)):
        monitor.process(in_arrival_order(sets[(days_of(sets) >= first_day) & (days_of(sets) < last_day)]), "simulated")
        taken.append([score.message for score in monitor.take_scores() if score.subject == f"{TARGET}-{CHASER}"])
        assert monitor.take_scores() == []

    assert [[message and message["type"] for message in one] for one in taken] == [
        [PAIR_SCORE],
        [PAIR_SCORE],
        [PAIR_SCORE],
        [None],
    ]
    assert PairScore.model_validate(taken[0][0], extra="forbid").closest_km == pytest.approx(10, abs=3)


def heap(count, step_deg):
    """One set each, all alike but for this step along the orbit."""
    sets = fly(in_line(0), 2)[:1].repeat(count)
    sets["norad_id"] = TARGET + np.arange(count)
    sets["mean_anomaly_deg"] += step_deg * np.arange(count)
    return sets


def test_thousands_of_identical_objects_are_one_stack_and_give_one_pair_each():
    monitor, counts = new_monitor(), []
    monitor.pairs.observer = lambda survey, *_: counts.append(len(survey.pairs))
    tracemalloc.start()
    monitor.process(heap(1500, 0.0), "simulated")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert set(map(monitor.pairs.stack_row, range(1500))) == {row_of(monitor, TARGET)}
    assert counts == [1499] and peak_bytes < 200e6


def test_a_protected_heap_of_nearly_identical_objects_gives_pairs_in_proportion_to_its_size():
    sets, counts = heap(600, 1e-5), []
    sets["mean_motion_rev_per_day"] += 1e-7 * np.arange(600)
    monitor = new_monitor(fleets={"heap": {"names": ["SIM*"], "protected": True}})
    monitor.pairs.observer = lambda survey, *_: counts.append(len(survey.pairs))
    monitor.process(sets, "simulated")

    assert 600 < counts[0] <= 600 * MOST_EAGER_PAIRS


def test_a_pair_that_is_far_outside_the_default_gate_or_has_no_past_has_no_score():
    gate = {"gate_range_km": 1e5, "gate_speed_m_per_s": 1e5, "gate_stay_h": 0}
    sets = fly(in_line(0, 10, 5000, altitude_km=np.array([700, 700, 900])), 5)
    monitor, scores = new_monitor(pairs=gate), []
    for part in (sets[days_of(sets) < 1], sets[days_of(sets) >= 1]):
        monitor.process(part, "simulated")
        taken = [score for score in monitor.take_scores() if score.message["type"] == PAIR_SCORE]
        scores.append({score.subject for score in taken if score.message["pairwatch_score"] is not None})

    assert len(taken) == 3 and scores == [set(), {f"{TARGET}-{CHASER}"}]
