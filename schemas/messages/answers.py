"""The answers of `belt`, `near` and `brief`: a line each with `--json`, and a list of them over HTTP."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, RootModel

from schemas.messages.common import Message, NoradId, Severity

BeltStatus = Literal["holding", "drifting", "adrift", "graveyard"]


class Known(Message):
    norad_id: NoradId
    name: str


class Pass(Known):
    """A closest approach to the object named, by SGP4, if neither burns."""

    time: AwareDatetime
    range_km: float = Field(ge=0)
    relative_speed_m_per_s: float = Field(ge=0)


class BeltObject(Known):
    type: Literal["orbwatch.belt.v1"] = "orbwatch.belt.v1"
    time: AwareDatetime = Field(description="The moment that the answer describes.")
    owner: str | None
    epoch: AwareDatetime = Field(description="Of its newest set, which gives the figures.")
    longitude_deg: float = Field(ge=-180, le=180, description="Mean longitude, east positive.")
    drift_deg_per_day: float = Field(description="East positive.")
    above_belt_km: float
    inclination_deg: float
    status: BeltStatus
    since: AwareDatetime = Field(description="When it took this status.")
    since_or_earlier: bool = Field(description="It already had this status at the first set that was looked at.")
    from_longitude_deg: float | None = Field(description="The longitude that it last held, if it has left it.")
    passes: list[Pass] = Field(description="In the next 30 days, soonest first: whom it passes, or who passes it.")


class NearObject(Known):
    type: Literal["orbwatch.near.v1"] = "orbwatch.near.v1"
    time: AwareDatetime = Field(description="The moment that the answer describes.")
    near_norad_id: NoradId = Field(description="The object that was asked about.")
    owner: str | None
    epoch: AwareDatetime = Field(description="Of its newest set.")
    plane_angle_deg: float = Field(ge=0)
    height_difference_km: float = Field(ge=0, description="Between the semi-major axes, as in pair events.")
    is_above: bool
    ahead_km: float = Field(description="Along the orbit. Negative if it is behind.")
    match_delta_v_m_per_s: float = Field(ge=0, description="What it would cost one to enter the other's orbit.")
    next_pass: Pass | None = Field(description="The next slow pass within 30 days.")


class BriefEvent(Message):
    event_id: str
    type: Literal["object", "pair", "rate"]
    kind: str
    activity: str | None
    severity: Severity = Field(description="Its highest in the period.")
    state: Literal["open", "closed"] = Field(description="At the end of the period.")
    time: AwareDatetime = Field(description="Of the message that gives the summary.")
    summary: str
    ending: str | None = Field(description="What its last message of the period says, if that is something else.")


class BriefStory(Message):
    """The events of one happening, the weightiest first."""

    type: Literal["orbwatch.brief.story.v1"] = "orbwatch.brief.story.v1"
    rank: int = Field(ge=1)
    importance: float = Field(description="What the rank goes by.")
    severity: Severity
    is_new: bool = Field(description="Something was said of it in the period. If not, it only stayed open.")
    title: str = Field(description="The objects or the group that it is about.")
    summary: str
    objects: list[Known]
    fleets: list[str]
    start_time: AwareDatetime
    events: list[BriefEvent] = Field(min_length=1)


class FamilyCount(Message):
    name: str = Field(description="The first word of the objects' names, such as STARLINK.")
    events: int


class BriefRoutine(Message):
    """All other events of one sort that were first reported in the period."""

    type: Literal["orbwatch.brief.routine.v1"] = "orbwatch.brief.routine.v1"
    what: str = Field(
        description="An activity, else a kind of event, or `retracted`, or `under_way` for earlier moves that go on."
    )
    event_type: Literal["object", "pair", "rate"]
    events: int = Field(ge=1)
    objects: int = Field(ge=0)
    families: list[FamilyCount] = Field(description="Those with the most events.")
    summary: str


class BriefLine(RootModel[Annotated[BriefStory | BriefRoutine, Field(discriminator="type")]]):
    """Stories come first, by rank, and then the routine."""
