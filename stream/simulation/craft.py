"""Who the simulated objects are, how they behave, and the burns that they are told to make."""

from datetime import date
from string import ascii_uppercase

import numpy as np
from numpy.typing import ArrayLike

from monitor.arrays import Ints, Records
from monitor.orbits.mean import ORBIT
from schemas.catalog import MISSION_ROW, OBJECT_TYPES, SATCAT_ROW, MissionRows, SatcatRows

START_DAY = (date(2026, 1, 1) - date(1970, 1, 1)).days
OWNERS = (b"SIMA", b"SIMB", b"SIMC", b"SIMD", b"SIME", b"SIMF")
MISSIONS = (b"communications", b"earth observation", b"navigation", b"technology development")
PAYLOAD, DEBRIS = OBJECT_TYPES.index("payload"), OBJECT_TYPES.index("debris")
PIECE_LETTERS = [letter for letter in ascii_uppercase if letter not in "IO"]

CRAFT = np.dtype(
    [
        *SATCAT_ROW.descr,
        ("mission", MISSION_ROW["mission"]),
        ("orbit", ORBIT),  # where it is when it first appears, with its B* in a calm atmosphere
        ("silent_day", "f8"),  # it has no sets from then on
        ("sets_per_day", "f8"),
        ("noise_factor", "f8"),
        ("keeping_burns_per_day", "f8"),  # 0 for an object that only drifts
        ("keeping_phase", "f8"),  # it burns each time that this passes a whole number
        ("keeping_m_per_s", "f8"),  # the least size of such a burn
    ]
)

IMPULSE = np.dtype([("norad_id", "i8"), ("day", "f8"), ("along_m_per_s", "f8"), ("cross_m_per_s", "f8")])


def new_craft(orbits: Records, first_norad_id: int = 90_001, launches: Ints | None = None) -> Records:
    """Drifting payloads named SIM-1 and up. Equal numbers in `launches`, side by side, share a launch."""
    count = len(orbits)
    launches = np.arange(count) if launches is None else launches
    craft = np.zeros(count, CRAFT)
    craft["norad_id"] = first_norad_id + np.arange(count)
    craft["name"] = [f"SIM-{number + 1}" for number in range(count)]
    # Launch numbers from 400 up have never been used, so that no simulated object shares a launch with a real one.
    years, numbers = 2024 - launches // 600 % 60, 400 + launches % 600
    pieces = np.arange(count) - np.searchsorted(launches, launches)
    craft["designator"] = [
        f"{year}-{number}{PIECE_LETTERS[piece % len(PIECE_LETTERS)]}"
        for year, number, piece in zip(years.tolist(), numbers.tolist(), pieces.tolist(), strict=True)
    ]
    craft["launch_day"] = (years - 1970) * 365.25 // 1 + 180
    craft["owner"], craft["mission"], craft["object_type"] = OWNERS[0], MISSIONS[0], PAYLOAD
    craft["orbit"], craft["silent_day"], craft["sets_per_day"], craft["noise_factor"] = orbits, np.inf, 2.0, 1.0
    return craft


def satcat_rows(craft: Records) -> SatcatRows:
    return craft[list(SATCAT_ROW.names or ())].astype(SATCAT_ROW)


def mission_rows(craft: Records) -> MissionRows:
    return craft[craft["mission"] != b""][["norad_id", "mission"]].astype(MISSION_ROW)


def impulses(
    norad_id: ArrayLike, day: ArrayLike, along_m_per_s: ArrayLike = 0.0, cross_m_per_s: ArrayLike = 0.0
) -> Records:
    columns = np.broadcast_arrays(np.atleast_1d(norad_id), day, along_m_per_s, cross_m_per_s)
    return np.rec.fromarrays(list(columns), dtype=IMPULSE).view(IMPULSE, np.ndarray)


def low_thrust(craft: Records, start_day: float, end_day: float, m_per_s_per_day: float) -> Records:
    """Small impulses on opposite sides of one object's orbit, so that it spirals and stays round."""
    step_days = 1.5 / craft["orbit"]["mean_motion_rev_per_day"].item()
    return impulses(craft["norad_id"].item(), np.arange(start_day, end_day, step_days), m_per_s_per_day * step_days)
