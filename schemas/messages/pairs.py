"""Messages about two objects."""

from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.messages.common import CloudEvent, Estimate, EventData, Message, Mode, NamedObject, NoradId

PAIR_EVENT = "orbwatch.pair.v1"
PAIR_SCORE = "orbwatch.score.pair.v1"

SCORE = "How much the motion looks steered. Null if PairWatch is off, or has nothing to judge."

PairKind = Literal[
    "orbit_match", "approach", "hold", "repeated_passes", "docking", "docked", "separation", "departure", "steady"
]
Relationship = Literal["stack", "launch", "constellation", "owner", "fleet", "expected"]


class RangeAt(Message):
    time: AwareDatetime
    range_km: Estimate
    relative_speed_m_per_s: float = Field(ge=0)


class PairBurn(Message):
    """The burns of the object that moved, from the first that bears on the pair."""

    norad_id: NoradId
    start_time: AwareDatetime
    end_time: AwareDatetime
    delta_v_m_per_s: Estimate
    confirmed: bool = Field(description="Later sets agree.")


class PairEventData(EventData):
    kind: PairKind
    objects: list[NamedObject] = Field(min_length=2, max_length=2, description="The one that moved first, if known.")
    mover_norad_id: NoradId | None = Field(description="Null if no burn shows which of the two moved.")
    burn: PairBurn | None
    range_km: Estimate = Field(description="At the time of the message.")
    relative_speed_m_per_s: float = Field(ge=0, description="At the time of the message, in inertial axes.")
    closing_km_per_day: float = Field(description="Drift along the track. Negative if they draw apart.")
    plane_angle_deg: float = Field(ge=0)
    height_difference_km: float = Field(ge=0, description="Between the semi-major axes.")
    match_delta_v_m_per_s: float = Field(ge=0, description="What it would cost one to enter the other's orbit.")
    closest_past: RangeAt = Field(description="Since `start_time`, by the sets of each moment.")
    closest_forecast: RangeAt = Field(description="Within the horizon, or 30 days along the belt, if neither burns.")
    pairwatch_score: float | None = Field(ge=0, le=1, description=SCORE)
    verdict_log_odds: float | None = Field(
        None, description="Physics and PairWatch together, at the pair's last news. Higher is more surely steered."
    )
    relationships: list[Relationship] = Field(description="What the two have in common. Empty if unrelated.")


class PairEvent(CloudEvent):
    type: Literal["orbwatch.pair.v1"]
    data: PairEventData


class PairScore(Message):
    """A kept pair's PairWatch score. An object's score is the highest among the pairs that name it."""

    type: Literal["orbwatch.score.pair.v1"]
    subject: str
    time: AwareDatetime = Field(description="The end of the window that was scored.")
    mode: Mode
    norad_ids: tuple[NoradId, NoradId]
    pairwatch_score: float | None = Field(ge=0, le=1, description=SCORE)
    closest_km: float = Field(ge=0, description="Forecast at that time, within the horizon.")
    closest_time: AwareDatetime
    relative_speed_m_per_s: float = Field(ge=0, description="At the closest approach.")
