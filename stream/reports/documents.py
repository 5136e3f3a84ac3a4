"""A dossier as the body of a page, and as the files of a report."""

from collections.abc import Callable
from typing import Any

import numpy as np

from monitor.orbits.belt import longitudes_and_drifts
from schemas.earth import EARTH_RADIUS_KM
from schemas.times import US_PER_DAY
from stream.archive.reader import Archive
from stream.reports.answers.slots import is_geosynchronous
from stream.reports.dossier import FORECAST_DAYS, Dossier
from stream.reports.exports import range_csv, set_rows, sets_csv, timeline_csv
from stream.reports.group_rates import event_plots
from stream.reports.html import render
from stream.reports.object_plots import object_plots
from stream.reports.pair_plots import pair_plots
from stream.reports.stories import Fact
from stream.reports.wording import drift, duration, longitude, minute_of_day, number


def sections(archive: Archive, dossier: Dossier) -> dict[str, Any]:
    """What the template `dossier.html` shows."""
    if dossier.members:
        plots = pair_plots(dossier) if len(dossier.members) == 2 else object_plots(dossier)
    else:
        plots = event_plots(archive, dossier.timeline)
    return {"dossier": dossier, "plots": plots, "measures": measures(dossier), "set_rows": set_rows}


def measures(dossier: Dossier) -> list[Fact]:
    """Where things stand at the end of the span."""
    return _pair_measures(dossier) if len(dossier.members) == 2 else _orbit_measures(dossier) if dossier.members else []


def report_files(archive: Archive, dossier: Dossier) -> dict[str, Callable[[], bytes]]:
    """What makes each file of the report, by the ending of its name."""

    def report_html() -> bytes:
        return render("dossier_report.html", root=None, mode=dossier.mode, **sections(archive, dossier)).encode()

    files = {"report.html": report_html, "timeline.csv": lambda: timeline_csv(dossier)}
    if dossier.members:
        files["sets.csv"] = lambda: sets_csv(dossier)
    if dossier.motion:
        files["range.csv"] = lambda: range_csv(dossier)
    return files


def file_name(dossier: Dossier, ending: str) -> str:
    return f"orbwatch-{dossier.focus.id if dossier.focus else dossier.subject}-{ending}"


def _pair_measures(dossier: Dossier) -> list[Fact]:
    motion = dossier.motion
    if motion is None:
        return []
    facts, (past, ahead) = [], dossier.closest
    if last := motion.at(dossier.last_day):
        facts += [
            Fact("Range", f"{number(last.range_km, 2)} km", f"at {minute_of_day(last.day)}"),
            Fact("Relative speed", f"{number(last.speed_m_per_s, 2)} m/s"),
            Fact("Plane angle", f"{number(round(last.plane_angle_deg, 3), 2)} deg"),
        ]
    if past:
        note = f"at {minute_of_day(past.day)}"
        facts.append(Fact("Closest in this span", f"{number(round(past.range_km, 1), 2)} km", note))
    if ahead:
        value = (
            "under 1 km"
            if ahead.range_km < 1
            else f"about {number(ahead.range_km, 1 if ahead.range_km < 10 else 2)} km"
        )
        label = f"Closest in the {'next' if dossier.is_current else 'following'} {FORECAST_DAYS} days"
        facts.append(Fact(label, value, f"at {minute_of_day(ahead.day)}, if neither burns"))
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
    facts = []
    if is_geosynchronous(member.sets[-1:])[0]:
        east_deg, drift_deg_per_day = longitudes_and_drifts(member.orbits[-1:])[0]
        facts.append(Fact("Mean longitude", longitude(east_deg), f"drifting {drift(drift_deg_per_day)} deg/day"))
    return [
        *facts,
        Fact("Perigee and apogee", f"{perigee_km:,.0f} by {apogee_km:,.0f} km"),
        Fact("Inclination", f"{np.degrees(orbit['inclination_rad']):.3f} deg"),
        Fact("Period", f"{1440 / orbit['mean_motion_rev_per_day']:,.2f} min"),
        Fact("Newest element set", minute_of_day(epoch_day), age),
    ]
