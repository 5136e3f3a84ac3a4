"""When a change in an orbit is a burn, and when an activity is a warning."""

from typing import Literal

from pydantic import Field

from schemas.settings.base import Section

ObjectRule = Literal[
    "plane_change",
    "leaves_slot",
    "reverses_drift",
    "disposal",
    "adrift",
    "watched",
    "large_burn",
    "first_burn",
    "breakup",
    "guarded_release",
    "protected_stale",
    "own_activity",
    "new_object",
    "one_set",
    "anchor_ae",
    "not_today",
]


class ObjectSettings(Section):
    report_sigmas: float = Field(
        8.0, gt=0, description="Report a burn when a step in the orbit is this many times its noise."
    )
    slow_report_sigmas: float = Field(
        2.0, gt=0, description="Look for such a step when the height changes by this many over several sets."
    )
    confirm_sigmas: float = Field(3.0, gt=0, description="Keep a burn if later sets still show it this clearly.")
    smallest_scale: float = Field(1.0, gt=0, description="Multiplies the smallest change that counts as a burn.")
    plane_change_m_per_s: float = Field(
        10.0, gt=0, description="A turn of this size is a warning, unless it is inclination upkeep."
    )
    large_burn_m_per_s: float | None = Field(
        None, gt=0, description="If set, a burn of this size that is outside the object's habit is a warning."
    )
    habit_factor: float = Field(
        4.0, ge=1, description="A burn this many times the largest recent one is outside a habit."
    )
    first_burn_after_days: float | None = Field(
        None, gt=0, description="If set, a burn after this long without one is a warning."
    )
    first_burn_m_per_s: float = Field(0.5, gt=0, description="The smallest such first burn.")
    use_anchor_ae: bool = Field(
        True, description="Warn of a borderline burn only if the object's Anchor AE finds it anomalous."
    )
    disabled_rules: tuple[ObjectRule, ...] = Field((), description="Names of [rules](objects.md#rules) to switch off.")
