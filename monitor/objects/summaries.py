"""What an object did, in its reader's terms. No summary says "burned": a collision changes an orbit too."""

import math

from monitor.activity.facts import Activity, Course
from monitor.activity.maneuvers import Maneuver
from monitor.activity.tuning import HOLDING_DEG_PER_DAY
from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT, date_text, longitude_text, period_text, rounded
from monitor.burns.facts import Burn
from monitor.catalog.records import Doubt
from monitor.catalog.tracks import LONGEST_GAP_DAYS
from monitor.objects.evidence import direction_of
from monitor.orbits.belt import BELT_RADIUS_KM, GRAVEYARD_ABOVE_KM
from schemas.earth import EARTH_RADIUS_KM

# What a retracted burn turned out to be: the event's last kind, and the reason.
RETRACTIONS = {
    Doubt.BAD_SET: ("bad_set", "later sets agree with the earlier orbit"),
    Doubt.NOISE: ("bad_set", "later sets do not bear it out"),
    Doubt.DRAG: ("drag", "drag explains the loss of height"),
    Doubt.NO_MORE_SETS: ("bad_set", "one set showed it, and none followed for two weeks"),
    Doubt.CROSS_TAG: ("cross_tag", "no one burn explains the jump, so the sets may belong to another object"),
}
RHYTHMS = {1: "daily", 7: "weekly", 14: "every two weeks", 30: "monthly", 61: "every two months", 365: "yearly"}
PRESENT = {"raised": "raise", "lowered": "lower", "turned": "turn", "moved": "move", "went": "go"}


def _figure(value: float) -> str:
    return rounded(abs(value), abs(value) / 10)


def _length(km: float) -> str:
    return f"{_figure(km)} km" if abs(km) >= 1 else f"{_figure(1000 * km)} m"


def _cost(burn: Burn) -> str:
    size, error = burn.delta_v_m_per_s, SIGMAS_FOR_90_PERCENT * burn.error_m_per_s
    return f"about {rounded(size, error)} m/s" if size >= 0.1 else f"about {rounded(1000 * size, 1000 * error)} mm/s"


def _when(burn: Burn) -> str:
    """The sets date a change in height to hours. They only bracket a turn, or weeks of thrust."""
    is_dated = burn.is_dated and direction_of(burn) != "plane" and not burn.is_low_thrust
    return f"on {date_text(burn.burn_day)}" if is_dated else period_text(burn.start_day, burn.end_day)


def _rhythm(interval_days: float) -> str:
    nearest = min(RHYTHMS, key=lambda days: abs(math.log(days / interval_days)))
    is_near = abs(math.log(nearest / interval_days)) < 0.25
    return RHYTHMS[nearest] if is_near else f"every {max(interval_days, 1):.0f} days"


def _effect(burn: Burn, sma_km: float, is_turn: bool) -> tuple[str, str]:
    direction = "plane" if is_turn else direction_of(burn)
    if burn.excursion_km:
        return "went", f"{_length(burn.excursion_km)} {'up' if burn.excursion_km > 0 else 'down'} and back"
    if direction == "plane":
        return "turned", f"its plane by {_figure(math.degrees(burn.turn_km / sma_km))}°"
    if direction == "shape":
        return "moved", f"its apogee and perigee by {_length(burn.shape_km)}"
    return "raised" if direction == "raise" else "lowered", f"its orbit by {_length(burn.height_km)}"


def _drift(deg_per_day: float) -> str:
    return f"{'east' if deg_per_day > 0 else 'west'} at {_figure(deg_per_day)}° a day"


def _move(maneuver: Maneuver, course: Course) -> str:
    was, now = longitude_text(course.from_longitude_deg), longitude_text(course.longitude_deg)
    at, burn = f"{now} on {date_text(course.seen_day)}", maneuver.total
    is_dated = course.shown_day - course.start_day < LONGEST_GAP_DAYS
    when = f"on {date_text(burn.burn_day)}" if is_dated else period_text(course.start_day, course.shown_day)
    if maneuver.activity == Activity.ADRIFT:
        fate = "has turned back" if course.has_stopped else f"is drifting freely {_drift(course.drift_deg_per_day)}"
        return f"stopped holding {was} around {date_text(course.start_day)} and {fate}: at {at}"
    if course.has_stopped or abs(course.drift_deg_per_day) < HOLDING_DEG_PER_DAY:
        stop = f"stopped at {now} by {date_text(course.end_day)}" if course.has_stopped else f"has come to rest at {at}"
        if course.left_slot:
            return f"left {was} {when} and {stop}"
        return f"{stop}, after a drift {_drift(course.heading_deg_per_day)}"
    if course.reversals and maneuver.activity != Activity.DISPOSAL:
        began = (
            f"reversed its drift at {longitude_text(course.reversed_longitude_deg)} on {date_text(course.reversed_day)}"
        )
    else:
        began = f"left {was} {when}" if course.left_slot else f"changed its drift near {was} {when}"
    if maneuver.activity == Activity.DISPOSAL and course.lowest_sma_km > BELT_RADIUS_KM + GRAVEYARD_ABOVE_KM:
        return f"changed its orbit in the graveyard {when}, to {course.sma_km - BELT_RADIUS_KM:.0f} km above the belt"
    if maneuver.activity == Activity.DISPOSAL:
        return f"{began} and is in the graveyard, {course.sma_km - BELT_RADIUS_KM:.0f} km above the belt"
    return f"{began} and is drifting {_drift(course.drift_deg_per_day)}: at {at}"


def _transfer(maneuver: Maneuver, course: Course) -> str:
    burn = maneuver.total
    heights = f"from {course.from_sma_km - EARTH_RADIUS_KM:,.0f} to {course.sma_km - EARTH_RADIUS_KM:,.0f} km"
    verb = "climbed" if maneuver.activity == Activity.CLIMB else "descended"
    was_deg, now_deg = math.degrees(course.from_inclination_rad), math.degrees(course.inclination_rad)
    turn = f", and its inclination went from {was_deg:.1f}° to {now_deg:.1f}°" if abs(now_deg - was_deg) > 0.1 else ""
    if maneuver.is_over:
        return f"{verb} {heights} {period_text(burn.start_day, burn.end_day)}{turn} ({_cost(burn)})"
    return f"has {verb} {heights} since {date_text(burn.start_day)}{turn} ({_cost(burn)})"


def summary(maneuver: Maneuver, name: str, sma_km: float, interval_days: float, now_day: float) -> str:
    """`interval_days` is its usual time between upkeep burns, or 0."""
    burn, course = maneuver.total, maneuver.course
    if not burn.stands:
        doubt, period = Doubt(burn.doubt), period_text(burn.start_day, burn.end_day)
        verb = {Doubt.BAD_SET: "did not burn", Doubt.CROSS_TAG: "jumped"}.get(doubt, "is not known to have burned")
        return f"{name} {verb} {period}: {RETRACTIONS[doubt][1]}"
    is_predicted = burn.start_day > now_day or burn.burn_day > now_day
    if course and maneuver.activity != Activity.PLANE_CHANGE:
        gap_days = course.shown_day - course.start_day
        gap = (
            f", across {gap_days:.0f} days with no sets"
            if gap_days > LONGEST_GAP_DAYS and maneuver.activity != Activity.ADRIFT
            else ""
        )
        turn = (
            f"; it has also turned its plane by {_figure(math.degrees(burn.turn_km / sma_km))}°" * maneuver.has_turned
        )
        story = _move(maneuver, course) if course.in_belt else _transfer(maneuver, course)
        return f"{name}{', by its predicted sets,' if is_predicted else ''} {story}{turn}{gap}"
    verb, effect = _effect(burn, sma_km, maneuver.activity == Activity.PLANE_CHANGE)
    if is_predicted:
        return f"{name} is predicted to {PRESENT[verb]} {effect} {_when(burn)} ({_cost(burn)})"
    is_habit = (
        maneuver.activity == Activity.UPKEEP and interval_days > 0 and burn.habit_m_per_s > burn.delta_v_m_per_s / 2
    )
    habit = f", as it does about {_rhythm(interval_days)}" if is_habit else ""
    return f"{name} {verb} {effect} {_when(burn)} ({_cost(burn)}{'' if burn.seconded else '; one set so far'}){habit}"
