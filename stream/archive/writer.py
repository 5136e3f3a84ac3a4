"""Fills the archive. Writing the same thing twice changes nothing, and the caller commits."""

import io
import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from datetime import datetime

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.records import Admission
from monitor.output import Event, Output, Score
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets
from schemas.messages.encoding import encode
from schemas.settings.archive import ArchiveSettings
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY, us_from_datetime
from stream import __version__
from stream.alerts.filters import SEVERITY_RANK, WARNING, tags_of
from stream.archive import retention, tables

RENAME_EVERY_US = 30 * US_PER_DAY  # an object's row is refreshed this often, so that silent ones can age out

_ADD_MESSAGE = """
INSERT OR IGNORE INTO archive_messages (event_id, sequence, time_us, peak, body) VALUES (
    ?1, ?2, ?3,
    max(?4, (SELECT coalesce(max(peak), 0) FROM archive_messages WHERE event_id = ?1 AND sequence < ?2)), ?5)
"""
_ADD_EVENT = """
INSERT INTO archive_events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (event_id) DO UPDATE SET
    sequence = excluded.sequence, time_us = excluded.time_us, is_open = excluded.is_open, severity = excluded.severity,
    peak = max(peak, excluded.peak), tags = excluded.tags
WHERE excluded.sequence > sequence
"""


class ArchiveWriter:
    """Remembers which names it has written: after a rollback, make a new one."""

    def __init__(self, connection: sqlite3.Connection, settings: ArchiveSettings | None = None) -> None:
        self._db = connection
        self._settings = settings or ArchiveSettings()
        tables.create(connection)
        row = connection.execute("SELECT value FROM archive_meta WHERE key = 'stream_time_us'").fetchone()
        self._time_us: int | None = row[0] if row else None
        self._labels: dict[int, tuple[bytes, bytes]] = {}

    def write(self, sets: ElementSets, output: Output, mode: str) -> None:
        """Everything from one call of the monitor."""
        self.add_sets(sets, mode, output.outcomes)
        self.add_events(output.events)
        self.add_days(output.days)

    def add_sets(self, sets: ElementSets, mode: str, outcomes: Records | None = None) -> None:
        """Keeps the sets that the monitor admitted; without outcomes, all of them."""
        kept = np.arange(len(sets)) if outcomes is None else np.flatnonzero(outcomes["admission"] <= Admission.REISSUED)
        if not len(kept):
            return
        self._advance(int(sets["known_us"][kept].max()))
        self._set_meta("mode", mode)
        self._name_objects(sets, kept)

        stored = tables.stored_sets(sets)
        if outcomes is not None:
            for name in tables.OUTCOME_FIELDS:
                stored[name] = outcomes[name]
        buckets = (sets["norad_id"][kept] % tables.BUCKETS).astype(np.uint8)
        stored = stored.take(kept[np.argsort(buckets, kind="stable")])
        blobs = [
            (bucket, int(chunk["known_us"].max()), chunk.tobytes())
            for bucket, chunk in enumerate(np.split(stored, np.bincount(buckets).cumsum()[:-1]))
            if len(chunk)
        ]
        self._db.executemany(
            "INSERT OR IGNORE INTO archive_sets VALUES (?, ?, ?, ?)",
            [(bucket, known_us, zlib.crc32(blob), blob) for bucket, known_us, blob in blobs],
        )

    def add_events(self, events: Iterable[Event]) -> None:
        messages, latest = [], []
        for event in events:
            data, time_us = event.message["data"], us_from_datetime(datetime.fromisoformat(event.message["time"]))
            severity = SEVERITY_RANK[data["severity"]]
            peak = max(severity, WARNING if event.is_alert else 0)
            is_open = data["state"] in ("opened", "updated")
            norad_ids = [*sorted(named["norad_id"] for named in data["objects"]), None, None]
            tags = "\n".join(("", *tags_of(event.message), ""))
            key = data["event_id"], data["sequence"], time_us
            messages.append((*key, peak, encode(event.message)))
            latest.append((*key, is_open, severity, peak, *norad_ids[:2], tags))
            if event.evidence is not None:
                self.add_evidence(data["event_id"], event.evidence)
        self._db.executemany(_ADD_MESSAGE, messages)
        self._db.executemany(_ADD_EVENT, latest)

    def add_evidence(self, event_id: str, sets: ElementSets) -> None:
        stored = tables.stored_sets(sets)
        keys = stored[["norad_id", "epoch_us", "known_us"]].tolist()
        blobs = stored.view(f"V{stored.itemsize}").tolist()
        self._db.executemany(
            "INSERT OR IGNORE INTO archive_evidence VALUES (?, ?, ?, ?, ?)",
            [(event_id, *key, blob) for key, blob in zip(keys, blobs, strict=True)],
        )

    def add_scores(self, scores: Sequence[Score]) -> None:
        latest = {score.subject: score.message for score in scores}
        self._db.executemany(
            "INSERT OR REPLACE INTO archive_scores VALUES (?, ?)",
            [(subject, encode(message)) for subject, message in latest.items() if message is not None],
        )
        self._db.executemany(
            "DELETE FROM archive_scores WHERE subject = ?",
            [(subject,) for subject, message in latest.items() if message is None],
        )

    def add_days(self, days: Iterable[Records]) -> None:
        for counts in days:
            if len(counts):
                buffer = io.BytesIO()
                np.save(buffer, counts, allow_pickle=False)
                verdicts = counts[list(tables.DAY_VERDICT.names or ())].astype(tables.DAY_VERDICT)[counts["counted"]]
                row = int(counts["day"][0]), verdicts.tobytes(), zlib.compress(buffer.getbuffer(), level=1)
                self._db.execute("INSERT OR REPLACE INTO archive_days VALUES (?, ?, ?)", row)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        """The rows that the monitor's own `describe` was given."""
        if satcat is not None:
            self._db.executemany(
                """INSERT OR REPLACE INTO archive_satcat
                VALUES (?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT))""",
                satcat.tolist(),
            )
        if missions is not None:
            self._db.executemany(
                "INSERT OR REPLACE INTO archive_missions VALUES (?, CAST(? AS TEXT))", missions.tolist()
            )

    def note_versions(
        self, settings: DetectionSettings, weights_hash: str, *, since_us: int | None = None, code: str = __version__
    ) -> None:
        """Record what produces the events from `since_us` on; by default, those after the present stream time."""
        current = code, weights_hash, settings.model_dump_json().encode()
        if since_us is None:
            rows = self._db.execute(
                "SELECT code, weights, settings FROM archive_versions ORDER BY since_us DESC LIMIT 1"
            )
            if (last := rows.fetchone()) == current:
                return
            since_us = -(2**62) if last is None or self._time_us is None else self._time_us + 1
        self._db.execute("INSERT OR REPLACE INTO archive_versions VALUES (?, ?, ?, ?)", (since_us, *current))

    def _advance(self, time_us: int) -> None:
        before_us = self._time_us
        if before_us is not None and time_us <= before_us:
            return
        self._time_us = time_us
        self._set_meta("stream_time_us", time_us)
        if before_us is not None and before_us // US_PER_DAY < time_us // US_PER_DAY:
            # By the earlier time, so that going live long after a history ends does not wipe it before it is seen.
            retention.expire(self._db, before_us, self._settings)
            if before_us // RENAME_EVERY_US < time_us // RENAME_EVERY_US:
                self._labels.clear()

    def _name_objects(self, sets: ElementSets, kept: Ints) -> None:
        norad_ids, from_end = np.unique(sets["norad_id"][kept[::-1]], return_index=True)
        newest = kept[::-1][from_end]
        labels = zip(sets["name"][newest].tolist(), sets["designator"][newest].tolist(), strict=True)
        changed = {
            norad_id: label
            for norad_id, label in zip(norad_ids.tolist(), labels, strict=True)
            if self._labels.get(norad_id) != label
        }
        self._labels.update(changed)
        self._db.executemany(
            """INSERT INTO archive_objects VALUES (?, nullif(CAST(? AS TEXT), ''), nullif(CAST(? AS TEXT), ''), ?)
            ON CONFLICT (norad_id) DO UPDATE SET name = coalesce(excluded.name, name),
                designator = coalesce(excluded.designator, designator), heard_us = excluded.heard_us""",
            [(norad_id, *label, self._time_us) for norad_id, label in changed.items()],
        )

    def _set_meta(self, key: str, value: object) -> None:
        self._db.execute("INSERT OR REPLACE INTO archive_meta VALUES (?, ?)", (key, value))
