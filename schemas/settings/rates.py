"""When a change in a group's rates is a warning."""

from typing import Literal

from pydantic import Field

from schemas.settings.base import Section

RateRule = Literal[
    "peers",
    "no_peers",
    "no_burns",
    "in_activity",
    "feed",
    "few_objects",
    "seen_before",
    "own_fleet",
    "same_objects",
]


class RateSettings(Section):
    min_ratio: float = Field(
        1.6, gt=1, description="Least rise over the baseline, after allowing for other objects at similar heights."
    )
    min_objects: int = Field(
        12, ge=2, description="Least number of objects that take part. A fleet needs only a quarter of its own, or 3."
    )
    significance: float = Field(
        0.02, gt=0, lt=1, description="Level of the chi-square test, shared among all the tests made on one day."
    )
    disabled_rules: tuple[RateRule, ...] = Field((), description="Rules that may no longer hold a change at `info`.")
