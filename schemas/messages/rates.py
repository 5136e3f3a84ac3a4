"""Messages about a group's anomaly rate."""

from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.messages.common import CloudEvent, Element, EventData, Message, NamedObject, NoradId

RATE_EVENT = "orbwatch.rate.v1"

Dimension = Literal["fleet", "owner", "mission", "regime"]
Measure = Literal[Element, "any", "maneuver"]


class Contributor(Message):
    norad_id: NoradId
    name: str
    anomalous_days: int = Field(ge=0)
    expected_days: float = Field(ge=0, description="From its own baseline.")


class RateEventData(EventData):
    kind: Literal["rate_rise"]
    objects: list[NamedObject] = Field(max_length=0, description="Empty: see `contributors`.")
    dimension: Dimension
    group: str
    also_raised_groups: list[str] = Field(description="Subjects of other groups that rose through the same objects.")
    measure: Measure = Field(description="What the figures count: one element, any anomaly, or burns.")
    raised_measures: list[Measure] = Field(description="Every measure that rose.")
    period_days: int = Field(ge=1, description="Length of the recent period, in days with data.")
    baseline_start_time: AwareDatetime
    baseline_end_time: AwareDatetime
    tested_objects: int = Field(ge=0, description="Members with enough history to have a baseline.")
    rising_objects: int = Field(ge=0, description="Members above their own baseline.")
    object_days: int = Field(ge=0)
    anomalous_days: int = Field(ge=0)
    rate: float = Field(ge=0, description="Share of the recent object-days that were anomalous.")
    baseline_rate: float = Field(ge=0, description="The share that the same objects' baselines predict.")
    peer_ratio: float | None = Field(
        ge=0, description="The rise of other objects at similar heights, if there are any."
    )
    chi_square: float = Field(ge=0, description="With Yates' correction, against the baseline times `peer_ratio`.")
    p_value: float = Field(
        ge=0, le=1, description="One-sided, allowing for clustered anomalies, and multiplied by `tests`."
    )
    tests: int = Field(ge=1, description="Groups, measures and periods tested that day.")
    set_rate: float = Field(ge=0, le=1, description="Share of the recent element sets that were anomalous.")
    baseline_set_rate: float = Field(ge=0, le=1)
    contributors: list[Contributor] = Field(description="The objects furthest above their own baseline.")


class RateEvent(CloudEvent):
    type: Literal["orbwatch.rate.v1"]
    data: RateEventData
