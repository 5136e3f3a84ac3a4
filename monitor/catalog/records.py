"""The rows that tracking keeps and reports."""

from enum import IntEnum
from typing import get_args

import numpy as np

from schemas.messages.common import Element

ELEMENTS: tuple[Element, ...] = get_args(Element)
SMA, ECC_X, ECC_Y, INCLINATION, NODE, ALONG_TRACK = range(6)  # residuals are lengths, in km

WINDOW_SETS = 64
KEPT_BURNS = 16
LOW_THRUST_MOVES = 4
CATALOGED_WITHIN_DAYS = 14  # of a launch, its pieces have been found and told apart


class Admission(IntEnum):
    """What became of a set. The first two enter the window and move stream time."""

    ACCEPTED = 0
    REISSUED = 1  # replaced a set of the same epoch
    DUPLICATE = 2
    LATE = 3  # older than what the window holds
    UNPROPAGABLE = 4
    TOO_MANY_OBJECTS = 5
    TOO_FAR_AHEAD = 6


FURTHEST_AHEAD_DAYS = 10  # real sets of very high orbits are dated up to about four days ahead

# The admissions that make a dead letter, with its reason.
REJECTIONS = {
    Admission.UNPROPAGABLE: "SGP4 cannot propagate this set for one revolution",
    Admission.TOO_MANY_OBJECTS: "the monitor already tracks as many objects as `max_objects` allows",
    Admission.TOO_FAR_AHEAD: (
        f"the epoch is more than {FURTHEST_AHEAD_DAYS} days after the set became known, or after every other set"
    ),
}


class BurnNews(IntEnum):
    """What a set did to its object's newest burn."""

    NOTHING = 0
    OPENED = 1
    GREW = 2
    CONFIRMED = 3
    RETRACTED = 4
    HELD = 5  # a second set agrees with it
    LEAPT = 6  # no burn explains it


class Doubt(IntEnum):
    """Why a burn was retracted."""

    NONE = 0
    BAD_SET = 1
    NOISE = 2
    DRAG = 3
    NO_MORE_SETS = 4
    CROSS_TAG = 5


class Condition(IntEnum):
    """From STALE on, the object is silent."""

    NORMAL = 0
    DECAYING = 1
    STALE = 2
    REENTERED = 3
    NOT_FED = 4  # silent along with many others, or hardly ever seen


class BurnStatus(IntEnum):
    EMPTY = 0
    TENTATIVE = 1
    CONFIRMED = 2
    RETRACTED = 3


BURN = np.dtype(
    [
        ("start_day", "f8"),  # the two bracket the burn, or the run of burns
        ("end_day", "f8"),
        ("burn_day", "f8"),  # the best estimate of its moment
        ("found_day", "f8"),  # stream time
        ("change_km", "f4", 6),  # by element, natural drift taken out
        ("delta_v_m_per_s", "f4"),
        ("plane_m_per_s", "f4"),  # the part that turned the plane
        ("error_m_per_s", "f4"),  # one sigma
        ("habit_m_per_s", "f4"),  # the object's largest earlier burn, fading with age; 0 if it had none
        ("quiet_days", "f4"),  # watched without a burn before this one
        ("clarity_sigmas", "f4"),
        ("inclination_change_rad", "f4"),
        ("anomaly_sigmas", "f4"),  # the Anchor AE's largest error on the sets that showed it
        ("excursion_km", "f4"),  # how far it went, if it has returned to its old height
        ("number", "i4"),  # among its object's burns
        ("moves", "i4"),  # sets that added to it
        ("anomalous", "u1"),  # the Anchor AE's verdicts on those sets, a bit for each element
        ("seconded", "?"),  # more than one set shows it
        ("is_shown", "?"),  # to readers: at once, or once it is seconded if it looks like a poor fit
        ("wrapped_up", "?"),  # its end has been passed on
        ("is_doubted", "?"),  # it looks like a poor fit
        ("is_dated", "?"),  # the height changed, so the phase gives its moment
        ("turned", "?"),  # the plane changed beyond its noise
        ("reshaped", "?"),  # likewise the eccentricity
        ("status", "u1"),
        ("doubt", "u1"),
    ],
    align=True,
)

TRACK = np.dtype(
    [
        ("norad_id", "i8"),  # 0 in a free row
        ("sets", "i8"),  # ever put in this window: the newest is at (sets - 1) % WINDOW_SETS
        ("burns", "i8"),  # likewise, % KEPT_BURNS
        ("first_day", "f8"),  # epoch of the window's first set
        ("new_day", "f8"),  # epoch of its first set of all
        ("leapt_day", "f8"),  # epoch of its last set that no burn explained
        ("heard_day", "f8"),  # stream time of the newest set
        ("covered_day", "f8"),  # a set with an earlier epoch is late
        ("furthest_day", "f8"),  # the latest epoch seen
        ("heard_feed_day", "i8"),  # heard_day, counted in days on which any set came
        ("last_burn_day", "f8"),  # end of the last confirmed burn
        ("habit_m_per_s", "f4"),  # as in BURN, at that time
        ("noise_km", "f4", 6),  # of a prediction about one day ahead, by element
        ("input_noise_km", "f4", 6),  # the same for each day of a gap, which scales the Anchor AE's input
        ("replaced_issues", "u4", 4),  # fingerprints of the last sets that a re-issue replaced
        ("regime", "u1"),
        ("untraced_sets", "u1"),  # how many more of a new object's sets are to be traced back
        ("is_newcomer", "?"),  # it appeared after the first days of watching
    ],
    align=True,
)

OUTCOME = np.dtype(
    [
        ("row", "i8"),  # -1 if the object is not tracked
        ("residual_km", "f4", 6),  # the set minus its prediction
        ("scaled", "f4", 6),  # the same over the object's noise: the Anchor AE's input
        ("error_sigmas", "f4", 6),  # the Anchor AE's score
        ("anomalous", "u1"),  # its verdict, a bit for each element
        ("admission", "u1"),
        ("burn_news", "u1"),
        ("progress", "u1"),  # within `Tracks.update`
        ("scored", "?"),  # false for the first set of a window and for all that were not ACCEPTED
        ("is_doubted", "?"),  # it looks like a poor fit
        ("is_another_object", "?"),  # than the last set of this number: its name and its designator have changed
        ("owned", "?"),  # by this instance's shards, so that workers' metrics add up
    ],
    align=True,
)
