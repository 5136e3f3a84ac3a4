"""The lists of events."""

from collections.abc import Callable, Iterable
from typing import Any

from schemas.errors import UserError
from schemas.times import US_PER_DAY
from stream.archive.listing import Listing
from stream.page.visit import Reply, Visit
from stream.reports.answers.coverage import Coverage, missing_past
from stream.reports.answers.present import present_states
from stream.reports.answers.ranking import importance
from stream.reports.stories import Story

EVENTS_A_PAGE = 50
RECENTLY_ENDED = 10


def open_alerts(visit: Visit) -> Reply:
    return _list_page(visit, "open_alerts.html", _open_alerts)


def history(visit: Visit) -> Reply:
    return _list_page(visit, "history.html", _history)


def stories_of(visit: Visit, event_ids: Iterable[str]) -> list[Story]:
    return [Story(visit.archive.messages(event_id)) for event_id in event_ids]


def _list_page(visit: Visit, template: str, find: Callable[[Visit, Listing], dict[str, Any]]) -> Reply:
    """A filter that is refused stays in its form, to be put right."""
    coverage = Coverage.of(visit.archive)
    try:
        listing = Listing(visit.archive, visit.selection("warning"), visit.period)
        found = find(visit, listing)
    except UserError as error:
        return visit.page(template, status=400, coverage=coverage, problem=str(error))
    return visit.page(
        template,
        coverage=coverage,
        problem=None,
        selection=listing.selection,
        notice=missing_past(visit.archive, visit.period.first_us) if visit.period.has_first else None,
        present=present_states(visit.archive, found["stories"]),
        **found,
    )


def _open_alerts(visit: Visit, listing: Listing) -> dict[str, Any]:
    now_day = (visit.archive.stream_time_us or 0) / US_PER_DAY
    ranked = sorted(listing.open_now(), key=lambda each: (importance(each, now_day), each["time"]), reverse=True)
    paging = visit.paging(EVENTS_A_PAGE, len(ranked))
    return {
        "stories": stories_of(visit, (each["data"]["event_id"] for each in ranked[paging.part])),
        "paging": paging,
        "counts": listing.open_counts(),
        "ended": stories_of(visit, listing.calmed(RECENTLY_ENDED)) if paging.current == 1 else [],
    }


def _history(visit: Visit, listing: Listing) -> dict[str, Any]:
    paging = visit.paging(EVENTS_A_PAGE, listing.count())
    return {"stories": stories_of(visit, listing.history(EVENTS_A_PAGE, paging.part.start)), "paging": paging}
