"""The span of time that a person asks about."""

from dataclasses import dataclass
from typing import Self

from schemas.errors import UserError
from schemas.readers.dates import parse_time_us
from schemas.times import US_PER_DAY

END_OF_TIME_US = 2**62
YEARS = ("1957-01-01", "2200-01-01")


class BadPeriod(UserError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"“{field.capitalize()}”: {problem}.")
        self.field, self.problem = field, problem


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends are included. An end that was not given is out at the end of time."""

    first_us: int = -END_OF_TIME_US
    last_us: int = END_OF_TIME_US

    @classmethod
    def from_text(cls, since: str | None, until: str | None) -> Self:
        """Dates or times, in UTC. A date stands for all of its day."""
        first_us = _time_us("since", since) if since else -END_OF_TIME_US
        last_us = _time_us("until", until) + (0 if ":" in until else US_PER_DAY - 1) if until else END_OF_TIME_US
        if last_us < first_us:
            raise BadPeriod("until", f"{until} comes before the first day, {since}")
        return cls(first_us, last_us)

    @property
    def has_first(self) -> bool:
        return self.first_us > -END_OF_TIME_US

    @property
    def has_last(self) -> bool:
        return self.last_us < END_OF_TIME_US

    def up_to(self, now_us: int, default_days: float | None = None) -> Self:
        """It ends no later than now, and with no first day it lasts `default_days`."""
        last_us = min(self.last_us, now_us)
        if self.has_first or default_days is None:
            return type(self)(self.first_us, last_us)
        return type(self)(last_us + 1 - round(default_days * US_PER_DAY), last_us)


def _time_us(field: str, text: str) -> int:
    try:
        time_us = parse_time_us(text.strip())
    except ValueError as error:
        problem = "is not a date. Write it as 2026-04-10" if str(error).startswith("must") else error
        raise BadPeriod(field, f"{text!r} {problem}") from None
    if not parse_time_us(YEARS[0]) <= time_us < parse_time_us(YEARS[1]):
        raise BadPeriod(field, f"{text!r} is not between {YEARS[0]} and {YEARS[1]}")
    return time_us
