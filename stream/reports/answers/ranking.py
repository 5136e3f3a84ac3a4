"""How much an event deserves a reader's attention. The brief and the alerts page both rank by this."""

import math

from monitor.output import Json
from stream.reports.wording import day_of

SEVERITY_POINTS = {"info": 0, "warning": 150, "critical": 300}  # more than all else together
# Staying beside another object is rarer than passing it, and a breakup concerns everybody.
POINTS = {
    **{"hold": 35, "docking": 30, "repeated_passes": 30, "approach": 28, "orbit_match": 22, "separation": 15},
    **{"breakup": 55, "release": 30, "plane_change": 28, "relocation": 22, "adrift": 20, "disposal": 15},
    **{"rate_rise": 15, "rate_fall": 15, "maneuver": 8, "departure": 8},
}
FLEET_POINTS, STRANGER_POINTS, FRESH_POINTS = 35, 15, 20
HALF_LIFE_DAYS = 7
FAR_KM = 500


def gravity(message: Json) -> int:
    """By its severity and its kind alone."""
    data = message["data"]
    return SEVERITY_POINTS[data["severity"]] + POINTS.get(data.get("activity"), POINTS.get(data["kind"], 0))


def importance(message: Json, now_day: float) -> float:
    """A message from `now_day` or later is fresh."""
    data = message["data"]
    points: float = gravity(message) + FLEET_POINTS * bool(data["fleets"])
    points += FRESH_POINTS * 0.5 ** (max(now_day - day_of(message["time"]), 0) / HALF_LIFE_DAYS)
    if delta_v := (data.get("burn") or data).get("delta_v_m_per_s"):
        points += min(5 * math.log10(1 + abs(delta_v["value"])), 10)
    if "relationships" in data:
        points += STRANGER_POINTS * (not data["relationships"])
        points += min(max(data.get("verdict_log_odds") or 0, 0), 8)
        closest_km = min(data[key]["range_km"]["value"] for key in ("closest_past", "closest_forecast"))
        points += min(max(7 * math.log10(FAR_KM / max(closest_km, 0.1)), 0), 18)
    return points
