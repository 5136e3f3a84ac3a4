"""OMM as XML (CCSDS 505.0-B-3). Each message is read alone: a damaged one costs no other, and no DTD is ever read."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from schemas.readers.blocks import whole_document
from schemas.readers.formats.nested import records_in, tables_of_records
from schemas.readers.formats.units import reject_other_units
from schemas.readers.headings import places_of
from schemas.readers.limits import MAX_NESTING, MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import Table, record_of

_BOUNDARY = re.compile(r"<(?:(?P<comment>!--)|(?P<end>/)?(?:\w{1,20}+:)?(?P<tag>omm|ndm)(?:\s[^<>]{0,2000}+)?>)")
_LONGEST_TAG = 2_100

_Span = tuple[int, int]  # where a message starts and stops


def xml_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    rest, line_number, open_lists = "", 1, 0
    for block in blocks:
        text = rest + block
        spans, held_from, opened = _find_messages(text)
        yield _table(text, spans, line_number, keys)
        line_number += text.count("\n", 0, held_from)
        rest, open_lists = text[held_from:], open_lists + opened
        if len(rest) > MAX_RECORD_CHARS:
            reason = f"a message is longer than the limit of {MAX_RECORD_CHARS:,} characters; the rest was not read"
            raise Refused(Cause.TOO_LARGE, reason, rest, line_number)
    if open_lists > 0 or _BOUNDARY.search(rest):
        raise Refused(Cause.MALFORMED, "the XML is not closed: the input was cut off", rest.strip(), line_number)


def other_xml_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    """XML that is not OMM, such as Space-Track's older replies. It is read whole."""
    text = whole_document(blocks)
    if "<!ENTITY" in text:
        raise Refused(Cause.MALFORMED, "the XML declares entities, which are never read")
    try:
        root = _parse(text.lstrip())
    except _Unusable as fault:
        raise Refused(fault.cause, str(fault), position=fault.lines_down + 1) from None
    return tables_of_records(records_in(_as_nested(root), keys), keys)


def _as_nested(element: Element) -> Any:
    if not len(element) and not element.attrib:
        return element.text
    pairs = [(_name(child), _as_nested(child)) for child in element] or [(_name(element), element.text)]
    groups = [value for _, value in pairs if isinstance(value, dict)]
    if len(groups) > 1 and len({child.tag for child in element if len(child) or child.attrib}) == 1:
        pairs = [*(pair for pair in pairs if not isinstance(pair[1], dict)), ("", groups)]
    return record_of([*element.attrib.items(), *pairs])


def _find_messages(text: str) -> tuple[list[_Span], int, int]:
    """The messages, where the unfinished text starts, and the change in open `ndm` elements."""
    spans: list[_Span] = []
    start, at, opened = None, 0, 0
    while match := _BOUNDARY.search(text, at):
        at = match.end()
        if match["comment"]:
            at = text.find("-->", at)
            if at < 0:
                return spans, match.start() if start is None else start, opened
        elif match["tag"] == "omm" and match["end"]:
            spans.append((match.start() if start is None else start, at))
            start = None
        else:
            if start is not None:  # it was never closed, which its parser will say
                spans.append((start, match.start()))
            start = match.start() if match["tag"] == "omm" else None
            if match["tag"] == "ndm" and not match[0].endswith("/>"):
                opened += -1 if match["end"] else 1
    return spans, max(at, len(text) - _LONGEST_TAG) if start is None else start, opened


def _table(text: str, spans: list[_Span], line_number: int, keys: Collection[str]) -> Table:
    records: list[dict[str, str | None]] = []
    messages, positions, rejections, counted_to = [], [], [], 0
    units: list[tuple[int, str, str]] = []
    for start, stop in spans:
        line_number, counted_to = line_number + text.count("\n", counted_to, start), start
        message = text[start:stop]
        try:
            elements = _values(message)
        except _Unusable as fault:
            rejections.append(Rejection(fault.cause, str(fault), message, line_number + fault.lines_down))
            continue
        for element in elements if "units" in message else ():
            if unit := element.get("units"):
                units += [(len(records), key, unit) for key in places_of([_name(element)], keys)]
        records.append(record_of([(element.tag.rpartition(":")[2], element.text) for element in elements]))
        messages.append(message)
        positions.append(line_number)
    table = Table({}, positions, messages.__getitem__, rejections=rejections)
    table.fill(records, keys)
    reject_other_units(table, units)
    return table


class _Unusable(Exception):
    def __init__(self, cause: Cause, reason: str, lines_down: int = 0) -> None:
        super().__init__(reason)
        self.cause, self.lines_down = cause, lines_down


def _values(message: str) -> list[Element]:
    """The elements that hold no others."""
    root = _parse(message)
    if message.count("meanElements>") > 2:
        raise _Unusable(Cause.MALFORMED, "an OMM holds one element set, but this one has several")
    return [element for element in root.iter() if not len(element)]


def _name(element: Element) -> str:
    return element.tag.rpartition(":")[2]


def _parse(text: str) -> Element:
    """Namespaces are left unresolved, as they may be declared outside the message."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        reason = f"the XML is damaged: {expat.ErrorString(error.code)}"
        raise _Unusable(Cause.MALFORMED, reason, error.lineno - 1) from None
    root = builder.close()
    if len(list(filter(len, root.iter()))) >= MAX_NESTING:
        parents = [root]
        for _ in range(MAX_NESTING - 1):
            parents = [child for parent in parents for child in parent if len(child)]
        if parents:
            raise _Unusable(Cause.TOO_LARGE, f"the XML is nested deeper than the limit of {MAX_NESTING} levels")
    return root
