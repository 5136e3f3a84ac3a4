"""The archive's stored format. Its tables share a file with the monitor's state, hence their prefix."""

from __future__ import annotations

import sqlite3
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from schemas.elsets import ELSET, ORBIT_FIELDS
from schemas.errors import UserError

if TYPE_CHECKING:  # the monitor loads Numba, which `tail` does not need
    from monitor.arrays import Records

VERSION = 1

# A row for each set would dirty a page for each object at every arrival. So sets are appended in blobs, one for each
# bucket of objects, and reading an object means reading its bucket.
BUCKETS = 128

SET_FIELDS = ("known_us", "epoch_us", *ORBIT_FIELDS, "norad_id", "provider")
OUTCOME_FIELDS = ("error_sigmas", "anomalous", "scored")
STORED_SET = np.dtype(
    [*[(name, ELSET[name]) for name in SET_FIELDS], ("error_sigmas", "<f4", 6), ("anomalous", "u1"), ("scored", "?")]
)
# What the page needs of each object-day that counts, so that it need not unpack months of OBJECT_DAY rows.
DAY_VERDICT = np.dtype([("norad_id", "<i4"), ("anomalous", "u1"), ("covered_days", "u1"), ("regime", "u1")])

_TABLES = """
TABLE archive_meta (key TEXT PRIMARY KEY, value);
TABLE archive_versions (since_us INTEGER PRIMARY KEY, code TEXT, weights TEXT, settings BLOB);
TABLE archive_messages (
    position INTEGER PRIMARY KEY AUTOINCREMENT, event_id TEXT, sequence INTEGER, time_us INTEGER, peak INTEGER,
    body BLOB, UNIQUE (event_id, sequence));
TABLE archive_events (
    event_id TEXT UNIQUE, sequence INTEGER, time_us INTEGER, is_open INTEGER, severity INTEGER, peak INTEGER,
    norad_id INTEGER, other_norad_id INTEGER, tags TEXT);
INDEX archive_events_by_time ON archive_events (time_us);
INDEX archive_events_by_object ON archive_events (norad_id);
INDEX archive_events_by_other ON archive_events (other_norad_id) WHERE other_norad_id IS NOT NULL;
TABLE archive_evidence (
    event_id TEXT, norad_id INTEGER, epoch_us INTEGER, known_us INTEGER, stored_set BLOB,
    PRIMARY KEY (event_id, norad_id, epoch_us, known_us)) WITHOUT ROWID;
TABLE archive_sets (bucket INTEGER, known_us INTEGER, checksum INTEGER, stored_sets BLOB,
    UNIQUE (bucket, known_us, checksum));
TABLE archive_scores (subject TEXT PRIMARY KEY, body BLOB);
TABLE archive_days (day INTEGER PRIMARY KEY, verdicts BLOB, counts BLOB);
TABLE archive_objects (norad_id INTEGER PRIMARY KEY, name TEXT, designator TEXT, heard_us INTEGER);
TABLE archive_satcat (
    norad_id INTEGER PRIMARY KEY, object_type INTEGER, launch_day REAL, owner TEXT, designator TEXT, name TEXT);
TABLE archive_missions (norad_id INTEGER PRIMARY KEY, mission TEXT)
"""


def create(connection: sqlite3.Connection) -> None:
    if has_archive(connection):
        return
    # `executescript` would commit the caller's transaction.
    for statement in _TABLES.split(";"):
        kind, definition = statement.split(maxsplit=1)
        connection.execute(f"CREATE {kind} IF NOT EXISTS {definition}")
    connection.execute("INSERT INTO archive_meta VALUES ('version', ?), ('identity', ?)", (VERSION, uuid4().hex))


def has_archive(connection: sqlite3.Connection) -> bool:
    """Raises for an archive that this release must not touch."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'archive_meta'").fetchone():
        return False
    row = connection.execute("SELECT value FROM archive_meta WHERE key = 'version'").fetchone()
    if row and row[0] > VERSION:
        raise UserError(f"The archive has format {row[0]}, and this release reads up to {VERSION}. Upgrade orbwatch.")
    return row is not None


def stored_sets(sets: Records) -> Records:  # (sets,) of STORED_SET, not scored
    stored = np.zeros(len(sets), STORED_SET)
    for name in SET_FIELDS:
        stored[name] = sets[name]
    return stored
