"""From sets to object-days.

The number of sets follows the feed, so a day must not become likelier to be anomalous by having more of them. Noise
gets one chance a day, on the day's first set. A burn counts once, on the day that a second set bears it out.
"""

from typing import get_args

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.catalog.records import KEPT_BURNS, SMA, BurnNews, BurnStatus
from monitor.catalog.tracks import LONGEST_GAP_DAYS
from monitor.orbits.mean import LEO
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.rates import Measure

MEASURES: tuple[Measure, ...] = get_args(Measure)
ANY, MANEUVER = MEASURES.index("any"), MEASURES.index("maneuver")

# Until an object's noise is known, its burns are missed, and its baseline would be too low.
SETTLING_SETS, SETTLING_DAYS = 10, 7
MOST_SETS = 255
FIT_CATCH_UP_DAYS = 2.0  # the sets after a single burn may take this long to show all of it

STORM_WITNESS_CEILING_KM = 700
LEAST_STORM_WITNESSES = 10
STORM_SHARE = 0.5
STORM_SINK_SIGMAS = 1.5
STORM_BSTAR_RATIO = 1.6
USUAL_BSTAR_DAYS = 10

OBJECT_DAY = np.dtype(
    [
        ("day", "i4"),  # of stream time, since 1970
        ("norad_id", "i4"),
        ("altitude_km", "f4"),  # these three and the regime are those of the day's last set
        ("eccentricity", "f4"),
        ("inclination_deg", "f4"),
        ("delta_v_m_per_s", "f4"),
        ("residual_km", "f4", 6),  # of the most anomalous set, or zero
        ("element_sets", "u1", 6),  # how many were anomalous in each element
        ("sets", "u1"),  # that were scored
        ("anomalous_sets", "u1"),
        ("anomalous", "u1"),  # the day's verdict, a bit for each of MEASURES
        ("covered_days", "u1"),  # since the object's last day with sets: the time in which its burns fell
        ("regime", "u1"),
        ("counted", "?"),  # toward rate events: false while the object is new, and for low orbits around a storm
    ]
)

TALLY = np.dtype(
    [
        ("today", OBJECT_DAY),
        ("last_day", "i4"),
        ("largest_sigmas", "f4"),
        ("scaled_sma_sum", "f4"),
        ("usual_bstar", "f4"),
        ("judged_burns", "i4"),  # counted or passed over, of all that the object has had
        ("counted_m_per_s", "f4"),  # of the last one counted
    ]
)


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
def count_sets(outcomes: Records, objects: Records, burns: Records, tallies: Records) -> None:
    for outcome in outcomes:
        if not outcome.scored:
            continue
        tally = tallies[outcome.row]
        today = tally.today
        if today.sets == 0 and outcome.anomalous and outcome.burn_news == BurnNews.NOTHING.value:
            today.anomalous |= outcome.anomalous | 1 << ANY
        _count_burns(tally, objects[outcome.row], burns[outcome.row], outcome.burn_news == BurnNews.GREW.value)
        if today.sets == MOST_SETS:
            continue
        today.sets += 1
        tally.scaled_sma_sum += outcome.scaled[SMA]
        if outcome.anomalous:
            today.anomalous_sets += 1
            for element in range(6):
                today.element_sets[element] += outcome.anomalous >> element & 1
            if outcome.error_sigmas.max() > tally.largest_sigmas:
                tally.largest_sigmas = outcome.error_sigmas.max()
                today.residual_km[:] = outcome.residual_km


@kernel
def is_storm(latest: Records, tallies: Records) -> bool:
    """Whether most low objects sank below their forecasts today, or were fitted with far more drag than usual.

    Call it once a day, as it also learns each object's usual B*. The tracker's `drag_factor` cannot stand in: that
    compares falls with forecasts that learn a storm's drag, and forgets within hours. This judges a whole day.
    """
    witnesses = sinking = 0
    for row in range(len(tallies)):
        tally, orbit = tallies[row], latest[row]
        if tally.today.sets == 0 or orbit.sma_km - EARTH_RADIUS_KM > STORM_WITNESS_CEILING_KM:
            continue
        witnesses += 1
        sank = tally.scaled_sma_sum < -STORM_SINK_SIGMAS * np.sqrt(tally.today.sets)
        sinking += sank or 0 < STORM_BSTAR_RATIO * tally.usual_bstar < orbit.bstar
        tally.usual_bstar += (orbit.bstar - tally.usual_bstar) / (USUAL_BSTAR_DAYS if tally.usual_bstar else 1)
    return witnesses >= LEAST_STORM_WITNESSES and sinking > STORM_SHARE * witnesses


@kernel
def end_day(
    day: int, stormy: bool, objects: Records, latest: Records, tallies: Records, blank: Records
) -> tuple[Records, np.ndarray]:
    """The day's OBJECT_DAY rows by catalog number, and their rows in the tracks. The tallies start again."""
    rows = np.array([row for row in range(len(tallies)) if tallies[row].today.sets], np.int64)
    rows = rows[np.argsort(np.array([objects[row].norad_id for row in rows], np.int64))]
    days = np.empty(len(rows), blank.dtype)
    for index, row in enumerate(rows):
        tally, orbit = tallies[row], latest[row]
        today = tally.today
        today.day, today.norad_id, today.regime = day, objects[row].norad_id, objects[row].regime
        today.altitude_km = orbit.sma_km - EARTH_RADIUS_KM
        today.eccentricity, today.inclination_deg = orbit.eccentricity, np.degrees(orbit.inclination_rad)
        today.covered_days = day - tally.last_day if 0 < day - tally.last_day <= LONGEST_GAP_DAYS else 1
        is_settled = objects[row].sets > SETTLING_SETS and orbit.epoch_day - objects[row].first_day > SETTLING_DAYS
        today.counted = is_settled and not (stormy and today.regime == LEO)
        days[index] = today
        tally.today = blank[0]
        tally.last_day, tally.largest_sigmas, tally.scaled_sma_sum = day, 0, 0
    return days, rows
