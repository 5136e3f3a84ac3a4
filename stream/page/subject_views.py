"""An event, an object or a pair, and the search that leads to them."""

from stream.archive.reader import NotInArchive
from stream.page.visit import Reply, Visit
from stream.reports.documents import file_name, report_files, sections
from stream.reports.dossier import MAX_DAYS, Dossier, event_dossier, subject_dossier
from stream.reports.lookup import Lookup, event_id_in

MATCHES_A_PAGE = 100
HIGHEST_NUMBER = 999_999_999


def search(visit: Visit) -> Reply:
    """With `with`, the object that is found makes a pair with that one."""
    text, lookup, partner = visit.text("q"), Lookup(visit.archive), visit.whole_number("with", HIGHEST_NUMBER)
    target = f"pairs/{partner}-" if partner else "objects/"
    if event_id := event_id_in(text):
        return visit.redirect(f"events/{event_id}")
    matches = lookup.matches(text)
    if not partner and (matches.are_guesses or not matches.objects) and (pair := lookup.pair(text)):
        return visit.redirect(f"pairs/{pair[0]}-{pair[1]}")
    if not matches.are_guesses and len(sure := matches.exact or matches.objects) == 1:
        return visit.redirect(f"{target}{sure[0].norad_id}")
    paging = visit.paging(MATCHES_A_PAGE, len(matches.objects))
    return visit.page(
        "search.html",
        matches=matches,
        paging=paging,
        target=target,
        partner=partner and visit.archive.catalog_object(partner),
        former_names=lookup.former_names,
    )


def dossier(visit: Visit) -> Reply:
    found = _dossier(visit)
    endings = list(report_files(visit.archive, found))
    return visit.page("subject.html", mode=found.mode, endings=endings, **sections(visit.archive, found))


def download(visit: Visit) -> Reply:
    found, ending = _dossier(visit), visit.path_values["ending"]
    make = report_files(visit.archive, found).get(ending)
    if make is None:
        return nothing(visit)
    is_table = ending.endswith(".csv")
    disposition = f'{"attachment" if is_table else "inline"}; filename="{file_name(found, ending)}"'
    return Reply(make(), "text/csv" if is_table else "text/html", headers={"Content-Disposition": disposition})


def nothing(visit: Visit) -> Reply:
    raise NotInArchive("There is no page at this address.")


def _dossier(visit: Visit) -> Dossier:
    if event_id := visit.path_values.get("event_id"):
        return event_dossier(visit.archive, event_id, visit.fleets)
    norad_ids = [int(number) for number in visit.path_values["subject"].split("-")]
    return subject_dossier(visit.archive, norad_ids, visit.period, visit.whole_number("days", MAX_DAYS), visit.fleets)
