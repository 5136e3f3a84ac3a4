"""Counts the third objects that could as well have been the other of a pair."""

import math
from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records, allocating_kernel, kernel
from monitor.pairs.motion.relative import Relative, least_match_m_per_s, match_m_per_s, pose_at, relative, sma_km_at
from monitor.pairs.search.index import candidates

RIVAL_HEIGHT_KM = 30.0
CROWD_PLANE_RAD = math.radians(0.3)


class Rivals(NamedTuple):
    """How many third objects there are in orbits like one's own."""

    crowd: int  # in about its plane and at about its height
    passable: int  # that it could pass about as neatly as it does the other of its pair
    matching: int  # that share its orbit about as well


@kernel
def _misfit_km(motion: Relative) -> float:
    """How far two orbits are from being the same but for their height."""
    return math.hypot(motion.plane_rad * motion.sma_km, motion.swing_km)


@allocating_kernel
def count_rivals(
    pairs: Ints,  # (pairs, 2) of rows
    latest: Records,
    stacks: Records,
    places: Records,
    index: Records,
    starts: Ints,
    fills: Records,
    gates: Records,
    now_day: float,
    counts: Ints,  # (pairs, fields of Rivals), zero: filled in for each first object. A stack counts once.
) -> None:
    scratch = np.empty(len(places), np.int64)
    for i in range(len(pairs)):
        row, other, count = pairs[i, 0], pairs[i, 1], counts[i]
        pose = pose_at(latest[row], now_day)
        pair = relative(pose, pose_at(latest[other], now_day))
        reach_km = max(RIVAL_HEIGHT_KM, 1.5 * abs(pair.above_km))
        most_misfit_km, most_m_per_s = 2 * _misfit_km(pair) + 1, 2 * match_m_per_s(pair) + 1
        for rival in candidates(places[row], index, starts, fills[0], gates[0], np.bool_(True), scratch):
            sma_km = sma_km_at(latest[rival], now_day)
            may_count = abs(sma_km - pose.sma_km) < reach_km or least_match_m_per_s(pose.sma_km, sma_km) < most_m_per_s
            if may_count and rival != other and stacks[rival].host == rival:
                motion = relative(pose, pose_at(latest[rival], now_day))
                count[0] += abs(motion.above_km) < RIVAL_HEIGHT_KM and motion.plane_rad < CROWD_PLANE_RAD
                count[1] += abs(motion.above_km) < reach_km and _misfit_km(motion) < most_misfit_km
                count[2] += match_m_per_s(motion) < most_m_per_s
