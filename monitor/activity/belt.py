"""Moves along the geosynchronous belt. Longitude sums the drift, so it shows what no one height does, across gaps."""

import numpy as np

from monitor.activity.facts import Activity, Stage
from monitor.activity.tuning import (
    BOX_DEG,
    FASTEST_DEG_PER_DAY,
    HELD_DAYS,
    HOLDING_DEG_PER_DAY,
    MOVING_DEG_PER_DAY,
    OUT_DEG,
    PAUSE_DAYS,
    STOPPED_DAYS,
)
from monitor.arrays import Record, kernel
from monitor.burns.tuning import MINOR_SHARE
from monitor.orbits.belt import BELT_RADIUS_KM, DEG_PER_DAY_PER_KM, GRAVEYARD_ABOVE_KM, drift_deg_per_day, longitude_deg

UNSEEN, HOLDING, DRIFTING = range(3)

SLOT = np.dtype(
    [
        # The last set that agreed with its present way of flying:
        ("day", "f8"),
        ("longitude_deg", "f8"),
        ("sma_km", "f8"),
        ("inclination_rad", "f8"),
        ("free_deg_per_day", "f8"),  # the drift that nature alone would have given it by then
        # The set before this one, whatever it showed:
        ("last_day", "f8"),
        ("last_longitude_deg", "f8"),
        ("last_deg_per_day", "f8"),
        ("odd_since_day", "f8"),  # the first of the sets that have disagreed, or 0
        ("since_day", "f8"),  # when it began to hold, or to stand still at the end of a move
        ("center_deg", "f8"),
        ("box_deg", "f8"),  # the farthest from the center that it has turned back
        ("inside_day", "f8"),  # when it was last near the center
        ("inside_deg", "f8"),
        ("kept_deg_per_day", "f8"),  # the drift that its burns have canceled while it held
        ("heading", "f8"),  # its last drift that was fast enough to be a move
        ("was_fast", "?"),  # in the last set that agreed, or any since
        ("status", "u1"),
    ],
    align=True,
)


@kernel
def _wrapped_deg(angle_deg: float) -> float:
    return angle_deg - 360 * np.floor(angle_deg / 360 + 0.5)


@kernel
def _settle(slot: Record, longitude: float, drift: float, day: float) -> None:
    slot.status = HOLDING if abs(drift) < HOLDING_DEG_PER_DAY else DRIFTING
    slot.center_deg = slot.inside_deg = longitude
    slot.since_day = slot.inside_day = day
    slot.box_deg = slot.kept_deg_per_day = 0.0
    slot.free_deg_per_day, slot.heading = drift, drift if abs(drift) > MOVING_DEG_PER_DAY else 0.0


@kernel
def _follows_last(slot: Record, longitude: float, drift: float, day: float) -> bool:
    """Whether some mix of the two sets' drifts leads from the last one's longitude to this one's."""
    days = day - slot.last_day
    mean, spread = (drift + slot.last_deg_per_day) / 2, abs(drift - slot.last_deg_per_day) / 2
    missed_deg = _wrapped_deg(longitude - slot.last_longitude_deg - mean * days)
    return abs(missed_deg) < BOX_DEG + (spread + HOLDING_DEG_PER_DAY) * days


@kernel
def _suspect(slot: Record, course: Record, day: float) -> None:
    if course.stage == Stage.IDLE.value:
        course.stage, course.activity, course.in_belt = Stage.PENDING.value, Activity.NONE.value, True
        course.start_day, course.shown_day = slot.day, day


@kernel
def _begin(slot: Record, course: Record, orbit: Record, activity: int) -> None:
    course.stage, course.activity, course.in_belt = Stage.UNDER_WAY.value, activity, True
    course.left_slot, course.has_stopped = slot.status == HOLDING, False
    course.start_day, course.from_longitude_deg = slot.day, slot.longitude_deg
    course.from_sma_km, course.from_eccentricity = slot.sma_km, orbit.eccentricity
    course.lowest_sma_km = slot.sma_km
    course.from_inclination_rad, course.spent_deg_per_day, course.reversals = slot.inclination_rad, 0.0, 0


@kernel
def _new_leg(slot: Record, course: Record, orbit: Record, longitude: float, drift: float) -> None:
    """Burns have changed its drift."""
    is_new = course.stage != Stage.UNDER_WAY.value
    if is_new:
        _begin(slot, course, orbit, Activity.RELOCATION.value)
    shown_day = course.shown_day if is_new else slot.odd_since_day
    days, change = orbit.epoch_day - slot.day, drift - slot.free_deg_per_day
    # The old drift and the new lead to one longitude at the moment of the burn.
    gained_deg = _wrapped_deg(longitude - slot.longitude_deg - (slot.free_deg_per_day + change / 2) * days)
    burn_day = min(max(slot.day + days / 2 - gained_deg / change, slot.day), shown_day)
    if is_new:
        course.burn_day = burn_day if abs(change) > HOLDING_DEG_PER_DAY else (slot.day + shown_day) / 2
    course.activity = Activity.RELOCATION.value
    course.heading_deg_per_day = slot.heading or drift
    course.spent_deg_per_day += max(abs(change), 2 * abs(gained_deg) / days)
    if abs(drift) > MOVING_DEG_PER_DAY:
        if drift * slot.heading < 0:
            course.reversals, course.reversed_day, course.is_past = course.reversals + 1, burn_day, False
            course.reversed_longitude_deg = _wrapped_deg(longitude - drift * (orbit.epoch_day - burn_day))
        slot.heading = drift
    slot.status, slot.free_deg_per_day, slot.since_day = DRIFTING, drift, orbit.epoch_day
    course.end_day, course.told_day = slot.odd_since_day, 0.0


@kernel
def _has_let_go(slot: Record, orbit: Record, out_deg: float, drift: float) -> bool:
    """Burns held it for weeks, and it now has about the drift that a free fall from its box would give."""
    was_kept = abs(slot.kept_deg_per_day) > HOLDING_DEG_PER_DAY / 4 and slot.inside_day > slot.since_day + HELD_DAYS
    half_free_fall = DEG_PER_DAY_PER_KM * orbit.sma_km_per_day * out_deg  # of the square of the drift
    return was_kept and drift * out_deg > 0 and 0 < half_free_fall < drift * drift


@kernel
def _hold(slot: Record, course: Record, orbit: Record, longitude: float, drift: float, free: float) -> bool:
    """Returns whether the set is accounted for."""
    day, out_deg = orbit.epoch_day, _wrapped_deg(longitude - slot.center_deg)
    days, room_deg = day - slot.day, max(OUT_DEG, 2 * slot.box_deg)
    is_fast = abs(drift) > MOVING_DEG_PER_DAY and out_deg * np.sign(drift) > max(BOX_DEG, slot.box_deg)
    if not is_fast and abs(out_deg) < room_deg:
        if abs(drift) > HOLDING_DEG_PER_DAY:
            _suspect(slot, course, day)
            return False
        course.stage = Stage.IDLE.value
        slot.center_deg += min(max(out_deg, -BOX_DEG), BOX_DEG) * min(days / HELD_DAYS, 0.5)
        if out_deg * drift < 0:
            slot.box_deg = max(slot.box_deg, abs(out_deg))
        if abs(out_deg) < BOX_DEG / 2:
            slot.inside_day, slot.inside_deg = day, longitude
        slot.kept_deg_per_day += drift - free
        slot.free_deg_per_day = drift
        return True

    is_seconded = slot.odd_since_day > 0 and _follows_last(slot, longitude, drift, day)
    slot.odd_since_day = slot.odd_since_day or day
    _suspect(slot, course, day)
    moved_deg = abs(_wrapped_deg(longitude - slot.longitude_deg))
    # One set is enough if its drift explains its place, and it is as round as poor fits never are.
    is_round = orbit.eccentricity * orbit.sma_km < MINOR_SHARE * abs(orbit.sma_km - slot.sma_km)
    if not (is_seconded or (is_fast and is_round and OUT_DEG < moved_deg < abs(drift) * days)):
        return False
    unseen_deg_per_day = FASTEST_DEG_PER_DAY if slot.was_fast or slot.odd_since_day > slot.day + STOPPED_DAYS else 0.0
    is_powered = abs(drift - free) > HOLDING_DEG_PER_DAY or moved_deg > OUT_DEG + abs(free) * days
    # One that keeps a wide box stands still for a week or two at each turn.
    is_slow = max(abs(drift), moved_deg / days) < MOVING_DEG_PER_DAY
    is_wide_box = is_slow and slot.day < slot.since_day + HELD_DAYS
    if moved_deg > OUT_DEG + (abs(drift) + unseen_deg_per_day) * days:  # these are another object's sets
        course.stage = Stage.IDLE.value
        _settle(slot, longitude, drift, day)
    elif is_powered and not is_wide_box:
        _new_leg(slot, course, orbit, longitude, drift)
    elif _has_let_go(slot, orbit, out_deg, drift):
        _begin(slot, course, orbit, Activity.ADRIFT.value)
        course.start_day, course.from_longitude_deg = slot.inside_day, slot.inside_deg
        course.burn_day, course.shown_day, course.end_day = course.start_day, day, day
        slot.status, slot.free_deg_per_day = DRIFTING, drift
    else:
        course.stage = Stage.IDLE.value
        _settle(slot, longitude, drift, day)
    return True


@kernel
def _drift(slot: Record, course: Record, orbit: Record, longitude: float, drift: float, free: float) -> bool:
    """Returns whether the set is accounted for."""
    day, is_under_way = orbit.epoch_day, course.stage == Stage.UNDER_WAY.value
    is_still, follows = abs(drift) < HOLDING_DEG_PER_DAY, _follows_last(slot, longitude, drift, day)
    is_back = is_still and abs(_wrapped_deg(longitude - course.from_longitude_deg)) < BOX_DEG
    if is_under_way and course.left_slot and is_back and not follows:
        course.stage = Stage.UNDONE.value
        _settle(slot, longitude, drift, day)
        return True
    if abs(drift - free) > MOVING_DEG_PER_DAY and max(abs(drift), abs(free)) > MOVING_DEG_PER_DAY:
        if not (slot.odd_since_day and follows and abs(slot.last_deg_per_day - free) > MOVING_DEG_PER_DAY):
            slot.odd_since_day = slot.odd_since_day or day
            _suspect(slot, course, day)
            return False
        _new_leg(slot, course, orbit, longitude, drift)
    else:
        share = 1.0 if abs(drift - free) > MOVING_DEG_PER_DAY else min((day - slot.day) / HELD_DAYS, 1.0)
        slot.free_deg_per_day = free + share * (drift - free)
        course.stage = course.stage if is_under_way else Stage.IDLE.value

    if course.stage != Stage.UNDER_WAY.value:
        if is_still:
            _settle(slot, longitude, drift, day)
    elif course.activity == Activity.ADRIFT.value:
        if day > course.shown_day + HELD_DAYS or drift * _wrapped_deg(longitude - course.from_longitude_deg) < 0:
            course.stage, course.has_stopped = Stage.ENDED.value, day <= course.shown_day + HELD_DAYS
    elif not is_still:
        slot.since_day = day
    elif day > slot.since_day + STOPPED_DAYS and abs(slot.last_deg_per_day) < HOLDING_DEG_PER_DAY:
        course.stage, course.has_stopped = Stage.ENDED.value, True
        _settle(slot, longitude, drift, day)
    return True


@kernel
def follow_slot(slot: Record, course: Record, orbit: Record) -> None:
    day, longitude, drift = orbit.epoch_day, longitude_deg(orbit), drift_deg_per_day(orbit)
    free = slot.free_deg_per_day + DEG_PER_DAY_PER_KM * orbit.sma_km_per_day * (day - slot.day)
    if slot.status == UNSEEN:
        _settle(slot, longitude, drift, day)
        agrees = True
    elif slot.status == HOLDING:
        agrees = _hold(slot, course, orbit, longitude, drift, free)
    else:
        agrees = _drift(slot, course, orbit, longitude, drift, free)
    slot.last_day, slot.last_longitude_deg, slot.last_deg_per_day = day, longitude, drift
    slot.was_fast = abs(drift) > MOVING_DEG_PER_DAY or (slot.was_fast and not agrees)
    if not agrees:
        return
    slot.day, slot.longitude_deg, slot.sma_km, slot.odd_since_day = day, longitude, orbit.sma_km, 0.0
    slot.inclination_rad = orbit.inclination_rad
    course.seen_day, course.longitude_deg, course.drift_deg_per_day = day, longitude, drift
    course.sma_km, course.eccentricity, course.inclination_rad = orbit.sma_km, orbit.eccentricity, orbit.inclination_rad
    if course.stage == Stage.UNDER_WAY.value and course.activity != Activity.ADRIFT.value:
        course.lowest_sma_km = min(course.lowest_sma_km, orbit.sma_km)
        is_buried = orbit.sma_km > BELT_RADIUS_KM + GRAVEYARD_ABOVE_KM
        course.activity = Activity.DISPOSAL.value if is_buried else Activity.RELOCATION.value
        if is_buried and day > course.end_day + PAUSE_DAYS:
            course.stage = Stage.ENDED.value
