"""Steering grafted onto the course of a real pair.

The pair keeps its own noise, drag and update times. One object gets burns that take it through a few waypoints along
the track, and each burn shows only from that object's next set on. Relative motion this close is linear
(Clohessy-Wiltshire), so the burns' effect is simply added.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from monitor.arrays import Floats, Record, Records
from monitor.models.course_channels import drift_per_km, least_separation_km
from monitor.orbits.mean import HIGH_ORBIT_KM
from monitor.pairs.course import AGES_DAYS
from monitor.pairs.encounters import UNSEEN_HOP_DAYS
from monitor.pairs.motion.relative import range_scale

DAYS = -AGES_DAYS  # of a course's points, from now
LONG_AGO_DAYS = -90.0
LONGEST_FIT_LAG_DAYS = 0.4
NEWS_DAYS = 5.0  # for which an arrival is still news
STALE_DAYS = (12.0, 25.0)  # one that is this old is none

Waypoints = list[tuple[float, float]]  # a day, and how far ahead the second object is then


class Plan(NamedTuple):
    """A burn at each waypoint but the first and the last."""

    days: Floats
    ahead_km: Floats
    start_day: float  # of the approach
    plane_km: float  # at its end
    first_plane_km: float
    is_match: bool = False  # of the orbit, wherever along it


def _between(rng: Generator, low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return low * (high / low) ** rng.random()


def _either_way(rng: Generator, low: float, high: float) -> float:
    return math.copysign(_between(rng, low, high), rng.random() - 0.5)


def _before(rng: Generator, start_day: float, end_day: float, gap_km: float) -> Waypoints:
    """It was coming already, drifted freely, kept station far off, or had been near and backed away."""
    if (habit := rng.random()) < 0.55:
        pace = rng.uniform(0.3, 1.6) if habit < 0.2 else _either_way(rng, 0.05, 5)
        return [(LONG_AGO_DAYS, gap_km + pace * gap_km * (start_day - LONG_AGO_DAYS) / (end_day - start_day))]
    days = start_day - np.cumsum(rng.uniform(3, 20, 8))
    spread = rng.normal(1, _between(rng, 0.02, 0.4), len(days))
    waypoints = zip(days, gap_km * spread * (1 if habit < 0.78 else _between(rng, 0.01, 0.3)), strict=True)
    return [waypoint for waypoint in waypoints if waypoint[0] > LONG_AGO_DAYS][::-1]


def _closing(
    rng: Generator, start_day: float, end_day: float, gap_km: float, aim_km: float, easing: float
) -> Waypoints:
    """From the first burn to the arrival. Many small burns stand for low thrust."""
    burns = 10 if rng.random() < 0.2 else int(rng.integers(0, 4))
    left = np.array([1, *np.sort(rng.random(burns))[::-1], 0])
    ahead_km = aim_km + (gap_km - aim_km) * left**easing * np.append(1, rng.normal(1, 0.2 / (burns + 2), burns + 1))
    return list(zip(end_day - left * (end_day - start_day), ahead_km, strict=True))


def _plan(rng: Generator, waypoints: Waypoints, start_day: float, plane_km: float, scale: float) -> Plan:
    turned = rng.random() < 0.4
    days, ahead_km = np.array(waypoints).T
    return Plan(days, ahead_km, start_day, plane_km, plane_km + turned * _between(rng, 2, 200) * scale)


def _hold(rng: Generator, scale: float, is_news: bool) -> Plan:
    """It closes and stays. That is no news if it stops far off, or did so long ago."""
    is_high, is_stale = scale > 1, not is_news and rng.random() < 0.5
    tightens = rng.random() < (0.03 if is_high else 0.15)
    gap_km = _either_way(rng, 6, 50) if tightens else _either_way(rng, 45 * scale**1.5, 6000 * scale**2)
    aim_km = _between(rng, 0.3 * scale**2.5, min(abs(gap_km) / 4, 50 * math.sqrt(scale)))
    if not is_news and not is_stale:
        aim_km = _between(rng, 90 * scale**0.7, 1000 * scale)
        gap_km = math.copysign(abs(gap_km) + 2 * aim_km, gap_km)
    aim_km = math.copysign(aim_km, gap_km if rng.random() < 0.7 else -gap_km)
    end_day = rng.uniform(-NEWS_DAYS * math.sqrt(scale), 3.5 / scale)
    end_day = -rng.uniform(*STALE_DAYS) * math.sqrt(scale) if is_stale else end_day
    start_day = end_day - _between(rng, 1.5 * math.sqrt(scale), 35 if abs(gap_km) > 500 else 20)
    waypoints = _before(rng, start_day, end_day, gap_km) + _closing(
        rng, start_day, end_day, gap_km, aim_km, rng.uniform(1, 2.5)
    )
    wander = _between(rng, 0.1, 0.8)
    for day in end_day + np.cumsum(rng.uniform(0.5, 1.5, 20)) * _between(rng, 1.5, 5 * scale):
        waypoints.append((day, aim_km * rng.normal(1, wander)))
    plane_km = _between(rng, 30, 4500) if is_high and rng.random() < 0.3 else _between(rng, 0.1 * scale**2, 20 * scale)
    return _plan(rng, waypoints, start_day, plane_km, scale)


def _flyby(rng: Generator, scale: float, per_km: float, is_news: bool) -> Plan:
    """It goes by closely. That is no news if it misses widely, or has yet to come for a long while."""
    height_km = _between(rng, 0.1 * scale, 15 * math.sqrt(scale))
    plane_km = _between(rng, 0.5, 20) if scale > 1 or rng.random() < 0.75 else _between(rng, 20, 80)
    end_day = rng.uniform(-1, 3)
    if not is_news and rng.random() < 0.6:
        height_km = _between(rng, 35, 60 * scale)
    elif not is_news:
        end_day = rng.uniform(8, 20)
    start_day = min(end_day, 2) - _between(rng, 1.5, 18)
    gap_km = math.copysign(max(height_km * per_km * (end_day - start_day), 60 * scale), rng.random() - 0.5)
    waypoints = _before(rng, start_day, end_day, gap_km) + _closing(rng, start_day, end_day, gap_km, 0.0, 1.0)
    waypoints.append((end_day + 30, -30 * waypoints[-2][1] / (end_day - waypoints[-2][0])))
    return _plan(rng, waypoints, start_day, plane_km, scale)


def _match(rng: Generator, scale: float, per_km: float, is_news: bool) -> Plan:
    """It turns into the other's plane, far from it. That is no news if it ends well off in plane or height."""
    day, gap_km = -rng.uniform(0.5, NEWS_DAYS), _either_way(rng, 500, 20_000 if scale == 1 else 3000)
    plane_km, height_km = _between(rng, 0.3, 8) * scale, _either_way(rng, 0.1, 6)
    if not is_news and rng.random() < 0.5:
        plane_km = _between(rng, 15, 100) * scale**2
    elif not is_news:
        height_km = _either_way(rng, 15, 50) * scale
    earlier_km = gap_km + _either_way(rng, 0.5, 40) * per_km * (LONG_AGO_DAYS - day)
    days, ahead_km = (
        np.array([LONG_AGO_DAYS, day, 3.0]),
        np.array([earlier_km, gap_km, gap_km + height_km * per_km * 5]),
    )
    return Plan(days, ahead_km, day, plane_km, plane_km + _between(rng, 15, 200) * scale**1.5, True)


def _cross_tag(rng: Generator, scale: float) -> Plan:
    """Its sets leap onto the other's place, with no drift between."""
    day, gap_km = -rng.uniform(0.5, 10), _either_way(rng, 30 * scale, 3000)
    days = np.array([LONG_AGO_DAYS, day, day + 1e-6, *np.linspace(day, 3, 6)[1:]])
    ahead_km = np.array([gap_km * rng.normal(1, 2), gap_km, *rng.normal(0, _between(rng, 0.3, 4) * scale, 6)])
    return Plan(days, ahead_km, day, plane_km := _between(rng, 0.1, 10) * scale, plane_km)


def _resized(size_km: Floats, wanted_km: float, noise_km: Floats) -> Floats:
    """A natural difference in plane or eccentricity, made about this large at the last point."""
    if wanted_km > size_km[-1]:
        return np.hypot(size_km, math.sqrt(wanted_km**2 - size_km[-1] ** 2))
    return np.hypot(size_km * wanted_km / size_km[-1], noise_km)


def _flown(rng: Generator, course: Records, mover: int, plan: Plan, sma_km: float) -> tuple[Records, float]:
    """The course with the plan's burns in it, and the change in drift that those of the approach have shown so far."""
    course, lap_km, per_km = course.copy(), 2 * math.pi * sma_km, drift_per_km(sma_km)
    points, days = course[course["known"]], DAYS[course["known"]]
    drift, now = points["drift_km_per_day"], points[-1]
    foretold_km = np.append(0, np.cumsum((drift[1:] + drift[:-1]) / 2 * np.diff(days)))
    natural_km = np.unwrap(points["ahead_km"] - foretold_km, period=lap_km) + foretold_km
    ahead_days, behind_days = np.maximum(plan.days, 0), np.minimum(plan.days - days[0], 0)
    at_waypoints_km = np.interp(plan.days, days, natural_km) + drift[0] * behind_days
    at_waypoints_km += (now["drift_km_per_day"] + now["drift_km_per_day2"] * ahead_days / 2) * ahead_days
    added_km = plan.ahead_km - at_waypoints_km
    added_drift = np.diff(added_km) / np.diff(plan.days)

    fitted_days = days - points["set_age_days"][:, mover] - rng.uniform(0, LONGEST_FIT_LAG_DAYS)
    leg = np.clip(np.searchsorted(plan.days, fitted_days) - 1, 0, len(added_drift) - 1)
    ahead_km = natural_km + added_km[leg] + added_drift[leg] * (days - plan.days[leg])
    steps = np.diff(added_drift[leg], prepend=added_drift[leg[0]])
    points["ahead_km"] = (ahead_km + lap_km / 2) % lap_km - lap_km / 2
    points["drift_km_per_day"] += added_drift[leg]
    points["above_km"] -= added_drift[leg] / per_km
    points["rise_km"][:, mover] += (1 - 2 * mover) * steps / per_km

    began, noise_km = fitted_days > plan.start_day, points["turn_km"].min(axis=1)
    turned = np.clip(
        (fitted_days - plan.start_day) / _between(rng, 0.01, 4) + (not plan.is_match) * rng.uniform(0, 2), 0, 1
    )
    extra_km = (plan.first_plane_km - plan.plane_km) * (1 - turned)
    # In low orbits unlike planes precess against each other, and a chaser lets that do part of the work.
    precession = rng.uniform(-0.02, 0.15) * (sma_km < HIGH_ORBIT_KM and rng.random() < 0.6)
    precessed = np.hypot(1, precession * np.minimum(days - plan.start_day, 0))
    points["plane_km"] = _resized(points["plane_km"], plan.plane_km, noise_km) + extra_km * precessed
    points["turn_km"][1:, mover] += np.abs(np.diff(extra_km))
    loop_km = _between(rng, 0.05 * range_scale(sma_km) ** 2, 12 * range_scale(sma_km) + 0.02 * plan.plane_km)
    swing_km = _resized(points["swing_km"], loop_km, noise_km)
    points["swing_km"] = np.where(began | (rng.random() < 0.6), swing_km, points["swing_km"])
    if rng.random() < 0.3:  # a lone burn changes the eccentricity too
        points["swing_km"] = np.hypot(points["swing_km"], began * points["above_km"])
    course[course["known"]] = points
    shown = np.abs(steps[began & (days > -22)]).sum() + np.abs(np.diff(extra_km)).sum() * per_km
    return course, float(shown)


def grafted(rng: Generator, course: Records, setting: Record, is_news: bool) -> Records | None:
    """A course with a fresh approach in it, or with burns just as large that are no news. None if it does not show."""
    sma_km, kind = float(setting["sma_km"]), rng.random()
    scale, per_km = range_scale(sma_km), drift_per_km(sma_km)
    if not is_news and rng.random() < 0.15 and course["set_age_days"].max() < UNSEEN_HOP_DAYS:
        plan = _cross_tag(rng, scale)
    # Satellites of one launch pass each other all the time, so such a pass says little.
    elif kind < (0.8 if scale > 1 or setting["launch"] else 0.4):
        plan = _hold(rng, scale, is_news)
    else:
        plan = (_flyby if kind < (0.97 if scale > 1 else 0.88) else _match)(rng, scale, per_km, is_news)
    in_constellation = setting["in_constellation"]
    mover = int(in_constellation[0]) if in_constellation.any() else int(rng.integers(2))
    course, shown_km_per_day = _flown(rng, course, mover, plan, sma_km)
    if not is_news:
        return course
    now, apart_km = course[-1], np.abs(course["ahead_km"][-19:])
    if plan.is_match:
        return course if now["plane_km"] < 2 * plan.plane_km and course["plane_km"].max() > 10 else None
    # A small trim is news only from an orbit whose shape was matched before.
    least_km, least_share = least_separation_km(now), 0.06 if now["swing_km"] < 0.5 * scale else 0.3
    comes = least_km < 55 * math.sqrt(scale) and np.sort(apart_km)[-3] > 3 * least_km + 3
    return course if comes and shown_km_per_day > least_share * abs(now["drift_km_per_day"]) + 2 else None
