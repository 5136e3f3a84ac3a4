"""Element sets as OMM JSON, which reads back to the same bits."""

from typing import Any

import numpy as np
import orjson

from schemas.elsets import PROVIDER_NAMES, ElementSets, Provider
from schemas.readers.omm import COUNTER_KEYS, DERIVATIVE_KEYS, ORBIT_KEYS, PROVIDER_KEY


def omm_records(sets: ElementSets) -> list[dict[str, Any]]:
    columns = {
        "OBJECT_NAME": _texts(sets, "name"),
        "OBJECT_ID": _texts(sets, "designator"),
        "NORAD_CAT_ID": sets["norad_id"].tolist(),
        "EPOCH": _times(sets["epoch_us"]),
        **{key: sets[field].tolist() for key, field in (ORBIT_KEYS | DERIVATIVE_KEYS | COUNTER_KEYS).items()},
        "EPHEMERIS_TYPE": [0] * len(sets),
        "CLASSIFICATION_TYPE": _texts(sets, "classification"),
    }
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    # These two are left out where they say nothing, so that a set prints the same from any format.
    dated = np.flatnonzero(sets["known_us"] != sets["epoch_us"])
    for row, time in zip(dated.tolist(), _times(sets["known_us"][dated]), strict=True):
        records[row]["CREATION_DATE"] = time
    for record, provider in zip(records, sets["provider"].tolist(), strict=True):
        if provider != Provider.UNKNOWN:
            record[PROVIDER_KEY] = PROVIDER_NAMES[provider]
    return records


def omm_json_lines(sets: ElementSets) -> list[bytes]:
    """One line for each set, with its line end. Any run of them, joined, is a valid message."""
    return [orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in omm_records(sets)]


def _texts(sets: ElementSets, field: str) -> list[str]:
    return [text.decode() for text in sets[field].tolist()]


def _times(times_us: np.ndarray) -> list[str]:
    return np.datetime_as_string(times_us.astype("datetime64[us]")).tolist()
