"""The facts about some pairs at one moment, as arrays, and as the values that rules and PairWatch read."""

from collections.abc import Container, Sequence

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.directory import Directory
from monitor.models.course_channels import SETTING
from monitor.pairs.course import COURSE_POINT, POINTS
from monitor.pairs.encounters import Encounter, Rivals, Thrust, count_rivals, read_encounters
from monitor.pairs.meetings import Rows
from monitor.pairs.relation import Relation, relations
from monitor.pairs.search.neighborhood import Neighborhood

UNCOUNTED = Rivals(0, 0, 0)


class Survey:
    """A place is a pair's position in `pairs`. What is dear is worked out only for the places asked for."""

    def __init__(
        self,
        pairs: Ints,  # (pairs, 2) of rows, in order of catalog number
        near: Neighborhood,
        directory: Directory,
        expected: Container[tuple[int, ...]] = (),
    ) -> None:
        self.pairs, self.catalog, self.now_day = pairs, near.catalog, near.now_day
        self._near, self._directory, self._expected = near, directory, expected
        self.courses = np.zeros((len(pairs), POINTS), COURSE_POINT)
        self.encounters, self.thrusts = read_encounters(pairs, self.catalog, near.gate, self.now_day, self.courses)
        self.in_constellation = self.catalog.entries["in_constellation"][pairs]
        self._rows = [(row, other) for row, other in pairs.tolist()]
        self._in_like_orbits: dict[int, Ints] = {}

    def rows(self, place: int) -> Rows:
        return self._rows[place]

    def encounter(self, place: int) -> Encounter:
        return Encounter._make(self.encounters[place].tolist())

    def both_thrusts(self, place: int) -> tuple[Thrust, Thrust]:
        first, second = self.thrusts[place].tolist()
        return Thrust._make(first), Thrust._make(second)

    def relations(self, places: Sequence[int]) -> list[Relation]:
        pairs = self.pairs[list(places)]
        return relations(pairs, self.catalog, self._near.searched, self._directory, self._expected, self.now_day)

    def rivals(self, place: int) -> tuple[Rivals, Rivals]:
        """Not those of a constellation's member beside an outsider: they are many, and its burns explain nothing."""
        (row, other), (first, second) = self._rows[place], self.in_constellation[place].tolist()
        return (
            UNCOUNTED if first > second else self._rivals_of(row, other),
            UNCOUNTED if second > first else self._rivals_of(other, row),
        )

    def setting(self, place: int, relation: Relation, rivals: tuple[Rivals, Rivals]) -> tuple[object, ...]:
        """A row of SETTING."""
        pair, crowd = self.encounter(place), max(rivals[0].crowd, rivals[1].crowd)
        return (
            pair.sma_km,
            pair.eccentricity,
            crowd,
            relation.launch_age_days,
            relation.launch,
            relation.in_constellation,
        )

    def settings(self, places: Sequence[int]) -> Records:  # (places,) of SETTING
        related = zip(places, self.relations(places), strict=True)
        return np.array([self.setting(place, relation, self.rivals(place)) for place, relation in related], SETTING)

    def _rivals_of(self, row: int, other: int) -> Rivals:
        if row not in self._in_like_orbits:
            self._in_like_orbits[row] = self._near.in_like_orbits(row)
        return count_rivals(row, other, self._in_like_orbits[row], self.catalog.latest, self.now_day)
