"""`belt`, `near`, `brief` and `export`, as pages and as data."""

from collections.abc import Iterable
from typing import BinaryIO, cast, get_args

from pydantic import BaseModel

from schemas.errors import UserError
from schemas.messages.answers import BeltStatus
from schemas.messages.published import MODELS, json_schema
from stream.archive.exporting import Export, Format, Table
from stream.archive.reader import Archive, NotInArchive
from stream.page.visit import BadRequest, Reply, Visit
from stream.reports.answers import lines
from stream.reports.answers.belt import belt
from stream.reports.answers.brief import brief
from stream.reports.answers.coverage import missing_past
from stream.reports.answers.near import Neighborhood, near
from stream.reports.belt_plot import belt_plot
from stream.reports.lookup import Lookup

NEIGHBORS_A_PAGE, STORIES_A_PAGE = 100, 50
CONTENT_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet", "jsonl": "application/x-ndjson"}


def belt_page(visit: Visit) -> Reply:
    west_deg, east_deg = _degrees(visit, "west", -180), _degrees(visit, "east", 180)
    east_deg += 360 * (east_deg <= west_deg)  # across the date line
    found = belt(visit.archive, visit.period)
    plot = belt_plot(visit.archive, found, visit.period, (west_deg, east_deg), visit.root)
    shown = [each for each in found.objects if (each.longitude_deg - west_deg) % 360 <= east_deg - west_deg]
    return visit.page(
        "belt.html",
        belt=found,
        plot=plot,
        by_status={status: [each for each in shown if each.status == status] for status in get_args(BeltStatus)},
        notice=missing_past(visit.archive, visit.period.first_us) if visit.period.has_first else None,
        lines=lines,
    )


def near_page(visit: Visit) -> Reply:
    if "object" not in visit.path_values:
        if not visit.text("object"):
            return visit.page("near.html", found=None, problem=None)
        try:
            return visit.redirect(f"near/{Lookup(visit.archive).norad_id(visit.text('object'))}")
        except NotInArchive as error:
            return visit.page("near.html", status=404, found=None, problem=str(error))
    found = _near(visit)
    paging = visit.paging(NEIGHBORS_A_PAGE, len(found.neighbors))
    return visit.page("near.html", found=found, problem=None, paging=paging, lines=lines)


def brief_page(visit: Visit) -> Reply:
    found = brief(visit.archive, visit.period)
    return visit.page(
        "brief.html",
        brief=found,
        paging=visit.paging(STORIES_A_PAGE, len(found.stories)),
        notice=missing_past(visit.archive, found.period.first_us),
        lines=lines,
    )


def export_page(visit: Visit) -> Reply:
    """Says what the filter means before anything is fetched."""
    table, format = visit.choice("table", get_args(Table), "burns"), visit.choice("format", get_args(Format), "csv")
    try:
        understood, _ = visit.selection("info").understood, visit.period
    except UserError as error:
        return visit.page("export.html", status=400, table=table, format=format, problem=str(error))
    return visit.page("export.html", table=table, format=format, problem=None, understood=understood)


def belt_data(visit: Visit) -> Reply:
    return _listed(belt(visit.archive, visit.period).objects)


def near_data(visit: Visit) -> Reply:
    return _listed(_near(visit).neighbors)


def brief_data(visit: Visit) -> Reply:
    found = brief(visit.archive, visit.period)
    return _listed([*found.stories, *found.routine])


def export_data(visit: Visit) -> Reply:
    table, format = visit.path_values["table"], visit.path_values["format"]
    if table not in get_args(Table) or format not in CONTENT_TYPES:
        raise NotInArchive("Ask for sets, burns or events, as .csv, .parquet or .jsonl.")
    selection, period = visit.selection("info"), visit.period

    def write(archive: Archive, out: BinaryIO) -> int:
        return Export(archive, selection, period).write(cast(Table, table), cast(Format, format), out)

    headers = {"Content-Disposition": f'attachment; filename="orbwatch-{table}.{format}"'}
    return Reply(b"", CONTENT_TYPES[format], headers=headers, write=write)


def schema(visit: Visit) -> Reply:
    if (name := visit.path_values["name"].removesuffix(".json").removesuffix(".schema")) not in MODELS:
        raise NotInArchive(f"There is no such schema. There are {', '.join(MODELS)}.")
    return Reply.json(json_schema(name))


def _near(visit: Visit) -> Neighborhood:
    return near(visit.archive, Lookup(visit.archive).norad_id(visit.path_values["object"]))


def _listed(items: Iterable[BaseModel]) -> Reply:
    return Reply(f"[{','.join(item.model_dump_json() for item in items)}]".encode(), "application/json")


def _degrees(visit: Visit, name: str, default: float) -> float:
    try:
        if -180 <= (east_deg := float(visit.text(name) or default)) <= 360:
            return east_deg - 360 * (east_deg > 180)
    except ValueError:
        pass
    raise BadRequest(f"“{name.capitalize()}” must be a longitude in degrees east, such as -75 or 148.2.")
