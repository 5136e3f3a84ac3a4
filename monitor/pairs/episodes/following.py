"""Follows the owned pairs that the search finds, and sends their events."""

from dataclasses import asdict

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints
from monitor.output import Json
from monitor.pairs.episodes.episode import NEVER, TOGETHER_DAYS, Change, Episode, Sight
from monitor.pairs.episodes.inquiry import Inquiry
from monitor.pairs.episodes.messages import event_data
from monitor.pairs.episodes.ranges import range_at
from monitor.pairs.episodes.relation import relations
from monitor.pairs.episodes.story import read_stories
from monitor.pairs.episodes.verdict import news_in
from monitor.pairs.scores import PairScores, pair_codes
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.pairs.search.records import OLDEST_SET_DAYS
from monitor.pairs.search.sweep import MATCHED
from monitor.shards import Shards, pair_subject
from monitor.tracking.directory import Directory
from monitor.tracking.tracks import Tracks
from schemas.messages.pairs import PAIR_EVENT
from schemas.settings.pairs import PairSettings

Rows = tuple[int, int]  # in order of catalog number

ENDINGS: dict[Change, str] = {"closed": "closed", "no_data": "closed", "stacked": "closed", "retracted": "retracted"}


class Following:
    def __init__(
        self,
        tracks: Tracks,
        directory: Directory,
        book: EventBook,
        shards: Shards,
        near: Neighborhood,
        scores: PairScores,
    ) -> None:
        self._tracks, self._directory, self._book, self._shards = tracks, directory, book, shards
        self._near, self._scores = near, scores
        self._episodes: dict[Rows, Episode] = {}
        self._expected: set[str] = set()
        self.open_pairs = np.zeros((0, 2), np.int64)

    def configure(self, settings: PairSettings) -> None:
        self._expected = {pair_subject(*pair) for pair in settings.expected}

    def advance(self, found: Ints, now_day: float) -> None:
        pairs, matched, subjects = self._due(found, now_day)
        if not len(pairs):
            return
        tracks, pairings, gate = self._tracks, self._near.pairings, self._near.gate
        keys: list[Rows] = list(map(tuple, pairs.tolist()))
        episodes = [self._episodes.get(key) for key in keys]
        news_since_days = np.array([episode.news_since_day if episode else NEVER for episode in episodes])
        anchors, gate_km = pairings["anchor"][pairs], float(gate["range_km"][0])
        first_days = tracks.objects["first_day"][pairs]
        count = len(self._episodes)
        changed = False
        for key, episode, (story, runs), relation, matches, guest, stacked, newcomer, silent_days in zip(
            keys,
            episodes,
            read_stories(pairs, news_since_days, tracks, gate, now_day),
            relations(pairs, [subject in self._expected for subject in subjects], self._directory, pairings, now_day),
            matched.tolist(),
            [0 if first else 1 if second else None for first, second in (anchors == pairs[:, ::-1]).tolist()],
            ((anchors != pairs) & (anchors != pairs[:, ::-1])).any(axis=1).tolist(),
            (
                (np.ptp(first_days, axis=1) > TOGETHER_DAYS) & (first_days.max(axis=1) > now_day - TOGETHER_DAYS)
            ).tolist(),
            (now_day - tracks.objects["heard_day"][pairs].min(axis=1)).tolist(),
            strict=True,
        ):
            inquiry = Inquiry(key, tracks, self._near, self._scores, now_day)
            news = None if guest is not None or stacked else news_in(story, runs, relation, matches, inquiry)
            sight = Sight(story, runs, relation, news, guest, newcomer, gate_km * story.scale, silent_days, now_day)
            lost = silent_days > OLDEST_SET_DAYS
            change: Change | None
            if episode is None:
                if stacked or lost or not sight.deserves_event:
                    continue
                episode = self._episodes[key] = Episode(_start_day(sight))
                change = episode.advance(sight) or "progress"
                changed = True
            elif stacked or lost:
                change = episode.break_off("stacked" if stacked else "no_data")
            else:
                change = episode.advance(sight)
            self._note_closest(key, episode, sight)
            if change:
                ending = change in ENDINGS
                data = event_data(episode, change, sight, key, tracks, self._directory)
                self._send(
                    key, episode, data if ending else {**data, "pairwatch_score": inquiry.pairwatch_score}, change
                )
        if changed or len(self._episodes) != count:
            self._list_open_pairs()

    def forget(self, rows: Ints) -> None:
        for key in map(tuple, self.open_pairs[np.isin(self.open_pairs, rows).any(axis=1)].tolist()):
            summary = " and ".join(map(self._directory.name_of, key)) + " are no longer followed, for lack of data"
            self._send(key, self._episodes[key], {"summary": summary, "reasons": ["no data"]}, "no_data")
        self._list_open_pairs()

    def saved(self) -> list[tuple[str, Json]]:
        return [
            (self._subject(key), {"rows": key, **asdict(episode)}) for key, episode in sorted(self._episodes.items())
        ]

    def restore(self, saved: list[Json]) -> None:
        self._episodes = {tuple(fields.pop("rows")): Episode(**fields) for fields in saved}
        self._list_open_pairs()

    def _subject(self, key: Rows) -> str:
        return pair_subject(*self._tracks.objects["norad_id"][list(key)].tolist())

    def _list_open_pairs(self) -> None:
        self.open_pairs = np.array(sorted(self._episodes), np.int64).reshape(-1, 2)

    def _due(self, found: Ints, now_day: float) -> tuple[Ints, Ints, list[str]]:
        """The owned pairs that were found, or are open and have an object that was searched around."""
        touched = self.open_pairs[(self._near.pairings["searched_day"][self.open_pairs] == now_day).any(axis=1)]
        pairs = np.concatenate([found[:, :2], touched])
        norad_ids = self._tracks.objects["norad_id"][pairs]
        pairs = np.take_along_axis(pairs, norad_ids.argsort(axis=1), axis=1)
        codes, first, inverse = np.unique(pair_codes(norad_ids), return_index=True, return_inverse=True)
        matched = np.zeros(len(codes), bool)
        matched[inverse[: len(found)][found[:, 2] == MATCHED]] = True
        subjects = [pair_subject(*ids) for ids in norad_ids[first].tolist()]
        owned = np.flatnonzero([self._shards.own(subject) for subject in subjects])
        return pairs[first[owned]], matched[owned], [subjects[i] for i in owned]

    def _note_closest(self, key: Rows, episode: Episode, sight: Sight) -> None:
        """Only the part of a forecast that has come to pass counts as the past."""
        least_km = episode.closest_past["range_km"]["value"] if episode.closest_past else np.inf
        if sight.story.recent_closest_km < least_km:
            episode.closest_past = range_at(self._tracks, *key, sight.story.recent_closest_day)

    def _send(self, key: Rows, episode: Episode, data: Json, change: Change) -> None:
        rows = key[::-1] if episode.first else key
        self._book.send(PAIR_EVENT, self._subject(key), data, rows, ENDINGS.get(change))
        if change in ENDINGS:
            del self._episodes[key]


def _start_day(sight: Sight) -> float:
    if sight.news:
        return min(sight.news.since_day, sight.now_day)
    return sight.now_day - max(sight.story.together_days - 1, 0)
