"""Messages about one object."""

from typing import Literal, get_args

from pydantic import AwareDatetime, Field

from schemas.messages.common import CloudEvent, Element, Estimate, EventData, Message, Mode, NamedObject, NoradId

OBJECT_EVENT = "orbwatch.object.v1"

ActivityName = Literal[
    "upkeep", "climb", "descent", "plane_change", "relocation", "disposal", "adrift", "release", "breakup"
]
ACTIVITIES: tuple[ActivityName, ...] = get_args(ActivityName)


class OrbitChange(Message):
    """The change that natural motion does not explain."""

    semi_major_axis_km: float
    eccentricity: float = Field(ge=0, description="Length of the change in the eccentricity vector.")
    inclination_deg: float
    plane_deg: float = Field(ge=0, description="Angle between the old plane and the new.")


class BurnData(Message):
    """One burn, or one run of thrust."""

    burn_time: AwareDatetime
    start_time: AwareDatetime
    end_time: AwareDatetime
    delta_v_m_per_s: Estimate
    change: OrbitChange
    low_thrust: bool


class Parent(Message):
    norad_id: NoradId
    name: str
    range_km: float = Field(ge=0, description="How near the two are when the new object is traced back.")
    time: AwareDatetime = Field(description="When they were that near.")


class ObjectEventData(EventData):
    kind: Literal["maneuver", "drag", "decay", "bad_set", "cross_tag", "stale", "adrift", "release", "breakup"]
    activity: ActivityName | None = Field(None, description="What it amounts to. Null while that is unclear.")
    burn_time: AwareDatetime | None = Field(None, description="The best estimate of the first burn's moment.")
    burns: list[BurnData] = Field([], description="The event's standing burns, oldest first.")
    longitude_deg: float | None = Field(None, description="In GEO: at its newest set, east positive.")
    drift_deg_per_day: float | None = Field(None, description="In GEO: east positive.")
    from_longitude_deg: float | None = Field(None, description="In GEO: where a move began.")
    parent: Parent | None = Field(None, description="For a release: the object that it traces back to.")
    pieces: list[NoradId] = Field([], description="For a breakup: the new objects that trace back to it.")
    objects: list[NamedObject] = Field(min_length=1, max_length=1)
    altitude_km: float = Field(description="Semi-major axis less the Earth's radius, now.")
    delta_v_m_per_s: Estimate | None = None
    direction: Literal["raise", "lower", "plane", "shape"] | None = None
    change: OrbitChange | None = None
    low_thrust: bool = Field(False, description="The change has built up over many sets.")
    confirmed: bool = Field(False, description="Later sets agree.")
    anomalous_elements: list[Element] = Field([], description="The Anchor AE's verdict on the sets that showed it.")
    anomaly_sigmas: float | None = Field(None, description="The Anchor AE's largest error on those sets.")
    times_usual_burn: float | None = Field(None, ge=0, description="Size over the object's own habit, if it has one.")


class ObjectEvent(CloudEvent):
    type: Literal["orbwatch.object.v1"]
    data: ObjectEventData


class ObjectScore(Message):
    """An object's newest Anchor AE score. Each neighbor's PairWatch score is in the record keyed by that pair."""

    type: Literal["orbwatch.score.object.v1"]
    subject: str
    time: AwareDatetime
    mode: Mode
    norad_id: NoradId
    name: str
    epoch: AwareDatetime
    error_sigmas: dict[Element, float]
    anomalous_elements: list[Element]
    neighbors: list[NoradId] = Field(description="Its top-k pairs, nearest first.")
