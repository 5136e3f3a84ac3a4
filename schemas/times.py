"""Times are UTC since 1970: whole microseconds at the edges, float days inside the monitor."""

from datetime import UTC, datetime, timedelta

US_PER_SECOND = 1_000_000
SECONDS_PER_DAY = 86_400
US_PER_DAY = SECONDS_PER_DAY * US_PER_SECOND
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def us_from_datetime(time: datetime) -> int:
    """A time with no zone is UTC, as in every element set format."""
    return (time.replace(tzinfo=time.tzinfo or UTC) - UNIX_EPOCH) // timedelta(microseconds=1)


def datetime_from_us(time_us: int) -> datetime:
    return UNIX_EPOCH + timedelta(microseconds=int(time_us))


def datetime_from_day(day: float) -> datetime:
    """Rounded to the second, as in every message."""
    return datetime.fromtimestamp(round(day * SECONDS_PER_DAY), UTC)
