"""The columns of each export."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from schemas.elsets import ELSET, PROVIDER_NAMES
from schemas.messages.tags import type_of
from schemas.readers.omm import COUNTER_KEYS, DERIVATIVE_KEYS, ORBIT_KEYS, PROVIDER_KEY
from stream.archive.rows import Rows

if TYPE_CHECKING:
    from monitor.output import Json

_TEXT, _NUMBER, _WHOLE, _FLAG, _TIME = pa.string(), pa.float64(), pa.int64(), pa.bool_(), pa.timestamp("s", "UTC")
_OMM_NUMBERS = ORBIT_KEYS | DERIVATIVE_KEYS | COUNTER_KEYS
_PROVIDERS = pa.array([name for _, name in sorted(PROVIDER_NAMES.items())])
_OBJECT = {"norad_id": _WHOLE, "name": _TEXT, "designator": _TEXT, "owner": _TEXT, "regime": _TEXT}
_BELT = {"longitude_deg": _NUMBER, "drift_deg_per_day": _NUMBER}
_CHANGES = ("semi_major_axis_km", "eccentricity", "inclination_deg", "plane_deg")
_TIMES = ("burn_time", "start_time", "end_time")
_ESTIMATES = ("delta_v_m_per_s", "range_km")

BURNS = pa.schema(
    {
        **_OBJECT,
        **dict.fromkeys(_TIMES, _TIME),
        **dict.fromkeys(("delta_v_m_per_s", "delta_v_low_m_per_s", "delta_v_high_m_per_s"), _NUMBER),
        **dict.fromkeys((f"change_{name}" for name in _CHANGES), _NUMBER),
        **dict.fromkeys(("low_thrust", "confirmed"), _FLAG),
        **dict.fromkeys(("activity", "severity", "fleets", "event_id"), _TEXT),
    }
)
EVENTS = pa.schema(
    {
        "time": _TIME,
        **dict.fromkeys(("type", "subject", "state", "severity", "kind", "activity", "summary"), _TEXT),
        **_OBJECT,
        "other_norad_id": _WHOLE,
        "other_name": _TEXT,
        **dict.fromkeys(_TIMES, _TIME),
        **dict.fromkeys(_ESTIMATES, _NUMBER),
        **_BELT,
        **dict.fromkeys(("fleets", "reasons", "mode", "id", "event_id"), _TEXT),
        "sequence": _WHOLE,
        "is_newest": _FLAG,
    }
)


def sets_table(sets: Rows) -> pa.Table:
    """In OMM's keywords, which python-sgp4 and our own readers take."""
    return pa.table(
        {
            "OBJECT_NAME": pa.array(sets["name"]).cast(_TEXT),
            "OBJECT_ID": pa.array(sets["designator"]).cast(_TEXT),
            "NORAD_CAT_ID": sets["norad_id"],
            "EPOCH": pa.array(sets["epoch_us"], pa.timestamp("us", "UTC")),
            **{key: sets[name] for key, name in _OMM_NUMBERS.items()},
            "EPHEMERIS_TYPE": np.zeros(len(sets), np.int8),
            "CLASSIFICATION_TYPE": pa.array(np.where(sets["classification"], sets["classification"], b"U")).cast(_TEXT),
            "CREATION_DATE": pa.array(sets["known_us"], pa.timestamp("us", "UTC")),
            PROVIDER_KEY: _PROVIDERS.take(sets["provider"]),
        }
    )


SETS = sets_table(np.zeros(0, ELSET)).schema


def burn_rows(message: Json) -> Iterator[Json]:
    data = message["data"]
    about = {**data, **data["objects"][0], "fleets": ", ".join(data["fleets"])}
    # An event of release 0.1.0 is one burn, with no estimate of its moment.
    for burn in data.get("burns", [data] if data.get("delta_v_m_per_s") else []):
        start, end = datetime.fromisoformat(burn["start_time"]), datetime.fromisoformat(burn["end_time"])
        middle = (start + (end - start) / 2).replace(microsecond=0)
        yield {
            **about,
            "burn_time": datetime.fromisoformat(burn["burn_time"]) if burn.get("burn_time") else middle,
            "start_time": start,
            "end_time": end,
            "delta_v_m_per_s": burn["delta_v_m_per_s"]["value"],
            "delta_v_low_m_per_s": burn["delta_v_m_per_s"]["low"],
            "delta_v_high_m_per_s": burn["delta_v_m_per_s"]["high"],
            **{f"change_{name}": burn["change"][name] for name in _CHANGES},
            "low_thrust": burn["low_thrust"],
        }


def event_row(message: Json, is_newest: bool) -> Json:
    data = message["data"]
    first, other = (data["objects"] + [{}, {}])[:2]
    return {
        **data,
        **first,
        "other_norad_id": other.get("norad_id"),
        "other_name": other.get("name"),
        "time": datetime.fromisoformat(message["time"]),
        **{name: datetime.fromisoformat(data[name]) for name in _TIMES if data.get(name)},
        **{name: data[name]["value"] for name in _ESTIMATES if data.get(name)},
        "type": type_of(message),
        "subject": message["subject"],
        "id": message["id"],
        "fleets": ", ".join(data["fleets"]),
        "reasons": "; ".join(data["reasons"]),
        "is_newest": is_newest,
    }
