"""Reads a state folder's event messages in the order that they were written."""

from dataclasses import dataclass
from pathlib import Path

import orjson

from stream.alerts.filters import SEVERITY_RANK, AlertFilter
from stream.archive.reader import Entry, open_archive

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
