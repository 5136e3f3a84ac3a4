"""What the monitor hands back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from monitor.arrays import Records
from schemas.elsets import ELSET, ElementSets

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Event:
    """One message, as plain JSON values: its times are ISO 8601 text."""

    message: Json
    is_alert: bool  # the event has been a warning, in this message or an earlier one
    evidence: ElementSets | None = None  # for an alert about objects, the sets that their windows held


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
