"""Fleets that users name."""

from pydantic import Field

from schemas.messages.common import NoradId
from schemas.settings.base import Section

MAX_FLEETS = 63  # membership is one bit each of a 64-bit integer


class Fleet(Section):
    norad_ids: tuple[NoradId, ...] = Field((), description="Catalog numbers.")
    designators: tuple[str, ...] = Field((), description="Patterns such as `2026-041*`.")
    names: tuple[str, ...] = Field((), description="Patterns such as `MYSAT-*`, in any letter case.")
    protected: bool = Field(False, description="Lower the thresholds for an outsider's approach.")
    watched: bool = Field(
        False, description="Warn of any confirmed activity of its members beyond upkeep, and of any slow pass."
    )
    warn_on_own_activity: bool = Field(
        False, description="Let a protected fleet's own burns and its members' pairs rise above `info`."
    )
