"""Whether the user's fleets are watched as the settings mean them to be."""

import logging
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.arrays import Records
from schemas.settings.fleets import Fleet
from schemas.times import SECONDS_PER_DAY
from stream.metrics.families import gauge

if TYPE_CHECKING:
    from monitor.engine import Monitor

log = logging.getLogger(__name__)

DROPPED_LISTED_S = SECONDS_PER_DAY
DRILL_LISTED_S = 300


class FleetGauges(Collector):
    def __init__(self) -> None:
        self._families: list[GaugeMetricFamily] = []
        self._names: list[str] = []
        self._dropped: dict[str, float] = {}  # until when each is listed
        self._drill = "", 0.0

    def copy_from(self, monitor: "Monitor", entries: Records) -> None:
        """`entries` are the directory's, for the objects that are tracked."""
        fleets = monitor.directory.fleets
        members = [
            ((name, str(fleet.protected).lower()), int(np.sum(entries["fleets"] >> bit & 1)))
            for bit, (name, fleet) in enumerate(fleets.items())
        ]
        unmatched = [((entry,), 1) for entry in set(monitor.unmatched_fleet_entries())] if len(entries) else []
        self._names = list(fleets)
        self._families = [
            gauge("fleet_objects", "Tracked objects in the fleet.", ("fleet", "protected"), members),
            gauge("fleet_unmatched", "1 for each entry of a fleet that matches no object.", ("entry",), unmatched),
        ]

    def clear(self) -> None:
        self._families = []

    def note_change(self, before: Mapping[str, Fleet], after: Mapping[str, Fleet]) -> None:
        until_s = time.monotonic() + DROPPED_LISTED_S
        dropped = dict(self._dropped)
        for name in _lost_protection(before, after):
            log.warning("Fleet %s was protected or watched, and under the new settings it is not.", name)
            dropped[name] = until_s
        self._dropped = {name: dropped[name] for name in dropped if not _is_guarded(after.get(name))}

    def note_drill(self, drill_id: str) -> None:
        self._drill = drill_id, time.monotonic() + DRILL_LISTED_S

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from self._families
        now_s, (drill_id, drill_until_s) = time.monotonic(), self._drill
        dropped = [((name,), 1) for name, until_s in self._dropped.items() if until_s > now_s]
        yield gauge("fleet_dropped", "1 for a day after new settings ended a fleet's protection.", ("fleet",), dropped)
        # A series for each fleet, and one for none, so that the drill takes every route that goes by fleet.
        drills = [((drill_id, name), 1) for name in ("", *self._names) if drill_until_s > now_s]
        yield gauge("drill", "1 for five minutes after `orbwatch drill`.", ("event_id", "fleets"), drills)


def _is_guarded(fleet: Fleet | None) -> bool:
    return fleet is not None and (fleet.protected or fleet.watched)


def _lost_protection(before: Mapping[str, Fleet], after: Mapping[str, Fleet]) -> list[str]:
    """A fleet that was only renamed has lost nothing."""
    return [
        name
        for name, fleet in before.items()
        if _is_guarded(fleet) and not _is_guarded(after.get(name)) and fleet not in after.values()
    ]
