"""The activities, and the facts that name them."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from monitor.restoring import fact_reader


class Activity(IntEnum):
    """The numbers are stored. In a message an activity is its name in lower case."""

    NONE = 0
    UPKEEP = 1
    CLIMB = 2
    DESCENT = 3
    PLANE_CHANGE = 4
    RELOCATION = 5
    DISPOSAL = 6
    ADRIFT = 7
    RELEASE = 8
    BREAKUP = 9


DOING = np.dtype(
    [
        ("since_day", "f8"),  # when `activity` began
        ("last_upkeep_day", "f8"),  # 0 if it has had none
        ("upkeep_interval_days", "f4"),  # its usual time between upkeep burns; 0 until it has had two
        ("upkeep_burns", "i4"),  # confirmed, since it was first seen
        ("activity", "u1"),  # under way now. Never UPKEEP, which is over as soon as it is confirmed.
    ],
    align=True,
)


class Stage(IntEnum):
    IDLE = 0
    PENDING = 1  # something has begun that may amount to more than upkeep
    UNDER_WAY = 2
    ENDED = 3
    UNDONE = 4  # the sets that showed it were wrong


class Course(NamedTuple):
    """Where an orbit has gone over days or weeks. `from_` is before it began, and the rest as it is now."""

    stage: int
    activity: int
    in_belt: bool
    is_past: bool  # it was read from a stored state, whose readers heard of it then
    start_day: float  # the epoch of the last set before it
    burn_day: float
    shown_day: float  # of the first set that showed it
    end_day: float  # of the last that showed progress
    seen_day: float
    from_sma_km: float
    from_eccentricity: float
    from_inclination_rad: float
    sma_km: float
    eccentricity: float
    inclination_rad: float
    # In the belt:
    from_longitude_deg: float
    longitude_deg: float
    drift_deg_per_day: float
    heading_deg_per_day: float  # its drift before its last burns
    lowest_sma_km: float
    spent_deg_per_day: float  # the sum of its changes of drift
    left_slot: bool
    has_stopped: bool
    reversals: int
    reversed_day: float
    reversed_longitude_deg: float


COURSE = np.dtype(
    [
        *((name, {int: "i8", float: "f8", bool: "?"}[kind]) for name, kind in Course.__annotations__.items()),
        ("told_day", "f8"),
        ("covered_day", "f8"),  # burns that began before it were part of an activity that has ended
    ],
    align=True,
)
read_course = fact_reader(Course, COURSE)


@dataclass(frozen=True, slots=True)
class Origin:
    """A new object, and the parent that it traces back to."""

    row: int
    parent_row: int
    day: float
    range_km: float
    speed_m_per_s: float
    found_day: float
    in_crowd: bool = False  # of new objects, as when a feed is widened
