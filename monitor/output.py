"""What the monitor hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple, Self

import numpy as np
import orjson

from monitor.arrays import Records
from schemas.elsets import ELSET, ElementSets
from schemas.messages.common import Mode, Severity
from schemas.messages.common import State as EventState
from schemas.messages.encoding import encode

Json = dict[str, Any]
head_of: Callable[[Json], tuple[str, int, EventState, Mode, Severity, str]] = itemgetter(
    "event_id", "sequence", "state", "mode", "severity", "kind"
)


class Event(NamedTuple):
    """One message, and those of its fields that most of its readers need."""

    body: bytes
    type: str
    subject: str
    event_id: str
    sequence: int
    state: EventState
    mode: Mode
    severity: Severity
    kind: str
    is_alert: bool  # the event has been a warning, in this message or an earlier one
    evidence: ElementSets | None = None  # for an alert about objects, the sets that their windows held

    @classmethod
    def of(cls, message: Json, is_alert: bool, evidence: ElementSets | None = None) -> Self:
        return cls(encode(message), message["type"], message["subject"], *head_of(message["data"]), is_alert, evidence)

    @property
    def message(self) -> Json:
        """As plain JSON values, read afresh each time: its times are ISO 8601 text."""
        message: Json = orjson.loads(self.body)
        return message


@dataclass(frozen=True, slots=True)
class Score:
    subject: str
    message: Json | None  # None: the subject is gone


@dataclass(slots=True)
class Output:
    outcomes: Records  # (sets,) of OUTCOME, one for each set offered
    events: list[Event] = field(default_factory=list)
    days: list[Records] = field(default_factory=list)  # of OBJECT_DAY, one array for each UTC day that ended
    sets: ElementSets = field(default_factory=lambda: np.zeros(0, ELSET))  # those offered, as the monitor dated them
    retired_ids: list[int] = field(default_factory=list)  # of the objects that are no longer tracked
    rewound_to_us: int | None = None  # stream time had run ahead, and was set back to this
