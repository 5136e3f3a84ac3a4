"""SATCAT as either provider serves it, and mission classes from the UCS database or a plain table."""

import unicodedata
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schemas.catalog import MISSION_ROW, OBJECT_TYPES, SATCAT_ROW, UNIDENTIFIED
from schemas.readers import cells, identity
from schemas.readers.formats.detect import UnknownFormat, tables_of
from schemas.readers.headings import key_of
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import Table
from schemas.times import US_PER_DAY

_SATCAT_KEYS = ("NORAD_CAT_ID", "OWNER", "OBJECT_TYPE", "LAUNCH_DATE", "OBJECT_ID", "OBJECT_NAME")
_MISSION_KEYS = ("NORAD_CAT_ID", "MISSION")

_TYPE_SPELLINGS = {
    "payload": ("PAY", "PAYLOAD"),
    "rocket_body": ("RB", "ROCKETBODY"),
    "debris": ("DEB", "DEBRIS"),
}
_TYPES = {spelling: name.encode() for name, spellings in _TYPE_SPELLINGS.items() for spelling in spellings}


class CatalogReading(NamedTuple):
    rows: NDArray[np.void]  # one for each object, by catalog number; of two, the later counts
    rejections: list[Rejection]


def read_satcat(stream: IO[bytes]) -> CatalogReading:
    expected = "not a SATCAT: expected CSV or JSON with NORAD_CAT_ID and OWNER or COUNTRY"
    return _read(lambda: tables_of(stream, _SATCAT_KEYS), _satcat_rows, SATCAT_ROW, expected)


def read_missions(stream: IO[bytes]) -> CatalogReading:
    expected = "not a missions file: expected the UCS database as CSV, or two columns: catalog number, mission"
    return _read(lambda: tables_of(stream, _MISSION_KEYS, _MISSION_KEYS), _mission_rows, MISSION_ROW, expected)


def last_of_each_object(rows: NDArray[np.void]) -> NDArray[np.void]:
    return rows[::-1][np.unique(rows["norad_id"][::-1], return_index=True)[1]]


def _read(
    tables: Callable[[], Iterator[Table]], convert: Callable[[Table], NDArray[np.void]], dtype: np.dtype, expected: str
) -> CatalogReading:
    parts, rejections = [np.zeros(0, dtype)], []
    try:
        for table in tables():
            if len(table.positions):
                parts.append(np.delete(convert(table), list(table.rejected_rows)))
            rejections += sorted(table.rejections, key=lambda rejection: rejection.position)
    except Refused as refusal:
        rejections.append(refusal.rejection)
    except UnknownFormat as error:
        rejections.append(Rejection(Cause.UNKNOWN_FORMAT, expected, error.args[0]))
    return CatalogReading(last_of_each_object(np.concatenate(parts)), rejections)


def _required(table: Table, key: str) -> str:
    if key not in table.columns:
        raise UnknownFormat(table.text_of(0))
    return key


def _norad_ids(table: Table) -> NDArray[np.int64]:
    return cells.whole_numbers(table, _required(table, "NORAD_CAT_ID"), 1, MAX_NORAD_ID)


def _satcat_rows(table: Table) -> NDArray[np.void]:
    rows = np.zeros(len(table.positions), SATCAT_ROW)
    rows["owner"] = cells.texts(table, _required(table, "OWNER"), _owner, SATCAT_ROW["owner"].itemsize)
    rows["norad_id"] = _norad_ids(table)
    types = cells.texts(table, "OBJECT_TYPE", lambda text: _TYPES.get(key_of(_label(text[:20])), b""), 16)
    for index, name in enumerate(OBJECT_TYPES):
        rows["object_type"][types == name.encode()] = index
    launch_us = cells.times_us(table, "LAUNCH_DATE")
    rows["launch_day"] = np.where(launch_us == cells.NO_TIME, np.nan, launch_us / US_PER_DAY)
    rows["designator"] = identity.designators(table, "OBJECT_ID")
    rows["name"] = identity.names(table, "OBJECT_NAME")
    return rows


def _owner(text: str) -> bytes:
    return cells.clean_text(_label(text).upper(), SATCAT_ROW["owner"].itemsize)


def _mission_rows(table: Table) -> NDArray[np.void]:
    rows = np.zeros(len(table.positions), MISSION_ROW)
    rows["norad_id"] = _norad_ids(table)
    missions = cells.texts(table, _required(table, "MISSION"), _mission, MISSION_ROW["mission"].itemsize)
    rows["mission"] = np.where(missions == b"unknown", UNIDENTIFIED.encode(), missions)
    table.rejected_rows.update(np.flatnonzero(missions == b"").tolist())  # they say nothing, so they go unreported
    return rows


def _mission(text: str) -> bytes:
    return cells.clean_text(_label(text).lower(), MISSION_ROW["mission"].itemsize)


def _label(text: str) -> str:
    """Owners and missions name groups, so two ways to type one must not make two groups."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).rstrip(".")
