"""Every question that the page, reports, `tail` and the webhook ask of the archive."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from schemas.catalog import OBJECT_TYPES
from schemas.errors import UserError
from schemas.settings.fleets import Fleet
from schemas.times import US_PER_DAY, US_PER_SECOND
from stream.archive import tables
from stream.archive.bodies import Bodies
from stream.archive.period import END_OF_TIME_US, Period
from stream.archive.record import Record
from stream.archive.rows import EVIDENCE_SET, STORED_SET, VERDICT, converted, joined, last_of_each_object, picked
from stream.storage.folder import locked

if TYPE_CHECKING:  # the monitor loads Numba, which `tail` does not need
    from monitor.arrays import Records
    from monitor.output import Event, Json

LOOK_BACK_US = 30 * US_PER_DAY  # for the objects that were tracked at a past time
_LATEST = "SELECT body FROM ({}) AS chosen JOIN archive_messages USING (position) ORDER BY {}"
_OBJECTS = """
SELECT norad_id, coalesce(seen.name, nullif(satcat.name, ''), '') AS known_name,
    coalesce(seen.designator, satcat.designator, '') AS known_designator, coalesce(owner, ''), coalesce(mission, ''),
    coalesce(object_type, 0)
FROM archive_objects AS seen LEFT JOIN archive_satcat AS satcat USING (norad_id)
    LEFT JOIN archive_missions USING (norad_id)
"""


class NotInArchive(UserError):
    """Asked for something that was never seen."""


class CatalogObject(NamedTuple):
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
            if (version := tables.stored_version(connection)) is None:
                raise UserError(f"{path} holds no archive yet.")
            if version < tables.VERSION:
                _upgrade_file(path)
            connection.execute("BEGIN")
        except sqlite3.DatabaseError as error:
            raise UserError(f"Cannot read {path}: {error}.") from error
        yield Archive(connection)


def _upgrade_file(path: Path) -> None:
    from stream.archive.upgrading import upgrade

    try:
        with locked(path.parent), closing(sqlite3.connect(path, isolation_level=None)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            if tables.stored_version(connection) != tables.VERSION:
                upgrade(connection)
    except (UserError, OSError, sqlite3.OperationalError) as error:
        raise UserError(
            f"{path} is from an earlier release, and cannot be upgraded now: {error} Stop the `run` that uses it, or "
            "read a copy from `orbwatch backup`."
        ) from error


class Archive:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._bodies_of_messages = connection, Bodies(connection)
        self.record = Record(connection)
        meta = dict(connection.execute("SELECT key, value FROM archive_meta").fetchall())
        self.identity: str = meta["identity"]  # differs once the state has been rebuilt
        self.stream_time_us: int | None = meta.get("stream_time_us")
        self.mode: str | None = meta.get("mode")
        self.whole_since_us: int | None = meta.get("whole_since_us")  # None: the record has every set from its start
        self.news_after: int = meta.get("news_after") or 0  # the messages up to this position are a rebuilt past

    @cached_property
    def first_known_us(self) -> int | None:
        return self.record.first_known_us()

    @cached_property
    def newest_epoch_us(self) -> int | None:
        """How far the data reach. Sets that are dated ahead of their arrival do not carry it further."""
        newest = self.record.newest()
        return int(np.minimum(newest["epoch_us"], newest["known_us"]).max()) if len(newest) else None

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def input_names(self) -> dict[int, str]:
        return dict(self.query("SELECT input, name FROM archive_inputs"))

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
            f"""SELECT position, peak, body FROM archive_messages WHERE position > ? AND peak >= ?
            {"AND peak > 0" if lowest_peak else ""} ORDER BY position LIMIT ?""",
            (position, lowest_peak, limit),
        )
        return [Entry(position, peak, self._bodies_of_messages.plain(body)) for position, peak, body in rows]

    def last_position(self) -> int:
        return self._db.execute("SELECT coalesce(max(position), 0) FROM archive_messages").fetchone()[0]

    def messages(self, event_id: str) -> list[Json]:
        return self._bodies(
            "SELECT body FROM archive_messages WHERE event_id = ? ORDER BY sequence, position", event_id
        )

    def newest_messages(self, event_ids: Iterable[str]) -> list[Json]:
        """In the order asked for."""
        query = _LATEST.format("SELECT position FROM archive_events WHERE event_id = ?", "1")
        return [message for event_id in event_ids for message in self._bodies(query, event_id)]

    def last_heard(self, lowest_peak: int = 0) -> list[Event]:
        """The newest message of each open event."""
        from monitor.output import Event

        rows = self._db.execute(
            """SELECT body, archive_events.peak FROM archive_events JOIN archive_messages USING (position)
            WHERE is_open AND +archive_events.peak >= ?""",
            (lowest_peak,),
        )
        return [Event.of(orjson.loads(self._bodies_of_messages.plain(body)), peak > 0) for body, peak in rows]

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
        rows = self.query("SELECT body FROM archive_scores WHERE subject = ?", (subject,))
        return orjson.loads(rows[0][0]) if rows else None

    def evidence(self, norad_id: int) -> Records:  # (sets,) of STORED_SET
        """The sets that stood behind the alerts about an object, some more than once."""
        rows = self._db.execute(
            """SELECT stored_set FROM archive_evidence WHERE norad_id = ?1 AND event_id IN (
                SELECT event_id FROM archive_events WHERE (norad_id = ?1 OR other_norad_id = ?1) AND +peak > 0)""",
            (norad_id,),
        )
        return converted(joined((blob for (blob,) in rows), EVIDENCE_SET), STORED_SET)

    def sets(
        self,
        norad_id: int,
        known_by_us: int = END_OF_TIME_US,
        first_us: int = -END_OF_TIME_US,
        last_us: int = END_OF_TIME_US,
    ) -> Records:  # (sets,) of STORED_SET
        """An object's admitted sets between two epochs, by epoch. A re-issue replaces the set before it."""
        sets = joined(self.record.rows([norad_id], Period(last_us=known_by_us), Period(first_us, last_us)))
        older = self.evidence(norad_id)
        is_older = older["known_us"] <= min(sets["known_us"].min(initial=END_OF_TIME_US) - US_PER_SECOND, known_by_us)
        is_older &= (first_us <= older["epoch_us"]) & (older["epoch_us"] <= last_us)
        sets = joined([picked(older, is_older), picked(sets, sets["admitted"])])
        if not len(sets):
            return sets
        sets = sets[np.argsort(sets["epoch_us"], kind="stable")]
        issue = np.cumsum(np.diff(sets["epoch_us"], prepend=sets["epoch_us"][0]) > US_PER_SECOND)
        ends = np.flatnonzero(np.diff(issue, append=-1))
        newest = sets[np.lexsort((sets["known_us"], issue))[ends]]
        # Only the first issue of a set is scored.
        scored = sets[np.lexsort((sets["scored"], issue))[ends]]
        for name in VERDICT.names or ():
            newest[name] = scored[name]
        return newest

    def latest_sets(self, known_by_us: int = END_OF_TIME_US) -> Records:  # (objects,) of STORED_SET
        """The newest admitted set of each object that is tracked, or was then, by catalog number."""
        if known_by_us >= (self.stream_time_us or 0):
            return self.record.newest()
        blocks = self.record.rows(known=Period(known_by_us - LOOK_BACK_US, known_by_us))
        return last_of_each_object(joined(last_of_each_object(picked(rows, rows["admitted"])) for rows in blocks))

    def belt_sets(self, first_us: int, last_us: int) -> Records:  # (sets,) of ORBIT_SET
        return self.record.belt(Period(first_us, last_us))

    def names(self, norad_id: int) -> list[tuple[str, int]]:
        """Each name that the object has had, with the time at which it was first seen; oldest first."""
        return self.query("SELECT name, first_known_us FROM archive_names WHERE norad_id = ? ORDER BY 2", (norad_id,))

    def former_names(self) -> dict[int, list[str]]:
        former: dict[int, list[str]] = {}
        for norad_id, name in self.query(
            """SELECT norad_id, once.name FROM archive_names AS once JOIN archive_objects AS now USING (norad_id)
            WHERE once.name != now.name ORDER BY first_known_us"""
        ):
            former.setdefault(norad_id, []).append(name)
        return former

    def day_span(self) -> tuple[int, int] | None:
        """The first and last day, counted from 1970, that have counts."""
        first, last = self._db.execute("SELECT min(day), max(day) FROM archive_days").fetchone()
        return None if first is None else (first, last)

    def days(self, first_day: int, last_day: int) -> Iterator[Records]:  # of OBJECT_DAY, both ends included
        from stream.archive.day_rows import decoded_days  # it loads Numba

        rows = self._db.execute("SELECT counts FROM archive_days WHERE day BETWEEN ? AND ?", (first_day, last_day))
        for (counts,) in rows:
            yield decoded_days(counts)

    def day_verdicts(self, first_day: int, last_day: int) -> Iterator[tuple[int, Records]]:
        from stream.archive.day_rows import decoded_verdicts

        rows = self._db.execute(
            "SELECT day, verdicts FROM archive_days WHERE day BETWEEN ? AND ?", (first_day, last_day)
        )
        return ((day, decoded_verdicts(verdicts)) for day, verdicts in rows)

    def object_count(self) -> int:
        """Of those that are tracked now."""
        return self.record.object_count()

    def catalog_object(self, norad_id: int) -> CatalogObject | None:
        return next(iter(self._objects("WHERE norad_id = ?", norad_id)), None)

    def objects(self) -> list[CatalogObject]:
        return self._objects("")

    def _objects(self, clause: str, *values: object) -> list[CatalogObject]:
        rows = self._db.execute(_OBJECTS + clause, values)
        return [CatalogObject(*row[:5], OBJECT_TYPES[row[5]]) for row in rows]  # type: ignore[call-arg]

    def _bodies(self, query: str, *values: object) -> list[Json]:
        return [orjson.loads(self._bodies_of_messages.plain(body)) for (body,) in self._db.execute(query, values)]
