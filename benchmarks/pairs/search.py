"""The pairs that the search keeps on one real day, against brute force: SGP4 for every object every few minutes."""

import time
from pathlib import Path

import click
import numpy as np
from scipy.spatial import KDTree

from benchmarks.pairs.support import as_one_arrival, catalog_between, new_monitor
from benchmarks.support import data_option
from monitor.arrays import Floats, Records
from monitor.engine import Monitor
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.orbits.propagation import satellites, states
from monitor.pairs.motion.relative import HIGH_ORBIT_SCALE
from schemas.settings.pairs import PairSettings
from stream.reports.wording import day_of

STEP_S = 240.0
FINE_STEP_S = 5.0
STEPS_AT_ONCE = 120

Pair = tuple[int, int]


def _suspects(orbits: Records, days: Floats, gate: PairSettings) -> dict[Pair, list[float]]:
    """The sample times at which each pair is near and slow enough to pass the gate within half a step."""
    everyone, suspects = satellites(orbits), {}
    range_km = np.where(orbits["sma_km"] > HIGH_ORBIT_KM, HIGH_ORBIT_SCALE, 1) * gate.gate_range_km
    speed_km_per_s = 1.3 * gate.gate_speed_m_per_s / 1000
    slack_km = speed_km_per_s * STEP_S / 2
    for chunk in np.array_split(days, max(len(days) // STEPS_AT_ONCE, 1)):
        every_state = np.array([np.hstack(states(one, chunk)) for one in everyone])
        for step, day in enumerate(chunk.tolist()):
            rows = np.flatnonzero(np.isfinite(every_state[:, step, 0]))
            state = every_state[rows, step]
            a, b = KDTree(state[:, :3]).query_pairs(range_km.max() + slack_km, output_type="ndarray").T
            apart = np.linalg.norm((state[a] - state[b]).reshape(-1, 2, 3), axis=2)
            near = (apart[:, 0] < range_km[rows[a]] + slack_km) & (apart[:, 1] < speed_km_per_s)
            for pair in zip(rows[a[near]].tolist(), rows[b[near]].tolist(), strict=True):
                suspects.setdefault(pair, []).append(day)
    return suspects


def brute_force(orbits: Records, now_day: float, gate: PairSettings) -> dict[Pair, tuple[float, float]]:
    """Each pair of rows that passes on range and speed, with its closest range and its drift in km a day."""
    end_day = now_day + gate.horizon_h / 24
    everyone, passing = satellites(orbits), {}
    for (a, b), days in _suspects(orbits, np.arange(now_day, end_day + 1e-6, STEP_S / 86_400), gate).items():
        (first, first_speed), (second, second_speed) = (states(everyone[row], np.array(days)) for row in (a, b))
        apart, closing = second - first, second_speed - first_speed
        seconds = np.clip(-(apart * closing).sum(1) / ((closing**2).sum(1) + 1e-18), -STEP_S / 2, STEP_S / 2)
        best_day = days[np.linalg.norm(apart + closing * seconds[:, None], axis=1).argmin()]
        fine = np.clip(best_day + np.arange(-STEP_S, STEP_S, FINE_STEP_S) / 86_400, now_day, end_day)
        apart_km, speed = np.linalg.norm(np.subtract(*(states(everyone[row], fine) for row in (a, b))), axis=2)
        limit_km = gate.gate_range_km * (HIGH_ORBIT_SCALE if orbits["sma_km"][a] > HIGH_ORBIT_KM else 1)
        if apart_km.min() <= limit_km and speed[apart_km.argmin()] * 1000 <= gate.gate_speed_m_per_s:
            # The drift is how far along its track one moves against the other in a whole revolution.
            period = 1 / orbits["mean_motion_rev_per_day"][a]
            (first, along), (second, _) = (
                states(everyone[row], best_day + np.array([-0.5, 0.5]) * period) for row in (a, b)
            )
            ahead_km = ((second - first) * along).sum(1) / np.linalg.norm(along, axis=1)
            passing[a, b] = apart_km.min(), abs(ahead_km[1] - ahead_km[0]) / period * gate.gate_range_km / limit_km
    return passing


def kept_pairs(monitor: Monitor) -> set[Pair]:
    """With every docked vehicle standing where its stack does."""
    return {(min(pair), max(pair)) for pair in monitor.pairs.near.kept_pairs().tolist()}


def missed(expected: list[Pair], monitor: Monitor) -> list[Pair]:
    kept = kept_pairs(monitor)
    stacks = [sorted(map(monitor.pairs.stack_row, pair)) for pair in expected]
    return [pair for pair, (a, b) in zip(expected, stacks, strict=True) if a != b and (a, b) not in kept]


@click.command(help=__doc__)
@data_option
@click.option("--date", default="2026-04-17T12:00", help="The time of the search.")
def main(data: Path, date: str) -> None:
    now_day, gate = day_of(date), PairSettings()
    arrival = as_one_arrival(catalog_between(data, now_day - 2, now_day), now_day)
    monitors = {}
    for name, stay_h in (("default gate", gate.gate_stay_h), ("any drift", 0)):
        monitors[name] = new_monitor(pairs={"gate_stay_h": stay_h, "top_k": 100, "use_pairwatch": False})
        monitors[name].process(arrival, "replay")
    monitor = monitors["default gate"]
    start_s = time.process_time()
    monitor.pairs.near.search(monitor.object_count)  # the arrival made every object due
    search_s, start_s = time.process_time() - start_s, time.process_time()
    passing = brute_force(monitor.tracks.latest[: monitor.tracks.row_count], now_day, gate)
    print(
        f"{monitor.object_count:,} objects: search {search_s:.3f} s, brute force {time.process_time() - start_s:.0f} s"
    )

    slow = [pair for pair, (_, drift) in passing.items() if drift * gate.gate_stay_h / 24 <= 2 * gate.gate_range_km]
    for name, expected in (("default gate", slow), ("any drift", list(passing))):
        lost = missed(expected, monitors[name])
        print(
            f"{name:13} brute force passes {len(expected):,}; the search keeps {len(kept_pairs(monitors[name])):,}"
            f" and misses {len(lost)} ({len(lost) / len(expected):.2%})"
        )


if __name__ == "__main__":
    main()
