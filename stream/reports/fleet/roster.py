"""Which archived objects are in which group."""

from difflib import get_close_matches
from functools import cached_property
from typing import get_args

import numpy as np

from monitor.arrays import Bools, Ints, Records
from monitor.catalog.directory import family_of, fleet_matches
from monitor.orbits.mean import REGIMES
from monitor.rates.groups import Group
from schemas.catalog import UNIDENTIFIED
from schemas.errors import UserError
from schemas.messages.rates import Dimension
from schemas.settings.fleets import Fleet
from stream.archive.reader import Archive, CatalogObject

DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
LISTED_GROUPS = 12


class Roster:
    """Objects by catalog number. Owners, missions and fleets are today's; a regime is that of each day."""

    def __init__(self, archive: Archive, fleets: dict[str, Fleet] | None = None) -> None:
        """`fleets` adds to those that the monitor last ran with."""
        known = sorted(archive.objects(), key=lambda about: about.norad_id)
        # The last place stands for any object that the archive no longer names.
        self.objects = [*known, CatalogObject(0, "objects no longer named")]
        self.norad_ids = np.array([about.norad_id for about in self.objects], np.int64)
        self._fleets = archive.fleets() | (fleets or {})
        self._in_fleet: dict[str, Bools] = {}

    @cached_property
    def owners(self) -> tuple[list[str], Ints]:
        """The distinct names, and each object's index into them."""
        return _coded([about.owner for about in self.objects])

    @cached_property
    def missions(self) -> tuple[list[str], Ints]:
        return _coded([about.mission for about in self.objects])

    @cached_property
    def families(self) -> Ints:
        return np.array([family_of(about.name.encode()) for about in self.objects], np.int64)

    def groups(self) -> list[Group]:
        names = sorted(self._fleets), self.owners[0], self.missions[0], REGIMES
        return [Group(dimension, name) for dimension, some in zip(DIMENSIONS, names, strict=True) for name in some]

    def places(self, days: Records) -> Ints:
        """Where each object-day's object is in `objects`."""
        places = np.searchsorted(self.norad_ids[:-1], days["norad_id"])
        return np.where(self.norad_ids[places] == days["norad_id"], places, len(self.objects) - 1)

    def within(self, group: Group | None, days: Records, places: Ints) -> Bools:
        """Which object-days belong to the group; with None, all."""
        if group is None:
            return np.ones(len(days), bool)
        if group.dimension == "regime":
            return days["regime"] == REGIMES.index(group.name)
        if group.dimension == "fleet":
            return self._fleet_members(group.name)[places]
        names, codes = self.owners if group.dimension == "owner" else self.missions
        return codes[places] == (names.index(group.name) if group.name in names else -1)

    def find(self, text: str) -> Group:
        """`owner:US`, or a name alone where only one group has it, in any letter case."""
        groups = self.groups()
        typed = ":".join(part.strip() for part in text.replace("=", ":", 1).split(":", 1)).casefold()
        exact = [group for group in groups if group.subject == text]
        found = exact or [g for g in groups if typed in (g.subject.casefold(), g.name.casefold())]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"{text!r} could mean {' or '.join(group.subject for group in found)}. Name one of them.")
        subjects = {group.subject.casefold(): group.subject for group in groups}
        close = (
            get_close_matches(typed, subjects, LISTED_GROUPS, cutoff=0) if len(subjects) > LISTED_GROUPS else subjects
        )
        raise UserError(
            f"The state has no group {text!r}. It has, for example: {', '.join(subjects[key] for key in close)}. "
            "Owners come from --satcat, mission classes from --missions, and fleets from the settings."
        )

    def _fleet_members(self, name: str) -> Bools:
        if name not in self._in_fleet:
            members = self._in_fleet[name] = np.zeros(len(self.objects), bool)
            designators = [about.designator.encode() for about in self.objects]
            names = [about.name.encode() for about in self.objects]
            for _, matches in fleet_matches(self._fleets.get(name, Fleet()), self.norad_ids, designators, names):
                members[:-1] |= matches[:-1]
        return self._in_fleet[name]


def _coded(labels: list[str]) -> tuple[list[str], Ints]:
    names = sorted({label or UNIDENTIFIED for label in set(labels)})
    codes = {name: code for code, name in enumerate(names)}
    return names, np.array([codes[label or UNIDENTIFIED] for label in labels], np.int64)
