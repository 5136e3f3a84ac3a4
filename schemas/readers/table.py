"""Records in columns: what every format is read into."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from schemas.readers.headings import places_of
from schemas.readers.rejections import Cause, Refused, Rejection, quoted

# The key of a record's TLE lines. They are told by their content, so any heading will do.
LINES = "TLE_LINES"
TLE_LINE = re.compile(r"[12] [\dA-Z ]{4}\d[\w .+-]{47,62}", re.ASCII)
SHORTEST_TLE_LINE = 54


@dataclass(frozen=True, slots=True)
class Coded:
    """A column of text with many repeats."""

    values: Sequence[str | None]
    codes: NDArray[Any]  # (rows,) index into values


Cells = Sequence[Any] | NDArray[Any] | Coded  # an array holds numbers (NaN if empty) or datetime64[us]


@dataclass(slots=True)
class Table:
    columns: Mapping[str, Cells]  # by key
    positions: Sequence[int]  # of each row in the input, counted from 1
    text_of: Callable[[int], str]  # a row as it came
    unit: str = "line"
    rejections: list[Rejection] = field(default_factory=list)
    rejected_rows: set[int] = field(default_factory=set)
    faults: dict[int, Rejection] = field(default_factory=dict)  # of those rows
    has_header: bool = False  # every table of the input has these columns
    missing_checksums: set[int] = field(default_factory=set)  # rows
    wrong_checksums: dict[int, Rejection] = field(default_factory=dict)  # by row; the caller may let them pass

    def require(self, keys: Collection[str]) -> None:
        """A column that the whole input lacks is one fault, not one for each row."""
        missing = [key for key in keys if key not in self.columns]
        if missing and self.has_header and LINES not in self.columns:
            raise Refused(Cause.MISSING_FIELD, f"the table has no column named {', '.join(missing)}")

    def reject(self, row: int, cause: Cause, reason: str) -> None:
        if row not in self.rejected_rows:
            self.reject_with(row, Rejection(cause, reason, self.text_of(row), int(self.positions[row]), self.unit))

    def reject_with(self, row: int, rejection: Rejection) -> None:
        """Only a row's first fault is reported."""
        if row not in self.rejected_rows:
            self.rejected_rows.add(row)
            self.rejections.append(rejection)
            self.faults[row] = rejection

    def fill(self, records: Sequence[Mapping[str, Any]], keys: Collection[str]) -> None:
        """Sets the columns from a record for each row. A key with two different values rejects its row."""
        rows_by_headings: dict[tuple[str, ...], list[int]] = {}
        for row, record in enumerate(records):
            rows_by_headings.setdefault(tuple(record), []).append(row)
        columns: dict[str, Any] = {}
        for headings, rows in rows_by_headings.items():
            for key, cells in self._alike_columns(headings, rows, records, keys).items():
                if len(rows) == len(records):
                    columns[key] = cells
                    continue
                column = columns[key] = columns.get(key) or [None] * len(records)
                for row, cell in zip(rows, cells, strict=True):
                    column[row] = cell
        self.columns = columns

    def _alike_columns(
        self, headings: Sequence[str], rows: list[int], records: Sequence[Mapping[str, Any]], keys: Collection[str]
    ) -> dict[str, Sequence[Any]]:
        by_place = list(zip(*[records[row].values() for row in rows], strict=True))
        columns: dict[str, Sequence[Any]] = {}
        for key, (first, *others) in places_of(headings, keys).items():
            columns[key] = by_place[first]
            for other in others:
                for row, one, two in zip(rows, by_place[first], by_place[other], strict=True):
                    if str(one) != str(two):
                        reason = f"{key} is given twice, as {quoted(str(one))} and {quoted(str(two))}"
                        self.reject(row, Cause.MALFORMED, reason)
        columns.pop(LINES, None)
        if LINES in keys and len(columns) < len(headings):
            lines = [lines_among(records[row].values()) for row in rows]
            columns |= {LINES: lines} if any(lines) else {}
        return columns


def lines_among(cells: Iterable[Any]) -> str:
    """The cells that hold TLE lines, joined."""
    found = [cell for cell in cells if type(cell) is str and len(cell) >= SHORTEST_TLE_LINE and TLE_LINE.search(cell)]
    return "\n".join(found[::-1] if len(found) == 2 and found[0].startswith("2 ") else found)


def record_of(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Unlike `dict`, it keeps a name that is given again. The number that sets it apart is not part of its key."""
    record = dict(pairs)
    if len(record) < len(pairs):
        record = {}
        for place, (name, value) in enumerate(pairs):
            record[f"{name}\0{place}" if name in record else name] = value
    return record
