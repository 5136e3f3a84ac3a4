"""In a history of TLEs nearly every set is an arrival of its own, and calling its kernels costs more than their work.

So one compiled loop runs the stages for as long as they leave nothing to be judged or told.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records, allocating_kernel, kernel
from monitor.catalog.admission import screen
from monitor.catalog.records import Admission
from monitor.catalog.tracks import rows_to_retire
from monitor.clock import is_usual_step
from monitor.objects.silence import review_silences
from monitor.pairs.following import due_places
from monitor.pairs.search.neighborhood import finds_pairs
from monitor.rates.counts import OBJECT_DAY
from monitor.rates.days import count_day
from monitor.stages import Changes, Tables, absorb, tally
from schemas.elsets import ElementSets
from schemas.times import US_PER_DAY

MOST_DAYS, OBJECT_DAYS_A_DAY = 64, 4  # what one run of the loop has room for

Columns = tuple[ElementSets, Ints, Records, Records]  # sets, their catalog numbers, their orbits and their outcomes


class Skimmed(NamedTuple):
    arrivals: int  # that are finished
    time_us: int
    days: list[Records]  # of OBJECT_DAY, for each day that has ended
    changes: Changes | None  # of the next arrival, if it has been absorbed. Else it is yet to be taken.


@kernel
def _may_rename(sets: Records, outcomes: Records, entries: Records) -> bool:
    for index, outcome in enumerate(outcomes):
        if outcome.admission <= Admission.REISSUED.value:
            given, entry = sets[index], entries[outcome.row]
            if given.name != entry.name and len(given.name):
                return True
            if given.designator != entry.designator and len(given.designator):
                return True
    return False


@allocating_kernel
def _count_uneventful_day(
    silences: Records, objects: Records, latest: Records, entries: Records, feed_day: int
) -> bool:
    """False, with nothing counted, if an object would change its condition or be retired."""
    counted = silences.copy()
    if len(review_silences(counted, objects, latest, entries, feed_day)) or len(rows_to_retire(objects, feed_day + 1)):
        return False
    for row in range(len(silences)):
        silences[row] = counted[row]
    return True


@allocating_kernel
def _has_due_pairs(followed: Records, searched: Records, now_day: float) -> bool:
    return len(due_places(followed, searched, now_day)) > 0


@kernel
def _skim(
    tables: Tables,
    silences: Records,
    followed: Records,
    columns: Columns,
    bounds: Ints,
    time_us: int,
    first_feed_day: int,
    days: Records,  # zeros of OBJECT_DAY to fill in, day after day
    day_bounds: Ints,  # and where each day's begin and end. It ends no more days than these two have room for.
) -> tuple[int, int, int, Changes | None]:
    (sets, norad_ids, orbits, all_outcomes), tracks, entries = columns, tables.tracks, tables.entries
    place, ended_days, unjudged = 0, 0, None
    while place < len(bounds) - 1:
        span, stamp_us = slice(bounds[place], bounds[place + 1]), sets[bounds[place]].known_us
        outcomes, day = all_outcomes[span], time_us // US_PER_DAY
        known = tracks.by_number, tracks.objects, tracks.windows
        admissible, strangers = screen(norad_ids[span], orbits[span], *known, outcomes)
        if strangers or _may_rename(sets[span], outcomes, entries):
            break
        if admissible and not is_usual_step(stamp_us - time_us):
            break
        if admissible and stamp_us // US_PER_DAY > day:
            feed_day, start = first_feed_day + ended_days, day_bounds[ended_days]
            has_room = ended_days + 1 < len(day_bounds) and start + len(tracks.by_number) < len(days)
            if not (has_room and _count_uneventful_day(silences, tracks.objects, tracks.latest, entries, feed_day)):
                break
            ended_days += 1
            day_bounds[ended_days] = start + count_day(tables.rates, tracks, entries, day, days[start:])
        if admissible:
            time_us = max(time_us, stamp_us)
            now_day = time_us / US_PER_DAY
            changes = absorb(tables, orbits[span], outcomes, now_day, first_feed_day + ended_days)
            if (
                changes.burns + changes.courses + changes.new_rows
                or _has_due_pairs(followed, tables.search.searched, now_day)
                or finds_pairs(tables.search, tracks, entries, changes.due_rows, now_day)
            ):
                unjudged = changes
                break
        tally(tables, outcomes)
        place += 1
    return place, time_us, ended_days, unjudged


def skim(
    tables: Tables,
    silences: Records,
    followed: Records,
    columns: Columns,
    bounds: Ints,  # of the arrivals that are still to be taken
    time_us: int,
    feed_day: int,
    may_end_days: bool,  # nothing but an object's silence could make the end of a day news
) -> Skimmed:
    day_bounds = np.zeros(1 + may_end_days * MOST_DAYS, np.int64)
    days = np.zeros(may_end_days * (len(silences) + OBJECT_DAYS_A_DAY * MOST_DAYS), OBJECT_DAY)
    arrivals, time_us, ended_days, changes = _skim(
        tables, silences, followed, columns, bounds, time_us, feed_day, days, day_bounds
    )
    days = days[: day_bounds[ended_days]].view(np.uint8).copy().view(OBJECT_DAY)  # so that the spare room is let go
    return Skimmed(arrivals, time_us, [days[a:b] for a, b in pairwise(day_bounds[: ended_days + 1].tolist())], changes)
