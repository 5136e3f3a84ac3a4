"""A spatial index of orbit planes: objects sorted by band of inclination, then by node.

Two objects can meet slowly only if their planes nearly agree. Each object's entry depends on nothing but its newest set
and the UTC day, so what a query finds does not depend on when the index was last sorted, and it is never saved.
"""

import math

import numpy as np

from monitor.arrays import Bool, Floats, Int, Ints, Record, Records, kernel
from monitor.orbits.mean import TWO_PI, speed_m_per_s
from monitor.pairs.motion.relative import mean_direction, pose_at, range_scale
from monitor.pairs.search.records import ascending, has_position, speed_gate_m_per_s

BAND_RAD = math.radians(1.5)
BAND_STRIDE = 8.0  # over two pi, so that one key holds the band and the node
PRECESSION_SLACK_RAD = math.radians(1.5)  # how far two planes that will meet may be out of line at the start of the day

_SINGLES = ("low_km", "high_km", "sma_km", "eccentricity", "tilt_rad", "speedup_rad_per_day2", "node_rad_per_day")
PLACE = np.dtype(
    [
        ("rad_per_day", "f8"),
        *[(name, "f4") for name in (*_SINGLES, "normal_x", "normal_y", "normal_z", "mean_x", "mean_y", "mean_z")],
        ("row", "i4"),  # -1: has no position, or has been superseded
        ("eager", "?"),  # it has burned or is of special interest, so that even a quick pass matters
    ],
    align=True,
)
FILL = np.dtype([("day", "f8"), ("sorted", "i8"), ("used", "i8")])  # entries past `sorted` are scanned one by one


@kernel
def capacity_for(rows: int) -> int:
    """Scanning the unsorted tail and sorting again cost about the same at this length."""
    return rows + 16 + 4 * int(math.sqrt(rows))


@kernel
def _key(place: Record) -> float:
    band = math.floor(math.acos(min(max(place.normal_z, -1.0), 1.0)) / BAND_RAD)
    return band * BAND_STRIDE + math.atan2(place.normal_y, place.normal_x) + math.pi


@kernel
def describe(place: Record, row: int, orbit: Record, eager: bool, gate: Record, day: float) -> None:
    """Fill in an object's entry for the UTC day that starts at `day`."""
    place.row = row if has_position(orbit, day) else -1
    pose = pose_at(orbit, day)
    perigee_km, apogee_km = pose.sma_km * (1 - pose.eccentricity), pose.sma_km * (1 + pose.eccentricity)
    fall_km = orbit.sma_km_per_day * (1 + gate.horizon_days)
    range_km = gate.range_km * range_scale(pose.sma_km)
    place.low_km, place.high_km = perigee_km + min(fall_km, 0.0) - range_km, apogee_km + max(fall_km, 0.0)
    place.sma_km, place.eccentricity = pose.sma_km, pose.eccentricity
    # Two planes are tilted by the distance and by the speed across the track, at the most.
    slowest_m_per_s = speed_m_per_s(pose.sma_km) * math.sqrt(perigee_km / apogee_km)
    place.tilt_rad = 1.05 * math.hypot(range_km / perigee_km, speed_gate_m_per_s(gate, pose.sma_km) / slowest_m_per_s)
    place.rad_per_day, place.node_rad_per_day = pose.latitude_rad_per_day, pose.node_rad_per_day
    place.speedup_rad_per_day2 = pose.speedup_rad_per_day2
    place.normal_x, place.normal_y, place.normal_z = pose.normal
    place.mean_x, place.mean_y, place.mean_z = mean_direction(pose)
    place.eager = eager


@kernel
def sort(places: Records, row_count: int, entries: Records, keys: Floats, slots: Ints, fill: Record) -> None:
    """Rebuild the entries from each row's place. `slots` says where a row's entry is."""
    row_keys, fill.used = np.empty(row_count), 0
    for row in range(row_count):
        row_keys[row], slots[row] = _key(places[row]) if places[row].row >= 0 else math.inf, -1
        fill.used += places[row].row >= 0
    fill.sorted = fill.used
    for slot, row in enumerate(ascending(row_keys)[: fill.used]):
        entries[slot], keys[slot], slots[row] = places[row], row_keys[row], slot


@kernel
def replace(places: Records, row: int, entries: Records, slots: Ints, fill: Record) -> None:
    """Strike out a row's entry and append its new one. The caller has made sure of room."""
    if slots[row] >= 0:
        entries[slots[row]].row = -1
    entries[fill.used], slots[row] = places[row], fill.used
    fill.used += 1


@kernel
def _may_meet(a: Record, b: Record, days: float, stay_days: float, range_km: float, anywhere: Bool) -> Bool:
    """The same whichever of the two asks, and free of trigonometry."""
    if b.row < 0 or b.row == a.row or a.low_km > b.high_km or b.low_km > a.high_km:
        return False
    turning = b.node_rad_per_day - a.node_rad_per_day
    drift = abs(b.rad_per_day - a.rad_per_day + turning * (a.normal_z + b.normal_z) / 2)
    bend = abs(b.speedup_rad_per_day2 - a.speedup_rad_per_day2) * days
    gate_rad = range_km * range_scale(max(a.sma_km, b.sma_km)) / min(a.sma_km, b.sma_km)
    if (drift - bend) * stay_days > 2.2 * gate_rad and not (a.eager or b.eager or anywhere):
        return False
    plane2 = (a.normal_x - b.normal_x) ** 2 + (a.normal_y - b.normal_y) ** 2 + (a.normal_z - b.normal_z) ** 2
    slack = min(abs(turning) * days, PRECESSION_SLACK_RAD) * math.sqrt(max(1 - (a.normal_z + b.normal_z) ** 2 / 4, 0))
    if plane2 > (min(a.tilt_rad, b.tilt_rad) + slack) ** 2:
        return False
    apart2 = (a.mean_x - b.mean_x) ** 2 + (a.mean_y - b.mean_y) ** 2 + (a.mean_z - b.mean_z) ** 2
    reach = gate_rad + math.sqrt(plane2) + 2.1 * (a.eccentricity + b.eccentricity) + (drift + bend / 2) * days
    return anywhere or apart2 <= reach * reach


@kernel
def _scan(
    place: Record, entries: Records, start: Int, end: Int, gate: Record, anywhere: Bool, out: Ints, count: Int
) -> Int:
    for slot in range(start, end):
        if _may_meet(place, entries[slot], 1 + gate.horizon_days, gate.stay_days, gate.range_km, anywhere):
            out[count] = entries[slot].row
            count += 1
    return count


@kernel
def has_company(place: Record, entries: Records, fill: Record, gate: Record) -> bool:
    """Whether any object is in an orbit like its own. It tries them one by one."""
    slot, days = 0, 1 + gate.horizon_days
    while slot < fill.used and not _may_meet(place, entries[slot], days, gate.stay_days, gate.range_km, np.bool_(True)):
        slot += 1
    return slot < fill.used


@kernel
def _first_from(keys: Floats, key: float) -> int:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low


@kernel
def candidates(
    place: Record, entries: Records, keys: Floats, fill: Record, gate: Record, anywhere: Bool, out: Ints
) -> Ints:
    """The rows that may pass the gate with this one, or with `anywhere` all in orbits like its own, in order of row.

    `out` is scratch space as long as the entries.
    """
    count = _scan(place, entries, fill.sorted, fill.used, gate, anywhere, out, np.int64(0))
    sin_i = math.sqrt(place.normal_x**2 + place.normal_y**2)
    chord = place.tilt_rad + PRECESSION_SLACK_RAD * min(sin_i + place.tilt_rad + PRECESSION_SLACK_RAD, 1.0)
    radius = 2 * math.asin(min(chord / 2, 1.0)) + 1e-3
    inclination = math.atan2(sin_i, place.normal_z)
    node = math.atan2(place.normal_y, place.normal_x) + math.pi
    around_pole = radius >= min(inclination, math.pi - inclination)
    width = math.pi if around_pole else math.asin(min(math.sin(radius) / sin_i, 1.0))
    keys = keys[: fill.sorted]
    for band in range(int(max(inclination - radius, 0.0) / BAND_RAD), int((inclination + radius) / BAND_RAD) + 1):
        base = band * BAND_STRIDE
        for turn in (0.0, -TWO_PI, TWO_PI):
            low, high = (turn - 0.5, turn + TWO_PI + 0.5) if around_pole else (node - width + turn, node + width + turn)
            if (turn != 0 and around_pole) or high < 0 or low > TWO_PI:
                continue
            start, end = _first_from(keys, base + max(low, -0.5)), _first_from(keys, base + min(high, TWO_PI + 0.5))
            count = _scan(place, entries, start, end, gate, anywhere, out, count)
    numbers = np.empty(count)
    for index in range(count):
        numbers[index] = out[index]
    rows = ascending(numbers)
    for place_in_order in range(count):
        rows[place_in_order] = out[rows[place_in_order]]
    return rows
