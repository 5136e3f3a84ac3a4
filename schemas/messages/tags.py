"""What filters and the archive read from an event message."""

from typing import Any

from schemas.messages.common import SEVERITIES

SEVERITY_RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}
WARNING = SEVERITY_RANK["warning"]


def type_of(message: dict[str, Any]) -> str:
    """`object`, `pair` or `rate`."""
    return short_type(message["type"])


def short_type(type: str) -> str:
    return type.split(".")[1]


def tags_of(message: dict[str, Any]) -> list[str]:
    data = message["data"]
    tags = [f"type:{type_of(message)}", *(tag("fleet", fleet) for fleet in data["fleets"])]
    if data.get("dimension") == "owner":
        tags.append(tag("owner", data["group"]))
    for named in data["objects"]:
        tags.append(f"object:{named['norad_id']}")
        tags += [
            tag(field, named[key])
            for field, key in (("object", "name"), ("object", "designator"), ("owner", "owner"))
            if named.get(key)
        ]
    return tags


def tag(field: str, value: str) -> str:
    return f"{field}:{' '.join(value.casefold().split())}"
