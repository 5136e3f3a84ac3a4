"""What the topics `record` and `archive` hold: parcels of named arrays, each of which adds to an archive."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import orjson

from monitor.arrays import Records, State, packed_json, unpacked_json
from monitor.output import Event, Output
from schemas.inputs import Inputs
from stream.archive.writer import ArchiveWriter, record_arrays
from stream.kafka.cluster.clients import Outgoing
from stream.kafka.cluster.parcels import VERSIONED, parcel
from stream.kafka.cluster.topics import ARCHIVE, RECORD, Topic
from stream.storage.snapshots import encode_chunks

PARCEL_EVENTS = 5_000


def packed(topic: Topic, arrays: State) -> Iterator[Outgoing]:
    return parcel(topic, list(encode_chunks(arrays)), VERSIONED)


def of_sets(output: Output, mode: str, inputs: Inputs) -> Iterator[Outgoing]:
    if arrays := record_arrays(output, mode, inputs):
        yield from packed(RECORD, arrays)


def of_events(events: Sequence[Event]) -> Iterator[Outgoing]:
    for start in range(0, len(events), PARCEL_EVENTS):
        yield from packed(RECORD, event_arrays(events[start : start + PARCEL_EVENTS]))


def of_alert(event: Event) -> Iterator[Outgoing]:
    evidence = {} if event.evidence is None else {"evidence": event.evidence}
    return packed(ARCHIVE, {"alert": np.frombuffer(event.body, np.uint8), **evidence})


def of_days(days: Iterable[Records]) -> Iterator[Outgoing]:
    for counts in days:
        yield from packed(ARCHIVE, {"day": counts})


def partial_past(whole_since_us: int, objects: Iterable[Sequence[object]] = ()) -> State:
    """The record lacks sets from before this time, and with them perhaps all that names these objects."""
    return {"whole_since_us": np.array(whole_since_us), "objects": packed_json(list(objects))}


def event_arrays(events: Iterable[Event]) -> State:
    return {"events": packed_json([[orjson.Fragment(event.body), event.is_alert] for event in events])}


def events_in(arrays: State) -> list[Event]:
    return [Event.of(*event) for event in unpacked_json(arrays["events"])]


def store(arrays: State, writer: ArchiveWriter) -> None:
    """Storing a parcel twice changes nothing."""
    if "record" in arrays:
        writer.add_record(arrays)
    elif "events" in arrays:
        writer.add_events(events_in(arrays))
    elif "alert" in arrays:
        writer.add_events([Event.of(unpacked_json(arrays["alert"]), True, arrays.get("evidence"))])
    elif "day" in arrays:
        writer.add_days([arrays["day"]])
    elif "sets" in arrays:  # as release 0.1.0 wrote them
        writer.add_sets(arrays["sets"], unpacked_json(arrays["mode"]), arrays["outcomes"])
    elif "whole_since_us" in arrays:
        writer.note_whole_since(int(arrays["whole_since_us"]))
        writer.add_objects(unpacked_json(arrays["objects"]))
