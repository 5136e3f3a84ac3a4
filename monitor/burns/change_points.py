"""Tests for a step in the sums, each against its own recent noise: one set against those before, and moving windows."""

import math

from monitor.arrays import Floats, Record, kernel
from monitor.burns.noise import gap_factor, learned_noise_km
from monitor.burns.sums import (
    FALL_ROOM,
    RISE_ROOM,
    beyond_drag_km,
    day_of,
    level_of,
    phase_height_km,
    point_before,
    settled_level,
)
from monitor.burns.tuning import AGREEING_SETS, FLOOR_KM, SMALLEST_CHANGE_KM, WINDOW_DAYS
from monitor.catalog.records import ECC_X, ECC_Y, INCLINATION, NODE, SMA

HEIGHT, SHAPE, PLANE = range(3)
STATED, BY_PHASE = range(2)  # the slow tests: of the height that the sets state, and of that which the phase implies


@kernel
def sigmas(size_km: float, noise_km: float, smallest_km: float) -> float:
    return abs(size_km) / noise_km if abs(size_km) > smallest_km else 0.0


@kernel
def part_sigmas(change: Floats, track: Record, days: float, scale: float) -> tuple[float, float, float]:
    """How clearly the height, the shape and the plane changed. `change` has the columns of the sums."""
    noise, growth = track.noise_km, gap_factor(days, SMA)
    smallest = SMALLEST_CHANGE_KM[track.regime]
    height_km = beyond_drag_km(change[SMA], change[FALL_ROOM], change[RISE_ROOM])
    shape_km = math.hypot(change[ECC_X], change[ECC_Y])
    plane_km = math.hypot(change[INCLINATION], change[NODE])
    return (
        sigmas(height_km, noise[SMA] * growth, smallest[HEIGHT] * scale),
        sigmas(shape_km, math.hypot(noise[ECC_X], noise[ECC_Y]) * growth, smallest[SHAPE] * scale * growth),
        sigmas(plane_km, math.hypot(noise[INCLINATION], noise[NODE]) * growth, smallest[PLANE] * scale * growth),
    )


@kernel
def jump_sigmas(sums: Record, track: Record, first: int, limits: Record, change: Floats) -> float:
    """The newest point against those since `first`. Leaves the difference in `change`."""
    for column in range(len(change)):
        change[column] = level_of(sums, sums.last, column) - settled_level(sums, first, sums.last - 1, column)
    days = day_of(sums, sums.last) - day_of(sums, sums.last - 1)
    return max(part_sigmas(change, track, days, limits.smallest_scale))


@kernel
def _slow_change_km(sums: Record, test: int) -> tuple[float, int]:
    """A change in height over several sets and the point that it counts from, or -1 if there are too few."""
    if test == STATED:
        split = sums.last - AGREEING_SETS
        if split - sums.first < 2:
            return 0.0, -1
        return settled_level(sums, split, sums.last, SMA) - settled_level(sums, sums.first, split, SMA), split
    split = point_before(sums, sums.last, WINDOW_DAYS)
    start = point_before(sums, split, WINDOW_DAYS)
    if day_of(sums, split) - day_of(sums, start) < WINDOW_DAYS:
        return 0.0, -1
    return phase_height_km(sums, split, sums.last) - phase_height_km(sums, start, split), split


@kernel
def slow_step(sums: Record, track: Record, limits: Record) -> int:
    """Where a step began that was too gradual or too noisy for one set to show, or -1. Learns the tests' noise."""
    clearest, onset = limits.slow_report_sigmas, -1
    for test in range(len(sums.slow_noise_km)):
        change_km, split = _slow_change_km(sums, test)
        if split < 0:
            continue
        excess_km = beyond_drag_km(
            change_km,
            level_of(sums, sums.last, FALL_ROOM) - level_of(sums, split, FALL_ROOM),
            level_of(sums, sums.last, RISE_ROOM) - level_of(sums, split, RISE_ROOM),
        )
        noise_km = sums.slow_noise_km[test]
        clarity = sigmas(excess_km, noise_km, SMALLEST_CHANGE_KM[track.regime, HEIGHT] * limits.smallest_scale)
        if clarity > clearest:
            clearest, onset = clarity, split
        floor_km = FLOOR_KM[track.regime, SMA]
        sums.slow_noise_km[test] = learned_noise_km(noise_km, abs(change_km), floor_km, sums.learned_sets)
    return onset
