"""The cascade, as the engine sees it: search and verdicts on every instance, then each shard's own events."""

from collections.abc import Callable, Sequence

import numpy as np

from monitor.activity.activities import Activities
from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Bools, Ints, Records, State, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.output import Json, Score
from monitor.pairs.following import Following
from monitor.pairs.judging import news_among, proposals
from monitor.pairs.scores import PairScores
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.pairs.search.scan import MATCHED
from monitor.pairs.survey import Survey
from monitor.rules.pairs import Verdict
from monitor.shards import Shards, shard_of
from schemas.settings.detection import DetectionSettings


class Pairs:
    def __init__(
        self,
        settings: DetectionSettings,
        tracks: Tracks,
        directory: Directory,
        activities: Activities,
        book: EventBook,
        shards: Shards,
        weights: State,
    ) -> None:
        self._tracks, self._directory, self._book, self._shards = tracks, directory, book, shards
        self.near = Neighborhood(settings.pairs, tracks, directory, activities)
        self._scores = PairScores(tracks, directory, self.near, shards, weights)
        self._following = Following(directory, book, shards, self.near, self._scores)
        # Training's view of each arrival: its pairs, which of them the search found, and which as orbit matches.
        self.observer: Callable[[Survey, Bools, Bools], None] | None = None
        self.configure(settings)

    def configure(self, settings: DetectionSettings) -> None:
        """Also to be called when objects may have joined or left a fleet."""
        self.near.configure(settings.pairs)
        self._settings, self._expected = settings.pairs, {tuple(sorted(pair)) for pair in settings.pairs.expected}
        self._scores.enabled = settings.pairs.use_pairwatch

    @property
    def followed(self) -> Records:  # of OPEN_PAIR
        return self._following.open

    def judge(self, due_count: int, meanwhile: Callable[[], None]) -> tuple[Survey, dict[int, Verdict]] | None:
        """The arrival's pairs, if it has any, and the news among them. `meanwhile` is as in the search."""
        listed, touched = self.near.search(due_count, meanwhile), self._following.due(self.near.now_day)
        if not listed and not len(touched):
            return None
        found = np.array(listed, np.int64).reshape(-1, 3)
        _, pairs, places = self.near.distinct(np.concatenate([found[:, :2], touched]))
        is_found, shares_orbit = np.zeros((2, len(pairs)), bool)
        is_found[places[: len(found)][found[:, 2] <= MATCHED]] = True
        is_found &= (self.near.stacks["host"][pairs] == pairs).all(axis=1)
        shares_orbit[places[: len(found)][found[:, 2] == MATCHED]] = True
        survey = Survey(pairs, self.near, self._directory, self._expected)
        if self.observer:
            self.observer(survey, is_found, shares_orbit)
        proposed = proposals(survey, is_found, shares_orbit, self.near, self._scores.verdict_scorer, self._settings)
        return survey, news_among(proposed, survey, self.near, self._settings)

    def report(self, survey: Survey, news: dict[int, Verdict]) -> None:
        self._following.advance(survey, news)

    def rewind(self, now_day: float) -> None:
        self.near.rewind(now_day)
        self._following.rewind(now_day)

    def forget(self, rows: Ints) -> None:
        """To be called while the tracks still hold these rows."""
        self._following.forget(rows)
        self.near.forget(rows)

    def take_scores(self) -> list[Score]:
        return self._scores.take(self._following.open_pairs, self._book.mode)

    def presume_scores_sent(self) -> None:
        """An earlier owner may have sent a score for each pair that is now kept, so each is buried when it goes."""
        self._scores.presume_sent(self._following.open_pairs)

    def neighbors(self, rows: Ints) -> list[list[int]]:
        """The catalog numbers of each object's top k, nearest first."""
        nearest = self.near.nearest[rows]
        norad_ids = np.where(nearest["filled"], self._tracks.objects["norad_id"][nearest["row"]], 0)
        result: list[list[int]] = [[] for _ in range(len(rows))]
        for place in np.flatnonzero(norad_ids.any(axis=1)).tolist():
            result[place] = [norad_id for norad_id in norad_ids[place].tolist() if norad_id]
        return result

    def stack_row(self, row: int) -> int:
        """The row that stands for the object's docked stack: its own, if it flies alone."""
        return int(self.near.stacks["host"][row])

    def snapshot_shards(self) -> dict[int, State]:
        """The part that each owned shard saves. `near` holds the replicated part."""
        states: dict[int, State] = {shard: {} for shard in self._shards.owned}
        for name, part in (("episodes", self._following), ("scores", self._scores)):
            by_shard: dict[int, list[Json]] = {shard: [] for shard in states}
            for subject, fields in part.saved():
                by_shard[shard_of(subject)].append(fields)
            for shard, saved in by_shard.items():
                states[shard][name] = packed_json(saved)
        return states

    def restore_shards(self, states: Sequence[State]) -> None:
        for name, part in (("episodes", self._following), ("scores", self._scores)):
            part.restore([fields for state in states for fields in unpacked_json(state[name])])
