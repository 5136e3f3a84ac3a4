"""Records in columns: what every format is read into."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Any

from numpy.typing import NDArray

from schemas.readers.rejections import Cause, Refused, Rejection

# Any other unit stays part of the name, so that a column in radians is never taken for degrees.
_STANDARD_UNIT = re.compile(r"[(\[]\s*(DEG(REES?)?|°|REVS?/DAY((\*\*|\^)?[23])?|1/ER|UTC)\s*[)\]]")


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
    has_header: bool = False  # every table of the input has these columns

    def require(self, keys: Collection[str]) -> None:
        """A column that the whole input lacks is one fault, not one for each row."""
        if self.has_header and (missing := [key for key in keys if key not in self.columns]):
            raise Refused(Cause.MISSING_FIELD, f"the table has no column named {', '.join(missing)}")

    def reject(self, row: int, cause: Cause, reason: str) -> None:
        """Only a row's first fault is reported."""
        if row not in self.rejected_rows:
            self.rejected_rows.add(row)
            self.rejections.append(Rejection(cause, reason, self.text_of(row), int(self.positions[row]), self.unit))


@lru_cache(maxsize=1024)
def key_of(heading: str) -> str:
    """`Mean Motion (rev/day)`, `meanMotion` and `MEAN_MOTION` are one key."""
    return re.sub(r"[\W_]+", "", _STANDARD_UNIT.sub("", heading.upper()))


@lru_cache
def _by_spelling(keys: tuple[str, ...]) -> dict[str, str]:
    return {key_of(key): key for key in keys}


def match_headings(headings: Collection[str], keys: Collection[str]) -> dict[str, str]:
    """The key that each heading spells, for those that spell one."""
    by_spelling = _by_spelling(tuple(keys))
    return {heading: key for heading in headings if (key := by_spelling.get(key_of(heading[:100])))}


def columns_of(records: Sequence[Mapping[str, Any]], keys: Collection[str]) -> dict[str, Sequence[Any]]:
    if not records:
        return {}
    wanted = match_headings(records[0], keys)
    if len(wanted) > 1 and len(set(map(len, records))) == 1 and len(set(wanted.values())) == len(wanted):
        try:
            if len(wanted) == len(records[0]) or records[0].keys() == set(chain.from_iterable(records)):
                return dict(zip(wanted.values(), zip(*map(itemgetter(*wanted), records), strict=True), strict=True))
        except KeyError:
            pass  # the records differ in their keys
    columns: dict[str, list[Any]] = {}
    for heading, key in match_headings(dict.fromkeys(chain.from_iterable(records)), keys).items():
        earlier = columns.get(key, [None] * len(records))
        columns[key] = [record.get(heading, cell) for record, cell in zip(records, earlier, strict=True)]
    return dict(columns)
