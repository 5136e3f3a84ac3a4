"""JSON objects: one, an array of them, or one a line, wrapped or not. A damaged object costs no other."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson

from schemas.readers.blocks import whole_document
from schemas.readers.formats.nested import records_in, tables_of_records
from schemas.readers.limits import MAX_NESTING, MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import Table, record_of

_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*+(?:(?://|```)[^\n]*\n?[\s,]*+)*+")
_INNER_ARRAY = re.compile(r"\[(?![A-Z])")  # no value starts with a capital, but names hold text such as [DTC]
_ARRAY_OF_TEXT = re.compile(r'\[\s*+"')  # a record itself, such as a name and two lines
_DECODER = json.JSONDecoder(object_pairs_hook=record_of)


def json_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    scanner, block = _Scanner(iter(blocks), keys), ""
    for block in scanner.blocks:
        yield from scanner.read(block, is_last=False)
    if scanner.rest.strip():
        yield from scanner.read("", is_last=True)
    if scanner.open_arrays > 0 and not scanner.ended_in_damage:
        raise Refused(Cause.MALFORMED, "the JSON array is not closed: the input was cut off after this", block[-60:])


class _Scanner:
    def __init__(self, blocks: Iterator[str], keys: Collection[str]) -> None:
        self.blocks, self._keys = blocks, keys
        self._record_count = 0
        self.rest = ""
        self.open_arrays = 0
        self.ended_in_damage = False

    def read(self, block: str, is_last: bool) -> Iterator[Table]:
        text, first_position = self.rest + block, self._record_count + 1
        records: list[dict[str, Any] | Rejection] = []
        start = self._next_record(text, 0, is_last)
        stop = text.rfind("}") + 1
        if flat := _flat_records(text[start:stop]):
            records += flat
            start, self.ended_in_damage = self._next_record(text, stop, is_last), False
        # What is left of a block waits for the next one, unless it is long enough to hold any record.
        while len(text) - start > (0 if is_last else MAX_RECORD_CHARS):
            decoded = self._decode(text[start : start + MAX_RECORD_CHARS])
            if decoded is None:  # a long object wraps its records
                if more := whole_document(self.blocks):
                    text, is_last = text + more, True
                decoded = self._decode(text[start:], is_whole=True)
                assert decoded is not None
            value, length = decoded
            self.ended_in_damage = isinstance(value, str)
            if isinstance(value, str):
                found = text[start : start + length]
                records.append(Rejection(Cause.MALFORMED, value, found, first_position + len(records), "record"))
            else:
                records += records_in(value, self._keys)
            start = self._next_record(text, start + length, is_last)
        self.rest, self._record_count = text[start:], self._record_count + len(records)
        return tables_of_records(records, self._keys, first_position)

    def _next_record(self, text: str, at: int, is_last: bool) -> int:
        while True:
            gap = _BETWEEN_RECORDS.match(text, at)
            assert gap is not None  # it can be empty
            if gap.end() == len(text) and not is_last and len(text) - at < MAX_RECORD_CHARS:
                return at  # a comment may go on in the next block
            at = gap.end()
            if not text.startswith(("[", "]"), at) or _ARRAY_OF_TEXT.match(text, at):
                return at
            if text[at] == "[" and not is_last and len(text) - at < 80:
                return at  # what it holds shows in the next block
            self.open_arrays += 1 if text[at] == "[" else -1
            if self.open_arrays > MAX_NESTING:
                raise self._too_deep(text[at : at + 80])
            if self.open_arrays < 0:
                self.open_arrays = 0
                return at
            at += 1

    def _decode(self, text: str, is_whole: bool = False) -> tuple[Any, int] | None:
        """The value at the start of the text, or as text why there is none, and its length. None if it goes on."""
        reason, damaged_at = "expected a JSON object", 1
        if text[0] in "{[":
            try:
                record, length = _DECODER.raw_decode(text)
            except json.JSONDecodeError as error:
                reason, damaged_at = f"the JSON is damaged or cut off: {error.msg.removesuffix(' at')}", error.pos
                if is_whole:
                    found = text[max(error.pos - 100, 0) : error.pos + 100]
                    raise Refused(
                        Cause.MALFORMED, f"{reason}; the records that it wraps were not read", found
                    ) from None
                if len(text) == MAX_RECORD_CHARS and (error.pos > len(text) - 64 or "Unterminated" in error.msg):
                    return None
            except RecursionError:
                raise self._too_deep(text) from None
            except ValueError:
                reason = "the JSON has a number with too many digits"
            else:
                if _is_deeper(record, MAX_NESTING - self.open_arrays):
                    raise self._too_deep(text)
                return record, length
        resume = text.find("{", max(damaged_at, 1))
        return reason, resume if resume > 0 else len(text)

    def _too_deep(self, text: str) -> Refused:
        reason = f"the JSON is nested deeper than the limit of {MAX_NESTING} levels; the rest was not read"
        return Refused(Cause.TOO_LARGE, reason, text)


def _flat_records(text: str) -> list[dict[str, Any]] | None:
    """Many objects in one call, if the text is nothing but objects with nothing nested in them."""
    if _INNER_ARRAY.search(text):
        return None
    try:
        # A string cannot hold a raw line end, so this joins JSON Lines and changes nothing else.
        records = orjson.loads("[" + text.replace("}\n{", "},{") + "]")
    except orjson.JSONDecodeError:
        return None
    if len(records) != text.count("{") or set(map(type, records)) != {dict}:
        return None
    is_spaced = any(f"{space}:" in text for space in " \t\n")
    name_count = len(re.findall(r'"\s*+:', text)) if is_spaced else text.count('":')
    return records if name_count == sum(map(len, records)) else None  # orjson keeps the last of two equal names


def _is_deeper(value: Any, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return levels <= 0 or any(_is_deeper(item, levels - 1) for item in items if isinstance(item, dict | list))
