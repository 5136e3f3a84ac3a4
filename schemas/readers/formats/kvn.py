"""OMM as `KEYWORD = value` lines (CCSDS 502.0-B-3, section 7)."""

import re
from collections.abc import Collection, Iterable, Iterator

from schemas.readers.blocks import whole_lines
from schemas.readers.formats.units import reject_other_units
from schemas.readers.limits import MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, quoted
from schemas.readers.table import Table, columns_of

_MESSAGE_START = re.compile(r"\n(?=[ \t]*+CCSDS_\w++[ \t]*+=)", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"\n[ \t]*+(\w++)[ \t]*+=[ \t]*+([^\n]*+)")
_VALUE_AND_UNIT = re.compile(r"([^\[]*+)\[([^\]]*+)\]\s*+")
_TEXT_KEYS = ("OBJECT_NAME", "OBJECT_ID")
# The standard fixes how these are written, and programs, not people, write KVN.
_STANDARD_FORMS = {
    "EPOCH": (re.compile(r"\d{4}-(\d\d-\d\d|\d{3})T\d\d:\d\d:\d\d(\.\d+)?Z?\s*|\s*"), "YYYY-MM-DDThh:mm:ss"),
    "NORAD_CAT_ID": (re.compile(r"\+?\d+\s*|\s*"), "a whole number"),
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
    records: list[dict[str, str]] = []
    texts, positions, repeated = [], [], []
    for message in messages:
        if pairs := _ASSIGNMENT.findall("\n" + message):
            record = dict(pairs)
            if len(record) < len(pairs):
                found = [key for key, _ in pairs if key.upper() in keys]
                repeated += [(len(records), key) for key in dict.fromkeys(found) if found.count(key) > 1]
            records.append(record)
            texts.append(message)
            positions.append(max(line_number, 1))
        line_number += message.count("\n") + 1

    columns = columns_of(records, keys)
    table = Table(columns, positions, texts.__getitem__)
    for row, key in repeated:
        table.reject(row, Cause.MALFORMED, f"{key} is given twice; start each message with CCSDS_OMM_VERS")
    for key, cells in columns.items():
        if key not in _TEXT_KEYS and "[" in "".join(filter(None, cells)):
            parts = [_VALUE_AND_UNIT.fullmatch(cell or "") for cell in cells]
            columns[key] = [part[1] if part else cell for part, cell in zip(parts, cells, strict=True)]
            reject_other_units(table, ((row, key, part[2]) for row, part in enumerate(parts) if part))
    for key, (pattern, expected) in _STANDARD_FORMS.items():
        for row, cell in enumerate(columns.get(key, ())):
            if cell and not pattern.fullmatch(cell):
                table.reject(row, Cause.BAD_VALUE, f"in KVN, {key} must be {expected} (found {quoted(cell)})")
    return table, line_number
