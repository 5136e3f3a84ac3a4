"""The state of the search, which is the same on every instance."""

import numpy as np

from monitor.arrays import Ints, Records, State, grown
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.pairs.search.index import LEDGER, PLACE, candidates, room_for
from monitor.pairs.search.records import NEIGHBOR, PAIRING, gate_of
from monitor.pairs.search.stacks import join, release
from monitor.pairs.search.sweep import COPIED, DOCKED, sweep
from schemas.settings.pairs import PairSettings


def _with_width(nearest: Records, top_k: int) -> Records:
    resized = np.zeros((len(nearest), top_k), NEIGHBOR)
    resized[:, : nearest.shape[1]] = nearest[:, :top_k]
    return resized


class Neighborhood:
    def __init__(self, settings: PairSettings, tracks: Tracks, directory: Directory) -> None:
        self._tracks, self._directory = tracks, directory
        self.now_day = 0.0
        self.pairings = np.zeros(0, PAIRING)
        self.nearest = np.zeros((0, settings.top_k), NEIGHBOR)
        self._make_index()
        self.configure(settings)

    def configure(self, settings: PairSettings) -> None:
        """Also to be called when it may have changed which objects are protected."""
        self.gate = gate_of(settings)
        self.nearest = _with_width(self.nearest, settings.top_k)
        self._ledger["day"] = np.nan

    def search(self, now_day: float, outcomes: Records) -> Ints:  # (pairs, 3), as `sweep` gives them
        tracks, identities = self._tracks, self._directory.entries
        if len(self.pairings) < len(tracks.objects):
            self._grow()
        new_day, self.now_day = now_day // 1 > self.now_day // 1, now_day
        if new_day:
            self.pairings["in_constellation"][: tracks.row_count] = identities["in_constellation"][: tracks.row_count]
        found = sweep(
            outcomes,
            tracks.objects,
            tracks.windows,
            tracks.latest,
            tracks.burns,
            identities,
            self.pairings,
            self.nearest,
            *self._index,
            self._ledger,
            self.gate,
            now_day,
            new_day,
        )
        if len(found) and (copied := found[:, 2] == COPIED).any():
            for row, other, _ in found[copied].tolist():
                join(row, other, tracks.objects, tracks.windows, identities, self.pairings)
            members = np.unique(found[copied, :2])
            guests = members[self.pairings["anchor"][members] != members]
            self.nearest["filled"][guests] = False
            docked = np.column_stack([guests, self.pairings["anchor"][guests], np.full(len(guests), DOCKED)])
            found = np.concatenate([found[~copied], docked])
        return found

    def in_like_orbits(self, row: int) -> Ints:
        """The objects at this one's height and in planes near its own, wherever along them."""
        places, entries, keys, _ = self._index
        rows = np.empty(len(entries), np.int64)
        return candidates(places[row], entries, keys, self._ledger[0], self.gate[0], True, rows)

    def forget(self, rows: Ints) -> None:
        for row in np.union1d(rows, np.flatnonzero(np.isin(self.pairings["anchor"], rows))):
            release(row, self.pairings)
        self.pairings[rows] = np.zeros(1, PAIRING)
        self.pairings["anchor"][rows] = rows
        self.nearest["filled"] &= ~np.isin(self.nearest["row"], rows)
        self.nearest[rows] = np.zeros(1, NEIGHBOR)
        self._ledger["day"] = np.nan

    def snapshot(self) -> State:
        rows = slice(self._tracks.row_count)
        return {"now_day": np.array([self.now_day]), "pairings": self.pairings[rows], "nearest": self.nearest[rows]}

    def restore(self, state: State) -> None:
        self.now_day, self.pairings = float(state["now_day"][0]), state["pairings"].copy()
        self.nearest = _with_width(state["nearest"], self.nearest.shape[1])
        self._make_index()

    def _grow(self) -> None:
        known, rows = len(self.pairings), len(self._tracks.objects)
        self.pairings, self.nearest = grown(self.pairings, rows)[:rows], grown(self.nearest, rows)[:rows]
        self.pairings["anchor"][known:] = np.arange(known, rows)
        self._make_index()

    def _make_index(self) -> None:
        rows = len(self.pairings)
        room = room_for(rows) if rows else 0
        self._index = np.zeros(rows, PLACE), np.zeros(room, PLACE), np.zeros(room), np.zeros(rows, np.int64)
        self._ledger = np.array([(np.nan, 0, 0)], LEDGER)
