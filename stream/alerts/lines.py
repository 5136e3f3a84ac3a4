"""An event message as a line for a person."""

from typing import Any

from stream.alerts.filters import type_of


def printable(text: str) -> str:
    """Spell out control characters, so that a name cannot move the cursor, start a line or reverse the text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def alert_line(message: dict[str, Any]) -> str:
    """The time may be a datetime, as the monitor makes it, or text, as a topic holds it."""
    data = message["data"]
    minute = str(message["time"])[:16].replace("T", " ")
    severity = data["severity"] if data["severity"] == "info" else data["severity"].upper()
    mode = "" if data["mode"] == "live" else f" [{data['mode']}]"
    about = f"{type_of(message)} {message['subject']}"
    return printable(
        f"{minute}Z {severity:8} {data['state']:9} {data['summary']} ({about}, event {data['event_id']}){mode}"
    )
