"""PairWatch's scores as readers get them. A kept pair's is worked out when a driver takes it."""

import math
from functools import lru_cache

import numpy as np

from monitor.arrays import Ints, State
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.models.hourly_channels import path_of, window_between
from monitor.models.pair_scorer import HourlyScorer, VerdictScorer
from monitor.output import Json, Score
from monitor.pairs.encounters import Encounter
from monitor.pairs.motion.closest import Approach
from monitor.pairs.ranges import closest_between
from monitor.pairs.search.neighborhood import CODE_BASE, Neighborhood
from monitor.pairs.search.scan import MATCH_M_PER_S
from monitor.pairs.survey import Survey
from monitor.rules.pairs import SHORTEST_HISTORY_DAYS
from monitor.shards import Shards, pair_subject
from schemas.messages.common import Mode
from schemas.messages.pairs import PAIR_SCORE
from schemas.times import datetime_from_day

KEPT_PATHS = 8192  # of 19 kB each. An object is in up to twice top_k pairs, and its path costs a third of a score
TRAINED_KM, TRAINED_M_PER_S = 110.0, 450.0  # the verdict has seen no pair that stays farther apart or meets faster


def subject_of(code: int) -> str:
    return pair_subject(*divmod(code, CODE_BASE))


class PairScores:
    def __init__(
        self, tracks: Tracks, directory: Directory, near: Neighborhood, shards: Shards, weights: State
    ) -> None:
        self._tracks, self._directory, self._near, self._shards = tracks, directory, near, shards
        self.verdict_scorer = VerdictScorer(weights)
        self._hourly_scorer = HourlyScorer(weights) if "pairwatch.columns" in weights else None
        self.enabled = True
        self._messages: dict[int, Json | None] = {}  # of the owned pairs, by code. None: another may have sent one
        self._marks: dict[int, float | None] = {}  # of every kept pair: when it had last had a set as it was scored
        self._unsent: set[int] = set()

    def of(self, survey: Survey, places: list[int]) -> list[float | None]:
        """None where a score would mean nothing."""
        scores = np.full(len(places), np.nan)
        if self.enabled and self._hourly_scorer:
            path = lru_cache(KEPT_PATHS)(lambda row: path_of(self._tracks.window(row), survey.now_day))
            windows = (window_between(path(row), path(other)) for row, other in survey.pairs[places].tolist())
            scores = self._hourly_scorer.scores(windows)
        elif self.enabled:
            pair, hosts = Encounter._make(survey.encounters[places].T), self._near.stacks["host"][survey.pairs[places]]
            meets = (pair.closest_km < TRAINED_KM * pair.scale) & (pair.closest_m_per_s < TRAINED_M_PER_S)
            means = (meets | (pair.match_m_per_s < MATCH_M_PER_S)) & (pair.history_days > SHORTEST_HISTORY_DAYS)
            means &= hosts[:, 0] != hosts[:, 1]
            if judged := np.array(places)[means].tolist():
                log_odds = self.verdict_scorer.log_odds(survey.courses(judged), survey.settings(judged))
                scores[means] = [(1 + math.tanh(value / 2)) / 2 for value in log_odds.tolist()]
        return [None if math.isnan(score) else round(score, 4) for score in scores.tolist()]

    def take(self, open_pairs: Ints, mode: Mode) -> list[Score]:
        """Score the pairs that are newly kept or have a new set, and bury those no longer kept."""
        codes, pairs = self._kept(open_pairs)
        marks = dict(zip(codes.tolist(), self._tracks.objects["heard_day"][pairs].max(axis=1).tolist(), strict=True))
        gone = sorted(self._messages.keys() - marks.keys())
        for code in gone:
            del self._messages[code]
        changed = sorted(code for code, _ in marks.items() - self._marks.items() if self._shards.own(subject_of(code)))
        if changed:
            survey = Survey(pairs[np.searchsorted(codes, changed)], self._near, self._directory)
            for place, score in enumerate(self.of(survey, list(range(len(changed))))):
                self._messages[changed[place]] = self._message(changed[place], survey, place, score, mode)
        due = sorted(self._unsent.union(changed) & self._messages.keys())
        self._marks, self._unsent = dict(marks), set()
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
        return self._near.distinct(np.concatenate([self._near.kept_pairs(), open_pairs]))[:2]

    def _message(self, code: int, survey: Survey, place: int, score: float | None, mode: Mode) -> Json:
        now_day, catalog = survey.now_day, survey.catalog
        end_day = now_day + float(self._near.gate["horizon_days"][0])
        closest = Approach(*closest_between(*survey.rows(place), catalog.objects, catalog.windows, now_day, end_day))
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
