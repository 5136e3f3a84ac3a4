"""OMM as `KEYWORD = value` lines (CCSDS 502.0-B-3, section 7)."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from typing import Any

from schemas.readers.blocks import whole_lines
from schemas.readers.formats.units import reject_other_units
from schemas.readers.limits import MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, quoted
from schemas.readers.table import LINES, Table, record_of

_MESSAGE_START = re.compile(r"\n(?=[ \t]*+CCSDS_\w++[ \t]*+=)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"\n[ \t]*+(\w++)[ \t]*+=[ \t]*+([^\n]*+)")
_VALUE_AND_UNIT = re.compile(r"([^\[]*+)\[([^\]]*+)\]\s*+")
_TEXT_KEYS = ("OBJECT_NAME", "OBJECT_ID", LINES)
# The standard fixes how these are written, and programs, not people, write KVN.
_STANDARD_FORMS = {
    "EPOCH": (r"(?:\d{4}-(?:\d\d-\d\d|\d{3})T\d\d:\d\d:\d\d(?:\.\d++)?+Z?+)?[ \t]*+", "YYYY-MM-DDThh:mm:ss"),
    "NORAD_CAT_ID": (r"(?:\+?\d++)?[ \t]*+", "a whole number"),
}


def kvn_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    rest, line_number = "", 0  # an empty line 0 lets the first line be found like any other
    for text in whole_lines(blocks):
        *messages, rest = _MESSAGE_START.split(f"{rest}\n{text[:-1]}")
        table, line_number = _table(messages, line_number, keys)
        yield table
        if len(rest) > MAX_RECORD_CHARS:
            reason = f"a message is longer than the limit of {MAX_RECORD_CHARS:,} characters"
            raise Refused(Cause.TOO_LARGE, f"{reason}; start each with CCSDS_OMM_VERS", rest, max(line_number, 1))
    yield _table([rest], line_number, keys)[0]


def _table(messages: list[str], line_number: int, keys: Collection[str]) -> tuple[Table, int]:
    """The table, and the number of the line after it."""
    lengths = [message.count("\n") + 1 for message in messages]
    *starts, line_number = accumulate(lengths, initial=line_number)
    if messages and not _ASSIGNMENT.search("\n" + messages[0]):  # the text above the first message
        messages, lengths, starts = messages[1:], lengths[1:], starts[1:]
    table = Table({}, [start or 1 for start in starts], messages.__getitem__)
    table.fill([record_of(_ASSIGNMENT.findall("\n" + message)) for message in messages], keys)
    columns: dict[str, Any] = dict(table.columns)
    for key, cells in columns.items():
        if key not in _TEXT_KEYS and "[" in "".join(filter(None, cells)):
            parts = [_VALUE_AND_UNIT.fullmatch(cell or "") for cell in cells]
            columns[key] = [part[1] if part else cell for part, cell in zip(parts, cells, strict=True)]
            reject_other_units(table, ((row, key, part[2]) for row, part in enumerate(parts) if part))
    for key, (pattern, expected) in _STANDARD_FORMS.items():
        cells = columns.get(key, ())
        if not re.fullmatch(f"(?:(?:{pattern})\n)*+", "\n".join([*filter(None, cells), ""])):
            for row, cell in enumerate(cells):
                if cell and not re.fullmatch(pattern, cell.strip()):
                    table.reject(row, Cause.BAD_VALUE, f"in KVN, {key} must be {expected} (found {quoted(cell)})")
    table.columns = columns
    return table, line_number
