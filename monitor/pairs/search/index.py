"""A spatial index of orbit planes: objects sorted into cells, by band of inclination and then by node.

Two objects can meet slowly only if their planes nearly agree. Each object's entry depends on nothing but its newest set
and the UTC day, so what a query finds does not depend on when the index was last sorted, and it is never saved.
"""

import math

import numpy as np

from monitor.arrays import Bool, Int, Ints, Record, Records, kernel
from monitor.orbits.mean import TWO_PI, speed_m_per_s
from monitor.pairs.motion.relative import mean_direction, pose_at, range_scale
from monitor.pairs.search.records import has_position, speed_gate_m_per_s

BAND_RAD = math.radians(1.5)
BANDS = int(math.pi / BAND_RAD) + 2
OBJECTS_FOR_A_SECTOR, MOST_SECTORS = 64, 256  # of the node. Few objects get few, as each cell costs time in a sort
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
# Entries past `sorted` are scanned one by one.
FILL = np.dtype([("day", "f8"), ("sorted", "i8"), ("used", "i8"), ("sectors", "i8")])


@kernel
def capacity_for(rows: int) -> int:
    """Scanning the unsorted tail and sorting again cost about the same at this length."""
    return rows + 16 + 4 * int(math.sqrt(rows))


@kernel
def _cell(place: Record, sectors: int) -> int:
    band = int(math.acos(min(max(place.normal_z, -1.0), 1.0)) / BAND_RAD)
    return band * sectors + int((math.atan2(place.normal_y, place.normal_x) + math.pi) / TWO_PI * sectors) % sectors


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
def sort(places: Records, entries: Records, starts: Ints, slots: Ints, fill: Record) -> None:
    """A counting sort of the rows' places. `starts` says where a cell's entries begin, and `slots` where a row's is."""
    fill.sectors = min(len(places) // OBJECTS_FOR_A_SECTOR + 1, MOST_SECTORS)
    cells = BANDS * fill.sectors
    for cell in range(cells + 1):
        starts[cell] = 0
    for row in range(len(places)):
        slots[row] = _cell(places[row], fill.sectors) if places[row].row >= 0 else -1
        if slots[row] >= 0:
            starts[slots[row]] += 1
    for cell in range(cells):
        starts[cell + 1] += starts[cell]
    fill.sorted = fill.used = starts[cells]
    for row in range(len(places)):
        if slots[row] >= 0:
            starts[slots[row]] -= 1
            slots[row] = starts[slots[row]]
            entries[slots[row]] = places[row]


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
def _sort_rows(rows: Ints) -> None:
    """Shell's sort, since Numba takes seconds to compile NumPy's."""
    gap = len(rows)
    while gap > 1:
        gap = max(gap * 4 // 11, 1)
        for index in range(gap, len(rows)):
            moved, place = rows[index], index
            while place >= gap and rows[place - gap] > moved:
                rows[place], place = rows[place - gap], place - gap
            rows[place] = moved


@kernel
def candidates(
    place: Record, entries: Records, starts: Ints, fill: Record, gate: Record, anywhere: Bool, out: Ints
) -> Ints:
    """The rows that may pass the gate with this one, or with `anywhere` all in orbits like its own, in order of row.

    They lie in `out`, which must be as long as the entries.
    """
    count = _scan(place, entries, fill.sorted, fill.used, gate, anywhere, out, np.int64(0))
    sin_i = math.sqrt(place.normal_x**2 + place.normal_y**2)
    chord = place.tilt_rad + PRECESSION_SLACK_RAD * min(sin_i + place.tilt_rad + PRECESSION_SLACK_RAD, 1.0)
    radius = 2 * math.asin(min(chord / 2, 1.0)) + 1e-3
    inclination = math.atan2(sin_i, place.normal_z)
    node = math.atan2(place.normal_y, place.normal_x) + math.pi
    around_pole = radius >= min(inclination, math.pi - inclination)
    width = math.pi if around_pole else math.asin(min(math.sin(radius) / sin_i, 1.0))
    sectors = fill.sectors
    first = math.floor((node - width) / TWO_PI * sectors)
    span = min(math.floor((node + width) / TWO_PI * sectors) + 1 - first, sectors)
    first %= sectors
    lowest, highest = max(inclination - radius, 0.0), min(inclination + radius, math.pi)
    for band in range(int(lowest / BAND_RAD), int(highest / BAND_RAD) + 1):
        base = band * sectors
        for low, high in ((first, min(first + span, sectors)), (0, first + span - sectors)):  # before and past a turn
            if low < high and starts[base + low] < starts[base + high]:
                count = _scan(place, entries, starts[base + low], starts[base + high], gate, anywhere, out, count)
    _sort_rows(out[:count])
    return out[:count]
