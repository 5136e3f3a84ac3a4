"""OMM as XML (CCSDS 505.0-B-3). Each message is read alone: a damaged one costs no other, and no DTD is ever read."""

import re
from collections.abc import Collection, Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from schemas.readers.formats.units import reject_other_units
from schemas.readers.formats.xml_layout import Layout, Message, layout_of
from schemas.readers.limits import MAX_NESTING, MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import Table, columns_of

_BOUNDARY = re.compile(r"<(?:(?P<comment>!--)|(?P<end>/)?(?:\w{1,20}+:)?(?P<tag>omm|ndm)(?:\s[^<>]{0,2000}+)?>)")
_LONGEST_TAG = 2_100

_Span = tuple[int, int, Message | None]  # where a message starts and stops, and its content if the layout gave it


def xml_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    rest, line_number, open_lists = "", 1, 0
    sample, layout = "", None
    for block in blocks:
        if sample and layout is None:  # not before a second block, so that a small input pays nothing for it
            layout = layout_of(sample, keys, _read)
        text = rest + block
        spans, held_from, opened = _find_messages(text, layout)
        table = _table(text, spans, line_number, keys)
        yield table
        sample = table.text_of(0) if table.positions else ""
        line_number += text.count("\n", 0, held_from)
        rest, open_lists = text[held_from:], open_lists + opened
        if len(rest) > MAX_RECORD_CHARS:
            reason = f"a message is longer than the limit of {MAX_RECORD_CHARS:,} characters; the rest was not read"
            raise Refused(Cause.TOO_LARGE, reason, rest, line_number)
    if open_lists > 0 or _BOUNDARY.search(rest):
        raise Refused(Cause.MALFORMED, "the XML is not closed: the input was cut off", rest.strip(), line_number)


def _find_messages(text: str, layout: Layout | None) -> tuple[list[_Span], int, int]:
    """The messages, where the unfinished text starts, and the change in open `ndm` elements."""
    spans: list[_Span] = []
    start, at, opened = None, 0, 0
    while match := _BOUNDARY.search(text, at):
        at = match.end()
        if layout and start is None and (alike := layout.pattern.match(text, match.start())):
            at = alike.end()
            spans.append((match.start(), at, layout.read(alike)))
        elif match["comment"]:
            at = text.find("-->", at)
            if at < 0:
                return spans, match.start() if start is None else start, opened
        elif match["tag"] == "omm" and match["end"]:
            spans.append((match.start() if start is None else start, at, None))
            start = None
        else:
            if start is not None:  # it was never closed, which its parser will say
                spans.append((start, match.start(), None))
            start = match.start() if match["tag"] == "omm" else None
            if match["tag"] == "ndm" and not match[0].endswith("/>"):
                opened += -1 if match["end"] else 1
    return spans, max(at, len(text) - _LONGEST_TAG) if start is None else start, opened


def _table(text: str, spans: list[_Span], line_number: int, keys: Collection[str]) -> Table:
    records: list[dict[str, str | None]] = []
    messages, positions, rejections, counted_to = [], [], [], 0
    units: list[tuple[int, str, str]] = []
    for start, stop, content in spans:
        line_number, counted_to = line_number + text.count("\n", counted_to, start), start
        message = text[start:stop]
        try:
            record, stated = content or _read(message)
        except _Unusable as fault:
            rejections.append(Rejection(fault.cause, str(fault), message, line_number + fault.lines_down))
            continue
        if stated:
            units += [(len(records), name, unit) for name, unit in stated]
        records.append(record)
        messages.append(message)
        positions.append(line_number)
    table = Table(columns_of(records, keys), positions, messages.__getitem__, rejections=rejections)
    reject_other_units(table, units)
    return table


class _Unusable(Exception):
    def __init__(self, cause: Cause, reason: str, lines_down: int = 0) -> None:
        super().__init__(reason)
        self.cause, self.lines_down = cause, lines_down


def _read(message: str) -> Message:
    try:
        elements = list(_parse(message).iter())
    except expat.ExpatError as error:
        reason = f"the XML is damaged: {expat.ErrorString(error.code)}"
        raise _Unusable(Cause.MALFORMED, reason, error.lineno - 1) from None
    if fault := _fault(message, elements):
        raise _Unusable(*fault)
    record = {element.tag: element.text for element in elements}
    if ":" in "".join(record):
        record = {tag.rpartition(":")[2]: value for tag, value in record.items()}
    stated = [element for element in elements if "units" in element.attrib] if "units" in message else []
    return Message(record, [(element.tag.rpartition(":")[2], element.attrib["units"]) for element in stated])


def _parse(message: str) -> Element:
    """Namespaces are left unresolved, as they may be declared outside the message."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(message, True)
    return builder.close()


def _fault(message: str, elements: list[Element]) -> tuple[Cause, str] | None:
    if message.count("meanElements>") > 2:
        return Cause.MALFORMED, "an OMM holds one element set, but this one has several"
    parents = list(filter(len, elements))
    if len(parents) < MAX_NESTING:
        return None
    parents = parents[:1]
    for _ in range(MAX_NESTING - 1):
        if not (parents := [child for parent in parents for child in parent if len(child)]):
            return None
    return Cause.TOO_LARGE, f"the XML is nested deeper than the limit of {MAX_NESTING} levels"
