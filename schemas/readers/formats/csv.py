"""Delimited text, as providers serve it and spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from schemas.readers.blocks import whole_lines
from schemas.readers.headings import places_of
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import LINES, TLE_LINE, Table, lines_among

DELIMITERS = ",;\t|"
MOST_LINES_ABOVE_HEADER = 50
LONGEST_HEADER_CHARS = 10_000
MOST_LINES_IN_A_ROW = 20  # so that a stray quote costs one row and not the rest of the file


class Header(NamedTuple):
    line_count: int  # down to the header, with it
    delimiter: str
    headings: list[str]
    has_lines: bool = False  # of TLEs, in its cells


def find_header(text: str, keys: Collection[str]) -> Header | None:
    """The first line that names two of the keys, or else what stands above the first row that holds a TLE."""
    header = next((line for line in _top_lines(text) if len(places_of(line.headings, keys)) > 1), None)
    if LINES not in keys or not TLE_LINE.search(text):
        return header
    if '"' not in text and re.search(r"^1 [\w .+-]+\n2 ", text, re.MULTILINE):  # a TLE file, whatever its title says
        return None
    return header._replace(has_lines=True) if header else _header_above_lines(text)


def _header_above_lines(text: str) -> Header | None:
    lines = text.split("\n", MOST_LINES_ABOVE_HEADER + 1)[: MOST_LINES_ABOVE_HEADER + 1]
    found = []
    for delimiter in DELIMITERS:
        reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
        above: list[str] = []
        line_count = 0
        with suppress(csv.Error):
            for row in reader:
                if {line[0] for line in TLE_LINE.findall(lines_among(row))} == {"1", "2"}:
                    if len(above) != len(row):  # no header: a first cell with letters is the name
                        above = [
                            "OBJECT_NAME" if row[0].lower() != row[0].upper() and not lines_among(row[:1]) else "?"
                        ]
                        above += "?" * (len(row) - 1)
                    found.append(Header(line_count, delimiter, [name or "?" for name in above], has_lines=True))
                    break
                if lines_among(row):  # a plain TLE file
                    break
                above, line_count = row if any(row) else above, reader.line_num
    return max(found, key=lambda header: len(header.headings), default=None)


def assume_header(text: str, headings: Sequence[str]) -> Header | None:
    """Puts the headings above the first row that has a number and as many cells as they are."""
    for line_count, delimiter, row, _ in _top_lines(text) if headings else ():
        if row[0].strip().isdigit() and len(row) >= len(headings) and not any(map(str.strip, row[len(headings) :])):
            return Header(line_count - 1, delimiter, list(headings))
    return None


def _top_lines(text: str) -> Iterator[Header]:
    """Each line that could be the header, split in each possible way."""
    for index, line in enumerate(text.split("\n", MOST_LINES_ABOVE_HEADER + 1)[: MOST_LINES_ABOVE_HEADER + 1]):
        for delimiter in DELIMITERS:
            if delimiter in line:
                cells = next(csv.reader([line[:LONGEST_HEADER_CHARS]], delimiter=delimiter, skipinitialspace=True))
                yield Header(index + 1, delimiter, cells)


def csv_tables(blocks: Iterable[str], header: Header, keys: Collection[str]) -> Iterator[Table]:
    places: dict[str, int] = {}
    for key, (first, *others) in places_of(header.headings, keys).items():
        places[key] = first
        if others:
            reason = f"the header has two {key} columns; remove one"
            raise Refused(Cause.MALFORMED, reason, header.delimiter.join(header.headings), header.line_count)

    held: list[str] = []
    line_count = 0  # before the first held line
    for text in whole_lines(blocks):
        lines = held + text.split("\n")[:-1]
        above = min(max(header.line_count - line_count, 0), len(lines))
        table, used = _table(lines[above:], line_count + above, header, places, is_last=False)
        held, line_count = lines[above + used :], line_count + above + used
        yield table
    if held:
        yield _table(held, line_count, header, places, is_last=True)[0]


def _table(
    lines: list[str], line_count: int, header: Header, places: dict[str, int], is_last: bool
) -> tuple[Table, int]:
    """The table, and how many of the lines it used."""
    rejections: list[Rejection] = []
    starts: Sequence[int] = range(len(lines))
    used = len(lines)
    rows = _regular_rows(lines, header)
    if rows is None:
        rows, starts, used = _irregular_rows(lines, line_count, header, is_last, rejections)
    by_place = list(zip(*rows, strict=False))
    columns: dict[str, Sequence[str]] = {key: by_place[place] if rows else () for key, place in places.items()}
    columns.pop(LINES, None)
    if header.has_lines:
        columns[LINES] = list(map(lines_among, rows))
    positions = [line_count + 1 + start for start in starts]
    return Table(columns, positions, lambda row: lines[starts[row]], rejections=rejections, has_header=True), used


def _regular_rows(lines: list[str], header: Header) -> list[list[str]] | None:
    """All lines at once, if each is one full row of data."""
    try:
        rows = list(csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if len(rows) != len(lines) or set(map(len, rows)) != {len(header.headings)}:
        return None
    return rows if all(map(any, rows)) and header.headings not in rows else None


def _irregular_rows(
    lines: list[str], line_count: int, header: Header, is_last: bool, rejections: list[Rejection]
) -> tuple[list[list[str]], list[int], int]:
    width = max(place for place, heading in enumerate(header.headings) if heading.strip()) + 1
    rows, starts, start = [], [], 0
    while start < len(lines):
        line, length = lines[start], 1
        if line.strip(' \t"' + header.delimiter) and not line.startswith("```"):
            if line.count('"') % 2 and not is_last and start + MOST_LINES_IN_A_ROW > len(lines):
                break
            row, length = _row_at(lines, start, header.delimiter)
            if len(row) < width or any(map(str.strip, row[len(header.headings) :])):
                length = 1
                if not line.startswith("#"):
                    reason = f"the row has {len(row)} fields, but the header has {width}"
                    reason = reason if row else "the row has a quote that is not closed"
                    rejections.append(Rejection(Cause.MALFORMED, reason, line, line_count + start + 1))
            elif row != header.headings:  # files that were joined repeat it
                rows.append(row)
                starts.append(start)
        start += length
    return rows, starts, start


def _row_at(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """The row and its length in lines. A row of several lines must be quoted strictly."""
    is_open = lines[start].count('"') % 2 == 1
    window = (line + "\n" for line in lines[start : start + (MOST_LINES_IN_A_ROW if is_open else 1)])
    reader = csv.reader(window, delimiter=delimiter, skipinitialspace=True, strict=is_open)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        return [], 1
