"""Which event messages a reader gets: `tail` and the receivers decide alike."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from schemas.messages.tags import SEVERITY_RANK, WARNING
from schemas.names import object_name, owner_codes
from schemas.settings.alerts import FilterSettings
from schemas.settings.fleets import Fleet
from stream.alerts.drill import is_for
from stream.alerts.lines import is_ended
from stream.alerts.outbox import Json
from stream.archive.reader import CatalogObject
from stream.archive.selection import Catalog, Criterion, Selection


class KnownObjects:
    """A `Catalog` that needs no archive."""

    def __init__(self, objects: list[CatalogObject], fleets: dict[str, Fleet]) -> None:
        self._objects, self._fleets = objects, fleets

    def objects(self) -> list[CatalogObject]:
        return self._objects

    def fleets(self) -> dict[str, Fleet]:
        return self._fleets


def understand(catalog: Catalog, wanted: FilterSettings, fleets: Mapping[str, Fleet], may_wait: bool) -> Selection:
    """Refuses what the catalog does not know. A number may be still to come, in a list or if the reader waits."""
    objects = catalog.objects()
    if not objects and (wanted.objects or wanted.owners or wanted.fleets):
        by_names = selection_by_names(wanted, {**catalog.fleets(), **fleets})
        return replace(by_names, understood=("The monitor has no objects yet, so the filter's names are not checked.",))
    numbers = [number for text in wanted.objects if (number := object_name(text).norad_id) is not None]
    unseen = set(numbers) - {about.norad_id for about in objects}
    is_excused = may_wait or len(unseen) < len(set(wanted.objects))
    stand_ins = [CatalogObject(number, "not seen so far") for number in unseen if is_excused]
    return Selection.of(KnownObjects([*objects, *stand_ins], catalog.fleets()), wanted, fleets)


def selection_by_names(wanted: FilterSettings, fleet_names: Iterable[str]) -> Selection:
    """For a reader of new messages, which name their objects, owners and fleets as they are today."""
    spelled = {name.casefold(): name for name in fleet_names}
    owners = tuple(code for text in wanted.owners for code in owner_codes(text) or [text.strip().upper()])
    criteria = (
        Criterion("object", wanted.objects, frozenset()),
        Criterion("owner", owners, frozenset()),
        Criterion("fleet", tuple(spelled.get(name.casefold(), name) for name in wanted.fleets), frozenset()),
    )
    return Selection(wanted, tuple(criterion for criterion in criteria if criterion.values))


def lowest_peak(wanted: FilterSettings) -> int:
    """What to ask an outbox for. Kafka cannot tell which events have been critical."""
    return min(SEVERITY_RANK[wanted.severity], WARNING)


class Follower:
    """Whoever was told of an alert hears of it to its end, even if its name, owner or fleets change."""

    def __init__(self, selection: Selection, followed: set[str]) -> None:
        """Keeps `followed`, the ids of those events, up to date."""
        self._selection, self._followed = selection, followed

    def passes(self, message: Json, peak: int) -> bool:
        """`peak` ranks the highest severity that the event is known to have reached."""
        data, wanted = message["data"], self._selection.wanted
        if data.get("test"):
            return is_for(message, wanted.types)
        is_wanted = peak >= SEVERITY_RANK[wanted.severity] and self._selection.matches(message)
        passes = is_wanted or data["event_id"] in self._followed
        if is_ended(message):
            self._followed.discard(data["event_id"])
        elif passes and peak >= WARNING:
            self._followed.add(data["event_id"])
        return passes
