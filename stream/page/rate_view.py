"""The page of rates."""

import shlex

from monitor.rates.groups import Group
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
from stream.reports.stories import Story

DEFAULT_DAYS = 9 * WEEK
MOST_EVENTS = 500
COLUMNS = {"any": "Anomalies", "maneuver": "Maneuvers", "upkeep": "Upkeep", "climb": "Climb", "descent": "Descent"}


def rates(visit: Visit) -> Reply:
    held_first, held_last = visit.archive.day_span() or (0, -1)
    period = visit.period.up_to((held_last + 1) * US_PER_DAY - 1)
    last_day = period.last_us // US_PER_DAY
    first_day = max(held_first, period.first_us // US_PER_DAY if period.has_first else last_day + 1 - DEFAULT_DAYS)
    found = GroupRates(visit.archive, first_day, last_day)
    try:
        group = found.roster.find(text) if (text := visit.text("group")) else None
    except UserError as error:
        raise NotInArchive(str(error)) from None
    stories = _stories(visit, group)
    warning = next((story for story in stories if story.peak["data"]["severity"] != "info"), None)
    options = {
        "--group": group.subject if group else "",
        "--since": visit.text("since"),
        "--until": visit.text("until"),
    }
    return visit.page(
        "rates.html",
        name=group and title(group),
        days=(first_day, max(first_day, last_day + 1 - WEEK), last_day) if first_day <= last_day else None,
        has_counts=held_first <= held_last,
        stories=stories,
        plots=found.event_plots(warning.messages) if group and warning else found.plots(group),
        rows=[row for row in found.rows() if group in (None, row.group)],
        columns=COLUMNS,
        command=shlex.join(["orbwatch", "report", *(word for pair in options.items() if pair[1] for word in pair)]),
    )


def _stories(visit: Visit, group: Group | None) -> list[Story]:
    """Those reported in the chosen days, else the open ones. For all groups together, only the warnings."""
    wanted = FilterSettings(severity="info" if group else "warning", types=("rate",))
    listing = Listing(visit.archive, Selection(wanted), visit.period)
    is_chosen = visit.period.has_first or visit.period.has_last
    latest = visit.archive.newest_messages(listing.history(MOST_EVENTS)) if is_chosen else listing.open_now()
    return stories_of(
        visit, (each["data"]["event_id"] for each in latest if not group or each["subject"] == group.subject)
    )
