"""All that the archive holds on an object or a pair over a span of time. The page and the report both show this."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter

import numpy as np

from monitor.arrays import Records
from monitor.output import Json
from monitor.rates.groups import Group
from monitor.rates.wording import title
from monitor.shards import pair_subject
from schemas.elsets import PROVIDER_NAMES, Provider
from schemas.settings.fleets import Fleet
from schemas.times import US_PER_DAY
from stream.archive.period import END_OF_TIME_US, Period
from stream.archive.reader import Archive, CatalogObject, NotInArchive, Versions
from stream.archive.selection import fleet_members
from stream.reports.answers.coverage import missing_past
from stream.reports.answers.life import Life, life_of
from stream.reports.geometry import (
    MAX_SET_AGE_DAYS,
    Moment,
    RelativeMotion,
    closest_moment,
    relative_motion,
    sample_days,
    usable,
)
from stream.reports.stories import Story, burns_in
from stream.reports.wording import date, date_of_day, day_of

PAIR_DAYS = 14  # shown unless asked otherwise; of an object, its whole life
DAYS_BEFORE_EVENT = {"pair": 7, "object": 30, "rate": 0}
FORECAST_DAYS = 3
MAX_DAYS = 730  # of a span that was not given by its days
ROUNDING_US = 500_000  # a message's time is rounded to the second

Fleets = Mapping[str, Fleet]


@dataclass(frozen=True, slots=True)
class Member:
    about: CatalogObject
    sets: Records  # of STORED_SET: those in use at some time of the span
    orbits: Records  # of ORBIT, one for each set
    burns: list[Json]  # in the span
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
    stories: list[Story]  # the members' events in the span, newest first
    focus: Story | None = None  # the event that was asked for
    is_current: bool = True  # the span ends at the present
    notices: list[str] = field(default_factory=list)  # where the span is not what was asked for
    score: Json | None = None
    neighbors: list[Neighbor] = field(default_factory=list)
    life: Life | None = None
    pieces: list[CatalogObject] = field(default_factory=list)  # of a breakup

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
        """The messages of the event asked for, else the subject's in the span; oldest first."""
        if self.focus:
            return self.focus.messages
        own = [each for story in self.stories if story.latest["subject"] == self.subject for each in story.messages]
        return sorted((each for each in own if day_of(each["time"]) >= self.first_day), key=itemgetter("time"))

    @property
    def other_stories(self) -> list[Story]:
        """Those that nothing else on the page tells of."""
        shown = {burn["event_id"] for member in self.members for burn in member.burns if "change" in burn}
        shown |= {story.id for story in (self.life.activities if self.life else [self.focus]) if story}
        return [story for story in self.stories if story.id not in shown and not (self.life and story.type == "pair")]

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

    @cached_property
    def closest(self) -> tuple[Moment | None, Moment | None]:
        """In the span, and in the forecast."""
        if self.motion is None:
            return None, None
        orbits, days = [member.orbits for member in self.members], self.motion.days
        parts = self.motion.where(days <= self.last_day), self.motion.where(days >= self.last_day)
        return closest_moment(orbits[0], orbits[1], parts[0]), closest_moment(orbits[0], orbits[1], parts[1])


@dataclass(frozen=True, slots=True)
class _Past:
    """All of an object's sets and events that were known by some time."""

    about: CatalogObject
    sets: Records
    stories: list[Story]

    @property
    def newest_day(self) -> float:
        return self.sets["epoch_us"][-1] / US_PER_DAY if len(self.sets) else np.inf


def event_dossier(archive: Archive, event_id: str, fleets: Fleets) -> Dossier:
    """As things stand for an open event; as they stood at its end for any other."""
    story = Story(archive.messages(event_id))
    if not story.messages:
        raise NotInArchive(f"The record has no event {event_id}.")
    data, is_open = story.latest["data"], story.state == "open"
    sent_us = round(day_of(story.latest["time"]) * US_PER_DAY)
    objects = [
        archive.catalog_object(named["norad_id"]) or CatalogObject(named["norad_id"], named["name"])
        for named in story.headline["data"]["objects"]
    ]
    pasts = [_past(archive, about, END_OF_TIME_US if is_open else sent_us + ROUNDING_US) for about in objects]
    asked_day = (max(sent_us, archive.stream_time_us or 0) if is_open else sent_us) / US_PER_DAY
    last_day, notices = (
        _before_silence(pasts, asked_day, story.began_day) if data["kind"] != "stale" else (asked_day, [])
    )
    first_day = max(story.began_day - DAYS_BEFORE_EVENT[story.type], last_day - MAX_DAYS)
    first_day = max(first_day, min(_first_seen_day(pasts, first_day), story.began_day))
    return Dossier(
        [_member(archive, past, first_day, last_day, fleets) for past in pasts],
        first_day,
        last_day,
        data["mode"],
        archive.versions(round(day_of(story.messages[0]["time"]) * US_PER_DAY), sent_us),
        _stories_in(pasts, first_day, last_day),
        story,
        is_open and not notices,
        notices,
        pieces=[archive.catalog_object(piece) or CatalogObject(piece) for piece in data.get("pieces", [])],
    )


def subject_dossier(
    archive: Archive, norad_ids: list[int], asked: Period, days: float | None, fleets: Fleets
) -> Dossier:
    """One object, or any two, whether or not they ever had an event. A span in the past is shown as known then."""
    objects = [_known_object(archive, norad_id) for norad_id in norad_ids]
    if len(set(norad_ids)) < len(norad_ids):
        raise NotInArchive("A pair needs two different objects.")
    if len(objects) == 2 and (events := archive.events_of(*norad_ids)):
        objects.sort(key=lambda about: about.norad_id != events[0]["data"]["objects"][0]["norad_id"])
    now_us = archive.stream_time_us or 0
    if asked.first_us > now_us:
        raise NotInArchive(f"The record ends on {date(now_us)}, before that period begins.")
    known_by_us = END_OF_TIME_US if asked.last_us >= now_us else asked.last_us
    pasts = [_past(archive, about, known_by_us) for about in objects]
    if known_by_us < END_OF_TIME_US:
        pasts = [_Past(each.about, each.sets, _as_told_by(each.stories, known_by_us)) for each in pasts]
        if unseen := [past.about for past in pasts if not len(past.sets)]:
            name = unseen[0].name or unseen[0].norad_id
            raise NotInArchive(f"The record has no element set of {name} by {date(known_by_us)}.")

    asked_day = min(now_us, asked.last_us) / US_PER_DAY
    last_day, notices = _before_silence(pasts, asked_day, asked.first_us / US_PER_DAY)
    first_day = asked.first_us / US_PER_DAY if asked.has_first else last_day - (days or PAIR_DAYS)
    # An object's life is told from the start, so it matters if that start is not whole.
    tells_life = len(pasts) == 1 and archive.whole_since_us is not None
    told_from_us = -END_OF_TIME_US if tells_life else round(first_day * US_PER_DAY)
    if (asked.has_first or days or tells_life) and (notice := missing_past(archive, told_from_us)):
        notices.append(notice)
    if len(pasts) == 1 and not (asked.has_first or days):
        first_day = last_day - MAX_DAYS
    first_day = min(max(first_day, _first_seen_day(pasts, first_day)), last_day)

    is_current = last_day == now_us / US_PER_DAY
    score = archive.score(_subject(norad_ids)) if is_current else None
    return Dossier(
        [_member(archive, past, first_day, last_day, fleets) for past in pasts],
        first_day,
        last_day,
        archive.mode,
        archive.versions(round(first_day * US_PER_DAY), round(last_day * US_PER_DAY)),
        _stories_in(pasts, first_day, asked_day),
        is_current=is_current,
        notices=notices,
        score=score,
        neighbors=[
            Neighbor(archive.catalog_object(other) or CatalogObject(other), pair, archive.score(pair))
            for other in (score or {}).get("neighbors", [])
            for pair in [pair_subject(norad_ids[0], other)]
        ],
        life=life_of(archive, norad_ids[0], pasts[0].sets, pasts[0].stories, known_by_us) if len(pasts) == 1 else None,
    )


def _subject(norad_ids: Iterable[int]) -> str:
    """Of one object or of a pair, as messages spell it."""
    return "-".join(map(str, sorted(norad_ids)))


def _known_object(archive: Archive, norad_id: int) -> CatalogObject:
    if found := archive.catalog_object(norad_id):
        return found
    raise NotInArchive(f"The record has no element set of object {norad_id}.")


def _past(archive: Archive, about: CatalogObject, known_by_us: int) -> _Past:
    stories = [Story(archive.messages(each["data"]["event_id"])) for each in archive.events_of(about.norad_id)]
    return _Past(about, archive.sets(about.norad_id, known_by_us), stories)


def _as_told_by(stories: list[Story], time_us: int) -> list[Story]:
    return [told for story in stories if (told := story.up_to(time_us / US_PER_DAY)).messages]


def _first_seen_day(pasts: list[_Past], default: float) -> float:
    return max((past.sets["epoch_us"][0] / US_PER_DAY for past in pasts if len(past.sets)), default=default)


def _before_silence(pasts: list[_Past], last_day: float, first_day: float) -> tuple[float, list[str]]:
    """A span ends with the last set of an object that has gone silent, and says so."""
    silent = min(pasts, key=lambda past: past.newest_day, default=None)
    if silent is None or silent.newest_day >= last_day - MAX_SET_AGE_DAYS:
        return last_day, []
    name = silent.about.name or f"object {silent.about.norad_id}"
    notice = f"No element set of {name} has come since {date_of_day(silent.newest_day)}."
    if silent.newest_day < first_day:
        return last_day, [notice]
    return silent.newest_day, [f"{notice} The figures and plots are from then."]


def _stories_in(pasts: list[_Past], first_day: float, last_day: float) -> list[Story]:
    subject = _subject(past.about.norad_id for past in pasts)
    return [
        story
        for story in (pasts[0].stories if pasts else [])
        if len(pasts) == 1 or story.latest["subject"] == subject
        if story.began_day <= last_day and (story.state == "open" or day_of(story.latest["time"]) >= first_day)
    ]


def _member(archive: Archive, past: _Past, first_day: float, last_day: float, fleets: Fleets) -> Member:
    about, sets = past.about, past.sets
    first = np.searchsorted(sets["epoch_us"], first_day * US_PER_DAY, side="right") - 1
    is_in_use = first >= 0 and first_day - sets["epoch_us"][first] / US_PER_DAY < MAX_SET_AGE_DAYS
    burns = [burn for story in past.stories if story.type == "object" for burn in burns_in(story.latest["data"])]
    burns += _burns_named_by_pairs(past.stories, about.norad_id, burns)
    burns = [each for each in burns if day_of(each["end_time"]) >= first_day and day_of(each["start_time"]) <= last_day]
    return Member(
        about,
        *usable(sets[first if is_in_use else first + 1 :]),
        sorted(burns, key=itemgetter("start_time")),
        [name for name, fleet in {**archive.fleets(), **fleets}.items() if fleet_members(fleet, [about])],
    )


def _burns_named_by_pairs(stories: list[Story], norad_id: int, known: list[Json]) -> list[Json]:
    """The first release let the events of such burns age out. Each message of a pair may name another burn."""
    found: list[Json] = []
    said = (each["data"] for story in stories if story.state != "retracted" for each in reversed(story.messages))
    for data in said:
        burn = data.get("burn")
        if burn and burn["norad_id"] == norad_id:
            others = known + found
            if not any(
                each["start_time"] <= burn["end_time"] and burn["start_time"] <= each["end_time"] for each in others
            ):
                found.append({"event_id": data["event_id"], **burn})
    return found
