"""What each address shows."""

import shlex
from typing import Any

from monitor.output import Json
from monitor.rates.wording import title
from schemas.errors import UserError
from schemas.messages.common import SEVERITIES
from stream.alerts.filters import AlertFilter, BadFilter
from stream.archive.reader import NotInArchive
from stream.page.visit import BadRequest, Reply, Visit
from stream.reports.documents import file_name, report_files, sections
from stream.reports.dossier import MAX_DAYS, Dossier, event_dossier, subject_dossier
from stream.reports.group_rates import WEEK, GroupRates
from stream.reports.lookup import event_id_in, pair_in
from stream.reports.stories import Story

EVENTS_A_PAGE = 50
RECENTLY_ENDED = 10
MAX_MATCHES = 100
REFRESH_S = 60
WEEKS_BEFORE = 8


def open_alerts(visit: Visit) -> Reply:
    wanted = _filter(visit)
    counts = {
        severity: visit.archive.count_events(wanted.model_copy(update={"severity": severity}), only_open=True)
        for severity in SEVERITIES
    }
    latest = visit.archive.events(wanted, only_open=False, limit=EVENTS_A_PAGE)
    ended = [message for message in latest if not _is_listed_as_open(message, wanted)][:RECENTLY_ENDED]
    reply = _event_list(visit, wanted, only_open=True, at_least=counts, ended=_stories(visit, ended))
    reply.headers["Refresh"] = str(REFRESH_S)
    return reply


def history(visit: Visit) -> Reply:
    return _event_list(visit, _filter(visit), only_open=False)


def search(visit: Visit) -> Reply:
    text = visit.text("q")
    if event_id := event_id_in(text):
        return visit.redirect(f"events/{event_id}")
    if pair := pair_in(visit.archive, text):
        return visit.redirect(f"pairs/{pair[0]}-{pair[1]}")
    matches = visit.archive.search(text, MAX_MATCHES + 1) if text else []
    if len(matches) == 1:
        return visit.redirect(f"objects/{matches[0].norad_id}")
    return visit.page("search.html", matches=matches[:MAX_MATCHES], has_more=len(matches) > MAX_MATCHES)


def dossier(visit: Visit) -> Reply:
    found = _dossier(visit)
    days = None if found.focus else visit.whole_number("days", MAX_DAYS)
    return visit.page("subject.html", mode=found.mode, days=days, endings=list(report_files(found)), **sections(found))


def download(visit: Visit) -> Reply:
    found, ending = _dossier(visit), visit.path_values["ending"]
    make = report_files(found).get(ending)
    if make is None:
        return nothing(visit)
    is_table = ending.endswith(".csv")
    disposition = f'{"attachment" if is_table else "inline"}; filename="{file_name(found, ending)}"'
    return Reply(make(found), "text/csv" if is_table else "text/html", headers={"Content-Disposition": disposition})


def rates(visit: Visit) -> Reply:
    first_day, last_day = visit.archive.day_span() or (0, 0)
    found = GroupRates(visit.archive, max(first_day, last_day + 1 - WEEK * (1 + WEEKS_BEFORE)), last_day)
    try:
        group = found.roster.find(text) if (text := visit.text("group")) else None
    except UserError as error:
        raise NotInArchive(str(error)) from None
    latest = visit.archive.events(AlertFilter(severity="info", types=("rate",)), only_open=True, limit=MAX_MATCHES)
    return visit.page(
        "rates.html",
        name=group and title(group),
        stories=_stories(
            visit,
            [
                each
                for each in latest
                if (each["subject"] == group.subject if group else each["data"]["severity"] != "info")
            ],
        ),
        severities={each["subject"]: each["data"]["severity"] for each in latest},
        plots=found.plots(group),
        rows=[row for row in found.rows() if group in (None, row.group)],
        command=shlex.join(["orbwatch", "report", *(["--group", group.subject] if group else [])]),
        weeks_before=WEEKS_BEFORE,
    )


def nothing(visit: Visit) -> Reply:
    raise NotInArchive("There is no page at this address.")


def _dossier(visit: Visit) -> Dossier:
    if event_id := visit.path_values.get("event_id"):
        return event_dossier(visit.archive, event_id)
    norad_ids = [int(number) for number in visit.path_values["subject"].split("-")]
    return subject_dossier(visit.archive, norad_ids, visit.whole_number("days", MAX_DAYS))


def _filter(visit: Visit) -> AlertFilter:
    lists = {name: visit.text(name) for name in ("object", "fleet", "owner", "type")}
    try:
        return AlertFilter.from_text(visit.text("severity") or "warning", lists)
    except BadFilter as error:
        raise BadRequest(str(error)) from None


def _event_list(visit: Visit, wanted: AlertFilter, *, only_open: bool, **values: Any) -> Reply:
    page = visit.whole_number("page", 1_000_000) or 1
    offset = (page - 1) * EVENTS_A_PAGE
    latest = visit.archive.events(wanted, only_open=only_open, limit=EVENTS_A_PAGE + 1, offset=offset)
    return visit.page(
        "open_alerts.html" if only_open else "history.html",
        wanted=wanted,
        fleets=sorted({*visit.archive.fleets(), *wanted.fleets}),
        stories=_stories(visit, latest[:EVENTS_A_PAGE]),
        page=page,
        has_more=len(latest) > EVENTS_A_PAGE,
        **values,
    )


def _is_listed_as_open(message: Json, wanted: AlertFilter) -> bool:
    data = message["data"]
    is_severe = SEVERITIES.index(data["severity"]) >= SEVERITIES.index(wanted.severity)
    return is_severe and data["state"] in ("opened", "updated")


def _stories(visit: Visit, latest: list[Json]) -> list[Story]:
    return [Story(visit.archive.messages(message["data"]["event_id"])) for message in latest]
