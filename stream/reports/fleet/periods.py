"""The two periods that a report compares."""

import re
from typing import NamedTuple

import numpy as np

from schemas.errors import UserError
from schemas.readers.dates import parse_time_us
from schemas.times import US_PER_DAY

DEFAULT_RECENT_DAYS, DEFAULT_BASELINE_DAYS = 28, 91
_MONTH = re.compile(r"(\d{4})[-/](0?[1-9]|1[0-2])")


class Span(NamedTuple):
    """Days since 1970, both included."""

    first: int
    last: int

    def __str__(self) -> str:
        return f"{np.datetime64(self.first, 'D')} to {np.datetime64(self.last, 'D')}"

    def holds(self, day: int) -> bool:
        return self.first <= day <= self.last

    def cut(self, since_day: int | None, until_day: int | None) -> "Span":
        first = self.first if since_day is None else max(self.first, since_day)
        last = self.last if until_day is None else min(self.last, until_day)
        if first > last:
            raise UserError(f"The state's counts run from {self}, and have none of the days that you chose.")
        return Span(first, last)


def _day_or_month(text: str) -> Span:
    if found := _MONTH.fullmatch(text):
        first, after = (np.datetime64(f"{found[1]}-{found[2]:0>2}") + np.arange(2)).astype("M8[D]").astype(int).tolist()
        return Span(first, after - 1)
    day = parse_time_us(text) // US_PER_DAY
    return Span(day, day)


def _parsed(text: str, role: str, held: Span) -> Span:
    ends = [end.strip() for end in re.split(r"\.\.+|\s+to\s+", text, maxsplit=1)]
    try:
        first = _day_or_month(ends[0]).first if ends[0] else held.first
        last = _day_or_month(ends[-1]).last if ends[-1] else held.last
    except ValueError as error:
        raise UserError(
            f"The {role} period {text!r} must be like 2026-02-01..2026-03-15, or a month such as 2026-02. "
            f"One of its ends {error}."
        ) from None
    if all(ends) and first > last:
        raise UserError(f"The {role} period {text!r} ends before it starts.")
    if first > held.last or last < held.first:
        raise UserError(f"The {role} period {text!r} is outside the days at hand, which run from {held}.")
    return Span(max(first, held.first), min(last, held.last))


def choose_periods(held: Span, baseline_text: str | None, recent_text: str | None) -> tuple[Span, Span]:
    """By default the last four weeks, or the last half of a short history, against the quarter before."""
    baseline = _parsed(baseline_text, "baseline", held) if baseline_text else None
    if recent_text:
        recent = _parsed(recent_text, "recent", held)
    elif baseline:
        recent = Span(baseline.last + 1, held.last)
    else:
        recent = Span(held.last + 1 - min(DEFAULT_RECENT_DAYS, (held.last + 1 - held.first) // 2), held.last)
    baseline = baseline or Span(max(recent.first - DEFAULT_BASELINE_DAYS, held.first), recent.first - 1)
    if baseline.first > baseline.last or recent.first > recent.last:
        raise UserError(f"The days at hand run from {held}, which leaves no days for one of the two periods.")
    if baseline.first <= recent.last and recent.first <= baseline.last:
        raise UserError(
            f"The baseline ({baseline}) and the recent period ({recent}) overlap. The test needs them apart."
        )
    return baseline, recent
