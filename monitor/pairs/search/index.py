"""A spatial index of orbit planes: objects sorted into cells, by band of inclination and then by node.

Two objects can meet slowly only if their planes nearly agree. Each object's entry depends on nothing but its newest set
and the UTC day, so what a query finds does not depend on when the index was last sorted, and it is never saved.
"""

import math

import numpy as np
from numba import literal_unroll

from monitor.arrays import Bool, Int, Ints, Record, Records, allocating_kernel, brief_kernel, inner_kernel, kernel
from monitor.orbits.mean import TWO_PI, speed_m_per_s
from monitor.pairs.motion.relative import mean_direction, pose_at, range_scale
from monitor.pairs.search.records import has_position, speed_gate_m_per_s

BAND_RAD = math.radians(1.5)
BANDS = int(math.pi / BAND_RAD) + 2
OBJECTS_FOR_A_SECTOR, MOST_SECTORS = 64, 256  # of the node. Few objects get few, as each cell costs time in a sort
PRECESSION_SLACK_RAD = math.radians(1.5)  # how far two planes that will meet may be out of line at the start of the day

_SINGLES = (
    *("low_km", "high_km", "sma_km", "range_km", "eccentricity", "tilt_rad"),
    *("rad_per_day", "speedup_rad_per_day2", "node_rad_per_day"),
    *("normal_x", "normal_y", "normal_z", "mean_x", "mean_y", "mean_z"),
)
PLACE = np.dtype(
    [
        *[(name, "f4") for name in _SINGLES],
        ("row", "i4"),  # -1: has no position, or has been superseded
        ("eager", "?"),  # it has burned or is of special interest, so that even a quick pass matters
    ],
    align=True,
)
_FIELDS = (*_SINGLES, "row", "eager")
LANES = 16
# The index holds places field by field, so that the compiler can try a block of them at once.
BLOCK = np.dtype([(name, "f4" if name in _SINGLES else "i4", LANES) for name in _FIELDS], align=True)
_F = np.float32  # a plain number would make the sums double, and half as many would fit in a vector
# Entries past `sorted` are scanned one by one.
FILL = np.dtype([("day", "f8"), ("sorted", "i8"), ("used", "i8"), ("sectors", "i8")])


@brief_kernel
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
    place.sma_km, place.eccentricity, place.range_km = pose.sma_km, pose.eccentricity, range_km
    # Two planes are tilted by the distance and by the speed across the track, at the most.
    slowest_m_per_s = speed_m_per_s(pose.sma_km) * math.sqrt(perigee_km / apogee_km)
    place.tilt_rad = 1.05 * math.hypot(range_km / perigee_km, speed_gate_m_per_s(gate, pose.sma_km) / slowest_m_per_s)
    place.rad_per_day, place.node_rad_per_day = pose.latitude_rad_per_day, pose.node_rad_per_day
    place.speedup_rad_per_day2 = pose.speedup_rad_per_day2
    place.normal_x, place.normal_y, place.normal_z = pose.normal
    place.mean_x, place.mean_y, place.mean_z = mean_direction(pose)
    place.eager = eager


@kernel
def _enter(place: Record, block: Record, lane: int) -> None:
    for name in literal_unroll(_FIELDS):
        block[name][lane] = place[name]


@kernel
def sort(places: Records, blocks: Records, starts: Ints, slots: Ints, fill: Record) -> None:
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
            blocks[slots[row] // LANES].row[slots[row] % LANES] = row
    for slot in range(fill.used):
        block = blocks[slot // LANES]
        _enter(places[block.row[slot % LANES]], block, slot % LANES)


@kernel
def replace(places: Records, row: int, blocks: Records, slots: Ints, fill: Record) -> None:
    """Strike out a row's entry and append its new one. The caller has made sure of room."""
    if slots[row] >= 0:
        blocks[slots[row] // LANES].row[slots[row] % LANES] = -1
    _enter(places[row], blocks[fill.used // LANES], fill.used % LANES)
    slots[row], fill.used = fill.used, fill.used + 1


@kernel
def _length(x: np.float32, y: np.float32, z: np.float32) -> float:
    return math.sqrt(x * x + y * y + z * z)


@kernel
def _may_meet(a: Record, block: Record, gate: Record, anywhere: Bool) -> np.uint32:
    """A bit for each place of the block. The same whichever of two asks, and free of trigonometry and of branches."""
    days, stay_days, bits = _F(1 + gate.horizon_days), _F(gate.stay_days), np.uint32(0)
    for b in range(LANES):
        turning, cos_i = block.node_rad_per_day[b] - a.node_rad_per_day, (a.normal_z + block.normal_z[b]) * _F(0.5)
        drift = abs(block.rad_per_day[b] - a.rad_per_day + turning * cos_i)
        bend = abs(block.speedup_rad_per_day2[b] - a.speedup_rad_per_day2) * days
        gate_rad = max(a.range_km, block.range_km[b]) / min(a.sma_km, block.sma_km[b])
        stays = ((drift - bend) * stay_days <= _F(2.2) * gate_rad) | a.eager | (block.eager[b] != 0)

        plane = _length(a.normal_x - block.normal_x[b], a.normal_y - block.normal_y[b], a.normal_z - block.normal_z[b])
        slack = min(abs(turning) * days, _F(PRECESSION_SLACK_RAD)) * math.sqrt(max(_F(1) - cos_i * cos_i, _F(0)))
        is_alike = (a.low_km <= block.high_km[b]) & (block.low_km[b] <= a.high_km)
        is_alike &= plane <= min(a.tilt_rad, block.tilt_rad[b]) + slack

        apart = _length(a.mean_x - block.mean_x[b], a.mean_y - block.mean_y[b], a.mean_z - block.mean_z[b])
        reach = gate_rad + plane + _F(2.1) * (a.eccentricity + block.eccentricity[b]) + (drift + bend * _F(0.5)) * days
        bits |= np.uint32(is_alike & (anywhere | (stays & (apart <= reach)))) << np.uint32(b)
    return bits


@inner_kernel
def _scan(
    place: Record, blocks: Records, start: Int, end: Int, gate: Record, anywhere: Bool, out: Ints, count: Int
) -> Int:
    for number in range(start // LANES, (end + LANES - 1) // LANES):
        bits = _may_meet(place, blocks[number], gate, anywhere)
        for lane in range(LANES if bits else 0):
            row = blocks[number].row[lane]
            if bits >> lane & 1 and start <= number * LANES + lane < end and row >= 0 and row != place.row:
                out[count] = row
                count += 1
    return count


@kernel
def sort_rows(rows: Ints) -> None:
    """Shell's sort, since Numba takes seconds to compile NumPy's."""
    gap = len(rows)
    while gap > 1:
        gap = max(gap * 4 // 11, 1)
        for index in range(gap, len(rows)):
            moved, place = rows[index], index
            while place >= gap and rows[place - gap] > moved:
                rows[place], place = rows[place - gap], place - gap
            rows[place] = moved


@allocating_kernel
def candidates(
    place: Record, blocks: Records, starts: Ints, fill: Record, gate: Record, anywhere: Bool, out: Ints
) -> Ints:
    """The rows that may pass the gate with this one, or with `anywhere` all in orbits like its own, in no order.

    They lie in `out`, which must be as long as the places.
    """
    count = _scan(place, blocks, fill.sorted, fill.used, gate, anywhere, out, np.int64(0))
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
                count = _scan(place, blocks, starts[base + low], starts[base + high], gate, anywhere, out, count)
    return out[:count]
