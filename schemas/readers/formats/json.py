"""JSON objects: one, an array of them, or one a line. A damaged object costs no other."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import orjson

from schemas.readers.limits import MAX_NESTING, MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.readers.table import Table, columns_of

_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff]*+(?:(?://|```)[^\n]*\n?[\s,]*+)*+")
_INNER_ARRAY = re.compile(r"\[(?![A-Z])")  # no value starts with a capital, but names hold text such as [DTC]
_DECODER = json.JSONDecoder()


def json_tables(blocks: Iterable[str], keys: Collection[str]) -> Iterator[Table]:
    scanner, block = _Scanner(keys), ""
    for block in blocks:
        yield scanner.read(block, is_last=False)
    if scanner.rest.strip():
        yield scanner.read("", is_last=True)
    if scanner.open_arrays > 0 and not scanner.ended_in_damage:
        raise Refused(Cause.MALFORMED, "the JSON array is not closed: the input was cut off after this", block[-60:])


class _Scanner:
    def __init__(self, keys: Collection[str]) -> None:
        self._keys = keys
        self._record_count = 0
        self.rest = ""
        self.open_arrays = 0
        self.ended_in_damage = False

    def read(self, block: str, is_last: bool) -> Table:
        text = self.rest + block
        records: list[dict[str, Any]] = []
        positions: list[int] = []
        rejections: list[Rejection] = []
        start = self._next_record(text, 0, is_last)
        stop = text.rfind("}") + 1
        if flat := _flat_records(text[start:stop]):
            records, start, self.ended_in_damage = flat, self._next_record(text, stop, is_last), False
            positions += range(self._record_count + 1, self._record_count + 1 + len(flat))
            self._record_count += len(flat)
        # What is left of a block waits for the next one, unless it is long enough to hold any record.
        while len(text) - start > (0 if is_last else MAX_RECORD_CHARS):
            self._record_count += 1
            record, length = self._decode(text[start : start + MAX_RECORD_CHARS])
            self.ended_in_damage = isinstance(record, str)
            if isinstance(record, str):
                found = text[start : start + length]
                rejections.append(Rejection(Cause.MALFORMED, record, found, self._record_count, "record"))
            else:
                records.append(record)
                positions.append(self._record_count)
            start = self._next_record(text, start + length, is_last)
        self.rest = text[start:]
        return Table(columns_of(records, self._keys), positions, lambda row: _text(records[row]), "record", rejections)

    def _next_record(self, text: str, at: int, is_last: bool) -> int:
        while True:
            gap = _BETWEEN_RECORDS.match(text, at)
            assert gap is not None  # it can be empty
            if gap.end() == len(text) and not is_last and len(text) - at < MAX_RECORD_CHARS:
                return at  # a comment may go on in the next block
            at = gap.end()
            if not text.startswith(("[", "]"), at):
                return at
            self.open_arrays += 1 if text[at] == "[" else -1
            if self.open_arrays > MAX_NESTING:
                raise self._too_deep(text[at : at + 80])
            if self.open_arrays < 0:
                self.open_arrays = 0
                return at
            at += 1

    def _decode(self, text: str) -> tuple[dict[str, Any] | str, int]:
        """The object at the start of the text, or why there is none, and the length of either."""
        reason, damaged_at = "expected a JSON object", 1
        if text[0] == "{":
            try:
                record, length = _DECODER.raw_decode(text)
            except json.JSONDecodeError as error:
                reason, damaged_at = f"the JSON is damaged or cut off: {error.msg.removesuffix(' at')}", error.pos
                if len(text) == MAX_RECORD_CHARS and (error.pos > len(text) - 64 or "Unterminated" in error.msg):
                    reason = f"a JSON object is longer than the limit of {MAX_RECORD_CHARS:,} characters"
                    reason += "; give the records as an array or one a line. The rest was not read"
                    raise Refused(Cause.TOO_LARGE, reason, text, self._record_count, "record") from None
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
    return records if len(records) == text.count("{") and set(map(type, records)) == {dict} else None


def _is_deeper(value: Any, levels: int) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return levels <= 0 or any(_is_deeper(item, levels - 1) for item in items if isinstance(item, dict | list))


def _text(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False) if record else "{}"
