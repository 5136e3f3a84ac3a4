"""The state of the search, which is the same on every instance."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from monitor.activity.activities import Activities
from monitor.arrays import Floats, Ints, Records, State, allocating_kernel, grown, stage
from monitor.catalog.directory import Directory
from monitor.catalog.records import OUTCOME
from monitor.catalog.stacks import STACKING, join
from monitor.catalog.tracks import Tracks, TrackTables
from monitor.cores import begin_parts, in_parts
from monitor.pairs.meetings import MEETING, Meetings, Rows
from monitor.pairs.search.index import BANDS, BLOCK, FILL, LANES, MOST_SECTORS, PLACE, capacity_for
from monitor.pairs.search.records import NEIGHBOR, SEARCHED, Catalog, gate_of
from monitor.pairs.search.refresh import refresh
from monitor.pairs.search.rivals import Rivals, count_rivals
from monitor.pairs.search.scan import COPIED, DOCKED, Found, scan
from monitor.restoring import by_field_name
from schemas.settings.pairs import PairSettings

PART_OBJECTS, PART_PAIRS = 768, 24
CODE_BASE = 10**9  # over every catalog number


def _with_width(nearest: Records, top_k: int) -> Records:
    resized = np.zeros((len(nearest), top_k), NEIGHBOR)
    resized[:, : nearest.shape[1]] = nearest[:, :top_k]
    return resized


class SearchTables(NamedTuple):
    """The first eight are in the order that `scan` takes them."""

    searched: Records
    stacks: Records
    places: Records
    blocks: Records
    starts: Ints
    fill: Records
    gate: Records
    nearest: Records
    slots: Ints
    now_day: Floats  # (1,)
    due: Ints  # room for the rows to search around


@stage
def refresh_index(
    tables: SearchTables, tracks: TrackTables, entries: Records, doing: Records, outcomes: Records, now_day: float
) -> int:
    """Returns how many rows are due."""
    known = tracks.objects, tracks.windows, tracks.latest, tracks.burns, entries, tables.searched, tables.stacks
    index = tables.places, tables.blocks, tables.starts, tables.fill, tables.gate
    return refresh(*known, *index, tables.slots, tables.now_day, tables.due, doing, outcomes, now_day)


@stage
def finds_pairs(tables: SearchTables, tracks: TrackTables, entries: Records, due_count: int, now_day: float) -> bool:
    known = tracks.objects, tracks.windows, tracks.latest, tracks.burns, entries, *tables[:8]
    return _finds_pairs((*known, tables.due[:due_count], now_day))


@allocating_kernel
def _finds_pairs(arguments: tuple[Any, ...]) -> bool:
    return len(scan(*arguments)) > 0


class Neighborhood:
    def __init__(self, settings: PairSettings, tracks: Tracks, directory: Directory, activities: Activities) -> None:
        self._tracks, self._directory, self._activities = tracks, directory, activities
        self._now_day = np.zeros(1)
        self.searched = np.zeros(0, SEARCHED)
        self.stacks = np.zeros(0, STACKING)
        self.nearest = np.zeros((0, settings.top_k), NEIGHBOR)
        self.meetings = Meetings()
        self._make_index()
        self.configure(settings)

    @property
    def now_day(self) -> float:
        return self._now_day.item()

    @property
    def tables(self) -> SearchTables:
        places, index, starts, slots = self._index
        searching = places, index, starts, self._fill, self.gate, self.nearest
        return SearchTables(self.searched, self.stacks, *searching, slots, self._now_day, self._due)

    @property
    def norad_ids(self) -> Ints:
        return self._tracks.objects["norad_id"]

    @property
    def catalog(self) -> Catalog:
        tracks, entries, doing = self._tracks, self._directory.entries, self._activities.doing
        return Catalog(tracks.objects, tracks.windows, tracks.latest, tracks.burns, entries, doing)

    def configure(self, settings: PairSettings) -> None:
        """Also to be called when it may have changed which objects are protected."""
        self.gate = gate_of(settings)
        self.nearest = _with_width(self.nearest, settings.top_k)
        self._fill["day"] = np.nan

    def grow(self) -> None:
        known, rows = len(self.stacks), len(self._tracks.objects)
        if known < rows:
            arrays = self.searched, self.stacks, self.nearest
            self.searched, self.stacks, self.nearest = (grown(array, rows)[:rows] for array in arrays)
            self.stacks["host"][known:] = np.arange(known, rows)
            self._make_index()

    def search(self, due_count: int, meanwhile: Callable[[], None] = lambda: None) -> Found:
        """`meanwhile` is run while the other cores search. It must change no array."""
        tracks, entries, now_day = self._tracks, self._directory.entries, self.now_day
        known = tracks.objects, tracks.windows, tracks.latest, tracks.burns, entries, *self.tables[:8]
        finish = begin_parts(lambda a, b: scan(*known, self._due[a:b], now_day), due_count, PART_OBJECTS)
        meanwhile()
        found = [*chain.from_iterable(finish())]
        if copies := [(row, other) for row, other, why in found if why == COPIED]:
            join(np.array(copies), tracks.objects, tracks.windows, entries, self.stacks)
            members = np.unique(copies)
            guests = members[self.stacks["host"][members] != members]
            self.nearest["filled"][guests] = False
            docked = zip(guests.tolist(), self.stacks["host"][guests].tolist(), repeat(DOCKED))
            found = [*(one for one in found if one[2] != COPIED), *docked]
        return found

    def kept_pairs(self) -> Ints:  # (pairs, 2) of rows; a pair that both keep comes twice
        rows, places = np.nonzero(self.nearest["filled"])
        return np.column_stack([rows, self.nearest["row"][rows, places]])

    def distinct(self, pairs: Ints) -> tuple[Ints, Ints, Ints]:
        """Each distinct pair's code, ascending; its rows in order of catalog number; and each given pair's place."""
        norad_ids = self.norad_ids[pairs]
        codes = norad_ids.min(axis=1) * CODE_BASE + norad_ids.max(axis=1)
        codes, first, places = np.unique(codes, return_index=True, return_inverse=True)
        return codes, np.take_along_axis(pairs[first], norad_ids[first].argsort(axis=1), axis=1), places

    def note_meeting(self, rows: Rows, mover: int | None) -> None:
        self.meetings.note(rows, self.now_day)
        if mover is not None and not self.searched["visited_day"][rows[mover]]:
            self.searched["visited_day"][rows[mover]] = self.now_day
            self._index[0]["eager"][rows[mover]] = True
            self._index[1]["eager"][self._index[1]["row"] == rows[mover]] = True

    def rewind(self, now_day: float) -> None:
        self._now_day[0], self._fill["day"] = min(self.now_day, now_day), np.nan
        self.searched["searched_day"][self.searched["searched_day"] > now_day] = now_day - 1
        self.searched["visited_day"] = np.minimum(self.searched["visited_day"], now_day)
        self.meetings.rewind(now_day)

    def rivals(self, pairs: Ints) -> Ints:  # (pairs, 2) of rows -> (pairs, fields of Rivals)
        """Those of each pair's first object."""
        if np.isnan(self._fill["day"][0]):  # scores are taken before the first arrival after a restart
            known = self._tracks.tables, self._directory.entries, self._activities.doing
            refresh_index(self.tables, *known, np.zeros(0, OUTCOME), self.now_day)
        arrays = self._tracks.latest, self.stacks, *self._index[:3], self._fill, self.gate
        counts = np.zeros((len(pairs), len(Rivals._fields)), np.int64)
        in_parts(lambda a, b: count_rivals(pairs[a:b], *arrays, self.now_day, counts[a:b]), len(pairs), PART_PAIRS)
        return counts

    def forget(self, rows: Ints) -> None:
        alone = np.union1d(rows, np.flatnonzero(np.isin(self.stacks["host"], rows)))
        self.searched[rows], self.stacks[rows] = np.zeros(1, SEARCHED), np.zeros(1, STACKING)
        self.stacks["host"][alone] = alone
        self.nearest["filled"] &= ~np.isin(self.nearest["row"], rows)
        self.nearest[rows] = np.zeros(1, NEIGHBOR)
        self.meetings.forget(rows)
        self._fill["day"] = np.nan

    def snapshot(self) -> State:
        arrays = {"searched": self.searched, "stacks": self.stacks, "nearest": self.nearest}
        rows = slice(self._tracks.row_count)
        whole = {"now_day": self._now_day, "meetings": self.meetings.snapshot()}
        return whole | {name: array[rows] for name, array in arrays.items()}

    def restore(self, state: State) -> None:
        if (both := state.get("pairings")) is not None:  # release 0.1.0 kept the two in one table
            stacks = np.zeros(len(both), STACKING)
            stacks["shared_day"], stacks["host"] = both["shared_day"], both["anchor"]
            state = state | {"searched": both, "stacks": stacks}
        self._now_day = state["now_day"].copy()
        self.meetings.restore(state.get("meetings", np.zeros(0, MEETING)))
        self.searched, self.stacks = (
            by_field_name(state["searched"], SEARCHED),
            by_field_name(state["stacks"], STACKING),
        )
        self.nearest = _with_width(state["nearest"], self.nearest.shape[1])
        self._make_index()

    def _make_index(self) -> None:
        rows = len(self.stacks)
        size = capacity_for(rows) // LANES + 1
        starts = np.zeros(BANDS * MOST_SECTORS + 1, np.int64)
        self._index = np.zeros(rows, PLACE), np.zeros(size, BLOCK), starts, np.zeros(rows, np.int64)
        self._due = np.zeros(rows, np.int64)
        self._fill = np.array([(np.nan, 0, 0, 1)], FILL)
