"""From format 1, of release 0.1.0, which kept the admitted sets of the last 60 days with only their orbits."""

import logging
import sqlite3

import numpy as np
import orjson

from monitor.output import Event
from schemas.times import datetime_from_us
from stream.archive import tables
from stream.archive.messages import MessageWriter
from stream.archive.record import Record
from stream.archive.rows import EVIDENCE_SET, STORED_SET, converted, joined

log = logging.getLogger(__name__)

RELEASED_INPUT = "orbwatch 0.1.0"
_LABEL = np.dtype([(name, STORED_SET[name]) for name in ("norad_id", "name", "designator")])


def upgrade(connection: sqlite3.Connection) -> None:
    """In the caller's transaction. Messages keep their positions, by which receivers know their place."""
    log.info("Upgrading the archive. This happens once.")
    connection.execute("DROP TABLE archive_events")
    connection.execute("ALTER TABLE archive_messages RENAME TO released_messages")
    tables.create(connection)
    _upgrade_sets(connection)
    messages = MessageWriter(connection)
    for position, peak, body in connection.execute("SELECT position, peak, body FROM released_messages ORDER BY 1"):
        messages.add(Event.of(orjson.loads(body), peak > 0), position)
    connection.execute("DELETE FROM sqlite_sequence WHERE name = 'archive_messages'")
    connection.execute(
        "INSERT INTO sqlite_sequence SELECT 'archive_messages', seq FROM sqlite_sequence WHERE name = ?",
        ("released_messages",),
    )
    connection.execute("DROP TABLE released_messages")
    connection.execute("DROP TABLE archive_sets")


def _upgrade_sets(connection: sqlite3.Connection) -> None:
    record = Record(connection)
    input = connection.execute("INSERT INTO archive_inputs (name) VALUES (?)", (RELEASED_INPUT,)).lastrowid
    named = "SELECT norad_id, CAST(ifnull(name, '') AS BLOB), CAST(ifnull(designator, '') AS BLOB) FROM archive_objects"
    labels = np.array([*connection.execute(f"{named} ORDER BY 1"), (2**31 - 1, b"", b"")], _LABEL)
    for (bucket,) in connection.execute("SELECT DISTINCT bucket FROM archive_sets").fetchall():
        blobs = connection.execute("SELECT stored_sets FROM archive_sets WHERE bucket = ?", (bucket,))
        rows = converted(joined((blob for (blob,) in blobs), EVIDENCE_SET), STORED_SET)
        connection.execute("DELETE FROM archive_sets WHERE bucket = ?", (bucket,))  # its pages are used again
        label = labels[np.searchsorted(labels["norad_id"], rows["norad_id"])]
        for field in ("name", "designator"):
            rows[field] = np.where(label["norad_id"] == rows["norad_id"], label[field], b"")
        rows["admitted"], rows["input"], rows["classification"] = True, input, b"U"
        record.add(rows, may_be_held=np.zeros(len(rows), bool))
    if (first_us := record.first_known_us()) is not None:
        connection.execute("INSERT INTO archive_meta VALUES ('whole_since_us', ?)", (first_us,))
        connection.execute(
            "INSERT INTO archive_names SELECT norad_id, name, ? FROM archive_objects WHERE name NOT NULL", (first_us,)
        )
        log.info("Its record of element sets is whole from %s on.", f"{datetime_from_us(first_us):%Y-%m-%d %H:%M}Z")
