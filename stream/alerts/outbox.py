"""Where messages wait for the receivers, and how far each receiver has come."""

from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel, ValidationError

from schemas.errors import UserError

PLACE_VERSION = 2
POLL_S = 0.25
DRILLS = "(drills)"  # reads the outbox like a receiver, and its place is a `DrillSeen`

Json = dict[str, Any]
Position = Any  # a JSON value that only its outbox can read


class Queued(NamedTuple):
    message: Json
    peak: int  # rank of the highest severity that its event is known to have reached
    position: Position  # to read on from


class Outbox(Protocol):
    async def resume(self, receiver: str, stored: Position | None) -> Position:
        """Where to read from. A new receiver has no stored position, and starts at the end."""

    async def read(self, receiver: str, position: Position, lowest_peak: int) -> tuple[list[Queued], Position]:
        """The next messages, none if none wait, and where to read on from."""

    async def load_place(self, receiver: str) -> bytes | None: ...

    async def save_place(self, receiver: str, place: bytes) -> None: ...


class Held(BaseModel):
    """The messages of one event that the receiver has not taken yet, oldest first."""

    messages: list[Json] = []
    refusals: int = 0
    others_were_taken: bool = False  # since the first refusal, so the fault lies with the message


class Place(BaseModel):
    version: int = PLACE_VERSION
    position: Position
    held: dict[str, Held] = {}  # by event
    followed: set[str] = set()  # the open alerts that it has been told of
    taken: list[str] = []  # ids of the last messages that it took


class DrillSeen(BaseModel):
    version: int = PLACE_VERSION
    drill_id: str
    receivers: list[str]  # those that the monitor runs with


def read_place(receiver: str, stored: bytes) -> Place:
    try:
        place = Place.model_validate_json(stored)
    except ValidationError:
        raise UserError(f"The place of receiver {receiver} is damaged. Rename it to send new alerts only.") from None
    if place.version > PLACE_VERSION:
        raise UserError(f"The place of receiver {receiver} was written by a newer release. Upgrade orbwatch.")
    return place
