"""An object's whole life on the record: its names, what it did, where it stood, whom it met, and how often it burns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self

import numpy as np

from monitor.arrays import Records
from monitor.output import Json
from monitor.shards import pair_subject
from schemas.messages.common import Severity
from schemas.messages.tags import SEVERITY_RANK, type_of
from schemas.times import US_PER_DAY
from stream.archive.reader import Archive, CatalogObject
from stream.reports.answers.passes import HIGH_PASS_KM
from stream.reports.answers.slots import Course, Slot, is_geosynchronous, longitudes_deg
from stream.reports.stories import Story, burns_in
from stream.reports.wording import date, date_of_day, day_of, duration, longitude, number

SAME_BURN_DAYS = 0.5  # a pair of burns half a revolution apart is one correction
STAYING = ("hold", "repeated_passes", "steady")
PASSED = "passed"
STAYING_KM_PER_DAY, LONGEST_PASS_DAYS = 10, 45
LARGE_M_PER_S = 5  # a burn that no activity explains is part of the story if it is this large


@dataclass(frozen=True, slots=True)
class Meeting:
    """All pair events with one other object."""

    other: CatalogObject
    subject: str
    lead: Json  # the message that says most
    first_day: float
    last_day: float | None  # None while an event is open
    closest_km: float
    closest_day: float
    what: str

    @property
    def severity(self) -> Severity:
        return self.lead["data"]["severity"]

    @property
    def in_words(self) -> str:
        if self.what == PASSED:
            return f"{self.what} it"
        until = " on" if self.last_day is None else f" to {date_of_day(self.last_day)}"
        return f"{self.what} it, from {date_of_day(self.first_day)}{until}"


@dataclass(frozen=True, slots=True)
class Rhythm:
    burns: int
    are_upkeep: bool  # if not, no burn is known to be upkeep, and all are counted
    usual_gap_days: float | None
    usual_m_per_s: float
    total_m_per_s: float
    last_day: float

    @classmethod
    def of(cls, burns: list[Json]) -> Self | None:
        upkeep = [burn for burn in burns if burn["activity"] == "upkeep"]
        counted = [burn for burn in upkeep or burns if burn["delta_v_m_per_s"]]
        if not counted:
            return None
        days = np.sort([day_of(burn["burn_time"] or burn["end_time"]) for burn in counted])
        sizes, gaps = [burn["delta_v_m_per_s"]["value"] for burn in counted], np.diff(days)
        gaps = gaps[gaps > SAME_BURN_DAYS]
        usual_gap_days = float(np.median(gaps)) if len(gaps) > 1 else None
        return cls(len(counted), bool(upkeep), usual_gap_days, float(np.median(sizes)), sum(sizes), days[-1])

    def __str__(self) -> str:
        noun, size = "upkeep burn" if self.are_upkeep else "burn", f"{number(self.usual_m_per_s, 2)} m/s"
        if self.burns == 1:
            return f"One {noun}, of {size}, on {date_of_day(self.last_day)}"
        pace = f" every {duration(self.usual_gap_days)}" if self.usual_gap_days else ""
        total = f"{number(self.total_m_per_s, 2)} m/s in all"
        return f"{self.burns:,} {noun}s, usually {size}{pace}, {total}; the last on {date_of_day(self.last_day)}"


@dataclass(frozen=True, slots=True)
class Life:
    first_day: float
    last_day: float
    names: list[tuple[str, int]]  # each with the time from which it was used; empty if it was never renamed
    activities: list[Story]  # beyond upkeep, oldest first
    slots: list[Slot]  # oldest first
    meetings: list[Meeting]  # the weightiest first
    rhythm: Rhythm | None

    @property
    def names_in_words(self) -> str:
        return ", then ".join(f"{name} from {date(time_us)}" for name, time_us in self.names)

    @property
    def slots_in_words(self) -> str:
        return ", then ".join(
            f"{longitude(slot.longitude_deg)} from {date_of_day(slot.first_day)}"
            + ("" if slot.is_current else f" to {date_of_day(slot.last_day)}")
            for slot in self.slots
        )


def life_of(archive: Archive, norad_id: int, sets: Records, stories: list[Story], known_by_us: int) -> Life | None:
    """From all of the object's sets and events up to a time."""
    if not len(sets):
        return None
    standing = sorted((story for story in stories if story.state != "retracted"), key=lambda story: story.began_day)
    own = [story for story in standing if story.type == "object"]
    names = [(name, time_us) for name, time_us in archive.names(norad_id) if time_us <= known_by_us]
    return Life(
        sets["epoch_us"][0] / US_PER_DAY,
        sets["epoch_us"][-1] / US_PER_DAY,
        names if len(names) > 1 else [],
        list(filter(_is_beyond_upkeep, own)),
        _slots(sets),
        _meetings(archive, norad_id, standing),
        Rhythm.of([burn for story in own for burn in burns_in(story.latest["data"])]),
    )


def _is_beyond_upkeep(story: Story) -> bool:
    data = story.latest["data"]
    if story.peak["data"]["severity"] != "info" or data["kind"] == "decay":
        return True
    if activity := data.get("activity"):
        return activity != "upkeep"
    return data["kind"] == "maneuver" and (data.get("delta_v_m_per_s") or {}).get("value", 0) >= LARGE_M_PER_S


def _slots(sets: Records) -> list[Slot]:
    daily = sets[np.flatnonzero(np.diff(sets["epoch_us"] // US_PER_DAY, append=-1))]
    daily = daily[is_geosynchronous(daily)]
    return list(Course.of(daily, longitudes_deg(daily)).slots())[::-1] if len(daily) else []


def _meetings(archive: Archive, norad_id: int, stories: list[Story]) -> list[Meeting]:
    by_other = defaultdict(list)
    for story in stories:
        if type_of(story.latest) == "pair":
            other = next(named for named in story.latest["data"]["objects"] if named["norad_id"] != norad_id)
            by_other[other["norad_id"]].append(story)
    meetings = []
    for other_id, some in by_other.items():
        said = [message["data"] for story in some for message in story.messages]
        closest = min((data["closest_past"] for data in said), key=lambda each: each["range_km"]["value"])
        meetings.append(
            Meeting(
                archive.catalog_object(other_id) or CatalogObject(other_id),
                pair_subject(norad_id, other_id),
                max((story.peak for story in reversed(some)), key=lambda each: SEVERITY_RANK[each["data"]["severity"]]),
                some[0].began_day,
                None if any(s.state == "open" for s in some) else max(day_of(s.latest["time"]) for s in some),
                closest["range_km"]["value"],
                day_of(closest["time"]),
                _what_happened(some),
            )
        )
    # A pass may be forecast, and never come.
    met = [
        each for each in meetings if each.what != PASSED or each.severity != "info" or each.closest_km <= HIGH_PASS_KM
    ]
    return sorted(met, key=lambda each: (-SEVERITY_RANK[each.severity], each.what == PASSED, each.closest_km))


def _what_happened(stories: list[Story]) -> str:
    kinds = {message["data"]["kind"] for story in stories for message in story.messages}
    if kinds & {"docking", "docked", "separation"}:
        return "was attached to"
    if any(map(_is_a_stay, stories)):
        return "stayed beside"
    return "shared an orbit with" if "orbit_match" in kinds else PASSED


def _is_a_stay(story: Story) -> bool:
    """A slow drift past another object also brings weeks of daily passes."""
    is_long = day_of(story.latest["time"]) - story.began_day > LONGEST_PASS_DAYS
    return any(
        data["kind"] in STAYING and (is_long or abs(data.get("closing_km_per_day", 0)) < STAYING_KM_PER_DAY)
        for data in (message["data"] for message in story.messages)
    )
