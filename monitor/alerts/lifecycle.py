"""Keeps the open events, and writes each message: its id, its sequence, and who hears of it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import orjson

from monitor.alerts.transitions import ENDINGS, TRANSITIONS
from monitor.arrays import State, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.output import Event, Json, head_of
from monitor.rules.finding import Finding, Key, Status
from monitor.shards import shard_of
from schemas.messages.common import Mode
from schemas.messages.common import State as EventState
from schemas.messages.encoding import encode
from schemas.times import datetime_from_day

# Whoever sent sets this old, what they show is not today's news.
OLDEST_LIVE_NEWS_H = 7 * 24
OLD_SETS = "the element sets were over a week old on arrival"


class _OpenEvent(NamedTuple):
    told: Event  # its last message, with no evidence
    rows: Sequence[int]


def event_of(type: str, subject: str, now_day: float, data: Json, is_alert: bool) -> Event:
    time, content = encode(datetime_from_day(now_day)), encode(data)
    # A state restored from a copy, or other settings, can give the same event and sequence another content.
    digest = blake2b(time + content, digest_size=6).hexdigest()
    message = {
        "specversion": "1.0",
        "id": f"{data['event_id']}.{data['sequence']}.{digest}",
        "source": "orbwatch",
        "type": type,
        "subject": subject,
        "time": orjson.Fragment(time),
        "datacontenttype": "application/json",
        "data": orjson.Fragment(content),
    }
    return Event(encode(message), type, subject, *head_of(data), is_alert)


class EventBook:
    """The open events of the owned shards."""

    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self._open: dict[Key, _OpenEvent] = {}
        self.outbox: list[Event] = []
        self.now_day = 0.0
        self.received_day = 0.0  # by the driver's clock, which stream time follows only as far as the sets bear it out
        self.mode: Mode = "replay"

    def told(self, key: Key) -> Event | None:
        """What the readers of an open event last heard."""
        event = self._open.get(key)
        return None if event is None else event.told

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
                **vars(finding.evidence),
            }
            self._write(finding.key, state, data, finding.rows)

    def end(self, key: Key, remark: str, status: Status = Status.OVER) -> None:
        """End an event whose facts are no longer at hand. Its last figures stand, and the summary gains a remark."""
        if (event := self._open.get(key)) and (state := TRANSITIONS[True, status]):
            self._repeat(key, state, summary=f"{event.told.message['data']['summary']}; {remark}")

    def announce_open_alerts(self) -> None:
        """Repeat each open warning that has so far been said only in a replay."""
        for key, event in sorted(self._open.items()):
            if event.told.severity != "info" and event.told.mode != self.mode:
                self._repeat(key, "updated")

    def open_alerts(self) -> list[Json]:
        return [told.message for told, _ in self._open.values() if told.severity != "info"]

    def open_events(self) -> dict[Key, Event]:
        return {key: event.told for key, event in sorted(self._open.items())}

    def go_on_from(self, key: Key, heard: Event, state: EventState | None) -> None:
        """Make `heard` the last message of an open event. With a state, send the event's own figures as the next."""
        own = self._open[key]
        self._open[key] = _OpenEvent(heard._replace(evidence=None), own.rows)
        if state:
            self._write(key, state, own.told.message["data"], own.rows)

    def snapshot(self, shards: frozenset[int]) -> dict[int, State]:
        by_shard: dict[int, list[object]] = {shard: [] for shard in shards}
        for key, (told, rows) in sorted(self._open.items()):
            by_shard[shard_of(key.subject)].append([[*key], orjson.Fragment(told.body), told.is_alert, rows])
        return {shard: {"open": packed_json(events)} for shard, events in by_shard.items()}

    def restore(self, shard_states: Sequence[State]) -> None:
        for state in shard_states:
            for key, message, is_alert, rows in unpacked_json(state["open"]):
                self._open[Key(*key)] = _OpenEvent(Event.of(message, is_alert), rows)

    def _repeat(self, key: Key, state: EventState, **changes: str) -> None:
        event = self._open[key]
        # The last message can name fleets beyond those of its objects, such as a parent's.
        data = event.told.message["data"]
        fleets = sorted({*data["fleets"], *self._directory.fleets_of(event.rows)})
        self._write(key, state, {**data, "fleets": fleets, **changes}, event.rows)

    def _write(self, key: Key, state: EventState, data: Json, rows: Sequence[int]) -> None:
        last = earlier.told if (earlier := self._open.pop(key, None)) else None
        event_id, sequence = (last.event_id, last.sequence + 1) if last else (self._event_id(key, data), 1)
        head = {"event_id": event_id, "sequence": sequence, "state": state, "mode": self.mode}
        objects = [self._directory.named_object(row, self.now_day) for row in rows]
        is_alert = (last is not None and last.is_alert) or data["severity"] != "info"
        event = event_of(key.type, key.subject, self.now_day, {**head, **data, **head, "objects": objects}, is_alert)
        if state not in ENDINGS:
            self._open[key] = _OpenEvent(event, [*map(int, rows)])
        if is_alert and len(rows):
            event = event._replace(evidence=np.concatenate([self._directory.sets_of(row) for row in rows]))
        self.outbox.append(event)

    def _event_id(self, key: Key, data: Json) -> str:
        return blake2b(encode([[*key], self.now_day, data["kind"], data["start_time"]]), digest_size=8).hexdigest()

    def _rests_on_old_sets(self, finding: Finding) -> bool:
        if self.mode != "live" or finding.kind == "stale" or not finding.rows:
            return False
        ages_h: list[float] = [
            self._directory.named_object(row, self.received_day)["set_age_h"] for row in finding.rows
        ]
        return min(ages_h) > OLDEST_LIVE_NEWS_H
