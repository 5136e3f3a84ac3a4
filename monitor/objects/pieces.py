"""Releases and breakups: new objects that trace back to a parent."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import compress
from statistics import median

import numpy as np

from monitor.activity.activities import Activities
from monitor.activity.facts import Origin
from monitor.activity.origins import Tracer
from monitor.activity.tuning import (
    FEWEST_FRAGMENTS,
    MOST_RELEASED,
    RELEASE_M_PER_S,
    STOPPED_DAYS,
    TELL_AGAIN_DAYS,
    TRACE_KM,
)
from monitor.alerts.lifecycle import EventBook
from monitor.alerts.wording import date_text, rounded
from monitor.arrays import Ints, Records, State, grown, kernel, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.catalog.records import Admission
from monitor.catalog.tracks import Tracks
from monitor.objects.evidence import Place, place_of
from monitor.objects.maneuvers import ManeuverEvents
from monitor.rules.finding import Finding, Key, Status
from monitor.shards import Shards
from schemas.messages.objects import OBJECT_EVENT
from schemas.times import datetime_from_day


@dataclass
class _Parent:
    norad_id: int
    name: str
    range_km: float
    time: datetime


@dataclass
class _ReleaseFigures(Place):
    parent: _Parent
    activity: str = "release"


@dataclass
class _BreakupFigures(Place):
    pieces: list[int]
    activity: str = "breakup"


@kernel
def list_for_tracing(outcomes: Records, objects: Records, rows: Ints) -> int:
    """New objects are tried with each of their first few sets, as the very first are often poor."""
    count = 0
    for outcome in outcomes:
        if outcome.row >= 0 and outcome.admission == Admission.ACCEPTED.value:
            track = objects[outcome.row]
            if track.untraced_sets:
                track.untraced_sets -= 1
                count += count == 0 or rows[count - 1] != outcome.row
                rows[count - 1] = outcome.row
    return count


def _is_fast(origin: Origin) -> bool:
    return origin.speed_m_per_s > RELEASE_M_PER_S


def _fragments(origins: list[Origin]) -> list[Origin]:
    """The most that parted within a day of each other, if they are a breakup. Chance passes are spread over weeks."""
    days = np.array([origin.day for origin in origins])
    together = np.abs(days[:, None] - days) < 0.5
    pieces = list(compress(origins, together[together.sum(axis=1).argmax()]))
    return pieces if sum(map(_is_fast, pieces)) >= FEWEST_FRAGMENTS or len(pieces) > MOST_RELEASED else []


class PieceEvents:
    """Every instance traces every new object, because a parent and its pieces belong to different shards."""

    def __init__(
        self,
        tracks: Tracks,
        directory: Directory,
        activities: Activities,
        book: EventBook,
        shards: Shards,
        maneuvers: ManeuverEvents,
        stack_row: Callable[[int], int],
    ) -> None:
        self._tracks, self._directory, self._book, self._shards = tracks, directory, book, shards
        self._activities = activities
        self._maneuvers, self._stack_row, self._tracer = maneuvers, stack_row, Tracer(tracks, directory)
        self._origins: dict[int, list[Origin]] = {}  # by the parent's row, while its events are open
        self.new_rows = np.zeros(0, np.int64)  # room for those that an arrival lists

    @property
    def has_open_events(self) -> bool:
        return bool(self._origins)

    def grow(self) -> None:
        self.new_rows = grown(self.new_rows, self._tracks.row_count)

    def trace(self, count: int) -> None:
        parents: dict[int, int] = {}
        for origin in self._tracer.origins(np.sort(self.new_rows[:count]), self._stack_row, self._book.now_day):
            known = self._origins.setdefault(origin.parent_row, [])
            self._tracks.objects["untraced_sets"][origin.row] = 0
            parents.setdefault(origin.parent_row, len(known))
            known.append(origin)
        for parent_row, count_before in sorted(parents.items()):
            self._report(parent_row, count_before)

    def close_day(self) -> None:
        for parent_row, origins in sorted(self._origins.items()):
            self._report(parent_row, len(origins))

    def rewind(self, now_day: float) -> None:
        for origins in self._origins.values():
            origins[:] = [replace(one, found_day=min(one.found_day, now_day)) for one in origins]

    def forget(self, rows: Ints, remark: str) -> None:
        for row in rows.tolist():
            for origin in self._origins.pop(row, []):
                self._book.end(self._key(origin.row, "release"), "its parent " + remark.removeprefix("it "))
            for slot in ("release", "breakup"):
                self._book.end(self._key(row, slot), remark)
        gone = set(rows.tolist())
        kept = {parent: [one for one in origins if one.row not in gone] for parent, origins in self._origins.items()}
        for parent_row in sorted(parent for parent, origins in kept.items() if not origins):
            self._book.end(self._key(parent_row, "breakup"), "its pieces are no longer watched")
        self._origins = {parent: origins for parent, origins in kept.items() if origins}

    def snapshot(self) -> State:
        return {
            "origins": packed_json([asdict(one) for _, origins in sorted(self._origins.items()) for one in origins])
        }

    def restore(self, state: State) -> None:
        for fields in unpacked_json(state["origins"]) if "origins" in state else ():
            self._origins.setdefault(fields["parent_row"], []).append(Origin(**fields))

    def _key(self, row: int, slot: str) -> Key:
        return Key(OBJECT_EVENT, str(self._tracks.objects["norad_id"][row]), slot)

    def _report(self, parent_row: int, count_before: int) -> None:
        origins, now_day = self._origins[parent_row], self._book.now_day
        is_over = now_day > origins[-1].found_day + TELL_AGAIN_DAYS
        if pieces := _fragments(origins):
            for origin in origins:
                self._book.end(self._key(origin.row, "release"), "it is one piece of a breakup", Status.WRONG)
            # The count is news each time that it doubles.
            is_news = len(origins).bit_length() > count_before.bit_length()
            self._breakup(parent_row, pieces, Status.OVER if is_over else Status.NEWS if is_news else Status.HOLDS)
        else:
            self._book.end(self._key(parent_row, "breakup"), "later sets show fewer pieces")
            for origin in filter(self._is_release, origins):  # a fast piece waits for others
                if is_over or not _is_fast(origin) or now_day > origin.found_day + STOPPED_DAYS:
                    self._release(origin, Status.HOLDS)
                if is_over:
                    self._release(origin, Status.OVER)
        if is_over:
            del self._origins[parent_row]

    def _is_release(self, origin: Origin) -> bool:
        """Among the old objects that a wider feed brings, some always pass a neighbor by chance."""
        launches = self._directory.launches
        is_exact = origin.range_km < TRACE_KM and launches[origin.row] == launches[origin.parent_row] != 0
        return not origin.in_crowd and (is_exact or not _is_fast(origin))

    def _release(self, origin: Origin, status: Status) -> None:
        key, parent_row = self._key(origin.row, "release"), origin.parent_row
        if not self._shards.own(key.subject):
            return
        entry, parent = self._directory.entries[parent_row], self._directory.name_of(parent_row)
        is_guarded = entry["protected"] or entry["watched"]
        warns = is_guarded and "guarded_release" not in self._maneuvers.settings.disabled_rules
        range_km = max(origin.range_km, 0.1)
        norad_id, first_day = int(self._tracks.objects["norad_id"][parent_row]), self._first_day(origin)
        finding = Finding(
            key,
            status,
            "release",
            "warning" if warns else "info",
            f"{self._directory.name_of(origin.row)} is new, and traces back to {parent}: "
            f"{rounded(range_km, range_km)} km from it on {date_text(origin.day)}",
            ("its parent is protected or watched" if warns else "a release is routine",),
            origin.day,
            max(first_day, origin.day),
            _ReleaseFigures(
                *place_of(self._tracks, origin.row),
                _Parent(norad_id, parent, round(origin.range_km, 2), datetime_from_day(origin.day)),
            ),
            (origin.row,),
            tuple(self._directory.fleets_of([parent_row])),
        )
        self._book.report(finding)

    def _breakup(self, row: int, origins: list[Origin], status: Status) -> None:
        key = self._key(row, "breakup")
        day, speed = median(one.day for one in origins), median(one.speed_m_per_s for one in origins)
        self._activities.write_off(row, day + STOPPED_DAYS)
        if not self._shards.own(key.subject):
            return
        began_day = self._maneuvers.began_day(row)
        if began_day is not None and abs(began_day - day) < STOPPED_DAYS:
            self._maneuvers.disown(row, "breakup", f"it broke up on {date_text(day)}")
        warns = "breakup" not in self._maneuvers.settings.disabled_rules
        pieces = sorted(self._tracks.objects["norad_id"][[one.row for one in origins]].tolist())
        finding = Finding(
            key,
            status,
            "breakup",
            "warning" if warns else "info",
            f"{self._directory.name_of(row)} broke up around {date_text(day)}: {len(pieces)} new objects trace back "
            f"to it, and left it at about {rounded(speed, speed)} m/s",
            ("many new objects come from one parent",),
            day,
            max(origins[-1].found_day, day),
            _BreakupFigures(*place_of(self._tracks, row), pieces),
            (row,),
        )
        self._book.report(finding)

    def _first_day(self, origin: Origin) -> float:
        return float(self._tracks.objects["first_day"][origin.row])
