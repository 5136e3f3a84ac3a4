"""From what a user typed to a report's summary and files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import click

from schemas.readers.dates import parse_time_us
from schemas.settings.fleets import Fleet
from schemas.text import printable
from schemas.times import US_PER_DAY
from stream.alerts.lines import alert_line
from stream.archive.reader import Archive
from stream.reports.documents import file_name, measures, report_files
from stream.reports.dossier import event_dossier, subject_dossier
from stream.reports.fleet.report import FleetReport
from stream.reports.lookup import event_id_in, find_object, pair_in


@dataclass(frozen=True, slots=True)
class Report:
    summary: str
    files: dict[str, bytes]


def subject_report(archive: Archive, subject: Sequence[str], days: int | None, until: str | None) -> Report:
    if len(subject) == 1 and (event_id := event_id_in(subject[0])):
        if days or until:
            raise click.UsageError("An event's report covers that event. --days and --until are for a pair or object.")
        dossier = event_dossier(archive, event_id)
    else:
        norad_ids = pair_in(archive, subject[0]) if len(subject) == 1 else None
        norad_ids = norad_ids or [find_object(archive, text) for text in subject]
        dossier = subject_dossier(archive, norad_ids, days, _end_day(until) if until else None)
    lines = [dossier.title + (" (simulated data)" if dossier.mode == "simulated" else "")]
    lines += [f"  {fact.label}: {fact.value} {fact.note}".rstrip() for fact in measures(dossier) if not dossier.focus]
    lines += [alert_line(message) for message in dossier.timeline]
    files = {file_name(dossier, ending): make(dossier) for ending, make in report_files(dossier).items()}
    return Report("\n".join(map(printable, lines)), files)


def group_report(
    archive: Archive, group: str | None, baseline: str | None, recent: str | None, fleets: dict[str, Fleet]
) -> Report:
    report = FleetReport(archive, None if group == "all" else group, baseline, recent, fleets)
    stem = "orbwatch-" + re.sub(r"\W+", "-", report.group.subject if report.group else "catalog")[:60].strip("-")
    return Report(report.summary(), {f"{stem}-report.html": report.html().encode(), f"{stem}-report.csv": report.csv()})


def _end_day(until: str) -> float:
    try:
        return parse_time_us(until.strip()) / US_PER_DAY + (0 if ":" in until else 1)
    except ValueError as error:
        raise click.BadParameter(f"{until!r} {error}", param_hint="--until") from None
