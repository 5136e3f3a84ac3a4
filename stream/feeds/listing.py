"""What `orbwatch feeds` prints."""

from datetime import datetime

from schemas.messages.encoding import encode
from schemas.text import printable
from schemas.times import US_PER_SECOND, datetime_from_us
from stream.feeds.status import FeedStatus
from stream.process.clock import now_us

HEADINGS = ("FEED", "STATE", "LAST REQUEST (UTC)", "LAST SUCCESS (UTC)", "LAST ERROR")


def as_json_lines(statuses: list[FeedStatus]) -> str:
    return "\n".join(encode(_facts(status)).decode() for status in statuses)


def as_table(statuses: list[FeedStatus]) -> str:
    rows = [list(HEADINGS), *([_cell(fact) for fact in _facts(status).values()] for status in statuses)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _facts(status: FeedStatus) -> dict[str, str | datetime | None]:
    return {
        "feed": status.name,
        "state": status.state(now_us()),
        "last_request_time": _time(status.record.requested_us),
        "last_success_time": _time(status.record.succeeded_us),
        "last_error": status.record.error or status.record.notice,
    }


def _time(time_us: int | None) -> datetime | None:
    return None if time_us is None else datetime_from_us(time_us - time_us % US_PER_SECOND)


def _cell(fact: str | datetime | None) -> str:
    return f"{fact:%Y-%m-%d %H:%M:%S}" if isinstance(fact, datetime) else printable(fact or "-")
