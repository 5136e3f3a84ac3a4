"""Which alerts a reader wants, and where the webhook sends them."""

from typing import Literal

from pydantic import ConfigDict, Field

from schemas.messages.common import Severity
from schemas.settings.base import Section

EventType = Literal["object", "pair", "rate"]


class FilterSettings(Section):
    """An event must match each field that is set, and any one of a field's values."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    severity: Severity = Field(
        "warning", description="The lowest severity. An event that reached it is followed to its end."
    )
    objects: tuple[str, ...] = Field((), description="Catalog numbers, designators or whole names, in any letter case.")
    fleets: tuple[str, ...] = Field((), description="Names of your fleets.")
    owners: tuple[str, ...] = Field((), description="SATCAT owner codes, such as `US`.")
    types: tuple[EventType, ...] = Field((), description="`object`, `pair` or `rate`.")
