"""How long the archive keeps things."""

from pydantic import Field

from schemas.settings.base import Section


class ArchiveSettings(Section):
    recent_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Days of stream time to keep every element set and closed `info` event. Unset, they are all kept.",
    )
    alert_days: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Days of stream time to keep alerts, their sets and the daily counts. Unset, they are all kept.",
    )
