"""The records inside nested JSON or XML. Services wrap them in any way, so they are found by their keys."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import Any

from schemas.readers.blocks import BLOCK_RECORDS
from schemas.readers.headings import places_of
from schemas.readers.rejections import Rejection
from schemas.readers.table import LINES, Table, lines_among, record_of

Record = dict[str, Any]

_IDENTITY = ("NORAD_CAT_ID", "OBJECT_NAME", "OBJECT_ID")
_WHOLE_SET_KEYS = 9  # TLE lines say as much as this many keys


def records_in(value: Any, keys: Collection[str]) -> list[Record]:
    """Flat records; at least one, so that a value with none is reported."""
    return _records(value, tuple(keys)) or [{}]


def tables_of_records(records: Sequence[Record | Rejection], keys: Collection[str], first: int = 1) -> Iterator[Table]:
    for start in range(0, len(records), BLOCK_RECORDS):
        yield _table(records[start : start + BLOCK_RECORDS], keys, first + start)


def _table(items: Sequence[Record | Rejection], keys: Collection[str], first: int) -> Table:
    records = [item for item in items if isinstance(item, dict)]
    positions = [position for position, item in enumerate(items, first) if isinstance(item, dict)]
    table = Table({}, positions, lambda row: json.dumps(records[row], ensure_ascii=False), "record")
    table.rejections += [item for item in items if isinstance(item, Rejection)]
    table.fill(records, keys)
    return table


def _records(value: Any, keys: tuple[str, ...]) -> list[Record]:
    if isinstance(value, list):
        if lines_among(value):
            return [{LINES: "\n".join(item for item in value if isinstance(item, str))}]
        return [record for item in value if isinstance(item, dict | list) for record in _records(item, keys)]
    nested = {name: inner for name, inner in value.items() if isinstance(inner, dict | list)}
    if not nested:
        return [value]
    if (rows := _rows_of_columns(value, keys)) is not None:
        return rows
    own = [pair for pair in value.items() if pair[0] not in nested]
    parts: list[Record] = []  # groups of fields, such as an OMM's `metadata`
    listed: list[Record] = []
    for name, inner in nested.items():
        found = _records(inner, keys)
        is_part = len(found) == 1 and (isinstance(inner, dict) or list(found[0]) == [LINES])
        best = max((_weight(record, keys) for record in found), default=0)
        if best >= (1 if is_part else 2):
            (parts if is_part else listed).extend(found)
        elif _keys_in((name,), keys):
            own.append((name, inner))  # a value that is wrong
    wholes = [part for part in parts if _weight(part, keys) >= _WHOLE_SET_KEYS]
    if len(wholes) > 1 and (len({_keys_in(tuple(part), keys) for part in wholes}) < len(wholes)):
        parts, listed = [part for part in parts if _weight(part, keys) < _WHOLE_SET_KEYS], listed + wholes
    record = _merged(record_of(own), parts, keys)
    if not listed or _weight(record, keys) >= _WHOLE_SET_KEYS:
        return [record]
    # A wrapper with no catalog number may be named after a group.
    identity = {key: list(record.values())[places[0]] for key, places in places_of(list(record), _IDENTITY).items()}
    shared = identity if "NORAD_CAT_ID" in identity or len(listed) == 1 else {}
    return [_merged(one, [shared], keys) for one in listed] if shared else listed


def _merged(record: Record, parts: list[Record], keys: tuple[str, ...]) -> Record:
    """The record names the object before its parts do. Any other key that two of them give is given twice."""
    pairs, named = list(record.items()), _keys_in(tuple(record), _IDENTITY)
    for part in sorted(parts, key=lambda part: -_weight(part, keys)):
        pairs += [pair for pair in part.items() if not _keys_in((pair[0],), _IDENTITY) & named]
        named |= _keys_in(tuple(part), _IDENTITY)
    return record_of(pairs)


def _rows_of_columns(value: Record, keys: tuple[str, ...]) -> list[Record] | None:
    """Data frames are saved as `columns` and `data`, or as a list or an index of values for each column."""
    headings, rows = value.get("columns"), value.get("data")
    if not (isinstance(headings, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows)):
        if not all(isinstance(inner, dict | list) for inner in value.values()):
            return None
        if len({tuple(inner) if isinstance(inner, dict) else len(inner) for inner in value.values()}) > 1:
            return None
        columns = [list(inner.values()) if isinstance(inner, dict) else inner for inner in value.values()]
        headings, rows = list(value), list(zip(*columns, strict=True))
        line_starts = [{line[0] for line in lines_among(cells).split("\n") if line} for cells in columns]
        if len(_keys_in(tuple(headings), keys)) < 3 and {"1"} not in line_starts:
            return None
    return [record_of(list(zip(map(str, headings), row, strict=False))) for row in rows]


def _weight(record: Record, keys: tuple[str, ...]) -> int:
    """How much of what is wanted it holds."""
    return len(_keys_in(tuple(record), keys)) + _WHOLE_SET_KEYS * (LINES in keys and bool(lines_among(record.values())))


@lru_cache(maxsize=1024)
def _keys_in(headings: tuple[str, ...], keys: tuple[str, ...]) -> frozenset[str]:
    return frozenset(places_of(headings, keys))
