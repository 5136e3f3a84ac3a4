"""From sets to object-days.

The number of sets follows the feed, so a day must not become likelier to be anomalous by having more of them. Noise
gets one chance a day, on the day's first set. A burn counts once, on the day that a second set bears it out.
"""

from typing import NamedTuple

import numpy as np

from monitor.activity.facts import Activity
from monitor.arrays import Ints, Record, Records, kernel, stage
from monitor.catalog.records import KEPT_BURNS, BurnNews, BurnStatus
from monitor.catalog.tracks import LONGEST_GAP_DAYS, TrackTables
from monitor.orbits.mean import LEO
from monitor.rates.counts import ACTIVITIES_KNOWN, ANY, MANEUVER, OBJECT_DAY
from monitor.rates.history import Sums, push_day
from monitor.rules.rates import STORM_AFTERMATH_DAYS, STORM_DRAG_FACTOR
from schemas.earth import EARTH_RADIUS_KM

# Until an object's noise is known, its burns are missed, and its baseline would be too low.
SETTLING_SETS, SETTLING_DAYS = 10, 7
MOST_SETS = 255
FIT_CATCH_UP_DAYS = 2.0  # the sets after a single burn may take this long to show all of it

TALLY = np.dtype(
    [
        ("today", OBJECT_DAY),
        ("first_day", "i4"),  # on which its activities were followed; 0 before that
        ("newest_epoch_day", "i4"),
        ("seconded_day", "i4"),  # of the epoch before the newest: a burn up to then has two sets after it
        ("covered_day", "i4"),  # `seconded_day` when its last day ended
        ("largest_sigmas", "f4"),
        ("judged_burns", "i4"),  # counted or passed over, of all that the object has had
        ("counted_m_per_s", "f4"),  # of the last one counted
    ]
)


class RateTables(NamedTuple):
    tallies: Records
    calm_from_day: Ints  # (1,): the first day after a storm on which low orbits count again
    rows: Ints  # room for those of a day
    history: tuple[Records, Sums, Ints, Ints]


@stage
def note_drag(tables: RateTables, drag_factor: float, now_day: float) -> None:
    if drag_factor >= STORM_DRAG_FACTOR:
        tables.calm_from_day[0] = int(now_day) + 1 + STORM_AFTERMATH_DAYS


@kernel
def _count_burn(tally: Record, burn: Record) -> None:
    tally.today.anomalous |= burn.anomalous | 1 << ANY | 1 << MANEUVER
    tally.today.delta_v_m_per_s += abs(burn.delta_v_m_per_s - tally.counted_m_per_s)
    tally.counted_m_per_s = burn.delta_v_m_per_s


@kernel
def _count_burns(tally: Record, track: Record, burns: Records, has_moved: bool) -> None:
    while tally.judged_burns < track.burns:
        burn = burns[tally.judged_burns % KEPT_BURNS]
        if burn.status == BurnStatus.TENTATIVE.value and not burn.seconded:
            return
        tally.judged_burns += 1
        if burn.status != BurnStatus.RETRACTED.value:
            tally.counted_m_per_s = 0
            _count_burn(tally, burn)
    # Burns in quick succession merge into one. Each further day on which it grows is a day with a maneuver.
    burn = burns[(track.burns - 1) % KEPT_BURNS]
    if has_moved and track.heard_day - burn.found_day > FIT_CATCH_UP_DAYS:
        _count_burn(tally, burn)


@kernel
def _count_scores(tally: Record, outcome: Record) -> None:
    today = tally.today
    if today.sets == 0 and outcome.anomalous and outcome.burn_news == BurnNews.NOTHING.value:
        today.anomalous |= outcome.anomalous | 1 << ANY
    today.sets += 1
    if outcome.anomalous:
        today.anomalous_sets += 1
        largest_before = tally.largest_sigmas
        for element in range(6):
            today.element_sets[element] += outcome.anomalous >> element & 1
            tally.largest_sigmas = max(tally.largest_sigmas, outcome.error_sigmas[element])
        for element in range(6 * (tally.largest_sigmas > largest_before)):
            today.residual_km[element] = outcome.residual_km[element]


@kernel
def count_sets(
    outcomes: Records, objects: Records, latest: Records, burns: Records, doing: Records, tallies: Records
) -> None:
    for outcome in outcomes:
        if not outcome.scored:
            continue
        row = outcome.row
        tally = tallies[row]
        if tally.today.sets < MOST_SETS:
            _count_scores(tally, outcome)
        _count_burns(tally, objects[row], burns[row], outcome.burn_news == BurnNews.GREW.value)
        tally.today.activities |= ACTIVITIES_KNOWN | 1 << doing[row].activity
        tally.today.providers |= 1 << latest[row].provider
        tally.seconded_day = max(tally.seconded_day, tally.newest_epoch_day)
        tally.newest_epoch_day = int(min(latest[row].epoch_day, objects[row].heard_day))


@kernel
def _finish_days(
    day: int,
    stormy: bool,
    index: Records,
    objects: Records,
    latest: Records,
    entries: Records,
    tallies: Records,
    days: Records,  # these two are filled in
    rows: Ints,
) -> int:
    count, blank = 0, days[-1]  # the spare row, which stays zero
    for entry in index:
        row = entry.row
        if not tallies[row].today.sets:
            continue
        tally, orbit = tallies[row], latest[row]
        today = tally.today
        today.day, today.norad_id, today.regime = day, objects[row].norad_id, objects[row].regime
        today.altitude_km = orbit.sma_km - EARTH_RADIUS_KM
        today.eccentricity, today.inclination_deg = orbit.eccentricity, np.degrees(orbit.inclination_rad)
        # Counting time only once its burns can be counted keeps the days after an outage from looking busy.
        covered_days = tally.seconded_day - tally.covered_day
        today.covered_days = covered_days if tally.covered_day and covered_days <= LONGEST_GAP_DAYS else 1
        is_settled = objects[row].sets > SETTLING_SETS and orbit.epoch_day - objects[row].first_day > SETTLING_DAYS
        today.counted = is_settled and not (stormy and today.regime == LEO)
        # Upkeep is confirmed some sets later, and those come in a rush after an outage. So it is counted with the burn.
        if today.activities == ACTIVITIES_KNOWN and today.anomalous >> MANEUVER:
            today.activities |= 1 << Activity.UPKEEP.value
        tally.first_day = tally.first_day or day
        today.activities *= day - tally.first_day >= SETTLING_DAYS
        today.in_constellation = entries[row].in_constellation
        days[count], rows[count], count = today, row, count + 1
        tally.today, tally.covered_day, tally.largest_sigmas = blank, tally.seconded_day, 0
    return count


@stage
def count_day(tables: RateTables, tracks: TrackTables, entries: Records, day: int, days: Records) -> int:
    """Write the day's OBJECT_DAY rows, by catalog number, into zeros that outnumber the objects. Returns how many.

    They enter the history, and the tallies start again.
    """
    known = tracks.by_number, tracks.objects, tracks.latest, entries
    count = _finish_days(day, day < tables.calm_from_day[0], *known, tables.tallies, days, tables.rows)
    push_day(day, days, tables.rows[:count], *tables.history)
    return count
