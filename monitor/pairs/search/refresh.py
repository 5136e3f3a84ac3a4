"""Before an arrival's search: who is due, where each object now lies in the index, and who has left a stack."""

import math

from monitor.activity.facts import Activity
from monitor.arrays import Floats, Ints, Record, Records, kernel
from monitor.catalog.records import SMA, Admission, BurnStatus
from monitor.catalog.stacks import has_parted, note_shared_set
from monitor.orbits.belt import drift_deg_per_day
from monitor.orbits.mean import GEO
from monitor.pairs.search.index import capacity_for, describe, replace, sort
from monitor.pairs.search.records import RECENT_BURN_DAYS, burned_m_per_s

TRAVELING_DEG_PER_DAY = 0.1  # several times the drift within a station-keeping box
TRAVELING_BURN_KM, TRAVELING_DAYS = 1.0, 120.0  # a drifter that has burned so much so lately is no derelict


@kernel
def _due_rows(outcomes: Records, objects: Records, searched: Records, now_day: float, new_day: bool, rows: Ints) -> int:
    """Those with a new set, and once a day those that have had none, as the horizon has moved on."""
    count = 0
    for outcome in outcomes:
        if outcome.admission <= Admission.REISSUED.value and (count == 0 or rows[count - 1] != outcome.row):
            rows[count], searched[outcome.row].searched_day = outcome.row, now_day
            count += 1
    for row in range(len(objects) if new_day else 0):
        if objects[row].norad_id and searched[row].searched_day < now_day - 1:
            rows[count], searched[row].searched_day = row, now_day
            count += 1
    return count


@kernel
def _is_traveling(orbit: Record, burns: Records, doing: Record, day: float) -> bool:
    if doing.activity == Activity.RELOCATION.value or doing.activity == Activity.ADRIFT.value:
        return True
    burned = False
    for burn in burns:
        is_real = burn.status == BurnStatus.CONFIRMED.value and abs(burn.change_km[SMA]) > TRAVELING_BURN_KM
        burned |= is_real and burn.end_day > day - TRAVELING_DAYS
    return burned and abs(drift_deg_per_day(orbit)) > TRAVELING_DEG_PER_DAY


@kernel
def refresh(
    objects: Records,
    windows: Records,
    latest: Records,
    burns: Records,
    entries: Records,
    searched: Records,
    stacks: Records,
    places: Records,
    index: Records,
    starts: Ints,
    fills: Records,
    gates: Records,
    slots: Ints,
    last_day: Floats,
    due: Ints,  # with room for each object
    doing: Records,
    outcomes: Records,
    now_day: float,
) -> int:
    """Returns how many rows it has listed as due."""
    fill, gate, day = fills[0], gates[0], float(math.floor(now_day))
    rows = due[: _due_rows(outcomes, objects, searched, now_day, day > last_day[0], due)]
    last_day[0] = now_day
    for row in rows:
        in_belt = objects[row].regime == GEO
        searched[row].is_traveling = in_belt and _is_traveling(latest[row], burns[row], doing[row], day)
    outdated = fill.day != day
    for place in range(len(objects) if outdated else len(rows)):
        row = place if outdated else rows[place]
        entry = entries[row]
        eager = entry.protected or entry.watched or searched[row].visited_day > 0 or searched[row].is_traveling
        eager = eager or (not entry.in_constellation and burned_m_per_s(burns[row], day - RECENT_BURN_DAYS) > 0)
        describe(places[row], row, latest[row], eager, gate, day)
    if outdated or fill.used + len(rows) > capacity_for(fill.sorted):
        sort(places, index, starts, slots, fill)
        fill.day = day
    else:
        for row in rows:
            replace(places, row, index, slots, fill)
    for row in rows:
        if stacks[row].host != row:
            note_shared_set(row, stacks[row].host, objects, windows, stacks)
            if has_parted(row, objects, windows, stacks, now_day):
                stacks[row].host = row
    return len(rows)
