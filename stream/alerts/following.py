"""Follows event messages, in a state folder or on a broker."""

from __future__ import annotations

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import orjson

from schemas.settings.kafka import KafkaSettings
from stream.alerts.filters import SEVERITY_RANK, WARNING, AlertFilter
from stream.archive.reader import Entry, open_archive

if TYPE_CHECKING:  # the monitor loads Numba, which `tail` does not need
    from monitor.output import Json

log = logging.getLogger(__name__)

POLL_S = 0.25
BATCH = 1000


@dataclass(frozen=True, slots=True)
class Batch:
    entries: list[Entry]
    position: int  # to read on from
    is_last: bool  # for now


def read_on(archive_path: Path, position: int, wanted: AlertFilter) -> Batch:
    with open_archive(archive_path) as archive:
        entries = archive.entries_after(position, SEVERITY_RANK[wanted.severity], BATCH)
        is_last = len(entries) < BATCH
        reached = max(position, archive.last_position()) if is_last else entries[-1].position
    return Batch([entry for entry in entries if wanted.passes(orjson.loads(entry.body), entry.peak)], reached, is_last)


def follow_state(archive_path: Path, wanted: AlertFilter, only_new: bool, once: bool) -> Iterator[Json]:
    with open_archive(archive_path) as archive:
        position = archive.last_position() if only_new else 0
        fleets = {name.casefold() for name in archive.fleets()}
    for name in wanted.fleets:
        if name.casefold() not in fleets:
            log.warning("The monitor has no fleet named %s.", name)
    while True:
        batch = read_on(archive_path, position, wanted)
        yield from (orjson.loads(entry.body) for entry in batch.entries)
        position = batch.position
        if batch.is_last:
            if once:
                return
            time.sleep(POLL_S)


def follow_broker(kafka: KafkaSettings, wanted: AlertFilter, only_new: bool, once: bool) -> Iterator[Json]:
    from stream.kafka.following.events import follow_events  # slow to import

    alerts_only = wanted.severity != "info"
    critical_ids: set[str] = set()
    for message in follow_events(kafka, alerts_only, from_start=not only_new, stop_at_end=once):
        data = message["data"]
        if data["severity"] == "critical":
            critical_ids.add(data["event_id"])
        peak = SEVERITY_RANK["critical"] if data["event_id"] in critical_ids else WARNING if alerts_only else 0
        if wanted.passes(message, peak):
            yield message
