"""In a history of TLEs nearly every set is an arrival of its own, and calling its kernels costs more than their work.

So one compiled loop runs the stages for as long as they leave nothing to be judged or told.
"""

from typing import NamedTuple

from monitor.arrays import Ints, Records, allocating_kernel, kernel
from monitor.catalog.admission import screen
from monitor.catalog.records import Admission
from monitor.catalog.tracks import rows_to_retire
from monitor.clock import is_usual_step
from monitor.objects.silence import review_silences
from monitor.pairs.following import due_places
from monitor.pairs.search.neighborhood import finds_pairs
from monitor.rates.days import count_day
from monitor.stages import Changes, Tables, absorb, tally
from schemas.times import US_PER_DAY


class Skimmed(NamedTuple):
    arrivals: int  # that are finished
    time_us: int
    ended_days: int
    changes: Changes | None  # of the next arrival, if it has been absorbed. Else it is yet to be taken.


@kernel
def _may_rename(sets: Records, outcomes: Records, entries: Records) -> bool:
    for index, outcome in enumerate(outcomes):
        if outcome.admission <= Admission.REISSUED.value:
            given, entry = sets[index], entries[outcome.row]
            if (len(given.name) and given.name != entry.name) or (
                len(given.designator) and given.designator != entry.designator
            ):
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
def _has_due_pairs(open_pairs: Records, searched: Records, now_day: float) -> bool:
    return len(due_places(open_pairs, searched, now_day)) > 0


@kernel
def skim(
    tables: Tables,
    silences: Records,
    open_pairs: Records,
    columns: tuple[Records, Ints, Records, Records],  # sets, their catalog numbers, their orbits and their outcomes
    bounds: Ints,  # of the arrivals that are still to be taken
    time_us: int,
    feed_day: int,
    days: Records,  # zeros of OBJECT_DAY to fill in, day after day
    day_bounds: Ints,  # and where each day's begin and end. It ends as many days as these two have room for.
) -> Skimmed:
    (sets, norad_ids, orbits, outcomes), tracks, entries = columns, tables.tracks, tables.entries
    finished, ended_days, unjudged = 0, 0, None
    while finished < len(bounds) - 1:
        span, stamp_us = slice(bounds[finished], bounds[finished + 1]), sets[bounds[finished]].known_us
        taken = outcomes[span]
        admissible, strangers = screen(
            norad_ids[span], orbits[span], tracks.index, tracks.objects, tracks.windows, taken
        )
        if strangers or (
            admissible and (not is_usual_step(stamp_us - time_us) or _may_rename(sets[span], taken, entries))
        ):
            break
        if admissible:
            if stamp_us // US_PER_DAY > time_us // US_PER_DAY:
                today, start = feed_day + ended_days, day_bounds[ended_days]
                has_room = ended_days + 1 < len(day_bounds) and start + len(tracks.index) < len(days)
                if not (has_room and _count_uneventful_day(silences, tracks.objects, tracks.latest, entries, today)):
                    break
                ended_days += 1
                day_bounds[ended_days] = start + count_day(
                    tables.rates, tracks, entries, time_us // US_PER_DAY, days[start:]
                )
            time_us = max(time_us, stamp_us)
            now_day = time_us / US_PER_DAY
            changes = absorb(tables, orbits[span], taken, now_day, feed_day + ended_days)
            if (
                changes.burns + changes.courses + changes.new_rows
                or _has_due_pairs(open_pairs, tables.search.searched, now_day)
                or finds_pairs(tables.search, tracks, entries, changes.due_rows, now_day)
            ):
                unjudged = changes
                break
        tally(tables, taken)
        finished += 1
    return Skimmed(finished, time_us, ended_days, unjudged)
