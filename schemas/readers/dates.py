"""Dates and times as standards, providers and spreadsheets write them. With no zone, a time is UTC."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from typing import Literal

from schemas.times import US_PER_SECOND, us_from_datetime

DayOrder = Literal["day_first", "month_first"] | None

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_DATES = [
    re.compile(pattern + r"(?!\d)")
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})-(?P<day_of_year>\d{3})",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<day>\d\d?)[- ](?P<month>[A-Z]{3})[A-Z]*\.?[- ](?P<year>\d{4})",
        r"(?P<month>[A-Z]{3})[A-Z]*\.? (?P<day>\d\d?),? (?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4})",
    )
]
_TIME = re.compile(
    r"(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT|(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?"
)
_EXPECTED = "must be a date and time such as 2026-04-10T12:00:00.000000"


def day_order(cells: Iterable[str]) -> DayOrder:
    """How a column writes dates such as 1/2/2026, if its other dates leave no doubt."""
    dates = [match for cell in cells if "/" in cell[:3] or "-" in cell[:3] if (match := _DATES[-1].match(cell))]
    day_first = any(int(match["first"]) > 12 for match in dates)
    month_first = any(int(match["second"]) > 12 for match in dates)
    return None if day_first == month_first else "day_first" if day_first else "month_first"


def parse_time_us(text: str, order: DayOrder = None, needs_seconds: bool = False) -> int:
    text = text.upper()
    day = next((match for pattern in _DATES if (match := pattern.match(text))), None)
    time = _TIME.fullmatch(text, day.end()) if day else None
    if day is None or (time is None and day.end() < len(text)):
        raise ValueError(_EXPECTED)
    if needs_seconds and not (time and time["second"]):
        raise ValueError("has lost its seconds, as when a spreadsheet saves it; use the original file")
    return us_from_datetime(_midnight(day.groupdict(), order)) + (_time_of_day_us(time) if time else 0)


def _midnight(parts: dict[str, str], order: DayOrder) -> datetime:
    if "first" in parts:
        low, high = sorted([parts["first"], parts["second"]], key=int)
        if order is None and int(low) != int(high) <= 12:
            raise ValueError("could have the day or the month first; write dates as YYYY-MM-DD")
        by_order = {"day_first": (parts["first"], parts["second"]), "month_first": (parts["second"], parts["first"])}
        parts["day"], parts["month"] = by_order[order] if order else (high, low)
    try:
        year = int(parts["year"])
        if "day_of_year" in parts:
            day = date(year, 1, 1) + timedelta(days=int(parts["day_of_year"]) - 1)
            if day.year != year:
                raise ValueError
        else:
            month = _MONTHS.index(parts["month"]) + 1 if parts["month"].isalpha() else int(parts["month"])
            day = date(year, month, int(parts["day"]))
    except (ValueError, OverflowError):
        raise ValueError("is not a day of the calendar") from None
    return datetime.combine(day, datetime.min.time())


def _time_of_day_us(time: re.Match[str]) -> int:
    hour, minute, second = int(time["hour"]), int(time["minute"]), int(time["second"] or 0)
    if hour > (12 if time["half"] else 23) or minute > 59 or second > 60:  # 60 is a leap second
        raise ValueError("is not a time of day")
    if int(time["zone_hours"] or 0) > 14 or int(time["zone_minutes"] or 0) > 59:
        raise ValueError("has an offset from UTC that no time zone has")
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"] == "PM")
    zone_minutes = 60 * int(time["zone_hours"] or 0) + int(time["zone_minutes"] or 0)
    minutes = 60 * hour + minute + (zone_minutes if time["sign"] == "-" else -zone_minutes)
    return (60 * minutes + second) * US_PER_SECOND + int((time["fraction"] or "")[:6].ljust(6, "0"))
