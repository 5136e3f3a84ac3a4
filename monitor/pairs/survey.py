"""The facts about some pairs at one moment, as arrays, and as the values that rules and PairWatch read."""

from collections.abc import Container, Sequence

import numpy as np

from monitor.arrays import Ints, Records
from monitor.catalog.directory import Directory
from monitor.cores import in_parts
from monitor.models.course_channels import SETTING
from monitor.pairs.course import COURSE_POINT, POINTS, trace_courses
from monitor.pairs.encounters import ENCOUNTER_FACTS, THRUST_FACTS, Encounter, Thrust, read_encounters
from monitor.pairs.meetings import Rows
from monitor.pairs.relation import Relation, relations
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.pairs.search.rivals import Rivals

PART_PAIRS = 128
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
        self.encounters, self.thrusts = np.empty((len(pairs), ENCOUNTER_FACTS)), np.empty((len(pairs), 2, THRUST_FACTS))
        in_parts(self._read, len(pairs), PART_PAIRS)
        self.in_constellation = self.catalog.entries["in_constellation"][pairs]

    def rows(self, place: int) -> Rows:
        return self.pairs.item(place, 0), self.pairs.item(place, 1)

    def encounter(self, place: int) -> Encounter:
        return Encounter._make(self.encounters[place].tolist())

    def both_thrusts(self, place: int) -> tuple[Thrust, Thrust]:
        first, second = self.thrusts[place].tolist()
        return Thrust._make(first), Thrust._make(second)

    def courses(self, places: Sequence[int]) -> Records:  # (places, POINTS) of COURSE_POINT
        courses = np.zeros((len(places), POINTS), COURSE_POINT)
        trace_courses(self.pairs[list(places)], self.catalog.objects, self.catalog.windows, self.now_day, courses)
        return courses

    def relations(self, places: Sequence[int]) -> list[Relation]:
        pairs = self.pairs[list(places)]
        return relations(pairs, self.catalog, self._near.searched, self._directory, self._expected, self.now_day)

    def batch_size(self, place: int) -> int:
        return self._directory.batch_size(*self.rows(place))

    def rivals(self, places: Sequence[int]) -> list[tuple[Rivals, Rivals]]:
        """Not those of a constellation's member beside an outsider: they are many, and its burns explain nothing."""
        pairs, members = self.pairs[list(places)], self.in_constellation[list(places)]
        is_counted = members <= members[:, ::-1]
        counts = np.zeros((len(pairs), 2, len(UNCOUNTED)), np.int64)
        counts[is_counted] = self._near.rivals(np.stack([pairs, pairs[:, ::-1]], axis=1)[is_counted])
        return [(Rivals._make(first), Rivals._make(second)) for first, second in counts.tolist()]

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
        return np.array([*map(self.setting, places, self.relations(places), self.rivals(places))], SETTING)

    def _read(self, start: int, end: int) -> None:
        courses = np.zeros((end - start, POINTS), COURSE_POINT)
        filled = courses, self.encounters[start:end], self.thrusts[start:end]
        read_encounters(self.pairs[start:end], self.catalog, self._near.gate, self.now_day, *filled)
