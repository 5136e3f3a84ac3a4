"""The meaning of the OMM keywords (CCSDS 502.0-B-3). Element sets of every format pass through here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import ELSET, PROVIDER_NAMES, ElementSets, Provider
from schemas.readers import cells, identity
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.rejections import Cause, Rejection
from schemas.readers.table import LINES, Table
from schemas.readers.validation import SGP4_METADATA, reject_other_theories
from schemas.times import US_PER_SECOND

ORBIT_KEYS = {
    "MEAN_MOTION": "mean_motion_rev_per_day",
    "ECCENTRICITY": "eccentricity",
    "INCLINATION": "inclination_deg",
    "RA_OF_ASC_NODE": "raan_deg",
    "ARG_OF_PERICENTER": "arg_perigee_deg",
    "MEAN_ANOMALY": "mean_anomaly_deg",
    "BSTAR": "bstar",
}
DERIVATIVE_KEYS = {"MEAN_MOTION_DOT": "mean_motion_dot", "MEAN_MOTION_DDOT": "mean_motion_ddot"}
COUNTER_KEYS = {"ELEMENT_SET_NO": "element_set_no", "REV_AT_EPOCH": "rev_at_epoch"}
PROVIDER_KEY = "USER_DEFINED_PROVIDER"
REQUIRED_KEYS = ("NORAD_CAT_ID", "EPOCH", *ORBIT_KEYS)
EPOCH_PARTS_US = {"EPOCH_FRACTION": 1e6, "EPOCH_MILLISECONDS": 1e3, "EPOCH_MICROSECONDS": 1, "EPOCH_NANOSECONDS": 1e-3}
UDL_KEYS = ("DATA_MODE", "CREATED_AT")  # of the Unified Data Library
KEYS = (
    *REQUIRED_KEYS,
    *EPOCH_PARTS_US,
    *UDL_KEYS,
    LINES,
    *DERIVATIVE_KEYS,
    *COUNTER_KEYS,
    *SGP4_METADATA,
    *("CREATION_DATE", "OBJECT_NAME", "OBJECT_ID", "CLASSIFICATION_TYPE", "EPHEMERIS_TYPE", PROVIDER_KEY, "ERROR"),
)


class Reading(NamedTuple):
    sets: ElementSets  # in the order of the input
    rejections: list[Rejection]


@dataclass(slots=True)
class Checksums:
    """Whether a wrong checksum may pass, and counts of the sets that were taken unchecked."""

    may_be_wrong: bool = False
    missing_count: int = 0
    wrong_count: int = 0


def decode(table: Table, provider: Provider, may_be_wrong: bool = False) -> ElementSets:
    """A row for each record, those that the table rejects included. One with no catalog number has 0."""
    sets = np.zeros(len(table.positions), ELSET)
    if len(sets):
        for row, rejection in () if may_be_wrong else table.wrong_checksums.items():
            table.reject_with(row, rejection)
        _reject_error_replies(table)
        reject_other_theories(table)
        _fill(sets, table, provider)
    return sets


def _reject_error_replies(table: Table) -> None:
    """Space-Track reports an error as a record with no orbit in it."""
    if "ERROR" in table.columns:
        has_error, has_epoch = (cells.texts(table, key, lambda _: b"+", 1) != b"" for key in ("ERROR", "EPOCH"))
        for row in np.flatnonzero(has_error & ~has_epoch).tolist():
            table.reject(row, Cause.ERROR_PAGE, "this is a provider's error message, not an element set")


def _fill(sets: ElementSets, table: Table, provider: Provider) -> None:
    sets["norad_id"] = cells.whole_numbers(table, "NORAD_CAT_ID", 0, MAX_NORAD_ID, default=0)
    sets["epoch_us"] = epoch_us = _epochs_us(table)
    # Elsewhere, `createdAt` is when some database took the row in.
    is_udl = "DATA_MODE" in table.columns and "CREATION_DATE" not in table.columns
    created_us = cells.times_us(table, "CREATED_AT" if is_udl else "CREATION_DATE")
    sets["known_us"] = np.where(created_us == cells.NO_TIME, epoch_us, created_us)
    # Adding zero turns the -0.0 that some formats can write into 0.0.
    for key, field in ORBIT_KEYS.items():
        sets[field] = cells.numbers(table, key) + 0.0
    for key, field in DERIVATIVE_KEYS.items():
        sets[field] = cells.numbers(table, key, default=0.0) + 0.0
    for key, field in COUNTER_KEYS.items():
        sets[field] = cells.whole_numbers(table, key, 0, np.iinfo(ELSET[field].name).max, default=0)
    sets["name"] = identity.names(table, "OBJECT_NAME")
    sets["designator"] = identity.designators(table, "OBJECT_ID")
    sets["classification"] = cells.texts(table, "CLASSIFICATION_TYPE", _classification, 1, default=b"U")
    sets["provider"] = provider
    if PROVIDER_KEY in table.columns:
        named = cells.texts(table, PROVIDER_KEY, lambda text: cells.clean_text(text, 32), 32)
        for candidate, name in PROVIDER_NAMES.items():
            sets["provider"][named == name.encode()] = candidate
    if "DATA_MODE" in table.columns:
        modes = cells.texts(table, "DATA_MODE", lambda text: cells.clean_text(text.upper(), 16), 16)
        sets["provider"][np.isin(modes, (b"SIMULATED", b"EXERCISE", b"TEST"))] = Provider.SIMULATED


def _epochs_us(table: Table) -> NDArray[np.int64]:
    """Older Space-Track replies, and databases whose times end at the second, keep the fraction in its own field."""
    epoch_us = cells.times_us(table, "EPOCH", is_epoch=True)
    for key in filter(table.columns.__contains__, EPOCH_PARTS_US):
        part_us = np.rint(cells.numbers(table, key, default=0.0).clip(-1e18, 1e18) * EPOCH_PARTS_US[key])
        part_us[np.abs(part_us) > 1e12] = 0  # the whole time since 1970, and not a part
        own_us = epoch_us % US_PER_SECOND
        is_wrong = (
            (part_us < 0) | (part_us >= US_PER_SECOND) | ((own_us * part_us > 0) & (np.abs(own_us - part_us) >= 1000))
        )
        for row in np.flatnonzero(is_wrong).tolist():
            table.reject(row, Cause.BAD_VALUE, f"{key} must be under a second, and agree with any fraction in EPOCH")
        epoch_us = np.where(
            own_us % 1000 == 0, epoch_us + np.where(part_us > 0, part_us - own_us, 0).astype(np.int64), epoch_us
        )
    return epoch_us


def _classification(text: str) -> bytes:
    if not (text.isascii() and text.isalpha()):
        raise ValueError("must be a letter such as U")
    return text[0].upper().encode()
