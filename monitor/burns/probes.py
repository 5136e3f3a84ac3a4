"""Tests for a step in a trail, each against its own recent noise."""

import math

import numpy as np

from monitor.arrays import Floats, Record, kernel
from monitor.burns.noise import FLOOR_KM, gap_factor, learned_noise_km
from monitor.burns.trail import (
    FALL_ROOM,
    RISE_ROOM,
    beyond_drag_km,
    day_of,
    level_of,
    point_before,
    settled_level,
    swept_height_km,
)
from monitor.catalog.records import ECC_X, ECC_Y, INCLINATION, NODE, SMA
from monitor.orbits.mean import LEO

# The `objects` settings, as a kernel reads them.
LIMITS = np.dtype(
    [("report_sigmas", "f8"), ("slow_report_sigmas", "f8"), ("confirm_sigmas", "f8"), ("smallest_scale", "f8")]
)

# Orbit fits jump by less than this on their own: height, eccentricity vector and plane, by regime.
SMALLEST_CHANGE_KM = np.array([[0.002, 2.0, 1.5], [0.05, 10.0, 5.0], [0.9, 15.0, 12.0], [1.0, 30.0, 30.0]])
HEIGHT, SHAPE, PLANE = range(3)
LEO_NODE_WEIGHT = 0.5  # fits slip further in the node than in the inclination

RAMP, SHORT_SWEEP, LONG_SWEEP = range(3)  # the slow probes, all of the height
RAMP_SETS = 3
FAINT_FALL_WEIGHT = 0.5  # small burns in LEO make up for drag; a faint fall is more often the air or the fit
SWEEP_DAYS = (0.0, 2.0, 5.0)


@kernel
def sigmas(size_km: float, noise_km: float, smallest_km: float) -> float:
    return abs(size_km) / noise_km if abs(size_km) > smallest_km else 0.0


@kernel
def part_sigmas(change: Floats, track: Record, days: float, scale: float) -> tuple[float, float, float]:
    """How clearly the height, the shape and the plane changed. `change` has a trail's columns."""
    noise, growth = track.noise_km, gap_factor(days, SMA)
    smallest = SMALLEST_CHANGE_KM[track.regime]
    height_km = beyond_drag_km(change[SMA], change[FALL_ROOM], change[RISE_ROOM])
    shape_km = math.hypot(change[ECC_X], change[ECC_Y])
    plane_km = math.hypot(change[INCLINATION], change[NODE] * (LEO_NODE_WEIGHT if track.regime == LEO else 1.0))
    return (
        sigmas(height_km, noise[SMA] * growth, smallest[HEIGHT] * scale),
        sigmas(shape_km, math.hypot(noise[ECC_X], noise[ECC_Y]) * growth, smallest[SHAPE] * scale * growth),
        sigmas(plane_km, math.hypot(noise[INCLINATION], noise[NODE]) * growth, smallest[PLANE] * scale * growth),
    )


@kernel
def jump_sigmas(trail: Record, track: Record, first: int, limits: Record, change: Floats) -> float:
    """The newest point against those since `first`. Leaves the difference in `change`."""
    for column in range(len(change)):
        change[column] = level_of(trail, trail.last, column) - settled_level(trail, first, trail.last - 1, column)
    days = day_of(trail, trail.last) - day_of(trail, trail.last - 1)
    return max(part_sigmas(change, track, days, limits.smallest_scale))


@kernel
def _slow_change_km(trail: Record, probe: int) -> tuple[float, int]:
    """A change in height over several sets and the point that it counts from, or -1 if the trail is too short."""
    if probe == RAMP:
        split = trail.last - RAMP_SETS
        if split - trail.first < 2:
            return 0.0, -1
        return settled_level(trail, split, trail.last, SMA) - settled_level(trail, trail.first, split, SMA), split
    split = point_before(trail, trail.last, SWEEP_DAYS[probe])
    start = point_before(trail, split, 1.5 * SWEEP_DAYS[probe])
    if day_of(trail, split) - day_of(trail, start) < SWEEP_DAYS[probe]:
        return 0.0, -1
    return swept_height_km(trail, split, trail.last) - swept_height_km(trail, start, split), split


@kernel
def slow_step(trail: Record, track: Record, limits: Record) -> int:
    """Where a step began that was too gradual or too noisy for one set to show, or -1. Learns the probes' noise."""
    clearest, onset = limits.slow_report_sigmas, -1
    for probe in range(len(trail.probe_noise_km)):
        change_km, split = _slow_change_km(trail, probe)
        if split < 0:
            continue
        excess_km = beyond_drag_km(
            change_km,
            level_of(trail, trail.last, FALL_ROOM) - level_of(trail, split, FALL_ROOM),
            level_of(trail, trail.last, RISE_ROOM) - level_of(trail, split, RISE_ROOM),
        )
        noise_km = trail.probe_noise_km[probe]
        clarity = sigmas(excess_km, noise_km, SMALLEST_CHANGE_KM[track.regime, HEIGHT] * limits.smallest_scale)
        if change_km < 0 and track.regime == LEO:
            clarity *= FAINT_FALL_WEIGHT
        if clarity > clearest:
            clearest, onset = clarity, split
        floor_km = FLOOR_KM[track.regime, SMA]
        trail.probe_noise_km[probe] = learned_noise_km(noise_km, abs(change_km), floor_km, trail.learned_sets)
    return onset
