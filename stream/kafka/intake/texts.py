"""Reads text messages the way that producers really send them."""

import dataclasses
import re
from collections import defaultdict

from aiokafka import ConsumerRecord

from schemas.readers.elsets import read_message
from schemas.readers.omm import Reading

_NAME = rb"(?![12] )[^\n{}]{1,80}"
_NAME_LINE = re.compile(_NAME + rb"\n?")
_FIRST_LINE, _SECOND_LINE = (re.compile(rb"%d [^\n]{60,90}\n?" % number) for number in (1, 2))
_ONE_SET = re.compile(rb"(?P<json>\{[^{}]{1,4000}\})\s*|(?P<tle>(?:%s\n)?1 [^\n]{60,90}\n2 [^\n]{60,90})\n?" % _NAME)


def _is(line: re.Pattern[bytes], record: ConsumerRecord) -> bool:
    return line.fullmatch(record.value or b"") is not None


def _same_source(records: list[ConsumerRecord]) -> bool:
    return all((record.key, record.headers) == (records[0].key, records[0].headers) for record in records)


def unfinished_lines(records: list[ConsumerRecord]) -> int:
    """How many of the last messages may be the start of a TLE that comes one line a message."""
    count = int(_is(_FIRST_LINE, records[-1]))
    return count + int(len(records) > count and _is(_NAME_LINE, records[-1 - count]))


def with_lines_joined(records: list[ConsumerRecord]) -> list[ConsumerRecord]:
    """kcat and the console producer send each line of their input as a message. A joined set has its first offset."""
    joined: list[ConsumerRecord] = []
    for record in records:
        if joined and _is(_SECOND_LINE, record) and _is(_FIRST_LINE, joined[-1]) and _same_source([joined[-1], record]):
            lines = [joined.pop(), record]
            if joined and _is(_NAME_LINE, joined[-1]) and _same_source([joined[-1], record]):
                lines.insert(0, joined.pop())
            value = b"\n".join(line.value.removesuffix(b"\n") for line in lines)
            record = dataclasses.replace(lines[0], value=value)
        joined.append(record)
    return joined


def read_single_sets(records: list[ConsumerRecord]) -> dict[int, Reading]:
    """By offset, the good messages that hold one set. Read together they cost a fortieth of what each costs alone."""
    by_format = defaultdict(list)
    for record in records:
        if match := _ONE_SET.fullmatch(record.value or b""):
            by_format[match.lastgroup].append(record)
    return {offset: reading for alike in by_format.values() for offset, reading in _read_together(alike).items()}


def _read_together(records: list[ConsumerRecord]) -> dict[int, Reading]:
    if len(records) < 4:
        return {}
    sets, rejections = read_message(b"\n".join(record.value.rstrip() for record in records))
    if len(sets) == len(records) and not rejections:
        return {record.offset: Reading(sets[row : row + 1], []) for row, record in enumerate(records)}
    if not len(sets) and len(rejections) > 1:
        return {}
    return _read_together(records[: len(records) // 2]) | _read_together(records[len(records) // 2 :])
