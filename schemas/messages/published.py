"""Every message that orbwatch publishes, by the name of its JSON Schema."""

from pydantic import BaseModel

from schemas.messages.answers import BeltObject, BriefLine, NearObject
from schemas.messages.dead_letters import DeadLetter
from schemas.messages.objects import ObjectEvent, ObjectScore
from schemas.messages.pairs import PairEvent, PairScore
from schemas.messages.rates import RateEvent

MODELS: dict[str, type[BaseModel]] = {
    "orbwatch.object.v1": ObjectEvent,
    "orbwatch.pair.v1": PairEvent,
    "orbwatch.rate.v1": RateEvent,
    "orbwatch.score.object.v1": ObjectScore,
    "orbwatch.score.pair.v1": PairScore,
    "orbwatch.dead-letter.v1": DeadLetter,
    "orbwatch.belt.v1": BeltObject,
    "orbwatch.near.v1": NearObject,
    "orbwatch.brief.v1": BriefLine,
}


def json_schema(name: str) -> dict[str, object]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | MODELS[name].model_json_schema() | {"title": name}
