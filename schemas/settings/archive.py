"""How long the archive keeps things."""

from pydantic import Field

from schemas.settings.base import Section


class ArchiveSettings(Section):
    recent_days: int = Field(
        60, ge=1, le=36_500, description="Days of stream time to keep every element set and closed `info` event."
    )
    alert_days: int = Field(
        730, ge=1, le=36_500, description="Days of stream time to keep alerts, their element sets and the daily counts."
    )
