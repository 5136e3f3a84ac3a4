"""Groups an object's burns by the course that they belong to, and names what each group amounts to."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import takewhile
from operator import or_
from typing import Any, NamedTuple

from monitor.activity.facts import Activity, Course, Stage
from monitor.activity.tuning import LOW_ORBIT_KM, STOPPED_DAYS, UPKEEP_KM
from monitor.activity.turns import is_upkeep_turn
from monitor.burns.facts import Burn
from monitor.burns.sizing import least_m_per_s
from monitor.burns.tuning import MINOR_SHARE, MODEL_ERROR_SHARE
from monitor.catalog.records import BurnStatus, Doubt
from monitor.orbits.belt import DEG_PER_DAY_PER_KM
from monitor.orbits.mean import GEO, LEO


class Setting(NamedTuple):
    """What the naming needs to know of the object and the user."""

    regime: int
    sma_km: float
    inclination_rad: float
    in_constellation: bool
    plane_change_m_per_s: float


class Maneuver(NamedTuple):
    """One burn, or all the burns of one climb, descent, turn or move."""

    activity: Activity
    total: Burn  # the whole of it, as if it were one burn
    burns: tuple[Burn, ...]
    course: Course | None
    is_over: bool
    has_turned: bool = False  # during a move along the belt, by more than upkeep


def _sum_of(burns: Sequence[Burn]) -> Burn:
    if len(burns) == 1:
        return burns[0]
    every: Any = Burn._make(zip(*burns, strict=True))  # each field holds the values of all
    return burns[0]._replace(
        end_day=max(every.end_day),
        delta_v_m_per_s=sum(every.delta_v_m_per_s),
        plane_m_per_s=sum(every.plane_m_per_s),
        error_m_per_s=sum(every.error_m_per_s),
        change_km=[*map(sum, zip(*every.change_km, strict=True))],
        inclination_change_rad=sum(every.inclination_change_rad),
        anomaly_sigmas=max(every.anomaly_sigmas),
        anomalous=reduce(or_, every.anomalous),
        moves=max(every.moves),
        reshaped=any(every.reshaped),
        excursion_km=0.0,
    )


def _as_burn(course: Course, burns: Sequence[Burn]) -> Burn:
    """Sized by the orbits at its two ends, because the burn detector learns weeks of steady thrust as noise."""
    sma_km, eccentricity = (
        (course.sma_km + course.from_sma_km) / 2,
        (course.eccentricity + course.from_eccentricity) / 2,
    )
    height_km, shape_km = course.sma_km - course.from_sma_km, (course.eccentricity - course.from_eccentricity) * sma_km
    tilt_rad = course.inclination_rad - course.from_inclination_rad
    seen = _sum_of(burns) if burns else None
    in_plane_km, turn_km = max(abs(height_km), abs(shape_km)), tilt_rad * sma_km
    if course.in_belt:
        in_plane_km, shape_km = -course.spent_deg_per_day / DEG_PER_DAY_PER_KM, 0.0
        turn_km = seen.turn_km if seen and seen.plane_m_per_s else 0.0  # the rest is the Sun's and the Moon's doing
    delta_v = least_m_per_s(sma_km, eccentricity, in_plane_km, turn_km)
    first = next(
        (burn for burn in burns if course.start_day - STOPPED_DAYS < burn.burn_day <= course.shown_day), course
    )
    return Burn(
        number=-1,
        status=BurnStatus.RETRACTED if course.stage == Stage.UNDONE else BurnStatus.CONFIRMED,
        doubt=Doubt.NONE if course.stage != Stage.UNDONE else Doubt.BAD_SET if course.in_belt else Doubt.NOISE,
        start_day=first.start_day,
        burn_day=first.burn_day,
        end_day=max(course.end_day, first.burn_day),
        delta_v_m_per_s=delta_v,
        plane_m_per_s=least_m_per_s(sma_km, eccentricity, 0.0, turn_km),
        error_m_per_s=MODEL_ERROR_SHARE * delta_v,
        change_km=[height_km, shape_km, 0.0, turn_km, 0.0, 0.0],
        excursion_km=0.0,
        inclination_change_rad=tilt_rad,
        habit_m_per_s=seen.habit_m_per_s if seen else 0.0,
        quiet_days=seen.quiet_days if seen else 0.0,
        anomaly_sigmas=seen.anomaly_sigmas if seen else 0.0,
        anomalous=seen.anomalous if seen else 0,
        moves=seen.moves if seen else 1 + int(course.end_day - course.shown_day),
        seconded=True,
        is_dated=False,
        is_doubted=False,
        reshaped=abs(shape_km) > abs(height_km),
    )


def _is_plane_change(burn: Burn, setting: Setting) -> bool:
    """A turn that is more than upkeep, and more than a side effect of a change in height."""
    plane = burn.plane_m_per_s
    if burn.is_doubted or plane < setting.plane_change_m_per_s or 2 * plane**2 < burn.delta_v_m_per_s**2:
        return False
    to_rad, turn_rad = setting.inclination_rad, burn.turn_km / setting.sma_km
    from_rad = to_rad - burn.inclination_change_rad
    return not is_upkeep_turn(
        setting.regime, setting.sma_km, from_rad, to_rad, turn_rad, plane, setting.in_constellation
    )


def _tilts(burn: Burn, setting: Setting) -> bool:
    return abs(burn.inclination_change_rad) * setting.sma_km > burn.turn_km / 2 and burn.seconded


def _alone(burn: Burn, setting: Setting, is_pending: bool) -> Maneuver:
    is_large = abs(burn.height_km) > UPKEEP_KM * max(setting.sma_km / LOW_ORBIT_KM, 1)
    if not burn.stands:
        activity = Activity.NONE
    elif _is_plane_change(burn, setting) and not (is_large and is_pending):
        activity = Activity.PLANE_CHANGE
    elif (is_large and not burn.seconded) or (setting.regime == GEO and (is_pending or is_large)):
        activity = Activity.NONE
    else:
        activity = Activity.UPKEEP if not is_large else Activity.CLIMB if burn.height_km > 0 else Activity.DESCENT
    return Maneuver(activity, burn, (burn,) * burn.stands, None, not (burn.is_open or is_pending))


def _named(course: Course, burns: Sequence[Burn], setting: Setting) -> tuple[Activity, Burn] | None:
    """What the course and its standing burns amount to, if that is more than upkeep."""
    activity = Activity(course.activity)
    if course.in_belt:
        return (activity, _as_burn(course, burns)) if activity else None
    if course.stage == Stage.UNDONE and burns:  # they show that it really went and returned
        return None
    total = _as_burn(course, burns)
    # A transfer to a high orbit also turns the plane, and can spend most of its delta-v on that.
    if activity and setting.regime != LEO:
        return activity, total
    turns = [burn for burn in burns if _is_plane_change(burn, setting)]
    if turns and not activity and _sum_of(burns).plane_m_per_s > (1 - MINOR_SHARE) * total.plane_m_per_s:
        return Activity.PLANE_CHANGE, _sum_of(burns)
    # During a climb or a descent the node seems to turn as well, so only the inclination counts then.
    if _is_plane_change(total, setting) or any(_tilts(burn, setting) for burn in turns):
        return Activity.PLANE_CHANGE, total
    return (activity, total) if activity else None


def _of_course(course: Course, burns: Sequence[Burn], setting: Setting) -> Iterator[Maneuver]:
    standing, is_over = [burn for burn in burns if burn.stands], course.stage >= Stage.ENDED
    if named := _named(course, standing, setting):
        activity, total = named
        explained = math.isclose(
            sum(burn.delta_v_m_per_s for burn in standing), total.delta_v_m_per_s, rel_tol=MINOR_SHARE
        )
        parts = tuple(standing) if explained else (total,) * (activity != Activity.ADRIFT)
        has_turned = course.in_belt and any(_is_plane_change(burn, setting) for burn in standing)
        whole = Maneuver(activity, total, parts, course, is_over, has_turned)
        yield whole if total.stands else _alone(total, setting, False)
    elif is_over:
        yield from (_alone(burn, setting, False) for burn in burns)
    else:
        for burn in takewhile(lambda burn: not burn.stands, burns):
            if burn.doubt != Doubt.CROSS_TAG:  # it may yet prove to be a move
                yield _alone(burn, setting, False)
        # Until it is clear whether they add up to more, only the first is told.
        if standing:
            yield _alone(standing[0], setting, True)._replace(burns=tuple(standing))


def maneuvers(
    burns: Sequence[Burn], ended: Sequence[Course], course: Course | None, setting: Setting
) -> tuple[list[Maneuver], list[Burn]]:
    """In order, and only the last can be open. Also returns the burns that the open one holds."""
    found: list[Maneuver] = []
    waiting = list(burns)
    for stretch in (*ended, *([course] if course else [])):
        while waiting and not waiting[0].is_open and waiting[0].end_day <= stretch.start_day:
            found.append(_alone(waiting.pop(0), setting, False))
        own = [burn for burn in waiting if stretch is course or burn.start_day < stretch.seen_day]
        own = [burn for burn in own if stretch is course or stretch.activity or not burn.is_open]
        found += _of_course(stretch, own, setting)
        if stretch is course:
            return found, [burn for burn in own if burn.stands]
        waiting = waiting[len(own) :]
    return found + [_alone(burn, setting, False) for burn in waiting], [burn for burn in waiting if burn.is_open]
