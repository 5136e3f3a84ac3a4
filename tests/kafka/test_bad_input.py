"""Whatever a producer sends, the worker goes on and the events stay the same."""

import json
import random
import subprocess
import time

import numpy as np

from schemas.messages.dead_letters import DeadLetter
from schemas.readers.writer import omm_json_lines
from stream.kafka.cluster.topics import ELSETS
from tests.kafka.history import batches
from tests.kafka.rig import until
from tests.kafka.test_faults import delete_before
from tests.readers.samples import BASE_OMM, tle
from tests.support import require


def omm(**changes):
    return json.dumps(BASE_OMM | changes).encode()


def packed(value, content=b"elsets.v1", part=b"x/1/1"):
    return {"value": value, "headers": [("orbwatch-packed", content), ("orbwatch-part", part)]}


def bad_messages(demo):
    """Each with words that its reason must have."""
    not_a_number = demo.sets[:1].copy()
    not_a_number["bstar"] = np.nan
    return [
        ({"value": None, "key": b"k"}, "empty"),
        ({"value": b""}, "empty"),
        ({"value": b"\xff\x00\xfe binary"}, "binary data"),
        ({"value": b"<html><title>502</title></html>"}, "web page"),
        ({"value": tle()[:-2] + b"x\n"}, "checksum"),
        ({"value": tle(tail=" 10000-1  20000-1 4")}, "SGP4-XP"),
        ({"value": omm(ECCENTRICITY=1.5)}, "ECCENTRICITY"),
        ({"value": omm()[:-20]}, "JSON"),
        ({"value": b"[" * 200}, "nested"),
        ({"value": omm(EPOCH="2190-01-01T00:00:00"), "timestamp_ms": 7 * 10**12}, "days after"),
        ({"value": tle(), "headers": [("orbwatch-replay-time", b"soon")]}, "orbwatch-replay-time"),
        ({"value": tle(), "headers": [("orbwatch-replay-time", b"0001-01-01")]}, "first satellite"),
        (packed(b"short"), "whole rows"),
        (packed(not_a_number.tobytes()), "bstar"),
        (packed(demo.sets[:1].tobytes(), content=b"elsets.v9"), "cannot read"),
        (packed(demo.sets[:1].tobytes(), part=b"x/2/1"), "orbwatch-part"),
    ]


def test_ten_thousand_bad_messages_each_get_a_letter_and_change_no_event(deployment, demo, demo_events):
    worker = deployment.worker()
    deployment.publish(satcat=demo.satcat, missions=demo.missions)
    chance, words_by_offset = random.Random(1), {}
    for sets in batches(demo.sets, 10):
        time_text = str(sets["known_us"][-1].astype("datetime64[us]")).encode()
        good = [
            packed(half.tobytes(), part=b"good/%d/2" % number) for number, half in enumerate(np.array_split(sets, 2), 1)
        ]
        mixed = chance.choices(bad_messages(demo), k=1_000)
        for place, message in zip(sorted(chance.sample(range(1_000), 2)), good, strict=True):
            message["headers"].append(("orbwatch-replay-time", time_text))
            mixed.insert(place, (message, None))
        receipts = deployment.produce([message for message, _ in mixed])
        words_by_offset |= {receipt.offset: words for receipt, (_, words) in zip(receipts, mixed, strict=True) if words}
    deployment.drain(worker)

    letters = [DeadLetter.model_validate_json(value) for value in deployment.values_of("dead-letters")]
    assert len(words_by_offset) == 10_000
    assert {letter.offset for letter in letters} == set(words_by_offset)
    assert [letter for letter in letters if words_by_offset[letter.offset] not in letter.reason] == []
    assert deployment.values_of("events") == demo_events


def test_undecodable_expired_and_future_dated_input_stops_nothing(deployment, demo):
    kcat = [require("kcat", "kcat"), "-P", "-b", deployment.values["brokers"], "-t", deployment.topic("elsets")]
    first, second, third = (b"".join(omm_json_lines(sets)) for sets in batches(demo.sets, 50)[:3])
    deployment.publish()
    deployment.produce([b"expires", b"unread"])
    delete_before(deployment, ELSETS, 2)
    deployment.produce([{"value": first, "headers": [("orbwatch-replay-time", b"2190-01-01")]}])
    subprocess.run([*kcat, "-H", b"\xff=1"], input=b"a header's name is not UTF-8\n", check=True)
    deployment.produce([{"value": second, "timestamp_ms": 7 * 10**12}], compression_type="gzip")
    deployment.produce([b"[" + b"{}," * 100_000 + b"{}]", third])
    for codec in ("gzip", "lz4", "zstd"):  # batches of 40 messages that expand past the limit
        large = {"max_request_size": 10**8, "max_batch_size": 10**8, "linger_ms": 500}
        deployment.produce([b" " * 10**6] * 40, compression_type=codec, **large)
    deployment.produce([b"after them"])

    worker = deployment.worker()
    deployment.drain(worker)
    reasons = {letter["offset"]: letter["reason"] for letter in deployment.json_of("dead-letters")}
    assert reasons.keys() == {0, 3, 5, 7, 47, 87, 127}
    assert all("the 40 messages" in reasons[offset] and "expands past" in reasons[offset] for offset in (7, 47, 87))
    assert "expired" in reasons[0] and "cannot be decoded" in reasons[3] and "limit of 50,000" in reasons[5]
    assert worker.metric("orbwatch_sets_read_total") == (first + second + third).count(b"\n")
    # Gauges are copied just after the receipt that `drain` waits for.
    assert 0 < until(lambda: worker.metric("orbwatch_stream_timestamp_seconds"), "the gauges") <= time.time()
