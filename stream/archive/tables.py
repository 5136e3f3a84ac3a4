"""The archive's stored format. Its tables share a file with the monitor's state, hence their prefix."""

import sqlite3
from uuid import uuid4

from schemas.errors import UserError

VERSION = 2


_TABLES = """
TABLE archive_meta (key TEXT PRIMARY KEY, value);
TABLE archive_versions (since_us INTEGER PRIMARY KEY, code TEXT, weights TEXT, settings BLOB);
TABLE archive_messages (
    position INTEGER PRIMARY KEY AUTOINCREMENT, event_id TEXT, sequence INTEGER, digest TEXT, time_us INTEGER,
    peak INTEGER, body BLOB, UNIQUE (event_id, sequence, digest));
INDEX archive_alert_messages ON archive_messages (position, peak) WHERE peak > 0;
TABLE archive_events (
    event_id TEXT UNIQUE, position INTEGER, sequence INTEGER, time_us INTEGER, is_open INTEGER, retracted INTEGER,
    severity INTEGER, peak INTEGER, peak_us INTEGER, start_us INTEGER, last_us INTEGER, type TEXT, kind TEXT,
    activity TEXT, norad_id INTEGER, other_norad_id INTEGER, tags TEXT);
INDEX archive_events_by_time ON archive_events (time_us);
INDEX archive_events_by_object ON archive_events (norad_id);
INDEX archive_events_by_other ON archive_events (other_norad_id) WHERE other_norad_id IS NOT NULL;
INDEX archive_events_by_peak ON archive_events (peak, peak_us);
INDEX archive_open_events ON archive_events (severity) WHERE is_open;
TABLE archive_evidence (
    event_id TEXT, norad_id INTEGER, epoch_us INTEGER, known_us INTEGER, stored_set BLOB,
    PRIMARY KEY (event_id, norad_id, epoch_us, known_us)) WITHOUT ROWID;
TABLE archive_record (
    block INTEGER PRIMARY KEY, bucket INTEGER, is_packed INTEGER, set_count INTEGER, first_known_us INTEGER,
    last_known_us INTEGER, first_epoch_us INTEGER, last_epoch_us INTEGER, sets BLOB);
INDEX archive_record_by_bucket ON archive_record (
    bucket, is_packed, first_known_us, last_known_us, first_epoch_us, last_epoch_us, set_count);
TABLE archive_inputs (input INTEGER PRIMARY KEY, name TEXT UNIQUE);
TABLE archive_newest (bucket INTEGER PRIMARY KEY, object_count INTEGER, sets BLOB);
TABLE archive_belt (day INTEGER PRIMARY KEY, sets BLOB);
TABLE archive_scores (subject TEXT PRIMARY KEY, body BLOB);
TABLE archive_days (day INTEGER PRIMARY KEY, verdicts BLOB, counts BLOB);
TABLE archive_objects (norad_id INTEGER PRIMARY KEY, name TEXT, designator TEXT, heard_us INTEGER);
TABLE archive_names (norad_id INTEGER, name TEXT, first_known_us INTEGER, PRIMARY KEY (norad_id, name)) WITHOUT ROWID;
TABLE archive_satcat (
    norad_id INTEGER PRIMARY KEY, object_type INTEGER, launch_day REAL, owner TEXT, designator TEXT, name TEXT);
TABLE archive_missions (norad_id INTEGER PRIMARY KEY, mission TEXT)
"""


def create(connection: sqlite3.Connection) -> None:
    """Whatever is missing."""
    # `executescript` would commit the caller's transaction.
    for statement in _TABLES.split(";"):
        kind, definition = statement.split(maxsplit=1)
        connection.execute(f"CREATE {kind} IF NOT EXISTS {definition}")
    connection.execute("INSERT OR IGNORE INTO archive_meta VALUES ('identity', ?)", (uuid4().hex,))
    connection.execute("INSERT OR REPLACE INTO archive_meta VALUES ('version', ?)", (VERSION,))


def stored_version(connection: sqlite3.Connection) -> int | None:
    """None where there is no archive. Raises for one that this release must not touch."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'archive_meta'").fetchone():
        return None
    row = connection.execute("SELECT value FROM archive_meta WHERE key = 'version'").fetchone()
    if row and row[0] > VERSION:
        raise UserError(f"The archive has format {row[0]}, and this release reads up to {VERSION}. Upgrade orbwatch.")
    return row and row[0]
