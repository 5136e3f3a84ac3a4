"""The page of rates."""

import shlex

from monitor.rates.wording import title
from schemas.errors import UserError
from schemas.settings.alerts import FilterSettings
from schemas.times import US_PER_DAY
from stream.archive.listing import Listing
from stream.archive.reader import NotInArchive
from stream.archive.selection import Selection
from stream.page.list_views import stories_of
from stream.page.visit import Reply, Visit
from stream.reports.group_rates import WEEK, GroupRates

WEEKS_BEFORE = 8


def rates(visit: Visit) -> Reply:
    first_day, last_day = visit.archive.day_span() or (0, 0)
    last_day = max(first_day, min(last_day, visit.period.last_us // US_PER_DAY))
    asked_day = visit.period.first_us // US_PER_DAY if visit.period.has_first else last_day + 1 - WEEK * (1 + WEEKS_BEFORE)
    found = GroupRates(visit.archive, min(max(first_day, asked_day), last_day), last_day)
    try:
        group = found.roster.find(text) if (text := visit.text("group")) else None
    except UserError as error:
        raise NotInArchive(str(error)) from None
    latest = Listing(visit.archive, Selection(FilterSettings(severity="info", types=("rate",)))).open_now()
    shown = [each for each in latest if (each["subject"] == group.subject if group else each["data"]["severity"] != "info")]
    return visit.page(
        "rates.html",
        name=group and title(group),
        stories=stories_of(visit, (each["data"]["event_id"] for each in shown)),
        severities={each["subject"]: each["data"]["severity"] for each in latest},
        plots=found.plots(group),
        rows=[row for row in found.rows() if group in (None, row.group)],
        command=shlex.join(["orbwatch", "report", *(["--group", group.subject] if group else [])]),
        weeks_before=WEEKS_BEFORE,
    )
