"""Which groups each object belongs to."""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Floats, Ints, grown
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.orbits.mean import LEO, REGIMES
from schemas.catalog import UNIDENTIFIED
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.rates import Dimension

LOW_SHELL_EDGES_KM = (400, 500, 600, 800, 1100)
SHELLS = len(REGIMES) + len(LOW_SHELL_EDGES_KM)
MOST_PEERS_OF_A_CONSTELLATION = 50
NO_ONES_NAMES = (UNIDENTIFIED, "TBD", "UNK")  # what a catalog says when it does not know
_LABELED: tuple[Dimension, ...] = ("owner", "mission")


class Group(NamedTuple):
    dimension: Dimension
    name: str

    @property
    def subject(self) -> str:
        return f"{self.dimension}:{self.name}"

    @property
    def is_fleet(self) -> bool:
        return self.dimension == "fleet"

    @property
    def can_act(self) -> bool:
        """Objects that share only a gap in the catalog do not behave as one."""
        return self.is_fleet or self.name not in NO_ONES_NAMES


def shells_of(regimes: Ints, altitude_km: Floats) -> Ints:
    """Objects of one shell are at similar heights: a regime, or a layer of low orbit."""
    layer = np.searchsorted(LOW_SHELL_EDGES_KM, altitude_km)
    return np.where((regimes == LEO) & (layer > 0), len(REGIMES) - 1 + layer, regimes).astype(np.int64)


def peer_weights(families: Ints, in_constellation: Bools) -> Floats:
    """A constellation is one operator's doing, and would drown out all the other witnesses."""
    weights = np.ones(len(families))
    if len(members := families[in_constellation]) > MOST_PEERS_OF_A_CONSTELLATION:
        _, inverse, sizes = np.unique(members, return_inverse=True, return_counts=True)
        weights[in_constellation] = np.minimum(MOST_PEERS_OF_A_CONSTELLATION / sizes[inverse], 1)
    return weights


class Membership:
    """Numbers for groups. They follow the order in which groups were met, so nothing may depend on them."""

    def __init__(self, tracks: Tracks, directory: Directory) -> None:
        self._tracks, self._directory = tracks, directory
        self._numbers = {Group("regime", regime): number for number, regime in enumerate(REGIMES)}
        self._labels = {field: np.zeros(0, directory.entries.dtype[field]) for field in _LABELED}
        self.numbers = np.zeros((0, 1 + len(_LABELED)), np.int64)  # of each row's regime, owner and mission
        self.refresh()

    def refresh(self) -> None:
        count, known = self._tracks.row_count, len(self.numbers)
        self.numbers = grown(self.numbers, count)[:count]
        self.numbers[:, 0] = self._tracks.objects["regime"][:count]
        for column, field in enumerate(_LABELED, 1):
            labels = self._directory.entries[field][:count]
            if labels.tobytes() != self._labels[field].tobytes():  # far quicker than comparing text
                changed = np.append(np.flatnonzero(labels[:known] != self._labels[field]), np.arange(known, count))
                names, inverse = np.unique(labels[changed], return_inverse=True)
                numbers = [self.number_of(Group(field, name.decode() or UNIDENTIFIED)) for name in names]
                self.numbers[changed, column] = np.array(numbers)[inverse]
                self._labels[field] = labels.copy()
        self.fleet_numbers = np.array(
            [self.number_of(Group("fleet", name)) for name in self._directory.fleets], np.int64
        )
        is_tracked = self._tracks.objects["norad_id"][:count] != 0
        self.fleet_masks = self._directory.entries["fleets"][:count].copy()
        self.shells = shells_of(self.numbers[:, 0], self._tracks.latest["sma_km"][:count] - EARTH_RADIUS_KM)
        entries = self._directory.entries[:count]
        self.peer_weights = peer_weights(entries["family"], entries["in_constellation"] & is_tracked)
        self.groups = list(self._numbers)

    def rows_of(self, number: int) -> Ints:
        bits = np.flatnonzero(self.fleet_numbers == number)
        if len(bits):
            return np.flatnonzero(self.fleet_masks >> bits[0] & 1)
        return np.flatnonzero(self.numbers.ravel() == number) // self.numbers.shape[1]

    def number_of(self, group: Group) -> int:
        return self._numbers.setdefault(group, len(self._numbers))
