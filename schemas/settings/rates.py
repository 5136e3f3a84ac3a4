"""When a rise in a group's anomaly rate is a warning."""

from pydantic import Field

from schemas.settings.base import Section


class RateSettings(Section):
    min_ratio: float = Field(
        1.6, gt=1, description="Least rise over the baseline, after allowing for other objects at similar heights."
    )
    min_objects: int = Field(12, ge=2, description="Least number of distinct objects that take part in the rise.")
    significance: float = Field(
        0.02, gt=0, lt=1, description="Level of the chi-square test, shared among all the tests made on one day."
    )
