"""Element sets that read well but cannot be used."""

import numpy as np

from schemas.earth import EARTH_RADIUS_KM, MU_KM3_PER_S2
from schemas.elsets import ElementSets
from schemas.readers import cells
from schemas.readers.rejections import Cause, quoted
from schemas.readers.table import Table

SGP4_METADATA = {
    "CENTER_NAME": (b"EARTH",),
    "REF_FRAME": (b"TEME", b"TEME OF DATE"),
    "TIME_SYSTEM": (b"UTC",),
    "MEAN_ELEMENT_THEORY": (b"SGP4", b"SGP/SGP4", b"SDP4", b"SGP4/SDP4", b"TLE"),
}
LAST_SGP4_EPHEMERIS_TYPE = 1
OTHER_EPHEMERIS_TYPES = {
    2: "a set with Brouwer's mean motion",
    3: "PPT3",
    4: "SGP4-XP",
    5: "SDP8",
    6: "special perturbations",
}

FIRST_TIME, LAST_TIME = np.datetime64("1957-01-01", "us"), np.datetime64("2200-01-01", "us")
RANGES = {
    # Slower than this, an orbit is wider than the Earth's Hill sphere.
    "mean_motion_rev_per_day": ("MEAN_MOTION", 0.004, 18.0),
    "eccentricity": ("ECCENTRICITY", 0.0, 0.9999999),
    "inclination_deg": ("INCLINATION", 0.0, 180.0),
    "raan_deg": ("RA_OF_ASC_NODE", -360.0, 360.0),
    "arg_perigee_deg": ("ARG_OF_PERICENTER", -360.0, 360.0),
    "mean_anomaly_deg": ("MEAN_ANOMALY", -360.0, 360.0),
    "bstar": ("BSTAR", -1000.0, 1000.0),
}


def reject_other_theories(table: Table) -> None:
    """The sgp4 library would propagate these with no error, to the wrong place."""
    kinds = cells.whole_numbers(table, "EPHEMERIS_TYPE", 0, 9, default=0)
    for row in np.flatnonzero(kinds > LAST_SGP4_EPHEMERIS_TYPE).tolist():
        theory = OTHER_EPHEMERIS_TYPES.get(int(kinds[row]), "an unknown theory")
        table.reject(row, Cause.NOT_SGP4, f"ephemeris type {kinds[row]} is {theory}, which SGP4 cannot propagate")
    for key, allowed in SGP4_METADATA.items():
        if key in table.columns:
            found = cells.texts(table, key, lambda text: cells.clean_text(text.upper(), 40), 40, default=allowed[0])
            for row in np.flatnonzero(~np.isin(found, allowed)).tolist():
                reason = f"{key} is {quoted(found[row].decode())}, but SGP4 needs {allowed[0].decode()}"
                table.reject(row, Cause.NOT_SGP4, reason)


def reject_unnumbered(table: Table, sets: ElementSets) -> None:
    for row in np.flatnonzero(sets["norad_id"] == 0).tolist():
        table.reject(row, Cause.MISSING_FIELD, "NORAD_CAT_ID is missing or 0, and objects are tracked by that number")


def reject_impossible(table: Table, sets: ElementSets) -> None:
    is_possible = np.ones(len(sets), bool)
    is_possible[list(table.rejected_rows)] = False
    for field, (key, lowest, highest) in RANGES.items():
        values = np.ascontiguousarray(sets[field])
        for row in np.flatnonzero(is_possible & ((values < lowest) | (values > highest))).tolist():
            is_possible[row] = False
            reason = f"{key} must be from {lowest:.7g} to {highest:.7g}, found {values[row]:.10g}"
            table.reject(row, Cause.IMPOSSIBLE_ORBIT, reason)
    for field, key in (("epoch_us", "EPOCH"), ("known_us", "CREATION_DATE")):
        times = np.ascontiguousarray(sets[field]).view("datetime64[us]")
        for row in np.flatnonzero(is_possible & ((times < FIRST_TIME) | (times >= LAST_TIME))).tolist():
            table.reject(row, Cause.BAD_VALUE, f"{key} must be from 1957 to 2199, found {times[row]}")
    rad_per_s = np.where(is_possible, sets["mean_motion_rev_per_day"], 1.0) * (2 * np.pi / 86_400)
    eccentricity = np.where(is_possible, sets["eccentricity"], 0.0)
    perigee_km = np.cbrt(MU_KM3_PER_S2 / rad_per_s**2) * (1 - eccentricity) - EARTH_RADIUS_KM
    for row in np.flatnonzero(perigee_km < 0).tolist():
        reason = f"MEAN_MOTION and ECCENTRICITY put the perigee {-perigee_km[row]:,.0f} km below the Earth's surface"
        table.reject(row, Cause.IMPOSSIBLE_ORBIT, reason)
