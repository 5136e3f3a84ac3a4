"""Writes event messages, and keeps a row for each event that says where it stands."""

import sqlite3
from datetime import datetime

from monitor.output import Event
from schemas.messages.tags import SEVERITY_RANK, WARNING, tags_of, type_of
from schemas.times import us_from_datetime
from stream.archive.bodies import Bodies

_ADD_MESSAGE = """
INSERT OR IGNORE INTO archive_messages VALUES (
    ?7, ?1, ?2, ?3, ?4,
    max(?5, (SELECT coalesce(max(peak), 0) FROM archive_messages WHERE event_id = ?1 AND sequence < ?2)), ?6)
"""
# Messages may come out of order. After a restore, a later one can also have a sequence that was used before.
_IS_NEWEST = "(excluded.sequence >= sequence OR excluded.time_us > time_us)"
_OF_NEWEST = ("position", "sequence", "time_us", "is_open", "retracted", "severity", "last_us", "tags")
_ADD_EVENT = f"""
INSERT INTO archive_events VALUES ({", ".join("?" * 17)}) ON CONFLICT (event_id) DO UPDATE SET
    {", ".join(f"{column} = iif({_IS_NEWEST}, excluded.{column}, {column})" for column in _OF_NEWEST)},
    kind = iif({_IS_NEWEST} AND excluded.is_open, excluded.kind, kind),
    activity = iif({_IS_NEWEST} AND NOT excluded.retracted, coalesce(excluded.activity, activity), activity),
    peak_us = iif((excluded.peak, -excluded.peak_us) > (peak, -peak_us), excluded.peak_us, peak_us),
    peak = max(peak, excluded.peak), start_us = min(start_us, excluded.start_us)
"""


class MessageWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db, self._bodies = connection, Bodies(connection)

    def add(self, event: Event, position: int | None = None) -> None:
        """A repeat, known by its id, changes nothing."""
        message = event.message
        data, type, time_us = message["data"], type_of(message), _time_us(message["time"])
        severity, state = SEVERITY_RANK[data["severity"]], data["state"]
        peak, digest = max(severity, WARNING * event.is_alert), "".join(message["id"].split(".")[2:])
        body = self._bodies.compressed(type, event.body)
        added = self._db.execute(
            _ADD_MESSAGE, (data["event_id"], data["sequence"], digest, time_us, peak, body, position)
        )
        if added.rowcount:
            norad_ids = [*sorted(named["norad_id"] for named in data["objects"]), None, None]
            row = (
                *(data["event_id"], added.lastrowid, data["sequence"], time_us),
                *(state in ("opened", "updated"), state == "retracted", severity, peak, time_us),
                *(_time_us(data["start_time"]), _time_us(data["end_time"]), type, data["kind"], data.get("activity")),
                *(*norad_ids[:2], "\n".join(("", *tags_of(message), ""))),
            )
            self._db.execute(_ADD_EVENT, row)

    def rewind(self, now_us: int) -> None:
        """The messages keep the times that they were sent with, but no event is filed under the future."""
        self._db.execute(
            """UPDATE archive_events SET time_us = ?1, peak_us = min(peak_us, ?1), start_us = min(start_us, ?1),
            last_us = min(last_us, ?1) WHERE time_us > ?1""",
            (now_us,),
        )


def _time_us(text: str) -> int:
    return us_from_datetime(datetime.fromisoformat(text))
