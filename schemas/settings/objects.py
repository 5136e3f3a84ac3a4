"""When a change in an orbit is a burn, and when a burn is a warning."""

from pydantic import Field

from schemas.settings.base import Section


class ObjectSettings(Section):
    report_sigmas: float = Field(
        8.0, gt=0, description="Report a burn when one set jumps by this many times its noise."
    )
    slow_report_sigmas: float = Field(3.0, gt=0, description="The same for a change in height over several sets.")
    confirm_sigmas: float = Field(3.0, gt=0, description="Keep a burn if later sets still show it this clearly.")
    smallest_scale: float = Field(1.0, gt=0, description="Multiplies the smallest change that counts as a burn.")
    plane_change_m_per_s: float = Field(10.0, gt=0, description="A plane change of this size is a warning.")
    large_burn_m_per_s: float = Field(
        5.0, gt=0, description="The smallest burn that can be a warning for its size alone."
    )
    habit_factor: float = Field(
        4.0, ge=1, description="A burn this many times the largest recent one is outside a habit."
    )
    first_burn_after_days: float = Field(90.0, gt=0, description="A burn after this long without one is a warning.")
    first_burn_m_per_s: float = Field(0.5, gt=0, description="The smallest such first burn.")
    use_anchor_ae: bool = Field(
        True, description="Warn of a borderline burn only if the object's Anchor AE finds it anomalous."
    )
