"""The chain of entries and the record of progress, with no broker."""

import asyncio

import pytest
from aiokafka import ConsumerRecord
from hypothesis import given
from hypothesis import strategies as st

from schemas.errors import UserError
from schemas.inputs import UNNAMED
from schemas.settings.detection import DetectionSettings
from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.parcels import VERSIONED, NewerFormat, parcel
from stream.kafka.cluster.topics import EVENTS, LOG
from stream.kafka.intake.steps import Step
from stream.kafka.log.entries import ENTRY_HEADER, Chain, Entry, Head, Position
from stream.kafka.log.progress import ALL_PARTS, Manifest, Progress, report
from stream.kafka.log.writer import LogWriter
from stream.kafka.worker.results import ShardedReplica
from stream.metrics.registry import Metrics
from stream.replica import Replica
from stream.storage.snapshots import encode_chunks
from stream.weights import load_weights
from stream.weights.configuration import Configuration


def as_records(messages):
    return [
        ConsumerRecord("t", 0, offset, 0, 0, message.key, message.value, None, 0, 0, message.headers)
        for offset, message in enumerate(messages)
    ]


def entry_messages(id, parent, versioned=VERSIONED):
    headers = [*versioned, (ENTRY_HEADER, Head(id=id, parent=parent).model_dump_json().encode())]
    return list(parcel(LOG, [id.encode(), b"-", id.encode()], headers))


@given(st.permutations("a" * 9 + "b" * 9), st.integers(0, 9))
def test_of_two_interleaved_writers_one_counts_whole_and_any_entry_is_a_place_to_resume(turns, b_dies_after):
    writers = {
        name: iter(
            [message for n in range(3) for message in entry_messages(f"{name}{n}", f"{name}{n - 1}" * (n > 0))][:count]
        )
        for name, count in (("a", 9), ("b", b_dies_after))
    }
    records = as_records(filter(None, (next(writers[name], None) for name in turns)))
    entries = list(filter(None, map(Chain(Head()).add, records)))

    winner = entries[0].head.id[0]
    expected = [f"{winner}{n}" for n in range(3 if winner == "a" else b_dies_after // 3)]
    assert [b"".join(entry.chunks).decode() for entry in entries] == [f"{id}-{id}" for id in expected]
    for index, entry in enumerate(entries):
        assert list(filter(None, map(Chain(entry.head).add, records[entry.position.offset :]))) == entries[index + 1 :]


def test_an_entry_of_a_newer_format_is_refused():
    with pytest.raises(NewerFormat):
        Chain(Head()).add(as_records(entry_messages("a", "", [("orbwatch-version", b"3")]))[0])


def test_an_entry_gives_the_events_of_a_replay_with_or_without_the_secular_rates(demo, demo_events):
    arrays = Step(0, "replay", [demo.sets], [0], [UNNAMED], row_count=len(demo.sets)).arrays()
    for names in (["sets", "input_offsets", "secular_rates"], ["sets", "input_offsets"]):
        configuration = Configuration(DetectionSettings(), load_weights())
        replica = ShardedReplica(Replica(configuration), "", Metrics("worker"))
        replica.monitor.describe(demo.satcat, demo.missions)
        entry = Entry(Position(head=Head(kind="replay")), list(encode_chunks({name: arrays[name] for name in names})))

        sent = replica.apply(entry, delivered=set(), done_shards=set()).events

        assert [message.value for message in sent if message.topic == EVENTS] == demo_events


def manifests(log_offset, parts=ALL_PARTS, **fields):
    return [Manifest(position=Position(offset=log_offset), part=part, **{"chunks": {}, **fields}) for part in parts]


def progress_of(items):
    progress = Progress(reader=None)
    progress.take(as_records(map(report, items)))
    return progress


def test_a_checkpoint_counts_only_when_every_shard_has_written_it():
    items = manifests(10) + manifests(20, ALL_PARTS - {"shard-7"}) + manifests(30, ["shard-7", "common"])
    assert progress_of(items).checkpointed.offset == 10
    assert progress_of(items + manifests(20, ["shard-7"])).checkpointed.offset == 20


def test_the_first_copy_of_a_part_counts_and_old_checkpoints_are_forgotten():
    progress = progress_of([*manifests(10), *manifests(20), *manifests(30), *manifests(30, chunks={9: "zombie"})])
    assert [(parts["common"].log_offset, parts["common"].chunks) for parts in progress.complete_checkpoints()] == [
        (30, {}),
        (20, {}),
    ]


def test_checkpoints_with_another_number_of_shards_are_refused():
    with pytest.raises(UserError, match="have 24 shards"):
        progress_of(manifests(10, shard_count=24))


class LogTopic:
    """Stands in for the sender and the reader of a log that nobody else writes to."""

    def __init__(self):
        self.end_offset = 0

    async def deliver(self, messages):
        start = self.end_offset
        self.end_offset += sum(message.topic == LOG for message in messages)
        return list(range(start, self.end_offset))

    def seek(self, offset):
        assert offset == self.end_offset

    def pause(self):
        pass


def test_a_history_is_marked_seldom_but_at_once_when_live_data_follows():
    async def marks(*kinds):
        topic, found = LogTopic(), []
        writer = LogWriter(topic, topic, Position(), KafkaSettings())
        for kind in kinds:
            await writer.append({}, 150_000, kind=kind)
            found.append(writer.head.is_mark)
        return found

    assert asyncio.run(marks("replay", "replay", "live", "live", "live")) == [False, False, True, False, True]
