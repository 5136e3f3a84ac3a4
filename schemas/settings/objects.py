"""When a change in an orbit is a burn, and when a burn is a warning."""

from pydantic import Field

from schemas.settings.base import Section


class ObjectSettings(Section):
    report_sigmas: float = Field(8.0, gt=0, description="Report a burn when one set jumps by this many times its noise.")
    slow_report_sigmas: float = Field(5.0, gt=0, description="The same for a change in height over several sets.")
    confirm_sigmas: float = Field(4.0, gt=0, description="Keep a burn if later sets still show it this clearly.")
    smallest_scale: float = Field(1.0, gt=0, description="Multiplies the smallest change that counts as a burn.")
