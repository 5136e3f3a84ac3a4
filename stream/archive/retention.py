"""Ages out the archive by stream time. SQLite reuses the freed pages, so the file stops growing."""

import sqlite3

from schemas.settings.archive import ArchiveSettings
from schemas.times import US_PER_DAY

_EXPIRED_EVENTS = "FROM archive_events WHERE time_us < :recent_us AND NOT is_open AND (peak = 0 OR time_us < :alert_us)"
_STATEMENTS = (
    f"DELETE FROM archive_messages WHERE event_id IN (SELECT event_id {_EXPIRED_EVENTS})",
    f"DELETE FROM archive_evidence WHERE event_id IN (SELECT event_id {_EXPIRED_EVENTS} AND peak > 0)",
    f"DELETE {_EXPIRED_EVENTS}",
    "DELETE FROM archive_sets WHERE rowid IN (SELECT rowid FROM archive_sets WHERE known_us < :recent_us)",
    f"DELETE FROM archive_days WHERE day < :alert_us / {US_PER_DAY}",
    "DELETE FROM archive_objects WHERE heard_us < :alert_us",
)


def expire(connection: sqlite3.Connection, now_us: int, settings: ArchiveSettings) -> None:
    limits = {
        "recent_us": now_us - settings.recent_days * US_PER_DAY,
        "alert_us": now_us - max(settings.alert_days, settings.recent_days) * US_PER_DAY,
    }
    for statement in _STATEMENTS:
        connection.execute(statement, limits)
