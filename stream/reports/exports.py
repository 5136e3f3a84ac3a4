"""A dossier's tables, as CSV."""

import io
from typing import Any

import numpy as np

from monitor.catalog.records import ELEMENTS
from monitor.output import Json
from schemas.elsets import PROVIDER_NAMES, Provider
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
    """As `orbwatch export sets` writes them, with the Anchor AE's verdicts."""
    import pyarrow as pa  # slow to import

    from stream.archive.export_tables import sets_table
    from stream.archive.exporting import write_tables

    tables = []
    for member in dossier.members:
        sets = member.sets.copy()
        for field, text in (("name", member.about.name), ("designator", member.about.designator)):
            sets[field][sets[field] == b""] = text.encode()
        verdicts = pa.array([" ".join(row["anomalous"]) for row in set_rows(member)], pa.string())
        tables.append(sets_table(sets).append_column("ANOMALOUS", verdicts))
    out = io.BytesIO()
    write_tables(tables, tables[0].schema, "csv", out)
    return out.getvalue()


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
