"""The life cycle of every event: its id, its sequence, and who hears of it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Literal, NamedTuple

import numpy as np
import orjson

from monitor.arrays import State, packed_json, unpacked_json
from monitor.output import Event, Json
from monitor.shards import shard_of
from monitor.tracking.directory import Directory
from schemas.messages.common import Mode
from schemas.messages.encoding import encode
from schemas.times import datetime_from_day

# Whoever sent sets this old, what they show is not today's news.
OLDEST_LIVE_NEWS_H = 7 * 24


class _OpenEvent(NamedTuple):
    message: Json
    is_alert: bool
    rows: Sequence[int]


class EventBook:
    """The open events of the owned shards. A subject has at most one for each type and slot."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._open: dict[tuple[str, str, str], _OpenEvent] = {}
        self.outbox: list[Event] = []
        self.now_day = 0.0
        self.mode: Mode = "replay"

    def current(self, type: str, subject: str, slot: str = "") -> Json | None:
        """The data of the open event's newest message. Do not change it."""
        event = self._open.get((type, subject, slot))
        return event and event.message["data"]

    def send(
        self,
        type: str,
        subject: str,
        data: Json,
        rows: Sequence[int] = (),
        state: Literal["closed", "retracted"] | None = None,
        slot: str = "",
    ) -> None:
        """Open, update or end an event. `data` is laid over that of its last message; `rows` are its objects."""
        key = (type, subject, slot)
        earlier = self._open.pop(key, None)
        last: Json = earlier.message["data"] if earlier else {"event_id": self._event_id(key, data), "sequence": 0}
        data = {
            "event_id": None,
            "sequence": None,
            "state": None,
            "fleets": self._directory.fleets_of(rows),
            "reasons": [],
            **last,
            **data,
            "objects": [self._directory.named_object(row, self.now_day) for row in rows],
        }
        data.update(
            event_id=last["event_id"],
            sequence=last["sequence"] + 1,
            state=state or ("updated" if earlier else "opened"),
            mode=self.mode,
        )
        was_alert = earlier is not None and earlier.is_alert
        if not was_alert and self._rests_on_old_sets(data):
            data.update(severity="info", reasons=[*data["reasons"], "the element sets were over a week old on arrival"])
        envelope = {
            "specversion": "1.0",
            "id": f"{data['event_id']}.{data['sequence']}",
            "source": "orbwatch",
            "type": type,
            "subject": subject,
            "time": datetime_from_day(self.now_day),
            "datacontenttype": "application/json",
            "data": data,
        }
        # Through JSON and back, so that an event reads the same before and after a restart.
        message = orjson.loads(encode(envelope))
        is_alert = was_alert or data["severity"] != "info"
        if state is None:
            self._open[key] = _OpenEvent(message, is_alert, [int(row) for row in rows])
        evidence = np.concatenate([self._directory.sets_of(row) for row in rows]) if is_alert and len(rows) else None
        self.outbox.append(Event(message, is_alert, evidence))

    def announce_open_alerts(self) -> None:
        """Repeat each open warning that has so far been said only in a replay."""
        for (type, subject, slot), event in list(self._open.items()):
            data = event.message["data"]
            if data["severity"] != "info" and data["mode"] != self.mode:
                self.send(type, subject, {}, event.rows, slot=slot)

    def open_alerts(self) -> list[Json]:
        return [event.message for event in self._open.values() if event.message["data"]["severity"] != "info"]

    def snapshot(self, shards: frozenset[int]) -> dict[int, State]:
        by_shard: dict[int, list[object]] = {shard: [] for shard in shards}
        for key, event in sorted(self._open.items()):
            by_shard[shard_of(key[1])].append([key, *event])
        return {shard: {"open": packed_json(events)} for shard, events in by_shard.items()}

    def restore(self, shard_states: Sequence[State]) -> None:
        for state in shard_states:
            self._open.update({tuple(key): _OpenEvent(*event) for key, *event in unpacked_json(state["open"])})

    def _event_id(self, key: tuple[str, str, str], data: Json) -> str:
        return blake2b(encode([key, self.now_day, data["kind"], data["start_time"]]), digest_size=8).hexdigest()

    def _rests_on_old_sets(self, data: Json) -> bool:
        if self.mode != "live" or data["severity"] == "info" or data["kind"] == "stale" or not data["objects"]:
            return False
        return min(named["set_age_h"] for named in data["objects"]) > OLDEST_LIVE_NEWS_H
