"""The parts that every event message is made of."""

from typing import Annotated, Literal, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
State = Literal["opened", "updated", "closed", "retracted"]
Mode = Literal["live", "replay", "simulated"]
Regime = Literal["LEO", "MEO", "GEO", "HEO"]
Element = Literal["semi_major_axis", "eccentricity_x", "eccentricity_y", "inclination", "node", "along_track"]
NoradId = Annotated[int, Field(ge=1, le=999_999_999)]


class Message(BaseModel):
    """Unknown fields are ignored, so that a reader keeps working when evidence is added."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Estimate(Message):
    """A value with its 90% interval. The unit is in the name of the field that holds it."""

    value: float
    low: float
    high: float


class NamedObject(Message):
    """An object, and the data that stands behind what is said of it."""

    norad_id: NoradId
    name: str
    designator: str | None = None
    owner: str | None = None
    regime: Regime
    provider: str
    set_age_h: float = Field(description="From the epoch of its newest set to the message. Negative if future-dated.")
    history_sets: int = Field(ge=1)
    history_days: float = Field(ge=0)


class EventData(Message):
    event_id: str = Field(pattern="^[0-9a-f]{16}$")
    sequence: int = Field(ge=1)
    state: State
    severity: Severity
    kind: str
    mode: Mode
    summary: str
    objects: list[NamedObject]
    fleets: list[str] = Field(description="The user's fleets that the event concerns.")
    reasons: list[str] = Field(description="Why it has this severity.")
    start_time: AwareDatetime
    end_time: AwareDatetime
    test: bool = Field(False, description="True only in the messages of `orbwatch drill`. Nothing has happened.")


class CloudEvent(Message):
    specversion: Literal["1.0"]
    id: str
    source: Literal["orbwatch"]
    subject: str
    time: AwareDatetime
    datacontenttype: Literal["application/json"]
