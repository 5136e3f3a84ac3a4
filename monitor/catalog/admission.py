"""Whether a set is new, a re-issue, a duplicate or late."""

import math

from monitor.arrays import Ints, Record, Records, kernel
from monitor.catalog.records import FURTHEST_AHEAD_DAYS, WINDOW_SETS, Admission
from monitor.orbits.mean import wrapped_rad
from schemas.times import SECONDS_PER_DAY

SAME_EPOCH_DAYS = 1.5 / SECONDS_PER_DAY  # re-issues move the epoch by up to a second
LAST_DIGIT_RAD = math.radians(1.5e-4)


@kernel
def same_elements(a: Record, b: Record) -> bool:
    """Equal to the last digit of a TLE, which providers cut or round differently."""
    return (
        abs(a.mean_motion_rev_per_day - b.mean_motion_rev_per_day) < 1.5e-8
        and abs(a.eccentricity - b.eccentricity) < 1.5e-7
        and abs(a.inclination_rad - b.inclination_rad) < LAST_DIGIT_RAD
        and abs(wrapped_rad(a.raan_rad - b.raan_rad)) < LAST_DIGIT_RAD
        and abs(wrapped_rad(a.arg_perigee_rad - b.arg_perigee_rad)) < LAST_DIGIT_RAD
        and abs(wrapped_rad(a.mean_anomaly_rad - b.mean_anomaly_rad)) < LAST_DIGIT_RAD
        and abs(a.bstar - b.bstar) <= 1.5e-4 * abs(a.bstar)
    )


@kernel
def _fingerprint(orbit: Record) -> int:
    """Never zero. A feed that is frozen serves the same bits each time."""
    mixed = orbit.mean_motion_rev_per_day * 1e8 + orbit.eccentricity * 3.1e10 + orbit.bstar * 7.3e12
    mixed += orbit.inclination_rad * 1.3e9 + orbit.raan_rad * 1.7e9 + orbit.arg_perigee_rad * 2.3e9
    return 1 + int(mixed + orbit.mean_anomaly_rad * 2.9e9) % (2**32 - 1)


@kernel
def note_replaced(track: Record, replaced: Record) -> None:
    """So that two frozen feeds with two issues of one set do not replace each other's for ever."""
    for place in range(len(track.replaced_issues) - 1, 0, -1):
        track.replaced_issues[place] = track.replaced_issues[place - 1]
    track.replaced_issues[0] = _fingerprint(replaced)


@kernel
def _was_replaced(track: Record, orbit: Record) -> bool:
    fingerprint, was_replaced = _fingerprint(orbit), False
    for earlier in track.replaced_issues:
        was_replaced |= earlier == fingerprint
    return was_replaced


@kernel
def _on_its_own(orbit: Record) -> Admission:
    if math.isnan(orbit.sma_km):
        return Admission.UNPROPAGABLE
    return Admission.TOO_FAR_AHEAD if orbit.epoch_day > orbit.known_day + FURTHEST_AHEAD_DAYS else Admission.ACCEPTED


@kernel
def admission_of(orbit: Record, track: Record, window: Records) -> Admission:
    if track.sets == 0 or _on_its_own(orbit) != Admission.ACCEPTED:
        return _on_its_own(orbit)
    may_be_held = orbit.epoch_day < track.furthest_day + SAME_EPOCH_DAYS
    for age in range(min(track.sets, WINDOW_SETS) if may_be_held else 0):
        held = window[(track.sets - 1 - age) % WINDOW_SETS]
        if abs(orbit.epoch_day - held.epoch_day) < SAME_EPOCH_DAYS:
            if same_elements(orbit, held) or _was_replaced(track, orbit):
                return Admission.DUPLICATE
            # Within one arrival, the first in sorted order stands.
            return Admission.REISSUED if age == 0 and orbit.known_day > held.known_day else Admission.LATE
    newest = window[(track.sets - 1) % WINDOW_SETS]
    if orbit.epoch_day < track.covered_day or orbit.known_day < newest.known_day:
        return Admission.LATE
    return Admission.ACCEPTED


@kernel
def screen(
    norad_ids: Ints, orbits: Records, index: Records, objects: Records, windows: Records, outcomes: Records
) -> tuple[int, int]:
    """Find each set's row without changing a window. Counts the sets that would enter one, and those of strangers."""
    admissible = strangers = 0
    for i in range(len(orbits)):
        low, high = 0, len(index)
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if index[middle].norad_id < norad_ids[i] else (low, middle)
        outcome = outcomes[i]
        if low < len(index) and index[low].norad_id == norad_ids[i]:
            outcome.row = index[low].row
            outcome.admission = admission_of(orbits[i], objects[outcome.row], windows[outcome.row]).value
            admissible += outcome.admission <= Admission.REISSUED.value
        elif _on_its_own(orbits[i]) != Admission.ACCEPTED:
            outcome.row, outcome.admission = -1, _on_its_own(orbits[i]).value
        else:
            outcome.row, outcome.admission = -1, Admission.TOO_MANY_OBJECTS.value
            strangers += 1
    return admissible, strangers
