"""Which pairs are followed, and when one is a warning."""

from typing import Literal

from pydantic import Field

from schemas.messages.common import NoradId
from schemas.settings.base import Section

PairRule = Literal[
    "steered",
    "stopped",
    "held",
    "matched",
    "siblings",
    "batch",
    "cross_tag",
    "side_effect",
    "keeping",
    "arrival",
    "met_before",
    "visitor",
]


class PairSettings(Section):
    gate_range_km: float = Field(
        50, gt=0, description="A pair is followed if it comes this near. Three times as far in high orbits."
    )
    gate_speed_m_per_s: float = Field(
        200, gt=0, description="The highest relative speed at closest approach. Faster crossings are ignored."
    )
    gate_stay_h: float = Field(
        12,
        ge=0,
        description="How long the two must take to drift through the gate, unless one has burned or is protected.",
    )
    horizon_h: float = Field(72, ge=0, le=168, description="How far ahead the closest approach is sought.")
    top_k: int = Field(10, ge=1, le=100, description="How many of its nearest pairs each object keeps.")
    use_pairwatch: bool = Field(True, description="Weigh pairs with PairWatch. Without it, only physics decides.")
    warnings_per_week: float = Field(
        2,
        ge=0.1,
        le=50,
        description="Sensitivity: about how many pairs of the whole public catalog become a warning in a week.",
    )
    disabled_rules: tuple[PairRule, ...] = Field((), description="Rules of the verdict to leave out, by name.")
    expected: tuple[tuple[NoradId, NoradId], ...] = Field(
        (), description="Pairs of catalog numbers that are never above `info`, such as `[[90001, 90002]]`."
    )
