"""Follows the owned pairs that the search finds, and sends their events."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Literal

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Bools, Ints, Records, kernel
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.output import Json
from monitor.pairs.episodes.episode import NEVER, TOGETHER_DAYS, Change, Episode, Sight
from monitor.pairs.episodes.inquiry import Inquiry
from monitor.pairs.episodes.messages import event_data
from monitor.pairs.episodes.ranges import range_at
from monitor.pairs.episodes.relation import relations
from monitor.pairs.episodes.story import Run, Story, read_facts
from monitor.pairs.episodes.verdict import may_matter, news_in
from monitor.pairs.scores import PairScores, pair_codes, subject_of
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.pairs.search.records import OLDEST_SET_DAYS
from monitor.pairs.search.sweep import MATCHED
from monitor.shards import Shards, pair_subject
from schemas.messages.pairs import PAIR_EVENT
from schemas.settings.pairs import PairSettings

Rows = tuple[int, int]  # in order of catalog number

WIDEST_NEAR_KM = 200.0  # a wider gate scores more pairs, and does not make them formations
ENDINGS: dict[Change, Literal["closed", "retracted"]] = {
    "closed": "closed",
    "no_data": "closed",
    "stacked": "closed",
    "retracted": "retracted",
}


@kernel
def _any_searched(pairs: Ints, pairings: Records, now_day: float) -> bool:
    searched = False
    for row in pairs.flat:
        searched |= pairings[row].searched_day == now_day
    return searched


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
        self._expected: set[int] = set()
        self.open_pairs = np.zeros((0, 2), np.int64)

    def configure(self, settings: PairSettings) -> None:
        self._expected = set(pair_codes(np.array(settings.expected, np.int64).reshape(-1, 2)).tolist())

    def advance(self, found: Ints, now_day: float) -> None:
        if not len(found) and not _any_searched(self.open_pairs, self._near.pairings, now_day):
            return
        opened_or_ended = False
        for key, sight, inquiry in self._sights(*self._due(found, now_day), now_day):
            episode = self._episodes.get(key)
            lost = sight.silent_days > OLDEST_SET_DAYS
            change: Change | None
            if episode is None:
                if sight.is_stacked or lost or not sight.deserves_event:
                    continue
                episode = self._episodes[key] = Episode(_start_day(sight))
                change, opened_or_ended = episode.advance(sight) or "progress", True
            elif sight.is_stacked or lost:
                change = episode.break_off("stacked" if sight.is_stacked else "no_data")
            else:
                change = episode.advance(sight)
            self._note_closest(key, episode, sight)
            if change:
                data = event_data(episode, change, sight, key, self._tracks, self._near.pairings, self._directory)
                if change in ENDINGS:
                    opened_or_ended = True
                else:
                    data["pairwatch_score"] = inquiry.pairwatch_score
                self._send(key, episode, data, change)
        if opened_or_ended:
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

    def _due(self, found: Ints, now_day: float) -> tuple[Ints, Bools]:
        """The owned pairs that were found, or are open and were searched around, and which are orbit matches."""
        touched = self.open_pairs[(self._near.pairings["searched_day"][self.open_pairs] == now_day).any(axis=1)]
        pairs = np.concatenate([found[:, :2], touched])
        norad_ids = self._tracks.objects["norad_id"][pairs]
        pairs = np.take_along_axis(pairs, norad_ids.argsort(axis=1), axis=1)
        codes, first, inverse = np.unique(pair_codes(norad_ids), return_index=True, return_inverse=True)
        matched = np.zeros(len(codes), bool)
        matched[inverse[: len(found)][found[:, 2] == MATCHED]] = True
        owned = np.flatnonzero([self._shards.own(subject_of(code)) for code in codes.tolist()])
        return pairs[first[owned]], matched[owned]

    def _sights(self, pairs: Ints, matched: Bools, now_day: float) -> Iterator[tuple[Rows, Sight, Inquiry]]:
        tracks, pairings = self._tracks, self._near.pairings
        gate_km = min(float(self._near.gate["range_km"][0]), WIDEST_NEAR_KM)
        episodes = [self._episodes.get((row, other)) for row, other in pairs.tolist()]
        news_since_days = np.array([episode.news_since_day if episode else NEVER for episode in episodes], float)
        stories, runs = read_facts(pairs, news_since_days, tracks, self._near.gate, now_day)
        is_guest = pairings["anchor"][pairs] == pairs[:, ::-1]
        is_open = np.array([episode is not None for episode in episodes], bool)
        kept = is_open | matched | is_guest.any(axis=1) | may_matter(stories, runs, gate_km)
        pairs, is_guest = pairs[kept], is_guest[kept]

        objects = tracks.objects[pairs]
        expected = [code in self._expected for code in pair_codes(objects["norad_id"]).tolist()]
        first_days = objects["first_day"]
        columns = (
            pairs,
            stories[kept],
            runs[kept],
            matched[kept],
            is_guest,
            ((pairings["anchor"][pairs] != pairs) & ~is_guest).any(axis=1),
            first_days.max(axis=1) > np.maximum(first_days.min(axis=1) + TOGETHER_DAYS, now_day - TOGETHER_DAYS),
            now_day - objects["heard_day"].min(axis=1),
        )
        for relation, (row, other), facts, (first, second), matches, guests, stacked, newcomer, silent_days in zip(
            relations(pairs, expected, self._directory, pairings, now_day),
            *(column.tolist() for column in columns),
            strict=True,
        ):
            story, both_runs = Story._make(facts), (Run._make(first), Run._make(second))
            inquiry = Inquiry((row, other), tracks, self._near, self._scores, now_day)
            guest = guests.index(True) if any(guests) else None
            news = None if any(guests) or stacked else news_in(story, both_runs, relation, matches, inquiry)
            rest = guest, stacked, newcomer, gate_km * story.scale, silent_days, now_day
            yield (row, other), Sight(story, both_runs, relation, news, *rest), inquiry

    def _note_closest(self, key: Rows, episode: Episode, sight: Sight) -> None:
        """Only the part of a forecast that has come to pass counts as the past."""
        least_km = episode.closest_past["range_km"]["value"] if episode.closest_past else np.inf
        if sight.story.recent_closest_km < least_km:
            episode.closest_past = range_at(self._tracks, self._near.pairings, *key, sight.story.recent_closest_day)

    def _send(self, key: Rows, episode: Episode, data: Json, change: Change) -> None:
        rows = key[::-1] if episode.first else key
        self._book.send(PAIR_EVENT, self._subject(key), data, rows, ENDINGS.get(change))
        if change in ENDINGS:
            del self._episodes[key]


def _start_day(sight: Sight) -> float:
    if sight.news:
        return min(sight.news.since_day, sight.now_day)
    return sight.now_day - max(sight.story.together_days - 1, 0)
