"""What happened in a period: the stories, ranked, and the routine, summed up."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import groupby

from monitor.output import Json
from schemas.messages.answers import BriefEvent, BriefRoutine, BriefStory, FamilyCount, Known
from schemas.messages.tags import SEVERITY_RANK
from schemas.times import US_PER_DAY
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.reports.answers.coverage import require_overlap
from stream.reports.answers.ranking import gravity, importance
from stream.reports.stories import Story
from stream.reports.wording import day_of, words

DEFAULT_DAYS = 7
JOINED_WITHIN_DAYS = 14
POINTS_PER_DOUBLING = 6  # of the number of a story's events
OLD_NEWS_POINTS = 100  # off a warning of which nothing was said in the period
LISTED_NAMES = LISTED_FAMILIES = 3
# Stories even when they are no warning, such as the end of a relocation.
_IS_NOTABLE = """(peak > 0 OR kind = 'docking'
    OR activity IN ('plane_change', 'relocation', 'disposal', 'adrift', 'release', 'breakup'))"""
_STEM = re.compile(r"[^\W\d_]{2,}")
_ROUTINE_NOUNS = {
    "upkeep": "upkeep burn",
    "maneuver": "other burn",
    "drag": "change in drag|changes in drag",
    "decay": "object close to reentry|objects close to reentry",
    "bad_set": "bad element set",
    "cross_tag": "swapped identity|swapped identities",
    "stale": "object gone silent|objects gone silent",
    "retracted": "report withdrawn by later sets|reports withdrawn by later sets",
    "approach": "routine approach|routine approaches",
    "orbit_match": "matched orbit",
    "hold": "pair holding together|pairs holding together",
    "repeated_passes": "pair that passes repeatedly|pairs that pass repeatedly",
    "steady": "pair flying steadily|pairs flying steadily",
    "docked": "docked pair",
    "under_way": "earlier move still under way|earlier moves still under way",
}

_Count = tuple[str, str, int | None, int]  # an event's type, what it was, its object, and how many there were


@dataclass(frozen=True, slots=True)
class Brief:
    period: Period
    stories: list[BriefStory]
    routine: list[BriefRoutine]


@dataclass(frozen=True, slots=True)
class _Told:
    """An event as it stood in the period."""

    story: Story  # up to the period's end
    lead: Json  # the message that speaks for it
    is_new: bool
    importance: float
    is_story: bool = True


def brief(archive: Archive, asked: Period) -> Brief:
    now_us = archive.stream_time_us or 0
    require_overlap(archive, asked)
    period = asked.up_to(now_us + 1_000_000, DEFAULT_DAYS)  # a message's time is rounded to the second
    rows = archive.query(
        f"""SELECT event_id FROM archive_events WHERE rowid IN (
            SELECT rowid FROM archive_events WHERE time_us >= ?1 UNION SELECT rowid FROM archive_events WHERE is_open)
        AND {_IS_NOTABLE} AND NOT retracted AND start_us <= ?2 ORDER BY event_id""",
        (period.first_us, period.last_us),
    )
    told = [each for (event_id,) in rows if (each := _as_it_stood(archive.messages(event_id), period))]
    happenings = sorted(_happenings([each for each in told if each.is_story]), key=_importance, reverse=True)
    stories = [_story(rank, events) for rank, events in enumerate(happenings, start=1)]
    under_way = [each.lead["data"] for each in told if not each.is_story and each.lead["data"].get("activity")]
    counts = _routine_counts(archive, period)
    counts += [
        ("object", "under_way", norad_id, 1) for norad_id in {data["objects"][0]["norad_id"] for data in under_way}
    ]
    return Brief(period, stories, _routine(archive, counts))


def _as_it_stood(messages: list[Json], period: Period) -> _Told | None:
    first_day, last_day = period.first_us / US_PER_DAY, period.last_us / US_PER_DAY
    story = Story(messages).up_to(last_day)
    if not story.messages:
        return None
    news = [message for message in story.messages if day_of(message["time"]) >= first_day]
    if warnings := [message for message in news if message["data"]["severity"] != "info"]:
        # The first of the weightiest kind says what began, and the latest in the same words has its best figures.
        lead = max(warnings, key=gravity)
        lead = [each for each in warnings if _wording(each) == _wording(lead) and gravity(each) == gravity(lead)][-1]
        return _Told(story, lead, True, max(importance(each, first_day) for each in warnings))
    if story.state == "open" and story.latest["data"]["severity"] != "info":
        return _Told(story, story.latest, False, importance(story.latest, last_day) - OLD_NEWS_POINTS)
    # Below a warning, only a beginning or an end is news. The rest is counted as under way.
    if news and (story.state != "open" or len(news) == len(story.messages)):
        return _Told(story, story.latest, True, importance(story.latest, first_day))
    return _Told(story, story.latest, False, 0, is_story=False) if story.state == "open" else None


def _wording(message: Json) -> str:
    """Its summary without the figures and what stands in brackets."""
    return re.sub(r"[0-9][0-9.,]*| \([^()]*\)", "", message["data"]["summary"])


def _happenings(told: list[_Told]) -> list[list[_Told]]:
    """Events are one happening if they have something in common and are close in time."""
    group_of = [[each] for each in told]
    sharing = defaultdict(list)
    for index, each in enumerate(told):
        for tie in _ties(each.lead):
            sharing[tie].append(index)
    places = {each.story.id: index for index, each in enumerate(told)}
    for indexes in sharing.values():
        indexes.sort(key=lambda index: told[index].story.began_day)
        last, reach_day = indexes[0], -math.inf
        for index in indexes:
            story = told[index].story
            if story.began_day <= reach_day and group_of[index] is not group_of[last]:
                for moved in (joining := group_of[index]):
                    group_of[places[moved.story.id]] = group_of[last]
                group_of[last].extend(joining)
            end_day = math.inf if story.state == "open" else day_of(story.latest["time"])
            last, reach_day = index, max(reach_day, end_day + JOINED_WITHIN_DAYS)
    groups = {id(group): group for group in group_of}.values()
    return [sorted(group, key=lambda each: -each.importance) for group in groups]


def _ties(message: Json) -> Iterator[Hashable]:
    data = message["data"]
    yield from (named["norad_id"] for named in data["objects"])
    if parent := data.get("parent"):
        yield parent["norad_id"]
    if data.get("activity") and (designator := data["objects"][0].get("designator")):
        yield designator[:8], data["activity"]  # pieces of one launch that do the same thing
    if not data["objects"]:
        yield from (message["subject"], *data.get("also_raised_groups", ()))


def _importance(events: list[_Told]) -> float:
    return events[0].importance + POINTS_PER_DOUBLING * math.log2(len(events))


def _story(rank: int, events: list[_Told]) -> BriefStory:
    leads = [each.lead["data"] for each in events]
    names = {named["norad_id"]: named["name"] for data in leads for named in data["objects"]}
    return BriefStory(
        rank=rank,
        importance=round(_importance(events), 1),
        severity=max((data["severity"] for data in leads), key=SEVERITY_RANK.__getitem__),
        is_new=any(each.is_new for each in events),
        title=_title(list(names.values())) or f"{leads[0]['dimension'].capitalize()} {leads[0]['group']}",
        summary=leads[0]["summary"],
        objects=[Known(norad_id=norad_id, name=name) for norad_id, name in names.items()],
        fleets=sorted({fleet for data in leads for fleet in data["fleets"]}),
        start_time=min(message["data"]["start_time"] for each in events for message in each.story.messages),
        events=list(map(_event, events)),
    )


def _title(names: list[str]) -> str:
    if len(names) > LISTED_NAMES + 1:
        names = [*names[:LISTED_NAMES], f"{len(names) - LISTED_NAMES} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _event(told: _Told) -> BriefEvent:
    data, latest = told.lead["data"], told.story.latest
    return BriefEvent(
        event_id=data["event_id"],
        type=told.story.type,
        kind=data["kind"],
        activity=data.get("activity"),
        severity=data["severity"],
        state="open" if told.story.state == "open" else "closed",
        time=told.lead["time"],
        summary=data["summary"],
        ending=None if _wording(latest) in _wording(told.lead) else latest["data"]["summary"],
    )


def _routine_counts(archive: Archive, period: Period) -> list[_Count]:
    """Each event counts in the period in which it was first reported, so that no two briefs share one."""
    return archive.query(
        f"""SELECT type, CASE WHEN retracted THEN 'retracted' ELSE coalesce(activity, kind) END, norad_id, count(*)
        FROM archive_events WHERE time_us >= ?1 AND peak_us BETWEEN ?1 AND ?2
        AND (retracted OR {_IS_NOTABLE} IS NOT TRUE)
        GROUP BY 1, 2, 3 ORDER BY 1, 2""",
        (period.first_us, period.last_us),
    )


def _routine(archive: Archive, rows: list[_Count]) -> list[BriefRoutine]:
    names = dict(archive.query("SELECT norad_id, coalesce(name, '') FROM archive_objects"))
    routine = []
    for (event_type, what), some in groupby(rows, key=lambda row: row[:2]):
        counts = {norad_id: count for *_, norad_id, count in some}
        families: Counter[str] = Counter()
        for norad_id, count in sorted(counts.items()):
            if stem := _STEM.search(names.get(norad_id, "")):
                families[stem[0].upper()] += count
        events, objects = sum(counts.values()), len(counts.keys() - {None})
        most = [FamilyCount(name=name, events=count) for name, count in families.most_common(LISTED_FAMILIES)]
        summary = _routine_summary(event_type, what, events, objects, most)
        routine.append(
            BriefRoutine(
                what=what, event_type=event_type, events=events, objects=objects, families=most, summary=summary
            )
        )
    return sorted(routine, key=lambda each: (each.what == "retracted", each.event_type, -each.events))


def _routine_summary(event_type: str, what: str, events: int, objects: int, families: list[FamilyCount]) -> str:
    one, _, many = _ROUTINE_NOUNS.get(what, words(what)).partition("|")
    noun = one if events == 1 else many or f"{one}s"
    noun = f"{event_type} {noun}" if what == "retracted" else noun
    by = f" by {objects:,} object{'s' * (objects != 1)}" if what in ("upkeep", "maneuver") else ""
    listed = ", ".join(f"{family.name} {family.events:,}" for family in families)
    return f"{events:,} {noun}{by}" + (f" ({listed})" if listed else "")
