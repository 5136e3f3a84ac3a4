"""A filter, understood against the archive's objects and today's fleets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Literal, Protocol, Self

import numpy as np

from schemas.catalog import UNIDENTIFIED
from schemas.errors import UserError
from schemas.names import names_object, object_name, owner_codes, owner_name
from schemas.settings.alerts import FilterSettings
from schemas.settings.fleets import Fleet
from stream.archive.reader import CatalogObject
from stream.archive.searching import NameIndex

SUGGESTIONS = 4


class Catalog(Protocol):
    """As much of an archive as a filter is checked against."""

    def objects(self) -> list[CatalogObject]: ...

    def fleets(self) -> dict[str, Fleet]: ...


class NotUnderstood(UserError):
    """A filter names something that the archive does not know, so an empty list would be a false all-clear."""


@dataclass(frozen=True, slots=True)
class Criterion:
    """One field of a filter. Any of its values will do."""

    field: Literal["object", "owner", "fleet"]
    values: tuple[str, ...]  # objects as typed, owners as codes, fleets as the settings spell them
    norad_ids: frozenset[int]

    def fits(self, data: Mapping[str, Any]) -> bool:
        """Also by what the message says, as its object may be newer than this look at the archive."""
        if any(named["norad_id"] in self.norad_ids for named in data["objects"]):
            return True
        if self.field == "fleet":
            return not set(self.values).isdisjoint(data["fleets"])
        if self.field == "owner":
            group = data["group"] if data.get("dimension") == "owner" else None
            return not set(self.values).isdisjoint([group, *(named.get("owner") for named in data["objects"])])
        return any(
            names_object(text, named["norad_id"], named["name"], named.get("designator"))
            for text in self.values
            for named in data["objects"]
        )


@dataclass(frozen=True, slots=True)
class Selection:
    wanted: FilterSettings
    criteria: tuple[Criterion, ...] = ()
    understood: tuple[str, ...] = ()

    @classmethod
    def of(cls, archive: Catalog, wanted: FilterSettings, fleets: Mapping[str, Fleet] | None = None) -> Self:
        """`fleets` adds to those that the monitor last ran with."""
        objects = archive.objects() if wanted.objects or wanted.owners or wanted.fleets else []
        all_fleets = {**archive.fleets(), **(fleets or {})}
        fields: dict[Literal["object", "owner", "fleet"], list[_Meaning]] = {
            "object": [_object_meaning(objects, text) for text in wanted.objects],
            "owner": [_owner_meaning(objects, text) for text in wanted.owners],
            "fleet": [_fleet_meaning(objects, text, all_fleets) for text in wanted.fleets],
        }
        criteria = tuple(
            Criterion(
                field,
                tuple(value for meaning in meanings for value in meaning.values),
                frozenset(about.norad_id for meaning in meanings for about in meaning.members),
            )
            for field, meanings in fields.items()
            if meanings
        )
        return cls(wanted, criteria, tuple(meaning.words for meanings in fields.values() for meaning in meanings))

    @property
    def norad_ids(self) -> frozenset[int] | None:
        """The objects that fit every field; None if no field narrows them."""
        return frozenset.intersection(*(each.norad_ids for each in self.criteria)) if self.criteria else None

    def matches(self, message: Mapping[str, Any]) -> bool:
        """By type, objects, owners and fleets. Severity is the caller's to judge, from the event's past."""
        if self.wanted.types and message["type"].split(".")[1] not in self.wanted.types:
            return False
        return all(criterion.fits(message["data"]) for criterion in self.criteria)


def fleet_members(fleet: Fleet, objects: Sequence[CatalogObject]) -> list[CatalogObject]:
    from monitor.catalog.directory import fleet_matches  # loads Numba, which `tail` seldom needs

    norad_ids = np.array([about.norad_id for about in objects], np.int64)
    designators, names = [about.designator.encode() for about in objects], [about.name.encode() for about in objects]
    is_member = np.zeros(len(objects), bool)
    for _, matches in fleet_matches(fleet, norad_ids, designators, names):
        is_member |= matches
    return [objects[index] for index in np.flatnonzero(is_member).tolist()]


@dataclass(frozen=True, slots=True)
class _Meaning:
    values: Sequence[str]
    members: Sequence[CatalogObject]
    words: str


def _object_meaning(objects: Sequence[CatalogObject], text: str) -> _Meaning:
    typed = object_name(text)
    members = [about for about in objects if typed.fits(about.norad_id, about.name, about.designator)]
    if not members:
        close = NameIndex(objects, {}).search(text).objects
        raise NotUnderstood(f"No object is known as “{text}”.{_suggestion(about.name for about in close)}")
    listed = ", ".join(f"{about.name} ({about.norad_id})".lstrip() for about in members[:3])
    return _Meaning([text], members, f"Object “{text}” is {listed}{_more(len(members) - 3)}.")


def _owner_meaning(objects: Sequence[CatalogObject], text: str) -> _Meaning:
    present = {about.owner for about in objects} - {""}
    if not present:
        raise NotUnderstood(f"No object's owner is known, so none is “{text}”. Give the monitor a --satcat file.")
    if text.strip().casefold() == UNIDENTIFIED:
        members = [about for about in objects if not about.owner]
        return _Meaning([UNIDENTIFIED], members, f"Owner “{text}” is {_count(members)} with no owner in SATCAT.")
    codes = [code] if (code := text.strip().upper()) in present else owner_codes(text)
    if not codes:
        close = _closest(text, [*present, *map(owner_name, present)])
        raise NotUnderstood(f"No owner is known as “{text}”.{_suggestion(close)} Give a country or a SATCAT code.")
    members = [about for about in objects if about.owner in codes]
    meant = " or ".join(code if owner_name(code) == code else f"{owner_name(code)} ({code})" for code in codes)
    return _Meaning(codes, members, f"Owner “{text}” is {meant}, with {_count(members)}.")


def _fleet_meaning(objects: Sequence[CatalogObject], text: str, fleets: Mapping[str, Fleet]) -> _Meaning:
    names = [name for name in fleets if name.casefold().split() == text.casefold().split()]
    if not names:
        others = f"The fleets are {', '.join(sorted(fleets))}." if fleets else "The settings name no fleet."
        raise NotUnderstood(f"No fleet is known as “{text}”. {others}")
    members = [about for name in names for about in fleet_members(fleets[name], objects)]
    return _Meaning(names, members, f"Fleet “{names[0]}” has {_count(members)}.")


def _closest(text: str, choices: Iterable[str]) -> list[str]:
    by_lower_case = {choice.casefold(): choice for choice in sorted(choices)}
    return [by_lower_case[each] for each in get_close_matches(text.casefold(), by_lower_case, SUGGESTIONS)]


def _suggestion(names: Iterable[str]) -> str:
    some = list(dict.fromkeys(names))[:SUGGESTIONS]
    return f" Did you mean {' or '.join(some)}?" if some else ""


def _count(members: Sequence[CatalogObject]) -> str:
    return f"{len(members):,} object{'s' * (len(members) != 1)}"


def _more(count: int) -> str:
    return f" and {count:,} more" if count > 0 else ""
