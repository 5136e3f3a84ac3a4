"""Who each tracked object is: its name, owner, mission, launch, constellation and fleets."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from zlib import crc32

import numpy as np

from monitor.arrays import Bools, Floats, Ints, Records, State, brief_kernel, grown
from monitor.catalog.constellations import in_constellations
from monitor.catalog.records import CATALOGED_WITHIN_DAYS, TRACK, Admission
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import ORBIT, REGIMES
from monitor.orbits.propagation import sets_from_orbits
from monitor.output import Json
from monitor.restoring import by_field_name, row_reader
from schemas.catalog import MISSION_ROW, SATCAT_ROW, MissionRows, SatcatRows
from schemas.elsets import ELSET, PROVIDER_NAMES, ElementSets
from schemas.settings.fleets import Fleet

ENTRY = np.dtype(
    [
        ("launch_day", "f8"),  # NaN if unknown
        ("launch", "i8"),  # equal for the pieces of one launch; 0 if unknown
        ("family", "i8"),  # equal for names with one stem, as in a constellation; 0 if unnamed
        ("fleets", "i8"),  # a bit for each fleet, in the order of their names
        ("protected", "?"),
        ("quiet_own_activity", "?"),  # in a protected fleet that did not ask to hear of its own burns
        ("watched", "?"),
        ("in_constellation", "?"),  # as of the last day that ended
        ("object_type", "u1"),
        ("name", ELSET["name"]),
        ("designator", ELSET["designator"]),
        ("owner", SATCAT_ROW["owner"]),
        ("mission", MISSION_ROW["mission"]),
    ],
    align=True,
)

_read_track = row_reader(TRACK, ("norad_id", "regime", "sets", "first_day"))
_read_set, _read_entry = row_reader(ORBIT, ("provider", "epoch_day")), row_reader(ENTRY, ("designator", "owner"))
_LABELS = ("name", "designator")
_NONE = np.zeros(0, np.int64)
_STEM = re.compile(rb"[A-Z]{2,}")
_PLACEHOLDER_STEMS = {b"OBJECT", b"TBA", b"UNKNOWN"}


def _upserted(table: Records, rows: Records) -> Records:
    """Sorted by catalog number; the last row given for a number wins."""
    joined = np.concatenate([table, rows])[::-1]
    return joined[np.unique(joined["norad_id"], return_index=True)[1]]


def _lookup(table: Records, norad_ids: Ints) -> tuple[Records, Ints]:
    """The table's rows for the numbers that it has, and where those stand among `norad_ids`."""
    numbers = table["norad_id"]
    places = np.searchsorted(numbers, norad_ids.astype(numbers.dtype))
    found = np.flatnonzero(places < len(numbers))
    found = found[numbers[places[found]] == norad_ids[found]]
    return table[places[found]], found


def family_of(name: bytes) -> int:
    stem = _STEM.search(name.upper())
    return crc32(stem[0]) + 1 if stem and stem[0] not in _PLACEHOLDER_STEMS else 0


def _matching(texts: Iterable[bytes], pattern: str) -> list[bool]:
    return [fnmatchcase(text.decode().upper(), pattern.strip().upper()) for text in texts]


def fleet_matches(
    fleet: Fleet, norad_ids: Ints, designators: Iterable[bytes], names: Iterable[bytes]
) -> Iterable[tuple[str, Bools]]:
    """Each entry of the fleet, and which of the objects it names."""
    for norad_id in fleet.norad_ids:
        yield f"catalog number {norad_id}", norad_ids == norad_id
    for field, texts, patterns in (("designator", designators, fleet.designators), ("name", names, fleet.names)):
        for pattern in patterns:
            yield f"{field} {pattern!r}", np.array(_matching(texts, pattern), bool)


@brief_kernel
def _flying_since_day(objects: Records, entries: Records, row: int) -> float:
    """Its launch, or its first set if it is new to the catalog and may be newly launched; else minus infinity."""
    track, launch_day = objects[row], entries[row].launch_day
    is_fresh = track.is_newcomer and not launch_day < track.new_day - CATALOGED_WITHIN_DAYS
    return track.new_day if is_fresh else -np.inf if np.isnan(launch_day) else launch_day


@brief_kernel
def _flying_since_days(objects: Records, entries: Records, days: Floats) -> None:
    for row in range(len(days)):
        days[row] = _flying_since_day(objects, entries, row)


class Directory:
    def __init__(self, tracks: Tracks, fleets: dict[str, Fleet]) -> None:
        self._tracks = tracks
        self._satcat = np.zeros(0, SATCAT_ROW)
        self._missions = np.zeros(0, MISSION_ROW)
        self.entries = np.zeros(0, ENTRY)
        self.configure(fleets)

    def configure(self, fleets: dict[str, Fleet]) -> None:
        self.fleets = dict(sorted(fleets.items()))
        self._derive(self._tracks.rows_in_use())

    def describe(self, satcat: SatcatRows | None, missions: MissionRows | None) -> None:
        if satcat is not None:
            self._satcat = _upserted(self._satcat, satcat)
        if missions is not None:
            self._missions = _upserted(self._missions, missions)
        self._derive(self._tracks.rows_in_use())

    def start(self, rows: Ints) -> None:
        self.entries = grown(self.entries, len(self._tracks.objects))
        self.entries[rows] = np.zeros(1, ENTRY)
        self._derive(rows)

    def find_changes(self, sets: ElementSets, outcomes: Records) -> Ints:
        """The screened sets that bring a new name or designator. One that brings both is marked as another object's."""
        rows = outcomes["row"]
        names, designators = self.entries["name"][rows].tobytes(), self.entries["designator"][rows].tobytes()
        if names == sets["name"].tobytes() and designators == sets["designator"].tobytes():
            return _NONE
        taken = np.flatnonzero(outcomes["admission"] <= Admission.REISSUED)
        rows, differs, replaces = rows[taken], [], []
        follows = np.append(False, np.diff(rows) == 0)[: len(rows)]  # an object's sets lie side by side
        for field in _LABELS:
            given = sets[field][taken]
            before = np.where(follows, np.roll(given, 1), self.entries[field][rows])
            differs.append((before != given) & (given != b""))
            replaces.append(differs[-1] & (before != b""))
        outcomes["is_another_object"][taken] = replaces[0] & replaces[1]
        return taken[differs[0] | differs[1]]

    def rename(self, sets: ElementSets, rows: Ints) -> None:
        for field in _LABELS:
            is_given = sets[field] != b""
            self.entries[field][rows[is_given]] = sets[field][is_given]
        self._derive(np.unique(rows))

    def mark_constellations(self) -> None:
        self.entries["in_constellation"][: self._tracks.row_count] = in_constellations(self._tracks, self.entries)

    def batch_size(self, row: int, other: int) -> int:
        """How many objects share both the launch and the family of these two, if they do themselves."""
        launch, families = self.launches[row], self.entries["family"]
        if not launch or launch != self.launches[other] or families[row] != families[other]:
            return 0
        return int(np.count_nonzero(families[np.flatnonzero(self.launches == launch)] == families[row]))

    def flying_since_day(self, row: int) -> float:
        return _flying_since_day(self._tracks.objects, self.entries, row)

    def flying_since_days(self) -> Floats:  # (rows,)
        _flying_since_days(self._tracks.objects, self.entries, days := np.empty(self._tracks.row_count))
        return days

    def fleet_names(self, mask: int) -> list[str]:
        return [name for bit, name in enumerate(self.fleets) if mask >> bit & 1]

    def fleets_of(self, rows: Sequence[int]) -> list[str]:
        if not self.fleets:
            return []
        return self.fleet_names(int(np.bitwise_or.reduce(self.entries["fleets"][list(rows)])))

    def unmatched_fleet_entries(self) -> list[str]:
        rows = self._tracks.rows_in_use()
        return [
            f"fleet {name}: {entry} matches no object"
            for name, fleet in self.fleets.items()
            for entry, matches in self._matches(fleet, rows)
            if not matches.any()
        ]

    def name_of(self, row: int) -> str:
        return self.entries["name"].item(row).decode() or f"object {self._tracks.objects['norad_id'][row]}"

    def named_object(self, row: int, now_day: float) -> Json:
        norad_id, regime, sets, first_day = _read_track(self._tracks.objects, row)
        provider, epoch_day = _read_set(self._tracks.latest, row)
        designator, owner = _read_entry(self.entries, row)
        return {
            "norad_id": norad_id,
            "name": self.name_of(row),
            "designator": designator.rstrip(b"\0").decode() or None,
            "owner": owner.rstrip(b"\0").decode() or None,
            "regime": REGIMES[regime],
            "provider": PROVIDER_NAMES[provider],
            "set_age_h": round((now_day - epoch_day) * 24, 1),
            "history_sets": sets,
            "history_days": round(max(epoch_day - first_day, 0), 1),
        }

    def sets_of(self, row: int) -> ElementSets:
        sets = sets_from_orbits(self._tracks.window(row, with_disproved=True))
        sets["norad_id"] = self._tracks.objects["norad_id"][row]
        sets["name"], sets["designator"] = self.entries["name"][row], self.entries["designator"][row]
        return sets

    def snapshot(self) -> State:
        return {"entries": self.entries[: self._tracks.row_count], "satcat": self._satcat, "missions": self._missions}

    def restore(self, state: State) -> None:
        self.entries = by_field_name(state["entries"], ENTRY)
        self._satcat, self._missions = state["satcat"], state["missions"]
        self._derive(self._tracks.rows_in_use())

    def _matches(self, fleet: Fleet, rows: Ints) -> Iterable[tuple[str, Bools]]:
        texts = (self.entries[field][rows] for field in ("designator", "name"))
        return fleet_matches(fleet, self._tracks.objects["norad_id"][rows], *texts)

    def _derive(self, rows: Ints) -> None:
        entries = self.entries[rows]
        norad_ids = self._tracks.objects["norad_id"][rows]
        entries["launch_day"] = np.nan
        satcat, found = _lookup(self._satcat, norad_ids)
        for field in ("owner", "object_type", "launch_day"):
            entries[field][found] = satcat[field]
        for field in ("name", "designator"):
            entries[field][found] = np.where(entries[field][found] == b"", satcat[field], entries[field][found])
        missions, found = _lookup(self._missions, norad_ids)
        entries["mission"][found] = missions["mission"]
        entries["launch"] = [crc32(text[:8]) + 1 if text else 0 for text in entries["designator"]]
        entries["family"] = [family_of(name) for name in entries["name"]]
        entries["fleets"] = entries["protected"] = entries["watched"] = entries["quiet_own_activity"] = 0
        self.entries[rows] = entries
        self.launches = self.entries["launch"][: self._tracks.row_count].copy()  # side by side, for kernels to scan
        for bit, fleet in enumerate(self.fleets.values()):
            for _, matches in self._matches(fleet, rows):
                members = rows[matches]
                self.entries["fleets"][members] |= 1 << bit
                self.entries["protected"][members] |= fleet.protected
                self.entries["watched"][members] |= fleet.watched
                self.entries["quiet_own_activity"][members] |= fleet.protected and not fleet.warn_on_own_activity
