"""Which activities are warnings. Each rule is a pure function, and `objects.disabled_rules` switches it off by name.

A ground gives the reason for a warning, and an excuse the reason why it is none after all.
"""

from collections.abc import Callable
from typing import NamedTuple

from monitor.activity.facts import Activity
from monitor.activity.maneuvers import Maneuver
from monitor.activity.tuning import HELD_DAYS
from monitor.catalog.records import CATALOGED_WITHIN_DAYS
from monitor.orbits.belt import BELT_RADIUS_KM, GRAVEYARD_ABOVE_KM
from schemas.settings.objects import ObjectRule, ObjectSettings

# Times `plane_change_m_per_s`. An object that thrusts often finds any burn ordinary, so its model judges small ones.
BORDERLINE, BEYOND_DOUBT = 2.0, 5.0
GEO_SHARE = 0.4  # of `large_burn_m_per_s`: in GEO 2 m/s starts a drift of two thirds of a degree a day


class Subject(NamedTuple):
    """The object, as far as a rule may know it: no name, number or owner."""

    is_geo: bool
    in_constellation: bool
    is_watched: bool
    is_own: bool  # in a protected fleet that did not ask to hear of its own activity
    flying_since_day: float  # its launch, or its first set if it is new to the catalog; else minus infinity
    now_day: float


class Verdict(NamedTuple):
    grounds: dict[str, str]  # the reasons to warn, by a key that tells a new one from one that was told
    excuse: str  # why it is no warning, if there are none


Rule = Callable[[Maneuver, Subject, ObjectSettings], str | None]


def _plane_change(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    has_turned = maneuver.activity == Activity.PLANE_CHANGE or maneuver.has_turned
    return "it turned its plane by more than upkeep needs" if has_turned else None


def _leaves_slot(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    left = maneuver.course and maneuver.course.in_belt and maneuver.course.left_slot
    return "it left the longitude that it held" if left and maneuver.activity != Activity.ADRIFT else None


def _reverses_drift(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    return (
        "it reversed its drift" if maneuver.course and maneuver.course.in_belt and maneuver.course.reversals else None
    )


def _disposal(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    came_from_below = maneuver.course and maneuver.course.lowest_sma_km < BELT_RADIUS_KM + GRAVEYARD_ABOVE_KM
    return "it climbed to the graveyard" if maneuver.activity == Activity.DISPOSAL and came_from_below else None


def _adrift(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    return "it held its longitude by burns, and has stopped" if maneuver.activity == Activity.ADRIFT else None


def _watched(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    beyond_upkeep = maneuver.activity > Activity.UPKEEP and maneuver.total.seconded
    return "it is in a watched fleet, and this is more than upkeep" if subject.is_watched and beyond_upkeep else None


def _large_burn(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    burn = maneuver.total
    if settings.large_burn_m_per_s is None or not burn.seconded or subject.in_constellation:
        return None
    least_m_per_s = settings.large_burn_m_per_s * (GEO_SHARE if subject.is_geo else 1)
    # North-south keeping is large by nature.
    size = max(burn.delta_v_m_per_s**2 - subject.is_geo * burn.plane_m_per_s**2, 0) ** 0.5
    is_large = size >= max(least_m_per_s, settings.habit_factor * burn.habit_m_per_s)
    return "it is far larger than any burn that the object has lately made" if is_large else None


def _first_burn(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    burn = maneuver.total
    is_first = settings.first_burn_after_days is not None and burn.quiet_days >= settings.first_burn_after_days
    is_large = burn.delta_v_m_per_s >= max(settings.first_burn_m_per_s, settings.habit_factor * burn.habit_m_per_s)
    is_news = burn.seconded and not subject.in_constellation
    return f"its first burn in {burn.quiet_days:.0f} days" if is_first and is_large and is_news else None


def _own_activity(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    is_own = subject.is_own and not subject.is_watched and maneuver.activity != Activity.ADRIFT
    return "it is a protected fleet's own activity" if is_own else None


def _new_object(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    age_days = maneuver.total.start_day - subject.flying_since_day
    is_new = age_days < CATALOGED_WITHIN_DAYS and not subject.is_watched
    return "new objects are still being told apart and reaching their orbits" if is_new else None


def _one_set(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    is_sure = maneuver.total.seconded or maneuver.total.plane_m_per_s >= BEYOND_DOUBT * settings.plane_change_m_per_s
    return None if is_sure else "unusual, but only one set shows it so far"


def _anchor_ae(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    burn = maneuver.total
    is_borderline = maneuver.course is None and burn.delta_v_m_per_s < BORDERLINE * settings.plane_change_m_per_s
    is_ordinary = settings.use_anchor_ae and is_borderline and not burn.anomalous
    return "its Anchor AE finds these sets ordinary" if is_ordinary else None


def _not_today(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> str | None:
    if maneuver.total.start_day > subject.now_day:
        return "the sets are predictions"
    course = maneuver.course
    if course and course.is_past:
        return "it was under way before orbwatch was upgraded"
    is_old = course and maneuver.activity != Activity.ADRIFT and course.shown_day - course.start_day > 2 * HELD_DAYS
    return "it happened at some time in a gap of months" if is_old and course and not course.reversals else None


GROUNDS: dict[ObjectRule, Rule] = {
    "plane_change": _plane_change,
    "leaves_slot": _leaves_slot,
    "reverses_drift": _reverses_drift,
    "disposal": _disposal,
    "adrift": _adrift,
    "watched": _watched,
    "large_burn": _large_burn,
    "first_burn": _first_burn,
}
EXCUSES: dict[ObjectRule, Rule] = {
    "own_activity": _own_activity,
    "new_object": _new_object,
    "one_set": _one_set,
    "anchor_ae": _anchor_ae,
    "not_today": _not_today,
}
ROUTINE = {
    Activity.NONE: "it is not yet clear what this amounts to",
    Activity.UPKEEP: "upkeep is routine",
    Activity.CLIMB: "a climb is routine",
    Activity.DESCENT: "a descent is routine",
}


def verdict(maneuver: Maneuver, subject: Subject, settings: ObjectSettings) -> Verdict:
    def applying(rules: dict[ObjectRule, Rule]) -> dict[str, str]:
        off = settings.disabled_rules
        return {
            name: why for name, rule in rules.items() if (why := rule(maneuver, subject, settings)) and name not in off
        }

    if not (grounds := applying(GROUNDS)):
        return Verdict({}, ROUTINE.get(maneuver.activity, "it neither left a longitude nor reversed its drift"))
    if excuses := applying(EXCUSES):
        return Verdict({}, next(iter(excuses.values())))
    if maneuver.course and "reverses_drift" in grounds:  # each reversal is news
        grounds[f"reverses_drift {maneuver.course.reversals}"] = grounds.pop("reverses_drift")
    return Verdict(grounds, "")
