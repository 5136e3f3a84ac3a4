"""What is said of input that cannot be used."""

from dataclasses import dataclass
from enum import StrEnum

from schemas.text import printable

KEPT_TEXT_CHARS = 1_000
SHOWN_TEXT_CHARS = 200
QUOTED_CHARS = 60


class Cause(StrEnum):
    """Few enough to label a metric."""

    EMPTY = "empty"
    UNKNOWN_FORMAT = "unknown_format"
    ERROR_PAGE = "error_page"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"
    MALFORMED = "malformed"
    CHECKSUM = "checksum"
    MISSING_FIELD = "missing_field"
    BAD_VALUE = "bad_value"
    IMPOSSIBLE_ORBIT = "impossible_orbit"
    NOT_SGP4 = "not_sgp4"


@dataclass(frozen=True, slots=True)
class Rejection:
    cause: Cause
    reason: str  # printable, on one line
    text: str = ""  # the input at fault, as it came
    position: int = 0  # counted from 1; 0 stands for the input as a whole
    unit: str = "line"
    column: int | None = None  # index into the text

    def __post_init__(self) -> None:
        object.__setattr__(self, "text", self.text[:KEPT_TEXT_CHARS].encode(errors="replace").decode())

    @property
    def place(self) -> str:
        return f"{self.unit} {self.position}" if self.position else ""

    def describe(self, source: str) -> str:
        """For a terminal or a log: where, why, and the input, which cannot act on either."""
        lines = [", ".join(filter(None, [printable(source), self.place])) + f": {self.reason}"]
        lines += [f"  {printable(line[:SHOWN_TEXT_CHARS])}" for line in self.text.strip("\n").split("\n")[:3] if line]
        if self.column is not None:
            lines.append(" " * (2 + len(printable(self.text[: self.column]))) + "^")
        return "\n".join(lines)


class Refused(Exception):
    """The rest of an input cannot be read."""

    def __init__(self, cause: Cause, reason: str, text: str = "", position: int = 0, unit: str = "line") -> None:
        super().__init__(reason)
        self.rejection = Rejection(cause, reason, text, position, unit)


def quoted(text: str) -> str:
    return repr(text[:QUOTED_CHARS] + "..." * (len(text) > QUOTED_CHARS))
