"""PairWatch scores. A kept pair's is worked out when a driver takes it, as it changes no event."""

from functools import lru_cache

import numpy as np

from monitor.arrays import Ints, State
from monitor.catalog.tracks import Tracks
from monitor.models.pair_channels import pair_window, path_of, window_between
from monitor.models.pair_scorer import BatchMap, PairScorer
from monitor.output import Json, Score
from monitor.pairs.motion.closest import closest_approach
from monitor.pairs.motion.relative import relative_at
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.shards import Shards, pair_subject
from schemas.messages.common import Mode
from schemas.messages.pairs import PAIR_SCORE
from schemas.times import datetime_from_day

CODE_BASE = 10**9  # over every catalog number
KEPT_PATHS = 8192  # of 19 kB each. An object is in up to twice top_k pairs, and its path costs a third of a score


def pair_codes(norad_ids: Ints) -> Ints:  # (pairs, 2) -> (pairs,)
    return norad_ids.min(axis=1) * CODE_BASE + norad_ids.max(axis=1)


def subject_of(code: int) -> str:
    return pair_subject(*divmod(code, CODE_BASE))


class PairScores:
    def __init__(self, tracks: Tracks, near: Neighborhood, shards: Shards, weights: State) -> None:
        self._tracks, self._near, self._shards = tracks, near, shards
        self._scorer = PairScorer(weights)
        self.enabled = True
        self._messages: dict[int, Json | None] = {}  # of the owned pairs, by code. None: another may have sent one
        self._marks: dict[int, int | None] = {}  # of every kept pair: its count of burns when it was scored
        self._unsent: set[int] = set()

    def score(self, row: int, other: int, now_day: float) -> float | None:
        if not self.enabled:
            return None
        return round(self._scorer.score(pair_window(self._tracks.window(row), self._tracks.window(other), now_day)), 4)

    def take(self, open_pairs: Ints, now_day: float, mode: Mode, batch_map: BatchMap) -> list[Score]:
        """Score the pairs that are newly kept or have burned, and bury those no longer kept."""
        (codes, pairs), objects = self._kept(open_pairs), self._tracks.objects
        # A constellation's members burn all the time, and that alters no verdict.
        burns = np.where(self._near.pairings["in_constellation"][pairs], 0, objects["burns"][pairs]).sum(axis=1)
        marks = dict(zip(codes.tolist(), burns.tolist(), strict=True))

        gone = sorted(self._messages.keys() - marks.keys())
        for code in gone:
            del self._messages[code]
        changed = sorted(code for code, _ in marks.items() - self._marks.items() if self._shards.own(subject_of(code)))
        changed_pairs = pairs[np.searchsorted(codes, changed)].tolist()
        scores = self._scores(changed_pairs, now_day, batch_map)
        for code, pair, score in zip(changed, changed_pairs, scores, strict=True):
            self._messages[code] = self._message(code, pair, score, now_day, mode)
        due = sorted(self._unsent.union(changed) & self._messages.keys())
        self._marks, self._unsent = marks, set()
        return [Score(subject_of(code), self._messages.get(code)) for code in gone + due]

    def presume_sent(self, open_pairs: Ints) -> None:
        for code in self._kept(open_pairs)[0].tolist():
            if code not in self._messages and self._shards.own(subject_of(code)):
                self._messages[code] = None

    def saved(self) -> list[tuple[str, Json]]:
        return [
            (subject_of(code), {"code": code, "mark": self._marks.get(code), "message": message})
            for code, message in sorted(self._messages.items())
        ]

    def restore(self, saved: list[Json]) -> None:
        """Every score is unsent again, as the last owner may not have sent it."""
        self._messages = {score["code"]: score["message"] for score in saved}
        self._marks = {score["code"]: score["mark"] for score in saved}
        self._unsent = set(self._messages)

    def _kept(self, open_pairs: Ints) -> tuple[Ints, Ints]:
        """The codes in order, and the rows of each."""
        nearest = self._near.nearest
        rows, places = np.nonzero(nearest["filled"])
        pairs = np.concatenate([np.column_stack([rows, nearest["row"][rows, places]]), open_pairs])
        codes, first = np.unique(pair_codes(self._tracks.objects["norad_id"][pairs]), return_index=True)
        return codes, pairs[first]

    def _scores(self, pairs: list[list[int]], now_day: float, batch_map: BatchMap) -> list[float | None]:
        if not self.enabled or not pairs:
            return [None] * len(pairs)
        path = lru_cache(KEPT_PATHS)(lambda row: path_of(self._tracks.window(row), now_day))
        scores = self._scorer.scores((window_between(path(row), path(other)) for row, other in pairs), batch_map)
        return [round(score, 4) for score in scores.tolist()]

    def _message(self, code: int, pair: list[int], score: float | None, now_day: float, mode: Mode) -> Json:
        first, second = (self._tracks.latest[row] for row in pair)
        end_day = now_day + float(self._near.gate["horizon_days"][0])
        closest = closest_approach(first, second, relative_at(first, second, now_day), now_day, end_day)
        return {
            "type": PAIR_SCORE,
            "subject": subject_of(code),
            "time": datetime_from_day(now_day),
            "mode": mode,
            "norad_ids": list(divmod(code, CODE_BASE)),
            "pairwatch_score": score,
            "closest_km": round(closest.range_km, 2),
            "closest_time": datetime_from_day(closest.day),
            "relative_speed_m_per_s": round(closest.speed_m_per_s, 2),
        }
