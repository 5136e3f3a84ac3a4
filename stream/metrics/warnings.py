"""The open warnings, for alert rules."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from monitor.output import Event, Json
from schemas.messages.common import Mode
from schemas.messages.tags import type_of
from stream.alerts.links import event_link
from stream.metrics.families import gauge

MAX_LISTED_WARNINGS = 200
# A burn that is found late opens and closes in one arrival, and no scrape would see it.
LEAST_LISTED_S = 300
WARNING_LABELS = (
    "event_id",
    "type",
    "kind",
    "activity",
    "severity",
    "mode",
    "subject",
    "objects",
    "fleets",
    "link",
    "providers",
)


class WarningGauges(Collector):
    """What a scrape reads is replaced and never changed, as it comes from another thread."""

    def __init__(self) -> None:
        self._copy: tuple[list[Json], Mode, str, str] | None = None
        self._recent: dict[str, tuple[float, Json]] = {}  # by event: until when it is listed, and its message

    def show(self, open_alerts: list[Json], mode: Mode, public_url: str, providers: str) -> None:
        self._copy = open_alerts, mode, public_url, providers

    def clear(self) -> None:
        self._copy = None

    def note_sent(self, events: Iterable[Event]) -> None:
        now = time.monotonic()
        recent = {event_id: held for event_id, held in self._recent.items() if held[0] > now}
        for event in events:
            if event.state == "retracted":
                recent.pop(event.event_id, None)
            elif event.mode == "live" and event.severity != "info":
                recent[event.event_id] = now + LEAST_LISTED_S, event.message
        self._recent = recent

    def collect(self) -> Iterator[GaugeMetricFamily]:
        if (copy := self._copy) is None:
            return
        open_alerts, mode, public_url, providers = copy
        counts = Counter((type_of(message), message["data"]["severity"]) for message in open_alerts)
        yield gauge(
            "open_warnings",
            "Open events at `warning` or `critical`.",
            ("type", "severity", "mode"),
            [((*key, mode), counts[key]) for key in product(("object", "pair", "rate"), ("warning", "critical"))],
        )
        recent = [message for until, message in self._recent.values() if until > time.monotonic()]
        newest = {message["data"]["event_id"]: message for message in recent + open_alerts}
        # Rate warnings have gauges of their own.
        listed = sorted((one for one in newest.values() if type_of(one) != "rate"), key=_urgency, reverse=True)
        yield gauge(
            "open_warning",
            f"1 for each open object or pair warning, at most {MAX_LISTED_WARNINGS}, the most urgent first.",
            WARNING_LABELS,
            [(_warning_labels(message, public_url, providers), 1) for message in listed[:MAX_LISTED_WARNINGS]],
        )
        yield gauge(
            "open_warnings_unlisted",
            "Open object and pair warnings beyond that cap.",
            ("mode",),
            [((mode,), len(listed[MAX_LISTED_WARNINGS:]))],
        )


def _urgency(message: Json) -> tuple[Any, ...]:
    data = message["data"]
    return data["severity"] == "critical", bool(data["fleets"]), message["time"], data["event_id"]


def _warning_labels(message: Json, public_url: str, providers: str) -> tuple[str, ...]:
    data = message["data"]
    labels = {
        **data,
        "type": type_of(message),
        "activity": data.get("activity") or "",
        "subject": message["subject"],
        "objects": " and ".join(f"{named['name']} ({named['norad_id']})" for named in data["objects"]),
        "fleets": ",".join(data["fleets"]),
        "link": event_link(public_url, data["event_id"]),
        "providers": providers,
    }
    return tuple(labels[name] for name in WARNING_LABELS)
