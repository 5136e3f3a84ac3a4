"""A dossier as a page, a printable report and CSV tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from monitor.orbits.mean import EARTH_RADIUS_KM
from monitor.output import Json
from monitor.tracking.records import ELEMENTS
from schemas.elsets import ORBIT_FIELDS, PROVIDER_NAMES, Provider
from schemas.times import US_PER_DAY, datetime_from_day, datetime_from_us
from stream.reports.dossier import FORECAST_DAYS, Dossier, Member
from stream.reports.geometry import relative_motion
from stream.reports.html import render
from stream.reports.object_plots import object_plots
from stream.reports.pair_plots import pair_plots
from stream.reports.stories import Fact
from stream.reports.tables import csv_bytes
from stream.reports.wording import day_of, duration, minute_of_day, number

_OMM_ORBIT = (
    "MEAN_MOTION",
    "ECCENTRICITY",
    "INCLINATION",
    "RA_OF_ASC_NODE",
    "ARG_OF_PERICENTER",
    "MEAN_ANOMALY",
    "BSTAR",
)
_MOTION_COLUMNS = ("range_km", "speed_m_per_s", "plane_angle_deg", "radial_km", "along_track_km", "cross_track_km")


def sections(dossier: Dossier) -> dict[str, Any]:
    """What the template `dossier.html` shows."""
    if dossier.rates:
        plots = dossier.rates.plots(dossier.group, min(day_of(each["data"]["start_time"]) for each in dossier.timeline))
    else:
        plots = pair_plots(dossier) if len(dossier.members) == 2 else object_plots(dossier)
    return {"dossier": dossier, "plots": plots, "measures": measures(dossier), "set_rows": set_rows}


def measures(dossier: Dossier) -> list[Fact]:
    """Where things stand at the end of the span."""
    return _pair_measures(dossier) if len(dossier.members) == 2 else _orbit_measures(dossier) if dossier.members else []


def report_html(dossier: Dossier) -> bytes:
    return render("dossier_report.html", root=None, mode=dossier.mode, **sections(dossier)).encode()


def report_files(dossier: Dossier) -> dict[str, Callable[[Dossier], bytes]]:
    """What makes each file of the report, by the ending of its name."""
    files = {"report.html": report_html, "timeline.csv": timeline_csv}
    if dossier.members:
        files["sets.csv"] = sets_csv
    if dossier.motion:
        files["range.csv"] = range_csv
    return files


def file_name(dossier: Dossier, ending: str) -> str:
    return f"orbwatch-{dossier.focus.id if dossier.focus else dossier.subject}-{ending}"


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
    """In OMM's column names, so that `orbwatch replay` and other tools can read it back."""
    header = (
        "OBJECT_NAME",
        "OBJECT_ID",
        "NORAD_CAT_ID",
        "EPOCH",
        "CREATION_DATE",
        *_OMM_ORBIT,
        "PROVIDER",
        "ANOMALOUS",
    )
    rows = [
        (
            *(member.about.name, member.about.designator, member.about.norad_id),
            *(f"{datetime_from_us(row[key]):%Y-%m-%dT%H:%M:%S.%f}" for key in ("epoch_us", "known_us")),
            *(row[key] for key in ORBIT_FIELDS),
            *(row["provider"], " ".join(row["anomalous"])),
        )
        for member in dossier.members
        for row in set_rows(member)
    ]
    return csv_bytes(header, rows)


def range_csv(dossier: Dossier) -> bytes:
    """Every ten minutes, the first object seen from the second."""
    assert dossier.motion is not None
    mover, reference = dossier.members
    steps_per_day = 144
    days = np.arange(*np.ceil(dossier.motion.days[[0, -1]] * steps_per_day)) / steps_per_day
    motion = relative_motion(mover.orbits, reference.orbits, days)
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


def _pair_measures(dossier: Dossier) -> list[Fact]:
    motion = dossier.motion
    if motion is None:
        return []
    facts = []
    last = motion.where((motion.days == dossier.last_day) & np.isfinite(motion.range_km))
    if len(last.days):
        facts += [
            Fact("Range", f"{number(last.range_km[0], 2)} km", f"at {minute_of_day(dossier.last_day)}"),
            Fact("Relative speed", f"{number(last.speed_m_per_s[0], 2)} m/s"),
            Fact("Plane angle", f"{number(round(last.plane_angle_deg[0], 3), 2)} deg"),
        ]
    if past := motion.closest(dossier.first_day, dossier.last_day):
        note = f"at {minute_of_day(past.day)}"
        facts.append(Fact("Closest in this span", f"{number(round(past.range_km, 1), 2)} km", note))
    if ahead := motion.closest(dossier.last_day, np.inf):
        value = f"about {number(max(ahead.range_km, 1.0), 1 if ahead.range_km < 100 else 2)} km"
        facts.append(Fact(f"Closest in the next {FORECAST_DAYS} days", value, "if neither burns"))
    if dossier.score and dossier.score["pairwatch_score"] is not None:
        facts.append(Fact("PairWatch score", f"{dossier.score['pairwatch_score']:.2f}"))
    return facts


def _orbit_measures(dossier: Dossier) -> list[Fact]:
    member = dossier.members[0]
    if not len(member.orbits):
        return []
    orbit, epoch_day = member.orbits[-1], member.sets["epoch_us"][-1] / US_PER_DAY
    perigee_km, apogee_km = orbit["sma_km"] * (1 + np.array([-1, 1]) * orbit["eccentricity"]) - EARTH_RADIUS_KM
    age_days = dossier.last_day - epoch_day
    age = f"{duration(age_days)} {'old' if age_days >= 0 else 'ahead'}" if dossier.is_current else ""
    return [
        Fact("Perigee and apogee", f"{perigee_km:,.0f} by {apogee_km:,.0f} km"),
        Fact("Inclination", f"{np.degrees(orbit['inclination_rad']):.3f} deg"),
        Fact("Period", f"{1440 / orbit['mean_motion_rev_per_day']:,.2f} min"),
        Fact("Newest element set", minute_of_day(epoch_day), age),
    ]
