"""What is worth its cost only once a pair looks like news: signs of a cross-tag, the odds of chance, and PairWatch."""

import math
from functools import cached_property

from monitor.arrays import Ints, Record, Records, brief_kernel, kernel
from monitor.catalog.records import WINDOW_SETS
from monitor.catalog.tracks import Tracks
from monitor.pairs.episodes.ranges import range_at
from monitor.pairs.motion.relative import Relative, match_m_per_s, pose_at, relative, relative_at
from monitor.pairs.scores import PairScores
from monitor.pairs.search.neighborhood import Neighborhood

FIT_LAG_DAYS = 2.0  # a set can go on showing the old orbit for this long after a burn
RIVAL_HEIGHT_KM = 30.0


@brief_kernel
def _largest_leap(track: Record, window: Records, since_day: float) -> tuple[float, float]:
    """The farthest that a set lay along the track from anywhere that one burn since the set before could have put it.

    Returns that distance, and the largest such distance for each day between the two sets.
    """
    leap_km = leap_km_per_day = 0.0
    newer = window[(track.sets - 1) % WINDOW_SETS]
    for age in range(1, min(track.sets, WINDOW_SETS)):
        older = window[(track.sets - 1 - age) % WINDOW_SETS]
        if newer.epoch_day < since_day:
            break
        if older.disproved:
            continue
        step, gap_days = relative_at(older, newer, newer.epoch_day), abs(newer.epoch_day - older.epoch_day)
        reach_km = step.drift_km_per_day * (gap_days + FIT_LAG_DAYS)
        km = max(step.ahead_km - max(reach_km, 0.0), min(reach_km, 0.0) - step.ahead_km, 0.0)
        leap_km, leap_km_per_day = max(leap_km, km), max(leap_km_per_day, km / max(gap_days, 1.0))
        newer = older
    return leap_km, leap_km_per_day


@kernel
def _misfit_km(motion: Relative) -> float:
    """How far two orbits are from being the same but for their height."""
    return math.hypot(motion.plane_rad * motion.sma_km, motion.swing_km)


@brief_kernel
def _rivals(row: int, other: int, candidates: Ints, latest: Records, now_day: float) -> tuple[int, int]:
    pose = pose_at(latest[row], now_day)
    pair = relative(pose, pose_at(latest[other], now_day))
    passable = matching = 0
    for candidate in candidates:
        if candidate != other:
            motion = relative(pose, pose_at(latest[candidate], now_day))
            in_reach = abs(motion.above_km) < max(RIVAL_HEIGHT_KM, 1.5 * abs(pair.above_km))
            passable += in_reach and _misfit_km(motion) < 2 * _misfit_km(pair) + 1
            matching += match_m_per_s(motion) < 2 * match_m_per_s(pair) + 1
    return passable, matching


class Inquiry:
    """Answers about one pair, each worked out only when asked for. A side is 0 or 1."""

    def __init__(
        self, rows: tuple[int, int], tracks: Tracks, near: Neighborhood, scores: PairScores, now_day: float
    ) -> None:
        self._rows, self._tracks, self._near, self._scores, self.now_day = rows, tracks, near, scores, now_day

    @cached_property
    def pairwatch_score(self) -> float | None:
        return self._scores.score(*self._rows, self.now_day)

    def leap(self, since_day: float) -> tuple[float, float]:
        """As `_largest_leap`, over both objects."""
        objects, windows = self._tracks.objects, self._tracks.windows
        first, second = (_largest_leap(objects[row], windows[row], since_day) for row in self._rows)
        return max(first[0], second[0]), max(first[1], second[1])

    def widest_km(self, day: float) -> float:
        """The high end of the range's interval at this time."""
        return range_at(self._tracks, self._near.pairings, *self._rows, day)["range_km"]["high"]

    def rivals(self, side: int) -> tuple[int, int]:
        """How many others this one could pass about as neatly, and how many share its orbit about as well."""
        row, other = self._rows[side], self._rows[1 - side]
        candidates = self._near.in_like_orbits(row)
        alone = self._near.pairings["anchor"][candidates] == candidates
        return _rivals(row, other, candidates[alone], self._tracks.latest, self.now_day)
