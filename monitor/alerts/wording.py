"""Numbers and dates as a summary gives them."""

import math
from functools import lru_cache

from schemas.times import SECONDS_PER_DAY, datetime_from_day

SIGMAS_FOR_90_PERCENT = 1.645  # of every interval in a message
# Not the locale's, because every worker must write the same message.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def rounded(value: float, error: float) -> str:
    """With no more digits than the error leaves, and at most three."""
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(value) * 1.005))  # 9.97 is to read 10, not 10.0
    last_place = min(max(math.floor(math.log10(max(error, 1e-12))), magnitude - 2), magnitude)
    return f"{round(value, -last_place):,.{max(-last_place, 0)}f}"


def date_text(day: float) -> str:
    return _date_text(round(day * SECONDS_PER_DAY) // SECONDS_PER_DAY)


@lru_cache(maxsize=1024)
def _date_text(day: int) -> str:
    time = datetime_from_day(day)
    return f"{time.day} {MONTHS[time.month - 1]}"


def period_text(start_day: float, end_day: float) -> str:
    start, end = date_text(start_day), date_text(end_day)
    return f"on {start}" if start == end else f"between {start} and {end}"


def longitude_text(longitude_deg: float) -> str:
    return f"{abs(longitude_deg):.1f}°{'E' if longitude_deg >= 0 else 'W'}"
