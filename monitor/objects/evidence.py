"""A burn as the fields and the summary of a message."""

import math

from monitor.alerts.wording import SIGMAS_FOR_90_PERCENT, period_text, rounded
from monitor.catalog.records import LOW_THRUST_MOVES, MOSTLY_PLANE, Doubt
from monitor.output import Json
from schemas.times import datetime_from_day

# What a retracted burn turned out to be: the event's last kind, and the reason.
RETRACTIONS = {
    Doubt.BAD_SET: ("bad_set", "later sets agree with the earlier orbit"),
    Doubt.NOISE: ("bad_set", "later sets show no change beyond its noise"),
    Doubt.DRAG: ("drag", "drag explains the loss of height"),
    Doubt.NO_MORE_SETS: ("bad_set", "one set showed it, and none followed for two weeks"),
    Doubt.CROSS_TAG: ("cross_tag", "no burn explains the jump, so the sets probably belong to another object"),
}


def _digits(value: float) -> float:
    return float(f"{value:.4g}")


def burn_fields(name: str, burn: Json, sma_km: float, is_confirmed: bool) -> Json:
    height_km, ecc_x_km, ecc_y_km, tilt_km, swing_km, _ = burn["change_km"].tolist()
    delta_v, plane = float(burn["delta_v_m_per_s"]), float(burn["plane_m_per_s"])
    error = SIGMAS_FOR_90_PERCENT * float(burn["error_m_per_s"])
    shape_km, plane_deg = math.hypot(ecc_x_km, ecc_y_km), math.degrees(math.hypot(tilt_km, swing_km) / sma_km)
    low_thrust = burn["moves"] >= LOW_THRUST_MOVES and burn["end_day"] - burn["start_day"] > 4

    if plane > MOSTLY_PLANE * delta_v:
        direction, effect = "plane", f"turning its plane by {rounded(plane_deg, plane_deg / 10)}°"
    elif burn["reshaped"] and shape_km > 2 * abs(height_km):
        direction, effect = "shape", f"moving its apogee and perigee by {rounded(shape_km, shape_km / 10)} km"
    else:
        direction = "raise" if height_km > 0 else "lower"
        height, unit = (abs(height_km), "km") if abs(height_km) >= 1 else (1000 * abs(height_km), "m")
        effect = f"{'raising' if height_km > 0 else 'lowering'} its orbit by {rounded(height, height / 10)} {unit}"
    size = f"{rounded(delta_v, error)} m/s" if delta_v >= 0.1 else f"{rounded(1000 * delta_v, 1000 * error)} mm/s"
    verb = "thrusted for" if low_thrust else "burned"
    period = period_text(burn["start_day"], burn["end_day"])
    return {
        "kind": "maneuver",
        "summary": f"{name} {verb} about {size} {period}, {effect}{'' if is_confirmed else ' (one set so far)'}",
        "start_time": datetime_from_day(burn["start_day"]),
        "end_time": datetime_from_day(burn["end_day"]),
        "delta_v_m_per_s": {
            "value": _digits(delta_v),
            "low": _digits(max(delta_v - error, 0)),
            "high": _digits(delta_v + error),
        },
        "direction": direction,
        "change": {
            "semi_major_axis_km": _digits(height_km),
            "eccentricity": _digits(shape_km / sma_km),
            "inclination_deg": _digits(math.degrees(float(burn["inclination_change_rad"]))),
            "plane_deg": _digits(plane_deg),
        },
        "low_thrust": bool(low_thrust),
        "confirmed": is_confirmed,
        "times_usual_burn": _digits(burn["surprise"]) if math.isfinite(burn["surprise"]) else None,
    }
