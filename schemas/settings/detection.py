"""Every setting that can change an event."""

from pydantic import Field

from schemas.settings.base import Section
from schemas.settings.fleets import MAX_FLEETS, Fleet
from schemas.settings.objects import ObjectSettings
from schemas.settings.pairs import PairSettings
from schemas.settings.rates import RateSettings


class DetectionSettings(Section):
    fleets: dict[str, Fleet] = Field({}, max_length=MAX_FLEETS)
    objects: ObjectSettings = ObjectSettings()
    max_objects: int = Field(500_000, ge=1, description="Sets of further objects are rejected.")
    rates: RateSettings = RateSettings()
    pairs: PairSettings = PairSettings()
