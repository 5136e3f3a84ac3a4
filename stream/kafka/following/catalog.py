"""The objects and fleets that the topics know of, so that `tail` can check a filter without copying the record."""

from collections.abc import AsyncIterator
from typing import Any

import orjson

from monitor.arrays import unpacked_json
from schemas.settings.fleets import Fleet
from schemas.settings.kafka import KafkaSettings
from stream.archive.reader import CatalogObject
from stream.kafka.cluster.admin import require_topics
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.topics import ALERTS, CATALOG, SCORES, Topic
from stream.storage.snapshots import decode_state


async def read_catalog(settings: KafkaSettings) -> tuple[list[CatalogObject], dict[str, Fleet]]:
    await require_topics(settings, [CATALOG, SCORES, *ALERTS.values()])
    objects: dict[int, CatalogObject] = {}
    versions = []
    async for value in _values(settings, CATALOG):
        arrays = decode_state(value)
        if "versions" in arrays:
            versions.append(unpacked_json(arrays["versions"]))
        elif "satcat" in arrays:
            for norad_id, *texts in arrays["satcat"][["norad_id", "name", "designator", "owner"]].tolist():
                objects[norad_id] = CatalogObject(norad_id, *(text.decode() for text in texts))
    async for value in _values(settings, SCORES):
        if b'"orbwatch.score.object.' in value:
            _note(objects, orjson.loads(value))
    for topic in ALERTS.values():
        async for value in _values(settings, topic):
            for named in orjson.loads(value)["data"]["objects"]:
                _note(objects, named)
    fleets = max(versions, key=lambda each: each["since_us"])["settings"]["fleets"] if versions else {}
    return list(objects.values()), {name: Fleet(**fleet) for name, fleet in fleets.items()}


def _note(objects: dict[int, CatalogObject], named: dict[str, Any]) -> None:
    known = objects.get(named["norad_id"], CatalogObject(named["norad_id"]))
    texts = {field: named[field] for field in ("name", "designator", "owner") if named.get(field)}
    objects[known.norad_id] = known._replace(**texts)


async def _values(settings: KafkaSettings, topic: Topic) -> AsyncIterator[bytes]:
    async with Reader(settings, topic, skips_deleted=True) as reader:
        async for records in reader.read_to_end():
            for record in records:
                if record.value:
                    yield record.value
