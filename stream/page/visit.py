"""One request as a view sees it, and the view's answer."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO
from urllib.parse import urlencode

from schemas.errors import UserError
from schemas.messages.common import SEVERITIES
from schemas.messages.encoding import encode
from schemas.settings.alerts import FilterSettings
from schemas.settings.fleets import Fleet
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.archive.selection import Selection
from stream.reports.answers.coverage import outage
from stream.reports.html import render

MAX_QUERY_CHARACTERS = 200
TYPES = ("pair", "object", "rate")


class BadRequest(UserError):
    """An address with a value that the page cannot use."""


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    content_type: str = "text/html"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    write: Callable[[Archive, BinaryIO], object] | None = None  # makes a body of any length, in place of `body`

    @classmethod
    def json(cls, value: object, status: int = 200) -> "Reply":
        return cls(encode(value), "application/json", status)


@dataclass(frozen=True, slots=True)
class Paging:
    """A page past the end is the last page: a list that has shrunk must not look empty."""

    number: int
    size: int
    count: int

    @property
    def pages(self) -> int:
        return max(math.ceil(self.count / self.size), 1)

    @property
    def current(self) -> int:
        return min(self.number, self.pages)

    @property
    def part(self) -> slice:
        return slice((self.current - 1) * self.size, min(self.current * self.size, self.count))


@dataclass(frozen=True)
class Visit:
    archive: Archive
    path: str
    path_values: dict[str, str]
    query: Mapping[str, str]
    fleets: Mapping[str, Fleet]  # of the settings, beside those that the monitor last ran with

    @property
    def root(self) -> str:
        """Links are relative, so that the page also works below a proxy's path."""
        return "../" * (self.path.count("/") - 1) or "./"

    @cached_property
    def period(self) -> Period:
        return Period.from_text(self.text("since"), self.text("until"))

    @property
    def fleet_names(self) -> list[str]:
        return sorted({*self.archive.fleets(), *self.fleets})

    def text(self, name: str) -> str:
        text = self.query.get(name, "").strip()
        if len(text) > MAX_QUERY_CHARACTERS:
            raise BadRequest(f"“{name.capitalize()}” can be at most {MAX_QUERY_CHARACTERS} characters long.")
        return text

    def whole_number(self, name: str, highest: int) -> int | None:
        text = self.text(name)
        if text and not (text.isdecimal() and 1 <= int(text) <= highest):
            raise BadRequest(f"“{name.capitalize()}” must be a whole number from 1 to {highest:,}.")
        return int(text) if text else None

    def choices(self, name: str, options: Sequence[str]) -> list[str]:
        chosen = [each.lower() for each in self._listed(name)]
        if unknown := [each for each in chosen if each not in options]:
            raise BadRequest(f"There is no {name} “{unknown[0]}”. Choose {', '.join(options[:-1])} or {options[-1]}.")
        return chosen

    def choice(self, name: str, options: Sequence[str], default: str) -> str:
        return next(iter(self.choices(name, options)), default)

    def selection(self, default_severity: str) -> Selection:
        wanted = FilterSettings.model_validate(
            {
                "severity": self.choice("severity", SEVERITIES, default_severity),
                "types": self.choices("type", TYPES),
                **{f"{name}s": self._listed(name) for name in ("object", "fleet", "owner")},
            }
        )
        return Selection.of(self.archive, wanted, self.fleets)

    def paging(self, size: int, count: int) -> Paging:
        return Paging(self.whole_number("page", 1_000_000) or 1, size, count)

    def query_with(self, **changes: object) -> str:
        return "?" + urlencode({name: value for name, value in {**self.query, **changes}.items() if value})

    def page(self, template: str, status: int = 200, **values: object) -> Reply:
        values = {"mode": self.archive.mode, "outage": outage(self.archive), **values}
        return Reply(render(template, visit=self, root=self.root, **values).encode(), status=status)

    def redirect(self, path: str) -> Reply:
        return Reply(b"", status=303, headers={"Location": self.root + path})

    def _listed(self, name: str) -> list[str]:
        text = self.text(name)
        is_one_name = name == "fleet" and text in self.fleet_names  # the menu sends a name with a comma as it is
        return [text] if is_one_name else [*filter(None, map(str.strip, text.split(",")))]
