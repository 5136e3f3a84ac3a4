"""Every question that the page, reports, `tail` and the webhook ask of the archive."""

from __future__ import annotations

import io
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from schemas.catalog import OBJECT_TYPES
from schemas.errors import UserError
from schemas.settings.fleets import Fleet
from schemas.times import US_PER_SECOND
from stream.alerts.filters import SEVERITY_RANK, AlertFilter
from stream.archive import tables

if TYPE_CHECKING:  # the monitor loads Numba, which `tail` does not need
    from monitor.arrays import Records
    from monitor.output import Json

END_OF_TIME_US = 2**62
_LATEST = "SELECT body FROM ({}) AS chosen JOIN archive_messages USING (event_id, sequence) ORDER BY {}"
_OBJECTS = """
SELECT norad_id, coalesce(seen.name, nullif(satcat.name, ''), '') AS known_name,
    coalesce(seen.designator, satcat.designator, '') AS known_designator, coalesce(owner, ''), coalesce(mission, ''),
    coalesce(object_type, 0)
FROM archive_objects AS seen LEFT JOIN archive_satcat AS satcat USING (norad_id)
    LEFT JOIN archive_missions USING (norad_id)
"""


class NotInArchive(UserError):
    """Asked for something that was never seen, or has aged out."""


@dataclass(frozen=True, slots=True)
class CatalogObject:
    norad_id: int
    name: str = ""
    designator: str = ""
    owner: str = ""
    mission: str = ""
    object_type: str = OBJECT_TYPES[0]


@dataclass(frozen=True, slots=True)
class Versions:
    code: str
    weights: str
    settings: Json

    @property
    def settings_hash(self) -> str:
        return sha256(orjson.dumps(self.settings, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


@dataclass(frozen=True, slots=True)
class Entry:
    """A message in the order of writing."""

    position: int
    peak: int  # rank of the highest severity that its event had reached by then
    body: bytes


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """One consistent, read-only view of the file, which a monitor may be writing."""
    if not path.is_file():
        raise UserError(f"{path.parent} holds no state. Make one with `orbwatch run` or `orbwatch replay --state`.")
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=30)) as connection:
        try:
            connection.execute("BEGIN")
            if not tables.has_archive(connection):
                raise UserError(f"{path} holds no archive yet.")
        except sqlite3.DatabaseError as error:
            raise UserError(f"Cannot read {path}: {error}.") from error
        yield Archive(connection)


class Archive:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection
        meta = dict(connection.execute("SELECT key, value FROM archive_meta").fetchall())
        self.identity: str = meta["identity"]  # differs once the state has been rebuilt
        self.stream_time_us: int | None = meta.get("stream_time_us")
        self.mode: str | None = meta.get("mode")

    def versions(self, first_us: int = END_OF_TIME_US, last_us: int = END_OF_TIME_US) -> list[Versions]:
        """What was in effect between the two times, oldest first; by default, now."""
        rows = self._db.execute(
            """SELECT code, weights, settings FROM archive_versions WHERE since_us <= ?2
            AND since_us >= (SELECT coalesce(max(since_us), ?1) FROM archive_versions WHERE since_us <= ?1)
            ORDER BY since_us""",
            (first_us, last_us),
        )
        return [Versions(code, weights, orjson.loads(settings)) for code, weights, settings in rows]

    def fleets(self) -> dict[str, Fleet]:
        """Those that the monitor last ran with."""
        return {name: Fleet(**fleet) for now in self.versions() for name, fleet in now.settings["fleets"].items()}

    def entries_after(self, position: int, lowest_peak: int = 0, limit: int = 1000) -> list[Entry]:
        rows = self._db.execute(
            """SELECT position, peak, body FROM archive_messages WHERE position > ? AND peak >= ?
            ORDER BY position LIMIT ?""",
            (position, lowest_peak, limit),
        )
        return [Entry(*row) for row in rows]

    def last_position(self) -> int:
        return self._db.execute("SELECT coalesce(max(position), 0) FROM archive_messages").fetchone()[0]

    def messages(self, event_id: str) -> list[Json]:
        return self._bodies("SELECT body FROM archive_messages WHERE event_id = ? ORDER BY sequence", event_id)

    def events(self, wanted: AlertFilter, *, only_open: bool, limit: int, offset: int = 0) -> list[Json]:
        """The newest message of each event. Open ones go by their severity now, highest first; history by its peak."""
        where, values = _where(wanted, only_open)
        order = "severity DESC, {0}time_us DESC, event_id" if only_open else "{0}time_us DESC, event_id"
        chosen = f"SELECT * FROM archive_events WHERE {where} ORDER BY {order.format('')} LIMIT ? OFFSET ?"
        return self._bodies(_LATEST.format(chosen, order.format("chosen.")), *values, limit, offset)

    def count_events(self, wanted: AlertFilter, *, only_open: bool) -> int:
        where, values = _where(wanted, only_open)
        return self._db.execute(f"SELECT count(*) FROM archive_events WHERE {where}", values).fetchone()[0]

    def events_of(self, norad_id: int, other_norad_id: int | None = None) -> list[Json]:
        """The newest message of each event about the object, or about the pair; newest first."""
        where = "norad_id = ?1 OR other_norad_id = ?1"
        if other_norad_id is not None:
            where = "norad_id = ?1 AND other_norad_id = ?2"
        values = (norad_id,) if other_norad_id is None else sorted((norad_id, other_norad_id))
        return self._bodies(
            _LATEST.format(f"SELECT * FROM archive_events WHERE {where}", "chosen.time_us DESC"), *values
        )

    def score(self, subject: str) -> Json | None:
        return next(iter(self._bodies("SELECT body FROM archive_scores WHERE subject = ?", subject)), None)

    def sets(self, norad_id: int, known_by_us: int = END_OF_TIME_US) -> Records:  # (sets,) of STORED_SET
        """An object's recent sets and those kept as evidence, by epoch. A re-issue replaces the set before it."""
        rows = self._db.execute(
            """SELECT stored_set FROM archive_evidence WHERE norad_id = ?1 AND event_id IN (
                SELECT event_id FROM archive_events WHERE (norad_id = ?1 OR other_norad_id = ?1) AND peak > 0)
            UNION ALL SELECT stored_sets FROM archive_sets WHERE bucket = ?2""",
            (norad_id, norad_id % tables.BUCKETS),
        )
        sets = np.frombuffer(b"".join(blob for (blob,) in rows), tables.STORED_SET)
        sets = sets[(sets["norad_id"] == norad_id) & (sets["known_us"] <= known_by_us)]
        if not len(sets):
            return sets
        sets = sets[np.argsort(sets["epoch_us"], kind="stable")]
        issue = np.cumsum(np.diff(sets["epoch_us"], prepend=sets["epoch_us"][0]) > US_PER_SECOND)
        ends = np.flatnonzero(np.diff(issue, append=-1))
        newest = sets[np.lexsort((sets["known_us"], issue))[ends]]
        # Only the first issue of a set is scored.
        scored = sets[np.lexsort((sets["scored"], issue))[ends]]
        for name in tables.OUTCOME_FIELDS:
            newest[name] = scored[name]
        return newest

    def day_span(self) -> tuple[int, int] | None:
        """The first and last day, counted from 1970, that have counts."""
        first, last = self._db.execute("SELECT min(day), max(day) FROM archive_days").fetchone()
        return None if first is None else (first, last)

    def days(self, first_day: int, last_day: int) -> Iterator[Records]:  # of OBJECT_DAY, both ends included
        rows = self._db.execute("SELECT counts FROM archive_days WHERE day BETWEEN ? AND ?", (first_day, last_day))
        for (counts,) in rows:
            yield np.load(io.BytesIO(zlib.decompress(counts)), allow_pickle=False)

    def day_verdicts(self, first_day: int, last_day: int) -> Iterator[tuple[int, Records]]:  # of DAY_VERDICT
        rows = self._db.execute(
            "SELECT day, verdicts FROM archive_days WHERE day BETWEEN ? AND ?", (first_day, last_day)
        )
        return ((day, np.frombuffer(verdicts, tables.DAY_VERDICT)) for day, verdicts in rows)

    def object_count(self) -> int:
        return self._db.execute("SELECT count(*) FROM archive_objects").fetchone()[0]

    def catalog_object(self, norad_id: int) -> CatalogObject | None:
        return next(iter(self._objects("WHERE norad_id = ?", norad_id)), None)

    def objects(self) -> list[CatalogObject]:
        return self._objects("")

    def search(self, text: str, limit: int) -> list[CatalogObject]:
        """By catalog number, or by part of a name or designator; exact matches first."""
        return self._objects(
            """WHERE CAST(norad_id AS TEXT) = ltrim(?1, '0') OR instr(upper(known_name), upper(?1))
                OR instr(known_designator, upper(?1))
            ORDER BY CAST(norad_id AS TEXT) != ltrim(?1, '0'), instr(upper(known_name), upper(?1)) != 1,
                length(known_name), known_name, norad_id LIMIT ?2""",
            text,
            limit,
        )

    def _objects(self, clause: str, *values: object) -> list[CatalogObject]:
        rows = self._db.execute(_OBJECTS + clause, values)
        return [CatalogObject(*row[:5], OBJECT_TYPES[row[5]]) for row in rows]  # type: ignore[call-arg]

    def _bodies(self, query: str, *values: object) -> list[Json]:
        return [orjson.loads(body) for (body,) in self._db.execute(query, values)]


def _where(wanted: AlertFilter, only_open: bool) -> tuple[str, list[Any]]:
    groups = wanted.tag_groups
    clauses = ["is_open AND severity >= ?" if only_open else "peak >= ?"]
    clauses += ["(" + " OR ".join(["instr(tags, ?)"] * len(group)) + ")" for group in groups]
    return " AND ".join(clauses), [SEVERITY_RANK[wanted.severity], *(f"\n{tag}\n" for group in groups for tag in group)]
