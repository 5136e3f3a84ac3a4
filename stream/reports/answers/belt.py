"""Who is where in the geosynchronous belt, who is moving, and whom they will pass."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import orjson

from monitor.activity.tuning import HOLDING_DEG_PER_DAY, MOVING_DEG_PER_DAY
from monitor.arrays import Bools, Floats, Records
from monitor.orbits.belt import BELT_RADIUS_KM, GRAVEYARD_ABOVE_KM, longitudes_and_drifts
from monitor.orbits.mean import TWO_PI
from monitor.orbits.propagation import orbits_from_sets
from monitor.pairs.motion.forecast import Forecast
from schemas.earth import MU_KM3_PER_S2
from schemas.messages.answers import BeltObject, BeltStatus, Pass
from schemas.times import SECONDS_PER_DAY, US_PER_DAY, datetime_from_day
from stream.archive.period import END_OF_TIME_US, Period
from stream.archive.reader import Archive, CatalogObject
from stream.reports.answers.coverage import present_us, require_overlap
from stream.reports.answers.passes import HIGH_PASS_KM, OLDEST_SET_DAYS, described_pass
from stream.reports.answers.slots import Course, is_geosynchronous, longitudes_deg, wrapped_deg
from stream.reports.stories import Story

LOOK_BACK_DAYS = 365
LISTED_FOR_DAYS = 60  # after its last set, as long as the monitor tracks it
LEVEL_DEG = 0.5  # the closest approach comes while the mean longitudes are this near, eccentricity aside
NEVER_HOLD = ("rocket_body", "debris")


@dataclass(frozen=True, slots=True)
class Belt:
    time_us: int
    objects: list[BeltObject]  # from west to east
    courses: dict[int, Course]  # by catalog number, also of those that have since gone silent


@dataclass(frozen=True, slots=True)
class _Standing:
    status: BeltStatus
    since_day: float
    from_longitude_deg: float | None = None


def belt(archive: Archive, period: Period) -> Belt:
    """As it stood at the period's end."""
    require_overlap(archive, period)
    until_us = period.last_us
    now_us = min(present_us(archive), until_us)
    last_us = until_us if until_us == now_us else END_OF_TIME_US
    sets = archive.belt_sets(now_us - LOOK_BACK_DAYS * US_PER_DAY, last_us)
    courses = courses_of(sets)
    newest = sets[np.flatnonzero(np.diff(sets["norad_id"], append=-1))]
    newest = newest[is_geosynchronous(newest) & (newest["epoch_us"] > now_us - LISTED_FOR_DAYS * US_PER_DAY)]
    orbits = orbits_from_sets(newest)
    newest, orbits = newest[np.isfinite(orbits["sma_km"])], orbits[np.isfinite(orbits["sma_km"])]
    norad_ids = newest["norad_id"].tolist()
    objects = [archive.catalog_object(norad_id) or CatalogObject(norad_id) for norad_id in norad_ids]
    places, above_km = longitudes_and_drifts(orbits).tolist(), (orbits["sma_km"] - BELT_RADIUS_KM).tolist()

    adrift_days = _adrift_since_days(archive, norad_ids, last_us)
    standings = [
        _standing(about, courses[about.norad_id], drift, above, adrift_days.get(about.norad_id))
        for about, (_, drift), above in zip(objects, places, above_km, strict=True)
    ]
    passes = _passes(orbits, objects, standings, now_us / US_PER_DAY)
    listed = [
        BeltObject(
            norad_id=about.norad_id,
            name=about.name,
            time=datetime_from_day(now_us / US_PER_DAY),
            owner=about.owner or None,
            epoch=datetime_from_day(courses[about.norad_id].days[-1]),
            longitude_deg=round(places[index][0], 3),
            drift_deg_per_day=round(places[index][1], 4),
            above_belt_km=round(above_km[index], 1),
            inclination_deg=newest["inclination_deg"][index],
            status=standing.status,
            since=datetime_from_day(standing.since_day),
            since_or_earlier=standing.since_day <= courses[about.norad_id].days[0],
            from_longitude_deg=standing.from_longitude_deg,
            passes=sorted(passes[index], key=lambda each: each.time),
        )
        for index, (about, standing) in enumerate(zip(objects, standings, strict=True))
    ]
    return Belt(now_us, sorted(listed, key=lambda each: each.longitude_deg), courses)


def courses_of(sets: Records) -> dict[int, Course]:
    """From sets that are sorted by object and epoch."""
    sets = sets[is_geosynchronous(sets)]
    east_deg = longitudes_deg(sets)
    bounds = np.flatnonzero(np.diff(sets["norad_id"], prepend=-1, append=-1)).tolist()
    return {int(sets["norad_id"][a]): Course.of(sets[a:b], east_deg[a:b]) for a, b in pairwise(bounds)}


def _standing(
    about: CatalogObject, course: Course, drift_deg_per_day: float, above_km: float, adrift_day: float | None
) -> _Standing:
    slot = next(course.slots(), None)
    from_deg = round(slot.longitude_deg, 2) if slot else None
    if above_km >= GRAVEYARD_ABOVE_KM:
        return _Standing("graveyard", _above_since_day(course), from_deg)
    if about.object_type in NEVER_HOLD:
        return _Standing("drifting", course.days[0])
    if adrift_day is not None:
        return _Standing("adrift", adrift_day, from_deg)
    # While it is in its box, one set alone does not say that it is leaving.
    drifts_deg_per_day = drift_deg_per_day + 360 * (course.rev_per_day[-2:] - course.rev_per_day[-1])
    if slot and slot.is_current and np.abs(drifts_deg_per_day).min() <= MOVING_DEG_PER_DAY * course.looseness:
        return _Standing("holding", slot.first_day)
    if abs(drift_deg_per_day) <= HOLDING_DEG_PER_DAY * course.looseness:
        return _Standing("holding", course.still_since_day())
    return _Standing("drifting", slot.last_day if slot else course.days[0], from_deg)


def _adrift_since_days(archive: Archive, norad_ids: list[int], last_us: int) -> dict[int, float]:
    """An object is adrift from the monitor's finding until it turns back or burns again."""
    rows = archive.query(
        """SELECT norad_id, event_id FROM archive_events AS adrift
        WHERE norad_id IN (SELECT value FROM json_each(?1)) AND kind = 'adrift' AND NOT retracted AND peak_us <= ?2
            AND (is_open OR time_us > ?2 OR NOT EXISTS (
                SELECT 1 FROM archive_events WHERE norad_id = adrift.norad_id AND activity != 'adrift'
                    AND NOT retracted AND last_us > adrift.peak_us AND peak_us <= ?2))""",
        (orjson.dumps(norad_ids).decode(), last_us),
    )
    stories = ((norad_id, Story(archive.messages(event_id)).up_to(last_us / US_PER_DAY)) for norad_id, event_id in rows)
    return {norad_id: story.began_day for norad_id, story in stories if not _has_turned_back(story)}


def _has_turned_back(story: Story) -> bool:
    data = story.latest["data"]
    if story.state == "open" or data.get("from_longitude_deg") is None:
        return False
    return data["drift_deg_per_day"] * wrapped_deg(data["longitude_deg"] - data["from_longitude_deg"]) <= 0


def _above_since_day(course: Course) -> float:
    sma_km = np.cbrt(MU_KM3_PER_S2 / (course.rev_per_day * TWO_PI / SECONDS_PER_DAY) ** 2)
    below = np.flatnonzero(sma_km[:-1] < BELT_RADIUS_KM + GRAVEYARD_ABOVE_KM)
    return course.days[below.max(initial=-1) + 1]


def _passes(
    orbits: Records, objects: list[CatalogObject], standings: list[_Standing], now_day: float
) -> dict[int, list[Pass]]:
    """Of the objects that drift through the belt, by everything else in it."""
    statuses = np.array([standing.status for standing in standings])
    chosen = np.flatnonzero((statuses != "graveyard") & (orbits["epoch_day"] > now_day - OLDEST_SET_DAYS))
    passes: dict[int, list[Pass]] = defaultdict(list)
    moves = statuses[chosen] != "holding"
    if not moves.any():
        return passes
    forecast = Forecast(orbits[chosen], now_day)
    places = longitudes_and_drifts(forecast.legs.ravel()).reshape(*forecast.legs.shape, 2)
    # An eccentric orbit swings east and west by twice its eccentricity.
    reach_deg = LEVEL_DEG / 2 + np.degrees(2 * orbits["eccentricity"][chosen])
    inclination_rad = orbits["inclination_rad"][chosen]
    for mover in np.flatnonzero(moves).tolist():
        # Two inclined orbits cross off the equator, where each is ahead of its mean longitude or behind it.
        reaches_deg = reach_deg + reach_deg[mover] + np.degrees(inclination_rad * inclination_rad[mover] / 2)
        is_level = _draw_level(places - places[mover], np.diff(forecast.days), reaches_deg)
        is_level[: mover + 1][moves[: mover + 1]] = False  # each pair once
        for other in np.flatnonzero(is_level.any(axis=1)).tolist():
            if found := forecast.next_pass(mover, other, np.flatnonzero(is_level[other]).tolist(), HIGH_PASS_KM):
                passes[chosen[mover]].append(described_pass(objects[chosen[other]], found))
                passes[chosen[other]].append(described_pass(objects[chosen[mover]], found))
    return passes


def _draw_level(apart: Floats, leg_days: Floats, reach_deg: Floats) -> Bools:  # (objects, legs)
    """`apart` holds the differences in longitude and drift at the start of each leg."""
    half_way_deg = apart[..., 1] * leg_days / 2
    return np.abs(wrapped_deg(apart[..., 0] + half_way_deg)) <= np.abs(half_way_deg) + reach_deg[:, None]
