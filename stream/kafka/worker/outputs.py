"""The monitor's output as messages."""

from collections.abc import Iterator
from hashlib import blake2b

import numpy as np

from monitor.arrays import Ints, Records, State, packed_json
from monitor.catalog.records import REJECTIONS, Admission
from monitor.output import Event, Output, Score
from schemas.elsets import ElementSets
from schemas.messages.encoding import encode
from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.clients import Headers, Outgoing
from stream.kafka.cluster.parcels import VERSIONED, parcel
from stream.kafka.cluster.topics import ALERTS, ARCHIVE, CATALOG, EVENTS, RECENT_SETS, SCORES, Topic
from stream.kafka.intake.dead_letters import dead_letter
from stream.storage.snapshots import encode_chunks, encode_state

CLOUD_EVENT: Headers = (("content-type", b"application/cloudevents+json"),)
CATALOG_BUCKET = 4_096  # catalog numbers a message


def digest(body: bytes) -> str:
    return blake2b(body, digest_size=8).hexdigest()


def event_messages(event: Event, body: bytes) -> Iterator[Outgoing]:
    subject = event.message["subject"].encode()
    if event.is_alert:
        yield Outgoing(ALERTS[event.message["type"]], body, subject, CLOUD_EVENT)
    yield Outgoing(EVENTS, body, subject, CLOUD_EVENT)
    if event.is_alert:
        evidence = {} if event.evidence is None else {"evidence": event.evidence}
        yield from _parcel(ARCHIVE, {"alert": np.frombuffer(body, np.uint8), **evidence})


def score_messages(scores: list[Score]) -> Iterator[Outgoing]:
    for score in scores:
        yield Outgoing(SCORES, None if score.message is None else encode(score.message), score.subject.encode())


def history_messages(sets: ElementSets, output: Output, mode: str) -> Iterator[Outgoing]:
    for counts in output.days:
        yield from _parcel(ARCHIVE, {"day": counts})
    admitted = np.flatnonzero(output.outcomes["admission"] <= Admission.REISSUED)
    if len(admitted):
        arrays = {"sets": sets.take(admitted), "outcomes": output.outcomes.take(admitted), "mode": packed_json(mode)}
        yield from _parcel(RECENT_SETS, arrays)


def catalog_messages(kind: str, all_rows: Records, changed_rows: Records) -> Iterator[Outgoing]:
    """Each holds all the rows of a range of catalog numbers, so that compaction keeps the whole table."""
    buckets = all_rows["norad_id"] // CATALOG_BUCKET
    for bucket in np.unique(changed_rows["norad_id"] // CATALOG_BUCKET).tolist():
        value = encode_state({kind: all_rows[buckets == bucket]})
        yield Outgoing(CATALOG, value, f"{kind}/{bucket}".encode(), VERSIONED)


def versions_message(log_offset: int, versions: dict[str, object]) -> Outgoing:
    return Outgoing(CATALOG, encode_state({"versions": packed_json(versions)}), b"versions/%d" % log_offset, VERSIONED)


def rejection_letters(topic: str, sets: ElementSets, offsets: Ints, output: Output, received_us: int) -> list[Outgoing]:
    admissions = output.outcomes["admission"]
    rejected = np.flatnonzero(np.isin(admissions, list(REJECTIONS)))
    return [
        dead_letter(
            topic,
            int(offsets[row]),
            received_us,
            REJECTIONS[Admission(admissions[row])],
            line.decode().rstrip(),
            f"object {sets['norad_id'][row]} at {sets['epoch_us'][row].astype('datetime64[us]')}",
        )
        for row, line in zip(rejected, omm_json_lines(sets[rejected]), strict=True)
    ]


def _parcel(topic: Topic, arrays: State) -> Iterator[Outgoing]:
    return parcel(topic, list(encode_chunks(arrays)), VERSIONED)
