"""An event message as a line for a person."""

from typing import Any

from schemas.text import printable
from stream.alerts.filters import type_of


def alert_line(message: dict[str, Any]) -> str:
    data = message["data"]
    minute = message["time"][:16].replace("T", " ")
    severity = data["severity"] if data["severity"] == "info" else data["severity"].upper()
    mode = "" if data["mode"] == "live" else f" [{data['mode']}]"
    about = f"{type_of(message)} {message['subject']}"
    return printable(
        f"{minute}Z {severity:8} {data['state']:9} {data['summary']} ({about}, event {data['event_id']}){mode}"
    )
