"""The one filter behind `tail`, the page and the webhook. It matches tags, which SQL can do as well as Python."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

from pydantic import ValidationError

from schemas.messages.common import SEVERITIES
from schemas.settings.alerts import FilterSettings

SEVERITY_RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}
WARNING = SEVERITY_RANK["warning"]


def type_of(message: dict[str, Any]) -> str:
    """`object`, `pair` or `rate`."""
    return message["type"].split(".")[1]


def tags_of(message: dict[str, Any]) -> list[str]:
    data = message["data"]
    tags = [f"type:{type_of(message)}", *(_tag("fleet", fleet) for fleet in data["fleets"])]
    if data.get("dimension") == "owner":
        tags.append(_tag("owner", data["group"]))
    for named in data["objects"]:
        tags.append(f"object:{named['norad_id']}")
        tags += [
            _tag(field, named[key])
            for field, key in (("object", "name"), ("object", "designator"), ("owner", "owner"))
            if named.get(key)
        ]
    return tags


def _tag(field: str, value: str) -> str:
    return f"{field}:{' '.join(value.casefold().split())}"


class BadFilter(ValueError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"`{field}`: {problem}.")
        self.field, self.problem = field, problem


class AlertFilter(FilterSettings):
    @classmethod
    def from_text(cls, severity: str, lists: Mapping[str, str]) -> Self:
        """`lists` holds values with commas between them, by `object`, `fleet`, `owner` and `type`."""
        fields = {f"{name}s": [*filter(None, map(str.strip, text.split(",")))] for name, text in lists.items()}
        try:
            return cls.model_validate({"severity": severity, **fields})
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadFilter(str(problem["loc"][0]).removesuffix("s"), problem["msg"]) from None

    @cached_property
    def tag_groups(self) -> list[frozenset[str]]:
        """A message must carry a tag from each group."""
        objects = [text.strip().lstrip("0") if text.strip().isdecimal() else text for text in self.objects]
        fields = {"object": objects, "fleet": self.fleets, "owner": self.owners, "type": self.types}
        return [frozenset(_tag(field, value) for value in values) for field, values in fields.items() if values]

    def passes(self, message: dict[str, Any], peak: int) -> bool:
        """`peak` ranks the event's highest severity so far, so whoever saw an alert open also sees it close."""
        if peak < SEVERITY_RANK[self.severity]:
            return False
        return not any(group.isdisjoint(tags_of(message)) for group in self.tag_groups)
