"""The rolling windows and burns of all objects, a row each."""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records, State, allocating_kernel, grown, kernel, stage
from monitor.burns.doubts import is_a_mates_orbit
from monitor.burns.residuals import residual_km
from monitor.burns.sizing import STEP
from monitor.burns.steps import begin, call_cross_tag, observe
from monitor.burns.sums import COLUMNS, SUMS
from monitor.burns.tuning import AGREEING_SETS, LIMITS, SWAP_M_PER_S
from monitor.catalog.admission import admission_of, note_replaced, screen
from monitor.catalog.records import BURN, KEPT_BURNS, TRACK, WINDOW_SETS, Admission, BurnNews, BurnStatus
from monitor.catalog.weather import WEATHER, drag_factor, median_ratio
from monitor.cores import summed_in_parts
from monitor.orbits.mean import ORBIT, regime_of
from monitor.restoring import by_field_name
from schemas.settings.objects import ObjectSettings

LONGEST_GAP_DAYS = 14
OLDEST_USUAL_SET_DAYS = 3
# Counted in days on which sets came, so that an outage or a pause between history and live data retires nothing.
RETIRE_AFTER_FEED_DAYS = 60
_ARRAYS = ("objects", "windows", "latest", "burns", "sums", "steps")
INDEX = np.dtype([("norad_id", "i8"), ("row", "i8")])
_RAW_INDEX = np.dtype((np.void, INDEX.itemsize))  # which NumPy copies far faster
PART_SETS = 1024
WAITING, PAUSED, TAKEN = range(3)  # an outcome's progress


class TrackTables(NamedTuple):
    objects: Records
    windows: Records
    latest: Records
    burns: Records
    sums: Records
    steps: Records
    by_number: Records  # of INDEX
    limits: Records
    weather: Records


@kernel
def _next_object(outcomes: Records, index: int) -> int:
    """An object's sets lie side by side, and must all fall to one part."""
    while 0 < index < len(outcomes) and outcomes[index].row == outcomes[index - 1].row:
        index += 1
    return index


@allocating_kernel
def _update(
    orbits: Records,
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    all_sums: Records,
    steps: Records,
    limits: Records,
    now_day: float,
    feed_day: int,
    drag: float,
    outcomes: Records,
    start: int,
    end: int,
) -> int:
    """Take the waiting sets of the objects that begin in this span. Returns how many objects paused at a large burn."""
    residual, change, paused_row, paused = np.empty(COLUMNS), np.empty(COLUMNS), -1, 0
    for i in range(_next_object(outcomes, start), _next_object(outcomes, end)):
        orbit, outcome = orbits[i], outcomes[i]
        if outcome.row < 0 or outcome.progress != WAITING or outcome.row == paused_row:
            continue
        outcome.progress = TAKEN
        row = outcome.row
        track, window, sums, step = objects[row], windows[row], all_sums[row], steps[row]
        admission = admission_of(orbit, track, window)
        outcome.admission = admission.value
        if admission == Admission.ACCEPTED:
            if outcome.is_another_object:
                step.is_open, sums.learned_sets, track.habit_m_per_s, track.is_newcomer = False, 0, 0.0, True
                track.new_day = 0.0
                for burn in burns[row]:
                    burn.status, burn.wrapped_up = BurnStatus.EMPTY.value, True
            if (
                track.sets == 0
                or outcome.is_another_object
                or orbit.epoch_day - latest[row].epoch_day > LONGEST_GAP_DAYS
            ):
                track.sets, track.first_day = 0, orbit.epoch_day
            track.sets, track.new_day = track.sets + 1, track.new_day or orbit.epoch_day
            track.furthest_day = max(track.furthest_day, orbit.epoch_day)
            # A set dated in the future must not make the next ones late.
            is_ahead = orbit.epoch_day > orbit.known_day
            track.covered_day = max(
                track.covered_day, orbit.known_day - OLDEST_USUAL_SET_DAYS if is_ahead else orbit.epoch_day
            )
        elif admission == Admission.REISSUED:
            note_replaced(track, latest[row])
            # Alone a re-issue is no evidence of a burn. What it changed counts with the next set.
            residual_km(orbit, latest[row], residual)
            for element in range(6):
                sums.reissued_km[element] += residual[element]
        else:
            continue
        window[(track.sets - 1) % WINDOW_SETS] = latest[row] = orbit
        track.heard_day, track.heard_feed_day = now_day, feed_day
        track.regime = regime_of(orbit.sma_km, orbit.eccentricity)
        if admission == Admission.REISSUED:
            continue
        if track.sets == 1:
            outcome.burn_news = begin(track, sums, step, burns[row], orbit)
        else:
            outcome.scored = True
            observe(track, sums, step, window, burns[row], limits[0], drag, outcome, residual, change)
            burn = burns[row, (track.burns - 1) % KEPT_BURNS]
            if outcome.burn_news == BurnNews.OPENED.value and burn.delta_v_m_per_s > SWAP_M_PER_S:
                outcome.progress, paused_row, paused = PAUSED, row, paused + 1
    return paused


@allocating_kernel
def _look_for_swaps(
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    sums: Records,
    steps: Records,
    launches: Ints,
    outcomes: Records,
    start: int,
    end: int,
) -> int:
    """This reads other objects' windows, so none may be changing meanwhile. Returns how many objects may go on."""
    apart, resumed = np.empty(COLUMNS), 0
    for outcome in outcomes[start:end]:
        if outcome.progress == PAUSED:
            row, outcome.progress, resumed = outcome.row, TAKEN, resumed + 1
            burn = burns[row, (objects[row].burns - 1) % KEPT_BURNS]
            if is_a_mates_orbit(row, burn, launches, objects, windows, latest, apart):
                call_cross_tag(objects[row], sums[row], steps[row], burn, outcome)
    return resumed


_update_in_parts, _look_for_swaps_in_parts = summed_in_parts(_update), summed_in_parts(_look_for_swaps)


@stage
def take_sets(
    tables: TrackTables, launches: Ints, orbits: Records, outcomes: Records, now_day: float, feed_day: int
) -> float:
    """Put screened sets in their windows, and look for burns. Returns the fall of low orbits over its prediction."""
    drag = drag_factor(tables.weather, now_day, orbits, outcomes, tables.objects, tables.latest, tables.sums)
    rows = tables.objects, tables.windows, tables.latest, tables.burns, tables.sums, tables.steps
    while _update_in_parts(len(orbits), PART_SETS, (orbits, *rows, tables.limits, now_day, feed_day, drag, outcomes)):
        _look_for_swaps_in_parts(len(orbits), 2 * PART_SETS, (*rows, launches, outcomes))
    return drag


@allocating_kernel
def rows_to_retire(objects: Records, feed_day: int) -> Ints:
    """As this day begins."""
    since_day = feed_day - RETIRE_AFTER_FEED_DAYS
    rows = [row for row in range(len(objects)) if objects[row].norad_id and objects[row].heard_feed_day < since_day]
    return np.array(rows, np.int64)


class Tracks:
    def __init__(self, settings: ObjectSettings) -> None:
        self.configure(settings)
        self._weather = np.zeros(1, WEATHER)
        self.sums = np.zeros(0, SUMS)
        self.steps = np.zeros(0, STEP)
        self.objects = np.zeros(0, TRACK)
        self.windows = np.zeros((0, WINDOW_SETS), ORBIT)
        self.latest = np.zeros(0, ORBIT)
        self.burns = np.zeros((0, KEPT_BURNS), BURN)
        self.row_count = 0  # rows below this are in use or free; a free one has catalog number 0
        self.index = np.zeros(0, INDEX)  # of the rows in use, by catalog number

    def __len__(self) -> int:
        return len(self.index)

    @property
    def tables(self) -> TrackTables:
        rows = self.objects, self.windows, self.latest, self.burns, self.sums, self.steps
        return TrackTables(*rows, self.index, self._limits, self._weather)

    @property
    def drag_factor(self) -> float:
        """As of the last arrival."""
        return median_ratio(self._weather[0])

    def configure(self, settings: ObjectSettings) -> None:
        self._limits = np.array([tuple(getattr(settings, name) for name in LIMITS.names or ())], LIMITS)

    def rows_in_use(self) -> Ints:
        return np.flatnonzero(self.objects["norad_id"])

    def window(self, row: int, with_disproved: bool = False) -> Records:
        """Oldest first."""
        count = self.objects["sets"][row]
        orbits = self.windows[row].take(np.arange(max(count - WINDOW_SETS, 0), count), mode="wrap")
        return orbits if with_disproved else orbits[~orbits["disproved"]]

    def screen(self, norad_ids: Ints, orbits: Records, outcomes: Records) -> tuple[int, int]:
        return screen(norad_ids, orbits, self.index, self.objects, self.windows, outcomes)

    def start(self, norad_ids: Ints, are_newcomers: bool = False) -> Ints:
        """Give rows to new objects, free rows first. Their numbers ascend."""
        may_be_free = self.objects["norad_id"][: self.row_count if len(self) < self.row_count else 0]
        free = np.flatnonzero(may_be_free == 0)[: len(norad_ids)]
        rows = np.append(free, self.row_count + np.arange(len(norad_ids) - len(free)))
        self.row_count += len(rows) - len(free)
        for name in _ARRAYS:
            setattr(self, name, grown(getattr(self, name), self.row_count))
        self.objects["norad_id"][rows] = norad_ids
        self.objects["is_newcomer"][rows] = are_newcomers
        self.objects["untraced_sets"][rows] = AGREEING_SETS * are_newcomers
        self.objects["covered_day"][rows] = self.objects["furthest_day"][rows] = -np.inf
        entries = np.zeros(len(rows), INDEX)
        entries["norad_id"], entries["row"] = norad_ids, rows
        places = np.searchsorted(self.index["norad_id"], norad_ids)
        self.index = np.insert(self.index.view(_RAW_INDEX), places, entries.view(_RAW_INDEX)).view(INDEX)
        return rows

    def forget(self, rows: Ints) -> None:
        for name in _ARRAYS:
            getattr(self, name)[rows] = np.zeros(1, getattr(self, name).dtype)
        self._reindex()

    def rewind(self, now_day: float) -> None:
        """Stream time was ahead, and has been set back."""
        self._weather["day"] = np.minimum(self._weather["day"], now_day)
        for array, field in (
            (self.windows, "known_day"),
            (self.latest, "known_day"),
            (self.objects, "heard_day"),
            (self.objects, "covered_day"),
            (self.burns, "found_day"),
        ):
            np.minimum(array[field], now_day, out=array[field])

    def snapshot(self) -> State:
        return {"weather": self._weather} | {name: getattr(self, name)[: self.row_count] for name in _ARRAYS}

    def restore(self, state: State) -> None:
        self._weather = state["weather"].copy()
        for name in _ARRAYS:
            setattr(self, name, by_field_name(state[name], getattr(self, name).dtype))
        self.row_count = len(self.objects)
        self._reindex()

    def _reindex(self) -> None:
        rows = self.rows_in_use()
        self.index = np.zeros(len(rows), INDEX)
        self.index["row"] = rows[np.argsort(self.objects["norad_id"][rows])]
        self.index["norad_id"] = self.objects["norad_id"][self.index["row"]]
