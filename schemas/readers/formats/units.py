"""KVN and XML may state a value's unit, and the standard allows one for each keyword."""

from collections.abc import Iterable

from schemas.readers.rejections import Cause, quoted
from schemas.readers.table import Table

UNITS = {
    "MEAN_MOTION": "rev/day",
    "INCLINATION": "deg",
    "RA_OF_ASC_NODE": "deg",
    "ARG_OF_PERICENTER": "deg",
    "MEAN_ANOMALY": "deg",
    "BSTAR": "1/ER",
}


def reject_other_units(table: Table, stated: Iterable[tuple[int, str, str]]) -> None:
    for row, key, unit in stated:
        if key in UNITS and unit.strip().lower() != UNITS[key].lower():
            table.reject(row, Cause.BAD_VALUE, f"{key} must be in {UNITS[key]}, found {quoted(unit)}")
