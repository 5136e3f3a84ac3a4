"""Times, numbers and field names as a person reads them."""

import math
from datetime import datetime
from decimal import Decimal

from schemas.times import US_PER_DAY, US_PER_SECOND, datetime_from_us, us_from_datetime


def day_of(time: str) -> float:
    """A message's time as days since 1970."""
    return us_from_datetime(datetime.fromisoformat(time)) / US_PER_DAY


def minute(time: str | int) -> str:
    """A message's time, or microseconds since 1970."""
    moment = datetime.fromisoformat(time) if isinstance(time, str) else datetime_from_us(time)
    return f"{moment:%Y-%m-%d %H:%M}"


def short_minute(time: str) -> str:
    moment = datetime.fromisoformat(time)
    return f"{moment.day} {moment:%b %H:%M}"


def minute_of_day(day: float) -> str:
    return minute(round(day * US_PER_DAY) + US_PER_SECOND // 2)


def duration(days: float) -> str:
    hours = abs(days) * 24
    if hours < 1.5:
        return f"{hours * 60:.0f} min"
    return f"{hours:.0f} h" if hours < 48 else f"{abs(days):,.0f} days"


def number(value: float, digits: int = 3) -> str:
    """To a few significant digits, or to the unit."""
    if isinstance(value, int) or not math.isfinite(value) or abs(value) >= 10**digits:
        return f"{value:,.0f}"
    return f"{Decimal(f'{value + 0.0:.{digits}g}'):,f}" if abs(value) >= 1e-7 else f"{value + 0.0:.{digits}g}"


def words(name: str) -> str:
    return name.replace("_", " ")
