"""What a rule concludes. The life cycle in `monitor.alerts` turns findings into messages."""

from dataclasses import Field
from enum import Enum
from typing import ClassVar, NamedTuple, Protocol

from schemas.messages.common import Severity


class Key(NamedTuple):
    """At most one event is open for a key."""

    type: str
    subject: str
    slot: str = ""


class Status(Enum):
    HOLDS = "holds"  # still so: told only if it is new, or its kind or severity has changed
    NEWS = "news"  # still so, and a reader should hear of it now
    OVER = "over"
    WRONG = "wrong"  # later sets show that it never happened


class Evidence(Protocol):
    """A dataclass with no slots, which orjson writes fastest. Its fields become those of the message's `data`."""

    __dataclass_fields__: ClassVar[dict[str, Field[object]]]


class Finding(NamedTuple):
    key: Key
    status: Status
    kind: str
    severity: Severity
    summary: str
    reasons: tuple[str, ...]
    start_day: float
    end_day: float
    evidence: Evidence
    rows: tuple[int, ...] = ()  # of the objects that it names, in the message's order
    fleets: tuple[str, ...] = ()  # beyond those of its objects
