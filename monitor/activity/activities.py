"""What every object is doing. The same on every instance."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.activity.belt import SLOT, UNSEEN, follow_slot
from monitor.activity.facts import COURSE, DOING, Activity, Course, Stage, read_course
from monitor.activity.runs import DAY, ECCENTRICITY, RUN, SMA_KM, follow_run
from monitor.activity.tuning import TELL_AGAIN_DAYS
from monitor.arrays import Ints, Record, Records, State, grown, kernel, stage
from monitor.burns.facts import Burn, changed_burns, read_burn
from monitor.burns.tuning import LEAP_KM_PER_DAY
from monitor.catalog.records import KEPT_BURNS, OUTCOME, SMA, WINDOW_SETS, Admission, BurnNews, BurnStatus
from monitor.catalog.tracks import Tracks, TrackTables
from monitor.orbits.mean import GEO, regime_of
from monitor.restoring import by_field_name

_ARRAYS = {"doing": DOING, "courses": COURSE, "runs": RUN, "slots": SLOT}


class ActivityTables(NamedTuple):
    courses: Records
    runs: Records
    slots: Records
    doing: Records
    # Room for what an arrival changes:
    changed_burns: Ints  # (burns, 2): the row and the slot of each
    changed_courses: Records  # of COURSE, as each then was
    course_rows: Ints


class News(NamedTuple):
    """What one arrival changed of an object. Its present course is in `Activities.courses`."""

    burns: list[Burn]
    ended: list[Course]


@kernel
def _follow(course: Record, run: Record, slot: Record, orbit: Record, outcome: Record, drag_factor: float) -> None:
    regime, is_under_way = regime_of(orbit.sma_km, orbit.eccentricity), course.stage == Stage.UNDER_WAY.value
    is_arriving = run.sets and (course.stage or regime_of(run.level[SMA_KM], run.level[ECCENTRICITY]) != GEO)
    if course.in_belt if is_under_way else regime == GEO and not is_arriving:
        run.sets = 0
        if slot.status == UNSEEN or orbit.epoch_day > slot.last_day:
            follow_slot(slot, course, orbit)
        return
    # Pieces of one launch swap identities. A vehicle that docks also leaps, but from far below.
    swapped = outcome.burn_news == BurnNews.LEAPT.value and abs(outcome.residual_km[SMA]) < LEAP_KM_PER_DAY
    if course.in_belt or (swapped and not is_under_way):
        run.sets, course.stage, course.in_belt = 0, Stage.IDLE.value, False
    slot.status = UNSEEN
    if run.sets == 0 or (orbit.epoch_day > run.recent[(run.sets - 1) % 3, DAY] and not outcome.is_doubted):
        follow_run(run, course, orbit, regime, drag_factor)


@kernel
def _advance(
    orbits: Records,
    outcomes: Records,
    courses: Records,
    runs: Records,
    slots: Records,
    doing: Records,
    drag_factor: float,
    changes: Records,  # (sets,) of COURSE, to be filled like `rows`
    rows: Ints,
) -> int:
    count = 0
    for index, outcome in enumerate(outcomes):
        if outcome.row < 0 or outcome.admission != Admission.ACCEPTED.value:
            continue
        row, orbit = outcome.row, orbits[index]
        course = courses[row]
        if outcome.is_another_object:
            course.stage, runs[row].sets, slots[row].status = Stage.IDLE.value, 0, UNSEEN
            doing[row].upkeep_burns = doing[row].last_upkeep_day = doing[row].upkeep_interval_days = 0
        stage, activity = course.stage, course.activity
        _follow(course, runs[row], slots[row], orbit, outcome, drag_factor)
        is_under_way = course.stage == Stage.UNDER_WAY.value
        is_due = is_under_way and (activity != course.activity or orbit.epoch_day > course.told_day + TELL_AGAIN_DAYS)
        if is_due or (course.stage != stage and course.stage != Stage.PENDING.value):
            course.told_day = orbit.epoch_day
            changes[count], rows[count] = course, row
            count += 1
        if course.stage >= Stage.ENDED.value:
            course.covered_day = (
                course.seen_day if course.activity and course.stage == Stage.ENDED.value else course.covered_day
            )
            course.stage, course.is_past = Stage.IDLE.value, False
        doing[row].activity = course.activity if is_under_way else Activity.NONE.value
        doing[row].since_day = course.start_day
    return count


@kernel
def _count_upkeep(changed: Ints, burns: Records, courses: Records, doing: Records) -> None:
    for index in range(len(changed)):
        row = changed[index, 0]
        burn, tally = burns[row, changed[index, 1]], doing[row]
        if burn.status != BurnStatus.CONFIRMED.value or tally.activity or burn.start_day < courses[row].covered_day:
            continue
        if tally.upkeep_burns:
            days = burn.burn_day - tally.last_upkeep_day
            tally.upkeep_interval_days += (days - tally.upkeep_interval_days) / min(tally.upkeep_burns, KEPT_BURNS // 4)
        tally.upkeep_burns, tally.last_upkeep_day = tally.upkeep_burns + 1, burn.burn_day


@stage
def follow_courses(
    tables: ActivityTables, tracks: TrackTables, orbits: Records, outcomes: Records, drag_factor: float
) -> tuple[int, int]:
    """Take the sets that the tracks have taken. Returns how many burns and how many courses have changed."""
    courses, runs, slots, doing, burns, changed_courses, course_rows = tables
    course_count = _advance(orbits, outcomes, courses, runs, slots, doing, drag_factor, changed_courses, course_rows)
    burn_count = changed_burns(outcomes, tracks.objects, tracks.burns, burns)
    _count_upkeep(burns[:burn_count], tracks.burns, courses, doing)
    return burn_count, course_count


def _room_for(set_count: int) -> tuple[Ints, Records, Ints]:
    """A set can end one burn and open the next."""
    return np.empty((2 * set_count, 2), np.int64), np.empty(set_count, COURSE), np.empty(set_count, np.int64)


class Activities:
    doing: Records
    courses: Records
    runs: Records
    slots: Records

    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        for name, dtype in _ARRAYS.items():
            setattr(self, name, np.zeros(0, dtype))
        self._room = _room_for(WINDOW_SETS)

    @property
    def tables(self) -> ActivityTables:
        return ActivityTables(self.courses, self.runs, self.slots, self.doing, *self._room)

    def make_room(self, set_count: int) -> None:
        """For an arrival of this size."""
        if set_count > len(self._room[1]):
            self._room = _room_for(set_count)

    def grow(self) -> None:
        for name in _ARRAYS:
            setattr(self, name, grown(getattr(self, name), len(self._tracks.objects)))

    def news(self, burn_count: int, course_count: int, owns: Callable[[int], bool]) -> dict[int, News]:
        """Of the last arrival, by row, of the objects that this instance owns."""
        burns, courses, course_rows = self._room
        news: dict[int, News] = {}
        for row, slot in burns[:burn_count].tolist():
            if owns(row):
                news.setdefault(row, News([], [])).burns.append(read_burn(self._tracks.burns, row * KEPT_BURNS + slot))
        for index, row in enumerate(course_rows[:course_count].tolist()):
            if owns(row):
                ended = news.setdefault(row, News([], [])).ended
                if courses["stage"].item(index) >= Stage.ENDED:
                    ended.append(read_course(courses, index))
        return news

    def course_of(self, row: int) -> Course | None:
        return read_course(self.courses, row) if self.courses["stage"].item(row) else None

    def write_off(self, row: int, until_day: float) -> None:
        """What its orbit did until then was no activity of its own."""
        if self.courses["start_day"][row] < until_day:
            self.courses["stage"][row], self.runs["sets"][row], self.slots["status"][row] = Stage.IDLE, 0, UNSEEN
        self.courses["covered_day"][row] = max(self.courses["covered_day"][row], until_day)

    def forget(self, rows: Ints) -> None:
        for name, dtype in _ARRAYS.items():
            getattr(self, name)[rows] = np.zeros(1, dtype)

    def snapshot(self) -> State:
        return {name: getattr(self, name)[: self._tracks.row_count] for name in _ARRAYS}

    def restore(self, state: State) -> None:
        """Courses that a state lacks are read from its windows."""
        tracks = self._tracks
        for name, dtype in _ARRAYS.items():
            setattr(self, name, by_field_name(state.get(name, np.zeros(tracks.row_count, dtype)), dtype))
        if "courses" not in state:
            for row in tracks.rows_in_use().tolist():
                window = tracks.window(row)
                outcomes = np.zeros(len(window), OUTCOME)
                outcomes["row"] = row
                _advance(window, outcomes, *self.tables[:4], tracks.drag_factor, *self._room[1:])
            self.courses["is_past"] = self.courses["stage"] == Stage.UNDER_WAY
            self.runs["sets"][self.courses["stage"] == Stage.PENDING] = 0
            self.courses["stage"][self.courses["stage"] == Stage.PENDING] = Stage.IDLE
