"""All that the archive holds on an object or a pair over a span of time. The page and the report both show this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

import numpy as np

from monitor.arrays import Records
from monitor.catalog.directory import fleet_matches
from monitor.output import Json
from monitor.rates.groups import Group
from monitor.rates.wording import title
from monitor.shards import pair_subject
from schemas.elsets import PROVIDER_NAMES, Provider
from schemas.times import US_PER_DAY
from stream.archive.reader import END_OF_TIME_US, Archive, CatalogObject, NotInArchive, Versions
from stream.reports.geometry import MAX_SET_AGE_DAYS, RelativeMotion, relative_motion, sample_days, usable_orbits
from stream.reports.group_rates import HEADLINE_MEASURES, GroupRates
from stream.reports.stories import Story
from stream.reports.wording import day_of

PAIR_DAYS, OBJECT_DAYS = 14, 60  # shown unless asked otherwise
DAYS_BEFORE_EVENT = {"pair": 7, "object": 30, "rate": 0}
FORECAST_DAYS = 3
MAX_DAYS, MAX_RATE_DAYS = 730, 120


@dataclass(frozen=True, slots=True)
class Member:
    about: CatalogObject
    sets: Records  # of STORED_SET: those in use at some time of the span
    orbits: Records  # of ORBIT
    burns: list[Json]  # data of its maneuver events in the span
    fleets: Sequence[str] = ()  # that it is in today

    @property
    def name(self) -> str:
        return self.about.name or f"Object {self.about.norad_id}"


@dataclass(frozen=True, slots=True)
class Neighbor:
    about: CatalogObject
    subject: str
    score: Json | None


@dataclass(frozen=True)
class Dossier:
    members: list[Member]  # of a pair: the one that moves, then the one that it is seen from
    first_day: float
    last_day: float
    mode: str | None
    versions: list[Versions]
    stories: list[Story]  # the members' events, newest first
    focus: Story | None = None  # the event that was asked for
    is_current: bool = True
    score: Json | None = None
    neighbors: list[Neighbor] = field(default_factory=list)
    rates: GroupRates | None = None  # behind a rate event

    @property
    def subject(self) -> str:
        if self.focus:
            return self.focus.latest["subject"]
        return _subject(member.about.norad_id for member in self.members)

    @property
    def title(self) -> str:
        return " and ".join(member.name for member in self.members) or f"Rates of {title(self.group)}"

    @property
    def group(self) -> Group:
        dimension, _, name = self.subject.partition(":")
        return Group(dimension, name)  # type: ignore[arg-type]

    @property
    def timeline(self) -> list[Json]:
        """The messages of the event asked for, else of all the subject's events; oldest first."""
        own = [story for story in self.stories if story.latest["subject"] == self.subject]
        messages = [message for story in ([self.focus] if self.focus else own) for message in story.messages]
        return sorted(messages, key=lambda message: message["time"])

    @property
    def other_stories(self) -> list[Story]:
        """Those that are neither the event asked for nor a line in the table of burns."""
        shown = {burn["event_id"] for member in self.members for burn in member.burns if "kind" in burn}
        return [story for story in self.stories if story.id not in shown and story != self.focus]

    @property
    def providers(self) -> list[str]:
        numbers = {int(number) for member in self.members for number in np.unique(member.sets["provider"])}
        return [PROVIDER_NAMES[Provider(number)] for number in sorted(numbers)]

    @cached_property
    def motion(self) -> RelativeMotion | None:
        """For a pair whose sets overlap in time: over the span, and the forecast after it."""
        if len(self.members) != 2 or not all(len(member.orbits) for member in self.members):
            return None
        first_day = max(self.first_day, *(member.orbits["epoch_day"][0] for member in self.members))
        if first_day >= self.last_day + FORECAST_DAYS:
            return None
        days = np.union1d(sample_days(first_day, self.last_day + FORECAST_DAYS), max(self.last_day, first_day))
        motion = relative_motion(self.members[0].orbits, self.members[1].orbits, days)
        return motion if np.isfinite(motion.range_km).any() else None


def event_dossier(archive: Archive, event_id: str) -> Dossier:
    """As things stand for an open event; as they stood at its end for any other."""
    story = Story(archive.messages(event_id))
    if not story.messages:
        raise NotInArchive(f"The archive has no event {event_id}. Closed `info` events age out first.")
    data = story.latest["data"]
    sent_day = day_of(story.latest["time"])
    last_day = max(sent_day, _now_day(archive)) if story.state == "open" else sent_day
    began_day = min(day_of(message["data"]["start_time"]) for message in story.messages)
    first_day = max(began_day - DAYS_BEFORE_EVENT[story.type], last_day - MAX_DAYS)

    named = story.headline["data"]["objects"]
    objects = [
        archive.catalog_object(each["norad_id"]) or CatalogObject(each["norad_id"], each["name"]) for each in named
    ]
    # A message's time is rounded to the second.
    known_by_us = END_OF_TIME_US if story.state == "open" else round(sent_day * US_PER_DAY) + 500_000
    members, stories = _gather(archive, objects, first_day, last_day, known_by_us)
    versions = archive.versions(round(day_of(story.messages[0]["time"]) * US_PER_DAY), round(sent_day * US_PER_DAY))
    rates = None
    if story.type == "rate":
        first_day = max(day_of(data["baseline_start_time"]), last_day - MAX_RATE_DAYS)
        measures = list(dict.fromkeys((story.headline["data"]["measure"], *HEADLINE_MEASURES)))[:2]
        rates = GroupRates(archive, int(first_day), int(last_day) - 1, measures)
    is_open = story.state == "open"
    return Dossier(members, first_day, last_day, data["mode"], versions, stories, story, is_open, rates=rates)


def subject_dossier(
    archive: Archive, norad_ids: list[int], days: float | None = None, until_day: float | None = None
) -> Dossier:
    """One object, or any two, whether or not they ever had an event."""
    objects = [_known_object(archive, norad_id) for norad_id in norad_ids]
    if len(set(norad_ids)) < len(norad_ids):
        raise NotInArchive("A pair needs two different objects.")
    if len(objects) == 2 and (events := archive.events_of(*norad_ids)):
        objects.sort(key=lambda about: about.norad_id != events[0]["data"]["objects"][0]["norad_id"])
    now_day = _now_day(archive)
    last_day = now_day if until_day is None else min(now_day, until_day)
    known_by_us = END_OF_TIME_US if last_day == now_day else round(last_day * US_PER_DAY)
    newest_days = [sets["epoch_us"][-1] / US_PER_DAY for n in norad_ids if len(sets := archive.sets(n, known_by_us))]
    if until_day is not None and len(newest_days) < len(norad_ids):
        raise NotInArchive("The archive has no element set from that time. Those behind no alert age out first.")
    if newest_days and min(newest_days) < last_day - MAX_SET_AGE_DAYS:
        last_day = min(newest_days)  # it has gone silent: show the last that was known
    first_day = last_day - (days or (PAIR_DAYS if len(objects) == 2 else OBJECT_DAYS))

    members, stories = _gather(archive, objects, first_day, last_day, known_by_us)
    versions = archive.versions(round(first_day * US_PER_DAY), round(last_day * US_PER_DAY))
    score = archive.score(_subject(norad_ids)) if last_day == now_day else None
    neighbors = [
        Neighbor(archive.catalog_object(other) or CatalogObject(other), pair, archive.score(pair))
        for other in (score or {}).get("neighbors", [])
        for pair in [pair_subject(norad_ids[0], other)]
    ]
    return Dossier(
        members, first_day, last_day, archive.mode, versions, stories, None, last_day == now_day, score, neighbors
    )


def _subject(norad_ids: Iterable[int]) -> str:
    """Of one object or of a pair, as messages spell it."""
    return "-".join(map(str, sorted(norad_ids)))


def _now_day(archive: Archive) -> float:
    return (archive.stream_time_us or 0) / US_PER_DAY


def _known_object(archive: Archive, norad_id: int) -> CatalogObject:
    if found := archive.catalog_object(norad_id):
        return found
    raise NotInArchive(f"The archive has no element set of object {norad_id}.")


def _gather(
    archive: Archive, objects: list[CatalogObject], first_day: float, last_day: float, known_by_us: int
) -> tuple[list[Member], list[Story]]:
    members, latest_by_id = [], {}
    subject = _subject(about.norad_id for about in objects)
    for about in objects:
        sets = archive.sets(about.norad_id, known_by_us)
        first = np.searchsorted(sets["epoch_us"], first_day * US_PER_DAY, side="right") - 1
        is_in_use = first >= 0 and first_day - sets["epoch_us"][first] / US_PER_DAY < MAX_SET_AGE_DAYS
        sets = sets[first if is_in_use else first + 1 :]

        events = archive.events_of(about.norad_id)
        burns = [
            data
            for data in (message["data"] for message in reversed(events))
            if data["kind"] == "maneuver" and data["state"] != "retracted"
            if day_of(data["end_time"]) >= first_day and day_of(data["start_time"]) <= last_day
        ]
        burns += _burns_named_by_pairs(events, about.norad_id, burns, first_day, last_day)
        burns.sort(key=itemgetter("start_time"))
        members.append(Member(about, sets, usable_orbits(sets), burns, _fleets_of(archive, about)))
        for message in events:
            if len(objects) == 1 or message["subject"] == subject:
                latest_by_id[message["data"]["event_id"]] = message
    return members, [Story(archive.messages(event_id)) for event_id in latest_by_id]


def _fleets_of(archive: Archive, about: CatalogObject) -> list[str]:
    identity = np.array([about.norad_id]), [about.designator.encode()], [about.name.encode()]
    return [
        name
        for name, fleet in archive.fleets().items()
        if any(found[0] for _, found in fleet_matches(fleet, *identity))
    ]


def _burns_named_by_pairs(
    events: list[Json], norad_id: int, known: list[Json], first_day: float, last_day: float
) -> list[Json]:
    """A pair alert outlives the `info` events of the burns behind it."""
    found: list[Json] = []
    for data in (message["data"] for message in events):
        burn = data.get("burn")
        if not burn or burn["norad_id"] != norad_id or data["state"] == "retracted":
            continue
        is_known = any(
            each["start_time"] <= burn["end_time"] and burn["start_time"] <= each["end_time"] for each in known + found
        )
        if not is_known and day_of(burn["end_time"]) >= first_day and day_of(burn["start_time"]) <= last_day:
            found.append({"event_id": data["event_id"], **burn})
    return found
