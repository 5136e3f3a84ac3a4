"""The messages of `orbwatch drill`: valid live alerts of each type, marked as a test."""

from collections.abc import Sequence
from datetime import datetime
from types import NoneType
from typing import Any, Literal, get_args, get_origin

import orjson
from pydantic import AwareDatetime, BaseModel

from schemas.messages.objects import ObjectEvent
from schemas.messages.pairs import PairEvent
from schemas.messages.rates import RateEvent
from schemas.times import US_PER_SECOND, datetime_from_us
from stream.alerts.outbox import Json

SUMMARY = "TEST: this is a drill, and nothing has happened in orbit"
UNUSED_NORAD_IDS = (999_999_998, 999_999_999)


def drill_messages(drill_id: str, time_us: int, fleets: Sequence[str] = ()) -> list[Json]:
    """`drill_id` is 16 hex digits, and the id of the first event."""
    time = datetime_from_us(time_us // US_PER_SECOND * US_PER_SECOND)
    objects = [
        {"norad_id": norad_id, "name": f"TEST {letter}", "regime": "LEO", "provider": "orbwatch drill"}
        for letter, norad_id in zip("AB", UNUSED_NORAD_IDS, strict=True)
    ]
    kinds: list[tuple[type[BaseModel], str, Json]] = [
        (PairEvent, "-".join(map(str, UNUSED_NORAD_IDS)), {"severity": "critical", "kind": "approach"}),
        (ObjectEvent, str(UNUSED_NORAD_IDS[0]), {"severity": "warning", "kind": "maneuver"}),
        (RateEvent, "fleet:TEST", {"severity": "warning", "dimension": "fleet", "group": "TEST"}),
    ]
    messages = []
    for number, (model, subject, particulars) in enumerate(kinds):
        event_id = f"{int(drill_id, 16) ^ number:016x}"
        data = {"event_id": event_id, "state": "opened", "mode": "live", "test": True, "summary": SUMMARY}
        given = {**data, **particulars, "fleets": list(fleets), "objects": objects[: 2 - number]}
        message = _filled(model, {"id": f"{event_id}.1.{'0' * 12}", "subject": subject, "data": given}, time)
        messages.append(orjson.loads(model.model_validate(message).model_dump_json()))
    return messages


def _filled(kind: Any, given: Any, time: datetime) -> Any:
    """What is given, with a placeholder for each other field that the schema requires."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        given = given or {}
        fields = {name: field for name, field in kind.model_fields.items() if field.is_required() or name in given}
        return {name: _filled(field.annotation, given.get(name), time) for name, field in fields.items()}
    if get_origin(kind) is list:
        return [_filled(get_args(kind)[0], each, time) for each in given or ()]
    if given is not None or NoneType in get_args(kind):
        return given
    if get_origin(kind) is Literal:
        return get_args(kind)[0]
    return {AwareDatetime: time, int: 1, float: 0.0, bool: False, str: ""}[kind]


def is_for(message: Json, types: Sequence[str]) -> bool:
    """A drill passes every filter, and each reader gets one of its messages: the first of a type that it wants."""
    wanted = next(kind for kind in ("pair", "object", "rate") if kind in types or not types)
    return message["type"] == f"orbwatch.{wanted}.v1"
