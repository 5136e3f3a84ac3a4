"""Times, numbers and field names as a person reads them."""

import calendar
import math
from datetime import datetime
from decimal import Decimal

from schemas.times import US_PER_DAY, US_PER_SECOND, datetime_from_us, us_from_datetime

_MONTHS = calendar.month_abbr[1:]


def day_of(time: str) -> float:
    """A message's time as days since 1970."""
    return us_from_datetime(datetime.fromisoformat(time)) / US_PER_DAY


def minute(time: str | int | datetime) -> str:
    return f"{_moment(time):%Y-%m-%d %H:%M}"


def short_minute(time: str | int | datetime) -> str:
    return f"{short_date(time)} {_moment(time):%H:%M}"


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


def date(time: str | int | datetime) -> str:
    return _moment(time).date().isoformat()


def date_of_day(day: float) -> str:
    return date(round(day * US_PER_DAY))


def short_date(time: str | int | datetime) -> str:
    moment = _moment(time)
    return f"{moment.day} {_MONTHS[moment.month - 1]}"


def span(first_us: int, last_us: int) -> str:
    """With the time of day where an end lies within a day."""
    first = date(first_us) if first_us % US_PER_DAY == 0 else minute(first_us)
    last = date(last_us) if (last_us + 1) % US_PER_DAY == 0 else minute(last_us)
    return f"{first} to {last} UTC"


def longitude(east_deg: float) -> str:
    return f"{abs(east_deg):.1f}°{'E' if east_deg >= 0 else 'W'}"


def drift(deg_per_day: float) -> str:
    return f"{round(deg_per_day, 2) + 0.0:+.2f}"


def _moment(time: str | int | datetime) -> datetime:
    """From a message's time, or microseconds since 1970."""
    if isinstance(time, datetime):
        return time
    return datetime.fromisoformat(time) if isinstance(time, str) else datetime_from_us(time)
