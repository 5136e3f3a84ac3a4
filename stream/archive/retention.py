"""Ages out events and daily counts, for those who set a limit. SQLite reuses the freed pages."""

import sqlite3

from schemas.settings.archive import ArchiveSettings
from schemas.times import US_PER_DAY
from stream.archive.period import END_OF_TIME_US

_EXPIRED_EVENTS = "FROM archive_events WHERE time_us < iif(peak, :alert_us, :recent_us) AND NOT is_open"
_STATEMENTS = (
    f"DELETE FROM archive_messages WHERE event_id IN (SELECT event_id {_EXPIRED_EVENTS})",
    f"DELETE FROM archive_evidence WHERE event_id IN (SELECT event_id {_EXPIRED_EVENTS} AND peak > 0)",
    f"DELETE {_EXPIRED_EVENTS}",
    f"DELETE FROM archive_days WHERE day < :alert_us / {US_PER_DAY}",
)


def expire(connection: sqlite3.Connection, now_us: int, settings: ArchiveSettings) -> None:
    recent_days, alert_days = settings.recent_days, settings.alert_days
    if recent_days or alert_days:
        limits = {
            "recent_us": now_us - (recent_days or alert_days or 0) * US_PER_DAY,
            "alert_us": now_us - max(alert_days, recent_days or 0) * US_PER_DAY if alert_days else -END_OF_TIME_US,
        }
        for statement in _STATEMENTS:
            connection.execute(statement, limits)
