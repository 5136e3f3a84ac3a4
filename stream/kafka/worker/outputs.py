"""The monitor's output as messages."""

from collections.abc import Iterator
from hashlib import blake2b

import numpy as np

from monitor.arrays import Ints, Records, packed_json
from monitor.catalog.records import OUTCOME, REJECTIONS, Admission
from monitor.output import Event, Output, Score
from schemas.messages.encoding import encode
from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.clients import Headers, Outgoing
from stream.kafka.cluster.parcels import RELEASE, RELEASE_HEADER, VERSIONED
from stream.kafka.cluster.topics import ALERTS, CATALOG, EVENTS, SCORES
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.record import messages as record
from stream.storage.snapshots import encode_state
from stream.weights import weights_hash
from stream.weights.configuration import Configuration

CLOUD_EVENT: Headers = (("content-type", b"application/cloudevents+json"), (RELEASE_HEADER, RELEASE.encode()))
NO_OUTPUT = Output(np.zeros(0, OUTCOME))
BEFORE_ALL_US = -(2**62)
CATALOG_BUCKET = 4_096  # catalog numbers a message


def digest(body: bytes) -> str:
    return blake2b(body, digest_size=8).hexdigest()


def event_messages(event: Event) -> Iterator[Outgoing]:
    subject, body = event.subject.encode(), event.body
    if event.is_alert:
        yield Outgoing(ALERTS[event.type], body, subject, CLOUD_EVENT)
    yield Outgoing(EVENTS, body, subject, CLOUD_EVENT)
    if event.is_alert:
        yield from record.of_alert(event)


def score_messages(scores: list[Score]) -> Iterator[Outgoing]:
    for score in scores:
        yield Outgoing(SCORES, None if score.message is None else encode(score.message), score.subject.encode())


def catalog_messages(kind: str, all_rows: Records, changed_rows: Records) -> Iterator[Outgoing]:
    """Each holds all the rows of a range of catalog numbers, so that compaction keeps the whole table."""
    buckets = all_rows["norad_id"] // CATALOG_BUCKET
    for bucket in np.unique(changed_rows["norad_id"] // CATALOG_BUCKET).tolist():
        value = encode_state({kind: all_rows[buckets == bucket]})
        yield Outgoing(CATALOG, value, f"{kind}/{bucket}".encode(), VERSIONED)


def versions_message(log_offset: int, configuration: Configuration, after_us: int | None) -> Outgoing:
    versions = {
        "since_us": BEFORE_ALL_US if after_us is None else after_us + 1,
        "code": RELEASE,
        "weights": weights_hash(configuration.weights),
        "settings": configuration.settings.model_dump(mode="json"),
    }
    return Outgoing(CATALOG, encode_state({"versions": packed_json(versions)}), b"versions/%d" % log_offset, VERSIONED)


def rejection_letters(topic: str, offsets: Ints, output: Output, received_us: int) -> list[Outgoing]:
    sets, admissions = output.sets, output.outcomes["admission"]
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
