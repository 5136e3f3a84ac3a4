"""Keeps the open events, and writes each message: its id, its sequence, and who hears of it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import orjson

from monitor.alerts.transitions import ENDINGS, TRANSITIONS
from monitor.arrays import State, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.output import Event, Json
from monitor.rules.finding import Finding, Key, Status
from monitor.shards import shard_of
from schemas.messages.common import Mode, Severity
from schemas.messages.common import State as EventState
from schemas.messages.encoding import encode
from schemas.times import datetime_from_day

# Whoever sent sets this old, what they show is not today's news.
OLDEST_LIVE_NEWS_H = 7 * 24
OLD_SETS = "the element sets were over a week old on arrival"


class Told(NamedTuple):
    """What the readers of an open event last heard."""

    event_id: str
    kind: str
    severity: Severity
    is_alert: bool  # it has been a warning, then or earlier


class _OpenEvent(NamedTuple):
    message: Json
    is_alert: bool
    rows: Sequence[int]


def message_of(type: str, subject: str, now_day: float, data: Json) -> Json:
    time, body = encode(datetime_from_day(now_day)), encode(data)
    # A state restored from a copy, or other settings, can give the same event and sequence another content.
    digest = blake2b(time + body, digest_size=6).hexdigest()
    return {
        "specversion": "1.0",
        "id": f"{data['event_id']}.{data['sequence']}.{digest}",
        "source": "orbwatch",
        "type": type,
        "subject": subject,
        "time": orjson.loads(time),
        "datacontenttype": "application/json",
        "data": orjson.loads(body),  # through JSON and back, so that it reads the same after a restart
    }


class EventBook:
    """The open events of the owned shards."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._open: dict[Key, _OpenEvent] = {}
        self.outbox: list[Event] = []
        self.now_day = 0.0
        self.received_day = 0.0  # by the driver's clock, which stream time follows only as far as the sets bear it out
        self.mode: Mode = "replay"

    def told(self, key: Key) -> Told | None:
        if (event := self._open.get(key)) is None:
            return None
        data = event.message["data"]
        return Told(data["event_id"], data["kind"], data["severity"], event.is_alert)

    def report(self, finding: Finding) -> None:
        """Send the message that the table of transitions asks for, built from this finding alone."""
        told, status = self.told(finding.key), finding.status
        severity, reasons = finding.severity, finding.reasons
        if severity != "info" and not (told and told.is_alert) and self._rests_on_old_sets(finding):
            severity, reasons = "info", (*reasons, OLD_SETS)
        if status == Status.HOLDS and told and (told.kind, told.severity) != (finding.kind, severity):
            status = Status.NEWS
        if state := TRANSITIONS[told is not None, status]:
            data = {
                "severity": severity,
                "kind": finding.kind,
                "summary": finding.summary,
                "reasons": reasons,
                "fleets": sorted({*finding.fleets, *self._directory.fleets_of(finding.rows)}),
                "start_time": datetime_from_day(finding.start_day),
                "end_time": datetime_from_day(finding.end_day),
                **{name: getattr(finding.evidence, name) for name in finding.evidence.__dataclass_fields__},
            }
            self._write(finding.key, state, data, finding.rows)

    def end(self, key: Key, remark: str, status: Status = Status.OVER) -> None:
        """End an event whose facts are no longer at hand. Its last figures stand, and the summary gains a remark."""
        if (event := self._open.get(key)) and (state := TRANSITIONS[True, status]):
            self._repeat(key, state, summary=f"{event.message['data']['summary']}; {remark}")

    def announce_open_alerts(self) -> None:
        """Repeat each open warning that has so far been said only in a replay."""
        for key, event in sorted(self._open.items()):
            data = event.message["data"]
            if data["severity"] != "info" and data["mode"] != self.mode:
                self._repeat(key, "updated")

    def open_alerts(self) -> list[Json]:
        return [event.message for event in self._open.values() if event.message["data"]["severity"] != "info"]

    def open_events(self) -> dict[Key, Event]:
        return {key: Event(event.message, event.is_alert) for key, event in sorted(self._open.items())}

    def go_on_from(self, key: Key, heard: Event, state: EventState | None) -> None:
        """Make `heard` the last message of an open event. With a state, send the event's own figures as the next."""
        own = self._open[key]
        self._open[key] = _OpenEvent(heard.message, heard.is_alert, own.rows)
        if state:
            self._write(key, state, own.message["data"], own.rows)

    def snapshot(self, shards: frozenset[int]) -> dict[int, State]:
        by_shard: dict[int, list[object]] = {shard: [] for shard in shards}
        for key, event in sorted(self._open.items()):
            by_shard[shard_of(key.subject)].append([[*key], *event])
        return {shard: {"open": packed_json(events)} for shard, events in by_shard.items()}

    def restore(self, shard_states: Sequence[State]) -> None:
        for state in shard_states:
            self._open.update({Key(*key): _OpenEvent(*event) for key, *event in unpacked_json(state["open"])})

    def _repeat(self, key: Key, state: EventState, **changes: str) -> None:
        event = self._open[key]
        # The last message can name fleets beyond those of its objects, such as a parent's.
        data = event.message["data"]
        fleets = sorted({*data["fleets"], *self._directory.fleets_of(event.rows)})
        self._write(key, state, {**data, "fleets": fleets, **changes}, event.rows)

    def _write(self, key: Key, state: EventState, data: Json, rows: Sequence[int]) -> None:
        earlier = self._open.pop(key, None)
        last: Json = earlier.message["data"] if earlier else {"event_id": self._event_id(key, data), "sequence": 0}
        head = {"event_id": last["event_id"], "sequence": last["sequence"] + 1, "state": state, "mode": self.mode}
        objects = [self._directory.named_object(row, self.now_day) for row in rows]
        message = message_of(key.type, key.subject, self.now_day, {**head, **data, **head, "objects": objects})
        is_alert = (earlier is not None and earlier.is_alert) or data["severity"] != "info"
        if state not in ENDINGS:
            self._open[key] = _OpenEvent(message, is_alert, [int(row) for row in rows])
        evidence = np.concatenate([self._directory.sets_of(row) for row in rows]) if is_alert and len(rows) else None
        self.outbox.append(Event(message, is_alert, evidence))

    def _event_id(self, key: Key, data: Json) -> str:
        return blake2b(encode([[*key], self.now_day, data["kind"], data["start_time"]]), digest_size=8).hexdigest()

    def _rests_on_old_sets(self, finding: Finding) -> bool:
        if self.mode != "live" or finding.kind == "stale" or not finding.rows:
            return False
        return min(self._directory.set_age_h(row, self.received_day) for row in finding.rows) > OLDEST_LIVE_NEWS_H
