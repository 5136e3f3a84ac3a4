"""One request as a view sees it, and the view's answer."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

from schemas.errors import UserError
from schemas.times import SECONDS_PER_DAY, US_PER_DAY
from stream.archive.reader import Archive
from stream.reports.html import render

MAX_QUERY_CHARACTERS = 200
SILENT_AFTER_DAYS = 0.5  # providers publish several times a day


class BadRequest(UserError):
    """An address with a value that the page cannot use."""


@dataclass(frozen=True, slots=True)
class Reply:
    body: bytes
    content_type: str = "text/html"
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Visit:
    archive: Archive
    path: str
    path_values: dict[str, str]
    query: Mapping[str, str]

    @property
    def root(self) -> str:
        """Links are relative, so that the page also works below a proxy's path."""
        return "../" * (self.path.count("/") - 1) or "./"

    def text(self, name: str) -> str:
        text = self.query.get(name, "").strip()
        if len(text) > MAX_QUERY_CHARACTERS:
            raise BadRequest(f"`{name}` can be at most {MAX_QUERY_CHARACTERS} characters long.")
        return text

    def whole_number(self, name: str, highest: int) -> int | None:
        text = self.text(name)
        if text and not (text.isdecimal() and 1 <= int(text) <= highest):
            raise BadRequest(f"`{name}` must be a whole number from 1 to {highest:,}.")
        return int(text) if text else None

    def query_with(self, **changes: object) -> str:
        return "?" + urlencode({name: value for name, value in {**self.query, **changes}.items() if value})

    def page(self, template: str, status: int = 200, **values: object) -> Reply:
        archive = self.archive
        silent_days = time.time() / SECONDS_PER_DAY - (archive.stream_time_us or 0) / US_PER_DAY
        is_silent = archive.mode == "live" and silent_days > SILENT_AFTER_DAYS
        values = {"mode": archive.mode, "silent_days": silent_days if is_silent else None, **values}
        return Reply(render(template, visit=self, root=self.root, **values).encode(), status=status)

    def redirect(self, path: str) -> Reply:
        return Reply(b"", status=303, headers={"Location": self.root + path})
