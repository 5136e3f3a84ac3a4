"""The activities, and what other detectors may read of each object's."""

from enum import IntEnum

import numpy as np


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
