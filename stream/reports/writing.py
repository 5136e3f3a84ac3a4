"""From what a user typed to a report's summary and files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click

from schemas.settings.fleets import Fleet
from schemas.text import printable
from schemas.times import US_PER_DAY
from stream.alerts.lines import alert_line
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.reports.answers.life import Life
from stream.reports.documents import file_name, measures, report_files
from stream.reports.dossier import Dossier, event_dossier, subject_dossier
from stream.reports.fleet.report import FleetReport
from stream.reports.lookup import Lookup, event_id_in
from stream.reports.wording import date_of_day, number, short_date

LISTED_ACTIVITIES, LISTED_MEETINGS = 8, 5


@dataclass(frozen=True, slots=True)
class Report:
    summary: str
    files: dict[str, bytes]


def subject_report(
    archive: Archive, subject: Sequence[str], period: Period, days: int | None, fleets: dict[str, Fleet]
) -> Report:
    if len(subject) == 1 and (event_id := event_id_in(subject[0])):
        if days or period != Period():
            raise click.UsageError("An event's report covers that event. A period is for a pair or an object.")
        dossier = event_dossier(archive, event_id, fleets)
    else:
        lookup = Lookup(archive)
        is_number = subject[0].isdecimal()
        norad_ids = lookup.pair(subject[0]) if len(subject) == 1 and not is_number else None
        dossier = subject_dossier(archive, norad_ids or list(map(lookup.norad_id, subject)), period, days, fleets)
    files = {file_name(dossier, ending): make() for ending, make in report_files(archive, dossier).items()}
    return Report("\n".join(map(printable, _summary(dossier))), files)


def group_report(
    archive: Archive,
    group: str | None,
    baseline: str | None,
    recent: str | None,
    period: Period,
    fleets: dict[str, Fleet],
) -> Report:
    since_day = period.first_us // US_PER_DAY if period.has_first else None
    until_day = period.last_us // US_PER_DAY if period.has_last else None
    report = FleetReport(archive, None if group == "all" else group, baseline, recent, fleets, since_day, until_day)
    stem = "orbwatch-" + re.sub(r"\W+", "-", report.group.subject if report.group else "catalog")[:60].strip("-")
    return Report(report.summary(), {f"{stem}-report.html": report.html().encode(), f"{stem}-report.csv": report.csv()})


def _summary(dossier: Dossier) -> Iterator[str]:
    yield dossier.title + (" (simulated data)" if dossier.mode == "simulated" else "")
    yield from (f"  {notice}" for notice in dossier.notices)
    if not dossier.focus:
        yield from (f"  {fact.label}: {fact.value} {fact.note}".rstrip() for fact in measures(dossier))
    yield from _life_lines(dossier.life) if dossier.life else map(alert_line, dossier.timeline)


def _life_lines(life: Life) -> Iterator[str]:
    yield f"  On record: {date_of_day(life.first_day)} to {date_of_day(life.last_day)}"
    if life.names:
        yield f"  Names: {life.names_in_words}"
    if life.slots:
        yield f"  Slots: {life.slots_in_words}"
    yield f"  Burn rhythm: {life.rhythm or 'no burn was found'}"
    yield "Activities:" if life.activities else "No activity beyond upkeep."
    if (earlier := len(life.activities) - LISTED_ACTIVITIES) > 0:
        yield f"  ({earlier} earlier ones are in the report)"
    for story in life.activities[-LISTED_ACTIVITIES:]:
        first, *later = story.turning_points
        yield f"  {date_of_day(story.began_day)} {story.title}: {first['data']['summary']}"
        yield from (f"{'':13}{short_date(each['time'])}: {each['data']['summary']}" for each in later)
    if life.meetings:
        yield "Met:"
    for met in life.meetings[:LISTED_MEETINGS]:
        closest = f"{number(met.closest_km, 2)} km on {date_of_day(met.closest_day)}"
        yield f"  {met.other.name} ({met.other.norad_id}): {met.in_words}; closest {closest} ({met.severity})"
    if (more := len(life.meetings) - LISTED_MEETINGS) > 0:
        yield f"  ({more} more are in the report)"
