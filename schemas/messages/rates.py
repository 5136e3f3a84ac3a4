"""Messages about a change in what a group does."""

from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.messages.common import CloudEvent, Element, EventData, Message, NamedObject, NoradId
from schemas.messages.objects import ActivityName

RATE_EVENT = "orbwatch.rate.v1"

Dimension = Literal["fleet", "owner", "mission", "regime"]
Measure = Literal[Element, "any", "maneuver", ActivityName]
Outcome = Literal["over", "new_normal", "untested", "superseded"]


class Contributor(Message):
    norad_id: NoradId
    name: str
    anomalous_days: int = Field(ge=0)
    expected_days: float = Field(ge=0, description="From its own baseline.")


class RateEventData(EventData):
    kind: Literal["rate_rise", "rate_fall"]
    objects: list[NamedObject] = Field(max_length=0, description="Empty: see `contributors`.")
    dimension: Dimension
    group: str
    also_raised_groups: list[str] = Field(description="Subjects of other groups that changed through the same objects.")
    measure: Measure = Field(description="What the figures count: one element, any anomaly, burns, or an activity.")
    outcome: Outcome | None = Field(None, description="On a closing message with fresh figures: how it ended.")
    raised_measures: list[Measure] = Field(description="Every measure that rose, or in a fall, that fell.")
    period_days: int = Field(ge=1, description="Length of the recent period, in days with data.")
    baseline_start_time: AwareDatetime
    baseline_end_time: AwareDatetime
    tested_objects: int = Field(ge=0, description="Members with enough history to have a baseline.")
    rising_objects: int = Field(ge=0, description="Members above their own baseline.")
    changed_objects: int | None = Field(None, ge=0, description="The same for a rise; for a fall, those below it.")
    active_objects: int | None = Field(None, ge=0, description="Members with the measure on any day of the period.")
    usual_active_objects: float | None = Field(None, ge=0, description="As many, in a usual period of that length.")
    object_days: int = Field(ge=0)
    anomalous_days: int = Field(ge=0, description="Those of them that had the measure.")
    rate: float = Field(ge=0, description="Share of the recent object-days that had the measure.")
    baseline_rate: float = Field(ge=0, description="The share that the same objects' baselines predict.")
    peer_ratio: float | None = Field(
        ge=0, description="The ratio of other objects at similar heights, if there are any."
    )
    feed_ratio: float | None = Field(None, gt=0, description="The group's sets a day, over those of its baseline.")
    chi_square: float = Field(ge=0, description="With Yates' correction, against the baseline times `peer_ratio`.")
    p_value: float = Field(
        ge=0, le=1, description="One-sided, allowing for clustered anomalies, and multiplied by `tests`."
    )
    tests: int = Field(ge=1, description="How many tests share the significance level.")
    set_rate: float = Field(ge=0, le=1, description="Share of the recent element sets that were anomalous.")
    baseline_set_rate: float = Field(ge=0, le=1)
    contributors: list[Contributor] = Field(description="The objects furthest from their own baseline.")
    providers: list[str] = Field([], description="Who served the members' sets.")


class RateEvent(CloudEvent):
    type: Literal["orbwatch.rate.v1"]
    data: RateEventData
