"""The one filter behind `tail`, the page and `export`, as people type it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Self

from pydantic import ValidationError

from schemas.messages.tags import SEVERITY_RANK, WARNING, tag, tags_of, type_of
from schemas.settings.alerts import FilterSettings

__all__ = ["SEVERITY_RANK", "WARNING", "AlertFilter", "BadFilter", "tags_of", "type_of"]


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
        return [frozenset(tag(field, value) for value in values) for field, values in fields.items() if values]
