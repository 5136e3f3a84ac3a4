"""An event message in words for a person."""

from typing import Any

from schemas.messages.tags import type_of
from schemas.text import printable


def alert_line(message: dict[str, Any]) -> str:
    data = message["data"]
    minute = message["time"][:16].replace("T", " ")
    severity = data["severity"] if data["severity"] == "info" else data["severity"].upper()
    mode = "" if data["mode"] == "live" else f" [{data['mode']}]"
    about = f"{type_of(message)} {message['subject']}"
    return printable(
        f"{minute}Z {severity:8} {data['state']:9} {data['summary']} ({about}, event {data['event_id']}){mode}"
    )


def alert_title(message: dict[str, Any]) -> str:
    data = message["data"]
    status = "TEST" if data.get("test") else data["state"] if is_ended(message) else data["severity"].upper()
    about = " and ".join(named["name"] for named in data["objects"]) or message["subject"]
    return printable(f"orbwatch {status}: {about}, {(data.get('activity') or data['kind']).replace('_', ' ')}")


def credit(message: dict[str, Any]) -> str:
    """Space-Track's terms ask that the source be named wherever its data is passed on."""
    data = message["data"]
    providers = data.get("providers") or sorted({named["provider"] for named in data["objects"]})
    return f"Data: {', '.join(providers)}." if providers else ""


def is_ended(message: dict[str, Any]) -> bool:
    return message["data"]["state"] in ("closed", "retracted")
