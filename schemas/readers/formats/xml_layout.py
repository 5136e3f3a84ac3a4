"""A provider lays out all its XML messages alike, so what the parser found in one holds for the others."""

import re
from collections.abc import Callable, Collection
from itertools import count
from typing import NamedTuple

from schemas.readers.table import match_headings

LONGEST_SAMPLE_CHARS = 8_000  # a pattern is slow to compile

_VALUE = re.compile(r"(?<=>)[^<>]*+(?=</)")
_PLAIN_VALUE = r"[\t\n -%'-;=?-~]*+"  # ASCII with no control character, &, < or >: a parser would return it as it is


class Message(NamedTuple):
    record: dict[str, str | None]  # each element's text, by its name
    units: list[tuple[str, str]]  # the name and unit of each element that states one


class Layout(NamedTuple):
    """Matches the messages that differ from a sound one in plain values alone."""

    pattern: re.Pattern[str]
    names: list[str]  # of the element in each group
    units: list[tuple[str, str]]

    def read(self, match: re.Match[str]) -> Message:
        return Message(dict(zip(self.names, match.groups(), strict=True)), self.units)


def layout_of(sample: str, keys: Collection[str], parse: Callable[[str], Message]) -> Layout | None:
    """Numbers the sample's values and parses it, which shows the element that each belongs to."""
    if len(sample) > LONGEST_SAMPLE_CHARS or "<!" in sample or "<?" in sample or not sample.endswith("omm>"):
        return None
    places = count()
    numbered = parse(_VALUE.sub(lambda _: f"@{next(places)}", sample))
    wanted = match_headings(numbered.record, keys)
    name_at = {text: name for name in wanted if (text := numbered.record[name])}  # <EPOCH/> has no text
    if len(set(wanted.values())) < len(wanted) or not all(re.fullmatch(r"@\d+", text) for text in name_at):
        return None
    *markup, end = map(re.escape, _VALUE.split(sample))
    names, pattern = [], ""
    for place, before in enumerate(markup):
        name = name_at.get(f"@{place}")
        names += [name] if name else []
        pattern += before + (f"({_PLAIN_VALUE})" if name else _PLAIN_VALUE)
    return Layout(re.compile(pattern + end), names, numbered.units)
