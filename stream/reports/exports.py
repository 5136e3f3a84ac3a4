"""A dossier's tables, as CSV."""

from codecs import BOM_UTF8
from typing import Any

import numpy as np

from monitor.catalog.records import ELEMENTS
from monitor.output import Json
from schemas.elsets import ELSET, PROVIDER_NAMES, Provider
from schemas.readers.writer import omm_records
from schemas.times import datetime_from_day
from stream.reports.dossier import Dossier, Member
from stream.reports.geometry import relative_motion
from stream.reports.tables import csv_bytes

_MOTION_COLUMNS = ("range_km", "speed_m_per_s", "plane_angle_deg", "radial_km", "along_track_km", "cross_track_km")


def set_rows(member: Member) -> list[dict[str, Any]]:
    rows = [dict(zip(member.sets.dtype.names or (), row, strict=True)) for row in member.sets.tolist()]
    for row in rows:
        row["provider"] = PROVIDER_NAMES[Provider(row["provider"])]
        row["anomalous"] = [element for bit, element in enumerate(ELEMENTS) if row["anomalous"] >> bit & 1]
    return rows


def timeline_csv(dossier: Dossier) -> bytes:
    rows = [
        _flat({"time": message["time"], "subject": message["subject"], **message["data"]})
        for message in dossier.timeline
    ]
    header = list(
        dict.fromkeys(["time", "subject", "state", "severity", "summary", *(key for row in rows for key in row)])
    )
    return csv_bytes(header, ([row.get(key) for key in header] for row in rows))


def sets_csv(dossier: Dossier) -> bytes:
    """In OMM's columns, which `orbwatch replay` and python-sgp4 read, with the Anchor AE's verdicts."""
    rows = [
        record
        | {
            "OBJECT_NAME": record["OBJECT_NAME"] or member.about.name,
            "OBJECT_ID": record["OBJECT_ID"] or member.about.designator,
            "CLASSIFICATION_TYPE": record["CLASSIFICATION_TYPE"] or "U",
            "CREATION_DATE": record.get("CREATION_DATE", record["EPOCH"]),
            "PROVIDER": row["provider"],
            "ANOMALOUS": " ".join(row["anomalous"]),
        }
        for member in dossier.members
        for record, row in zip(omm_records(member.sets), set_rows(member), strict=True)
    ]
    header = [*omm_records(np.zeros(1, ELSET))[0], "CREATION_DATE", "PROVIDER", "ANOMALOUS"]
    # python-sgp4 would take the mark that Excel needs for part of the first column's name.
    return csv_bytes(header, ([row[key] for key in header] for row in rows)).removeprefix(BOM_UTF8)


def range_csv(dossier: Dossier) -> bytes:
    """Every ten minutes and at the closest points, the first object seen from the second."""
    assert dossier.motion is not None
    mover, reference = dossier.members
    steps_per_day = 144
    days = np.arange(*np.ceil(dossier.motion.days[[0, -1]] * steps_per_day)) / steps_per_day
    days = np.union1d(days, [moment.day for moment in dossier.closest if moment])
    motion = relative_motion(mover.orbits, reference.orbits, days, 0)
    motion = motion.where(np.isfinite(motion.range_km))
    values = np.column_stack([getattr(motion, name) for name in _MOTION_COLUMNS]).round(4).tolist()
    rows = (
        (f"{datetime_from_day(day):%Y-%m-%dT%H:%M:%SZ}", mover.name, reference.name, int(day > dossier.last_day), *row)
        for day, row in zip(motion.days.tolist(), values, strict=True)
    )
    return csv_bytes(("time", "object", "seen_from", "is_forecast", *_MOTION_COLUMNS), rows)


def _flat(fields: Json, prefix: str = "") -> Json:
    flat = {}
    for name, value in fields.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = dict(enumerate(value, start=1))
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{name}."))
        else:
            flat[f"{prefix}{name}"] = "; ".join(map(str, value)) if isinstance(value, list) else value
    return flat
