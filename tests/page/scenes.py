"""Element sets written by hand, so that what an answer should say is known, and plain SGP4 to check it with."""

import numpy as np
from sgp4 import omm
from sgp4.api import Satrec
from sgp4.propagation import gstime

from schemas.catalog import SATCAT_ROW
from schemas.elsets import ELSET, in_arrival_order
from schemas.readers.writer import omm_records
from schemas.times import US_PER_DAY, datetime_from_day
from stream.simulation.craft import START_DAY
from tests.archive.support import Store, message, named

JULIAN_1970 = 2_440_587.5
DAYS = 90
HOLDER, NEIGHBOR, MOVER, STOPPER, DEAD, RETIRED, SILENT, FAR, TRANSFER = range(80_001, 80_010)
IMAGER, PLANE_MATE, BELOW, OTHER_PLANE = range(80_011, 80_015)


def time_of(day):
    return f"{datetime_from_day(START_DAY + day):%Y-%m-%dT%H:%M:%SZ}"


def plain_sets(norad_id, name, days, **fields):
    sets = np.zeros(len(days), ELSET)
    sets["epoch_us"] = sets["known_us"] = (START_DAY + np.asarray(days, float)) * US_PER_DAY
    sets["norad_id"], sets["name"], sets["designator"] = norad_id, name, f"2024-{norad_id % 100 + 500}A"
    for field, value in {"eccentricity": 1e-4, **fields}.items():
        sets[field] = value
    return sets


def belt_sets(norad_id, name, course, days=None, **fields):
    """`course` is a list of (day, degrees east), with straight lines between."""
    days = np.arange(DAYS + 1.0) if days is None else days
    east_deg, later_deg = (np.interp(days + step, *np.transpose(course)) for step in (0, 1e-3))
    sidereal_deg = np.degrees([gstime(JULIAN_1970 + START_DAY + day) for day in days])
    elements = {
        "mean_motion_rev_per_day": 1.00271 + (later_deg - east_deg) / 1e-3 / 360,
        "mean_anomaly_deg": (east_deg + sidereal_deg) % 360,
        "inclination_deg": 0.05,
    }
    return plain_sets(norad_id, name, days, **elements | fields)


def low_sets(norad_id, name, **fields):
    return plain_sets(norad_id, name, [DAYS], **{"mean_motion_rev_per_day": 14.8, "inclination_deg": 97.8} | fields)


def sky_sets():
    holder = belt_sets(HOLDER, "HOLDER", [(0, 80), (DAYS, 80)])
    holder["mean_anomaly_deg"][40] += 3  # a bad set
    mover = belt_sets(MOVER, "MOVER 2589", [(0, 60), (60, 60), (100, 80)])
    mover["name"][:20] = "OBJECT C"
    sets = [
        holder,
        belt_sets(NEIGHBOR, "NEIGHBOR (ZARYA)", [(0, 85), (DAYS, 85)], inclination_deg=2.0),
        mover,
        belt_sets(STOPPER, "STOPPER", [(0, 170), (20, 170), (50, 200), (DAYS, 200)]),
        belt_sets(DEAD, "DEAD", [(0, 20), *((30 + day, 20 + day**2 / 1000) for day in range(70))]),
        belt_sets(RETIRED, "RETIRED", [(0, -30), (70, -30), (100, -150)]),
        belt_sets(SILENT, "SILENT", [(0, -60), (DAYS, -60)], np.arange(20.0)),
        belt_sets(FAR, "FAR", [(0, 120), (DAYS, 120)], np.r_[0:20, 55 : DAYS + 1].astype(float)),
        belt_sets(TRANSFER, "TRANSFER", [(0, 0), (DAYS, 0)], eccentricity=0.7),
        low_sets(IMAGER, "IMAGER-1"),
        low_sets(PLANE_MATE, "IMAGER-2", raan_deg=0.2, mean_motion_rev_per_day=14.81, mean_anomaly_deg=320),
        low_sets(BELOW, "BELOW", mean_motion_rev_per_day=15.4),
        low_sets(OTHER_PLANE, "OTHER PLANE", raan_deg=30),
    ]
    return in_arrival_order(np.concatenate(sets))


def burn(day, m_per_s):
    times = {"burn_time": time_of(day), "start_time": time_of(day - 0.4), "end_time": time_of(day + 0.4)}
    change = {"semi_major_axis_km": 1.0, "eccentricity": 0.0, "inclination_deg": 0.0, "plane_deg": 0.0}
    return {**times, "delta_v_m_per_s": estimate(m_per_s), "change": change, "low_thrust": False}


def estimate(value):
    return {"value": value, "low": 0.9 * value, "high": 1.1 * value}


def meeting(event, sequence, objects, day, range_km, **data):
    closest = {"time": time_of(day), "range_km": estimate(range_km), "relative_speed_m_per_s": 1.0}
    figures = {"closest_past": closest, "closest_forecast": closest, "relationships": [], "burn": None}
    return message(event, sequence, objects, day, **figures | data)


def sky_messages():
    mover, stopper = named(MOVER, "MOVER 2589", "CIS"), named(STOPPER, "STOPPER", "PRC")
    far, holder = named(FAR, "FAR"), named(HOLDER, "HOLDER")
    ended = {"state": "closed", "severity": "info"}
    relocation = {"activity": "relocation", "start_time": time_of(20), "from_longitude_deg": 170.0}
    upkeep = {"activity": "upkeep", "severity": "info", "state": "closed", "confirmed": True}
    pair_burns = [{"norad_id": FAR, "confirmed": True, **burn(day, size)} for day, size in ((9, 0.38), (14, 3.6))]
    return [
        meeting(1, 1, [far, holder], 10, 150, kind="hold", summary="FAR is holding by HOLDER", burn=pair_burns[0]),
        meeting(1, 2, [far, holder], 15, 150, kind="hold", summary="FAR holds under 170 km", burn=pair_burns[1]),
        message(2, 1, [stopper], 22, summary="STOPPER left 170°E", burns=[burn(20, 2.8)], **relocation),
        message(
            2, 2, [stopper], 52, summary="STOPPER stopped", burns=[burn(20, 2.8), burn(50, 2.9)], **relocation | ended
        ),
        message(
            3, 1, [named(DEAD, "DEAD")], 55, kind="adrift", activity="adrift", start_time=time_of(30), summary="Adrift"
        ),
        message(
            4,
            1,
            [mover],
            84,
            activity="relocation",
            summary="MOVER left 60°E",
            longitude_deg=72.04,
            burns=[burn(60, 1.4)],
        ),
        meeting(5, 1, [mover, holder], 86, 30, summary="MOVER is closing on HOLDER"),
        message(6, 1, [named(RETIRED, "RETIRED")], 87, activity="disposal", summary="RETIRED left the belt"),
        message(7, 1, [holder], 87, state="retracted", severity="info"),
        *(
            message(10 + n, 1, [named(NEIGHBOR)], day, burns=[burn(day, 0.1)], **upkeep)
            for n, day in enumerate(range(1, 90, 14))
        ),
    ]


def sky_store(folder):
    store = Store(folder)
    store.sets = sky_sets()
    satcat = np.zeros(3, SATCAT_ROW)
    satcat["norad_id"], satcat["owner"] = [HOLDER, MOVER, STOPPER], ["US", "CIS", "PRC"]
    store.writer.describe(satcat)
    for day in np.unique(store.sets["known_us"]):
        store.writer.add_sets(store.sets[store.sets["known_us"] == day], "replay")
    store.add(*sky_messages())
    return store


def states(sets, norad_id, days):
    """By the sgp4 library alone, from the object's newest set."""
    own = sets[sets["norad_id"] == norad_id]
    satellite = Satrec()
    omm.initialize(satellite, {**omm_records(own[[own["epoch_us"].argmax()]])[0], "CLASSIFICATION_TYPE": "U"})
    return satellite.sgp4_array(np.full(len(days), JULIAN_1970), np.asarray(days, float))[1:]


def ranges_km(sets, first, second, days):
    return np.linalg.norm(states(sets, first, days)[0] - states(sets, second, days)[0], axis=1)
