"""Answers as text for a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from schemas.messages.answers import BeltObject, BeltStatus, BriefStory, NearObject, Pass
from schemas.text import printable
from stream.reports.wording import date, drift, longitude, minute, number, short_date, span

if TYPE_CHECKING:  # the brief needs no Numba, which the others load
    from stream.reports.answers.belt import Belt
    from stream.reports.answers.brief import Brief
    from stream.reports.answers.near import Neighborhood

LISTED_PASSES, LISTED_NEIGHBORS, LISTED_EVENTS = 3, 30, 5
STATUSES: tuple[BeltStatus, ...] = ("drifting", "adrift", "graveyard", "holding")


def belt_counts(objects: Sequence[BeltObject]) -> str:
    counts = Counter(each.status for each in objects)
    listed = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES if counts[status])
    return f"{len(objects):,} objects: {listed}" if objects else "No object is in or near the belt"


def belt_lines(belt: Belt) -> Iterator[str]:
    objects = belt.objects
    yield f"The geosynchronous belt at {minute(belt.time_us)} UTC. {belt_counts(objects)}."
    if not objects:
        return
    rows = [
        (
            *(str(each.norad_id), each.name, longitude(each.longitude_deg), drift(each.drift_deg_per_day)),
            *(each.status, since(each), short_date(each.epoch), _passes(each.passes)),
        )
        for each in sorted(objects, key=lambda each: STATUSES.index(each.status))
    ]
    header = "Number", "Name", "Longitude", "Deg/day", "Status", "Since", "Set of", "Closest passes in 30 days"
    yield ""
    yield from _table(header, rows, right=(0, 2, 3))


def since(each: BeltObject) -> str:
    return ("before " if each.since_or_earlier else "") + date(each.since)


def closest_passes(passes: list[Pass]) -> tuple[list[Pass], list[Pass]]:
    """The closest few, and the others, each in the order given."""
    limit_km = max(sorted(each.range_km for each in passes)[:LISTED_PASSES], default=0)
    return [each for each in passes if each.range_km <= limit_km], [each for each in passes if each.range_km > limit_km]


def belt_pass(found: Pass) -> str:
    return f"{short_date(found.time)}, {found.range_km:.0f} km"


def height(each: NearObject) -> str:
    return f"{each.height_difference_km * (1 if each.is_above else -1):+,.1f}"


def near_heading(found: Neighborhood) -> str:
    count, passing = len(found.neighbors), sum(each.next_pass is not None for each in found.neighbors)
    when = f"at {minute(found.time_us)} UTC" + ("" if found.is_present else ", the time of its last element set")
    who = f"{count:,} object{'s' * (count != 1)} within {found.most_m_per_s:.0f} m/s of its orbit {when}"
    return f"{who}. {passing or 'None'} will pass slowly within {found.pass_km:.0f} km in 30 days, if nobody burns."


def near_lines(found: Neighborhood) -> Iterator[str]:
    """The nearest, and beyond them those that will pass."""
    neighbors = found.neighbors
    yield printable(f"Near {found.about.name} ({found.about.norad_id}): {near_heading(found)}")
    shown = [each for place, each in enumerate(neighbors) if place < LISTED_NEIGHBORS or each.next_pass]
    rows = [
        (
            *(str(each.norad_id), each.name, f"{each.plane_angle_deg:.3f}", height(each), f"{each.ahead_km:+,.0f}"),
            *(f"{each.match_delta_v_m_per_s:.1f}", slow_pass(each.next_pass) if each.next_pass else ""),
        )
        for each in shown
    ]
    header = "Number", "Name", "Plane deg", "Height km", "Ahead km", "Match m/s", "Next slow pass in 30 days"
    if rows:
        yield ""
        yield from _table(header, rows, right=(0, 2, 3, 4, 5))
    if len(shown) < len(neighbors):
        yield f"and {len(neighbors) - len(shown):,} more with no pass ahead. --json lists all."


def story_notes(story: BriefStory) -> list[str]:
    return [f"fleet {fleet}" for fleet in story.fleets] + ["still open, nothing new"] * (not story.is_new)


def brief_lines(brief: Brief) -> Iterator[str]:
    stories, routine = brief.stories, [each.summary for each in brief.routine]
    yield f"Brief for {span(brief.period.first_us, brief.period.last_us)}"
    if not stories:
        yield from ("", "No story: nothing beyond the routine was reported.")
    for story in stories:
        notes = story_notes(story)
        severity = story.severity if story.severity == "info" else story.severity.upper()
        yield ""
        yield printable(f"{story.rank}. {severity} {story.title}" + (f" ({'; '.join(notes)})" if notes else ""))
        for event in story.events[:LISTED_EVENTS]:
            yield printable(f"   {short_date(event.time):>6}: {event.summary} [{event.event_id}]")
            if event.ending:
                yield printable(f"    Later: {event.ending}")
        if len(story.events) > LISTED_EVENTS:
            yield f"   and {len(story.events) - LISTED_EVENTS} more"
    if routine:
        yield from ("", "Routine", *(printable(f"   {line}") for line in routine))


def _passes(passes: list[Pass]) -> str:
    closest, others = closest_passes(passes)
    listed = "; ".join(f"{each.name or each.norad_id} {belt_pass(each)}" for each in closest)
    return f"{listed}; {len(others)} more" if others else listed


def slow_pass(found: Pass) -> str:
    return f"{short_date(found.time)}, {number(found.range_km, 2)} km at {number(found.relative_speed_m_per_s, 2)} m/s"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[int]) -> Iterator[str]:
    cells = [list(map(printable, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(
            cell.rjust(width) if column in right else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
