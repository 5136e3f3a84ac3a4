"""The meaning of the OMM keywords (CCSDS 502.0-B-3). Element sets of every format pass through here."""

from typing import NamedTuple

import numpy as np

from schemas.elsets import ELSET, PROVIDER_NAMES, ElementSets, Provider
from schemas.readers import cells, identity
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.rejections import Cause, Rejection
from schemas.readers.table import Table
from schemas.readers.validation import SGP4_METADATA, reject_impossible, reject_other_theories, reject_unnumbered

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
KEYS = (
    *REQUIRED_KEYS,
    *DERIVATIVE_KEYS,
    *COUNTER_KEYS,
    *SGP4_METADATA,
    *("CREATION_DATE", "OBJECT_NAME", "OBJECT_ID", "CLASSIFICATION_TYPE", "EPHEMERIS_TYPE", PROVIDER_KEY, "ERROR"),
)


class Reading(NamedTuple):
    sets: ElementSets  # in the order of the input
    rejections: list[Rejection]


def sets_of(table: Table, provider: Provider) -> Reading:
    """The sets that the monitor can use."""
    sets = decode(table, provider)
    if len(sets):
        reject_unnumbered(table, sets)
        reject_impossible(table, sets)
    if table.rejected_rows:
        sets = np.delete(sets, list(table.rejected_rows))
    return Reading(sets, sorted(table.rejections, key=lambda rejection: rejection.position))


def decode(table: Table, provider: Provider) -> ElementSets:
    """A row for each record, those that the table rejects included. One with no catalog number has 0."""
    sets = np.zeros(len(table.positions), ELSET)
    if len(sets):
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
    sets["epoch_us"] = epoch_us = cells.times_us(table, "EPOCH", is_epoch=True)
    created_us = cells.times_us(table, "CREATION_DATE")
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


def _classification(text: str) -> bytes:
    if not (text.isascii() and text.isalpha()):
        raise ValueError("must be a letter such as U")
    return text[0].upper().encode()
