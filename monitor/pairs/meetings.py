"""The pairs that have been news. They are remembered for as long as both are tracked, the same on every instance."""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Ints, Records
from monitor.restoring import by_field_name

Rows = tuple[int, int]  # in order of catalog number

MEETING = np.dtype([("row", "i8"), ("other", "i8"), ("first_day", "f8"), ("last_day", "f8")])
SAME_MEETING_DAYS = 7.0


class Meeting(NamedTuple):
    first_day: float
    last_day: float


class Meetings:
    def __init__(self) -> None:
        self._by_rows: dict[Rows, Meeting] = {}

    def note(self, rows: Rows, now_day: float) -> None:
        self._by_rows[rows] = Meeting(self._by_rows[rows].first_day if rows in self._by_rows else now_day, now_day)

    def met_before(self, rows: Rows, now_day: float) -> bool:
        return rows in self._by_rows and self._by_rows[rows].first_day < now_day - SAME_MEETING_DAYS

    def met_since(self, row: int, day: float) -> list[int]:
        return [sum(rows) - row for rows, meeting in self._by_rows.items() if row in rows and meeting.last_day >= day]

    def forget(self, rows: Ints) -> None:
        gone = set(rows.tolist())
        self._by_rows = {pair: meeting for pair, meeting in self._by_rows.items() if gone.isdisjoint(pair)}

    def rewind(self, now_day: float) -> None:
        self._by_rows = {rows: Meeting(*(min(day, now_day) for day in days)) for rows, days in self._by_rows.items()}

    def snapshot(self) -> Records:
        return np.array([(*rows, *meeting) for rows, meeting in sorted(self._by_rows.items())], MEETING)

    def restore(self, stored: Records) -> None:
        self._by_rows = {(row, other): Meeting(*days) for row, other, *days in by_field_name(stored, MEETING).tolist()}
