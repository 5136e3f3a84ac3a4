"""What a rebuild starts from: an archive's record, more files, and what readers were told."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path, PurePath

import numpy as np

from monitor.arrays import Records
from monitor.output import Event
from schemas.catalog import MISSION_ROW, SATCAT_ROW, MissionRows, SatcatRows
from schemas.elsets import ELSET, ElementSets
from schemas.errors import UserError
from schemas.inputs import Inputs
from schemas.messages.tags import SEVERITY_RANK, WARNING
from schemas.times import US_PER_DAY
from stream.archive.reader import Archive, open_archive
from stream.archive.rows import converted, joined, picked
from stream.files.history import History
from stream.files.selection import EVERYTHING, Selection
from stream.process.clock import now_us

log = logging.getLogger(__name__)

LISTED_INPUTS = 20

NamedSets = tuple[ElementSets, Inputs]


@dataclass(frozen=True, slots=True)
class RebuildInput:
    archive: Archive
    history: History
    satcat: SatcatRows | None
    missions: MissionRows | None
    heard: list[Event]  # the last message of each open alert
    was_live: bool

    @property
    def whole_since_us(self) -> int | None:
        """Of the new record. Files that reach up to the old one extend it."""
        first_us, last_us = self.history.file_span_us
        old_us = self.archive.whole_since_us
        return min(old_us, first_us) if old_us is not None and last_us >= old_us - US_PER_DAY else old_us

    def older_events(self) -> Iterator[Event]:
        """The messages of ended events whose sets are gone, so that they cannot be computed again."""
        for event_id, peak, *norad_ids in self.archive.query(
            """SELECT event_id, peak, norad_id, other_norad_id FROM archive_events
            WHERE NOT is_open AND peak_us < ? AND peak_us NOT BETWEEN ? AND ? ORDER BY position""",
            (self.archive.whole_since_us, *self.history.file_span_us),
        ):
            evidence = joined(map(self.archive.evidence, filter(None, norad_ids))) if peak else None
            is_alert = False
            for message in self.archive.messages(event_id):
                is_alert |= SEVERITY_RANK[message["data"]["severity"]] >= WARNING
                yield Event.of(message, is_alert, evidence)
                evidence = None

    def older_days(self) -> Iterator[Records]:
        return self.archive.days(0, (self.archive.whole_since_us or 0) // US_PER_DAY - 1)


@contextmanager
def rebuild_input(
    archive_path: Path,
    files: Sequence[str],
    without: Sequence[str],
    unrecorded: Sequence[NamedSets] = (),  # accepted, but not yet in the archive
    on_progress: Callable[[int], object] = lambda set_count: None,
    selection: Selection = EVERYTHING,  # of the files' sets
) -> Iterator[RebuildInput]:
    with open_archive(archive_path) as archive:
        numbered = archive.input_names()
        names = [numbered.get(number, "") for number in range(max(numbered, default=0) + 1)]
        left_out = _left_out({*numbered.values(), *(name for _, its in unrecorded for name in its.names)}, without)
        recorded = ((converted(rows, ELSET), _inputs(names, rows["input"])) for rows in archive.record.rows())
        kept = _without(chain(recorded, unrecorded), left_out)
        with History(files, selection, latest_us=now_us(), on_progress=on_progress, recorded=kept) as history:
            if history.unusable_paths:
                raise UserError(f"No usable element set in: {', '.join(history.unusable_paths)}. Nothing was changed.")
            if not history.set_count:
                raise UserError("No element set is left to rebuild from. Nothing was changed.")
            satcat = _rows(archive, "archive_satcat", SATCAT_ROW)
            missions = _rows(archive, "archive_missions", MISSION_ROW)
            yield RebuildInput(archive, history, satcat, missions, archive.last_heard(WARNING), archive.mode == "live")


def _left_out(names: set[str], patterns: Iterable[str]) -> set[str]:
    left_out = set()
    for pattern in patterns:
        if not (matches := {name for name in names if _is_named(name, pattern)}):
            listed = "".join(f"\n  {name}" for name in sorted(names)[:LISTED_INPUTS])
            raise UserError(f"The record has no input named {pattern}. Its {len(names):,} inputs include:{listed}")
        log.info("Leaving out %s%s.", min(matches), f" and {len(matches) - 1:,} more" * (len(matches) > 1))
        left_out |= matches
    return left_out


def _is_named(name: str, pattern: str) -> bool:
    """By a feed's name, a file's name or path, a folder above it, or a pattern for one of those."""
    path, full_path = PurePath(name), Path(pattern).absolute()
    spellings = name, path.name, *map(str, path.parents[:-1])
    return any(each in (pattern, str(full_path), str(full_path.resolve())) for each in spellings) or any(
        fnmatchcase(each, pattern) or fnmatchcase(each, str(full_path)) for each in spellings[:2]
    )


def _inputs(names: Sequence[str], numbers: Records) -> Inputs:
    used, of_sets = np.unique(numbers, return_inverse=True)
    return Inputs([names[number] for number in used], of_sets.astype(np.int32))


def _without(batches: Iterable[NamedSets], left_out: set[str]) -> Iterator[NamedSets]:
    for sets, (names, of_sets) in batches:
        of_sets = np.zeros(len(sets), np.int32) if of_sets is None else of_sets
        is_kept = np.array([name not in left_out for name in names])[of_sets]
        yield picked(sets, is_kept), Inputs(names, of_sets[is_kept])


def _rows(archive: Archive, table: str, dtype: np.dtype[np.void]) -> Records | None:
    rows = [
        tuple(np.nan if cell is None else cell.encode() if isinstance(cell, str) else cell for cell in row)
        for row in archive.query(f"SELECT * FROM {table}")
    ]
    return np.array(rows, dtype) if rows else None
