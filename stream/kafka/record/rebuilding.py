"""`rebuild` on Kafka: the record of a prefix or of a state folder becomes the log of a new prefix.

The source is only read. Workers take no input under the new prefix until the last entry is there.
"""

import logging
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager, AsyncExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np

from monitor.arrays import State
from schemas.errors import UserError
from schemas.settings.archive import ArchiveSettings
from schemas.settings.kafka import KafkaSettings
from schemas.settings.root import Settings
from schemas.times import datetime_from_us
from stream.archive.sources import RebuildInput, rebuild_input
from stream.archive.writer import ArchiveWriter
from stream.embedded.entries import entry_of, inputs_of
from stream.embedded.progress import progress
from stream.feeds.feed import PROVIDERS
from stream.feeds.ledger import Ledger, read_provider, write_provider
from stream.files.reading import load_descriptions
from stream.files.selection import Selection
from stream.kafka.cluster.admin import prepare_topics, require_topics
from stream.kafka.cluster.clients import Outgoing, Reader, Sender
from stream.kafka.cluster.running import run
from stream.kafka.cluster.topics import ELSETS, LOG, PROGRESS, RECORD, TOPICS
from stream.kafka.following.mirror import mirrored_archive
from stream.kafka.intake.input import Gap, Input, TopicReplaced
from stream.kafka.intake.ledger import open_ledger
from stream.kafka.intake.steps import STEP_SETS, Intake
from stream.kafka.log.entries import Head, Kind, LogReader, Position
from stream.kafka.log.progress import Progress
from stream.kafka.log.writer import LogWriter, Overtaken
from stream.kafka.record import messages
from stream.kafka.worker.results import KEEPER_SHARD
from stream.process.clock import now_us
from stream.storage.folder import state_file
from stream.storage.ledger import SqliteLedger
from stream.storage.store import open_store
from stream.weights import load_weights
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Source:
    archive_path: Path
    unrecorded: list[State]  # entries that were accepted, but are not in the archive


def rebuild_into(
    settings: Settings,
    files: Sequence[str],
    without: Sequence[str],
    selection: Selection,
    prefix: str,
    from_folder: bool,
) -> None:
    """From the settings' state folder or prefix into this prefix."""
    target = settings.kafka.model_copy(update={"prefix": prefix})
    configuration = Configuration(settings.detection, load_weights(settings.weights))
    satcat, missions = load_descriptions(settings)
    run(_refuse_if_used(target))
    ledger: AbstractContextManager[Ledger]
    with _from_folder(settings.state_folder) if from_folder else _from_topics(settings) as source:
        sets = [(entry["sets"], inputs_of(entry)) for entry in source.unrecorded if "sets" in entry]
        with rebuild_input(source.archive_path, files, without, sets, selection=selection) as past:
            if missing := sorted(past.archive.fleets().keys() - settings.fleets.keys()):
                log.warning("Today's settings lack the old state's fleets %s. Give --config?", ", ".join(missing))
            ledger = closing(SqliteLedger(settings.state_folder)) if from_folder else open_ledger(settings.kafka)
            with ledger as old, open_ledger(target) as new:  # so that the new poller keeps the providers' limits
                for provider in PROVIDERS:
                    write_provider(new, provider, read_provider(old, provider))
            described: list[dict[str, Any]] = [{"satcat": past.satcat, "missions": past.missions}, *source.unrecorded]
            described.append({"satcat": satcat, "missions": missions})
            was_live = past.was_live or any(entry.get("mode") == "live" for entry in source.unrecorded)
            run(_write(target, configuration, past, described, was_live))
            click.echo(
                f"Wrote {past.history.set_count:,} sets under the prefix {target.prefix}. Start workers there "
                f"(--set kafka.prefix={target.prefix}), then move the feeds and the subscribers."
            )
            if (whole_us := past.whole_since_us) is not None:
                click.echo(f"The record is whole from {datetime_from_us(whole_us):%Y-%m-%d %H:%M}Z.")


@contextmanager
def _from_folder(folder: Path) -> Iterator[_Source]:
    if not state_file(folder).is_file():
        raise UserError(f"{folder} holds no state to rebuild from.")
    with open_store(folder) as store:
        with store.transaction():
            ArchiveWriter(store.connection)  # upgrades it, under our lock
        yield _Source(store.path, [entry.arrays for entry in store.journal(only_unfinished=True)])


@contextmanager
def _from_topics(settings: Settings) -> Iterator[_Source]:
    unrecorded = run(_unrecorded(settings.kafka))  # first, so that what is recorded meanwhile comes twice and not never
    with mirrored_archive(settings.model_copy(update={"archive": ArchiveSettings()})) as path:
        yield _Source(path, unrecorded)


async def _unrecorded(settings: KafkaSettings) -> list[State]:
    """What waits in the log and in the input topic, as behind an input that the workers cannot get past."""
    await require_topics(settings, [PROGRESS, LOG, ELSETS])
    async with Reader(settings, PROGRESS) as progress_topic, Reader(settings, LOG) as log_topic:
        done = Progress(progress_topic)
        await done.catch_up()
        entries, reader, end_offset = [], LogReader(log_topic, done.checkpointed), await log_topic.end_offset()
        while entry := await reader.next_before(end_offset):
            if entry.position.offset > done.log_offset_of(KEEPER_SHARD):
                entries.append({**entry.arrays(), "mode": np.array(entry.head.kind)})
    return entries + [entry async for entry in _waiting_input(settings, reader.position.head)]


async def _waiting_input(settings: KafkaSettings, head: Head) -> AsyncIterator[State]:
    async with Reader(settings, ELSETS) as reader, Reader(settings, ELSETS) as idle_reader:
        input, offset, end_offset = Input(reader, idle_reader), head.input_offset, await idle_reader.end_offset()
        try:
            held = await input.resume(head)
        except TopicReplaced:
            offset, held = 0, await input.resume(Head())
        intake = Intake(head.received_us, held)
        while offset < end_offset:
            try:
                records, offset, clocks = await input.read(wait_s=1)
            except Gap as gap:
                log.warning("Input at offset %d is lost: %s", gap.offsets.start, gap)
                continue
            for step in intake.steps(records, offset, clocks):
                yield {**step.arrays(), "mode": np.array(step.kind)}


async def _refuse_if_used(target: KafkaSettings) -> None:
    await prepare_topics(target, TOPICS)
    async with Reader(target, PROGRESS) as progress_topic, Reader(target, LOG) as log_topic:
        done = Progress(progress_topic)
        await done.catch_up()
        reader, end_offset = LogReader(log_topic, done.checkpointed), await log_topic.end_offset()
        while await reader.next_before(end_offset):
            pass
    if reader.position.head.received_us or reader.position.head.is_rebuilding:
        raise UserError(f"The prefix {target.prefix} holds a state already. Rebuild into one that is new.")


async def _write(
    target: KafkaSettings,
    configuration: Configuration,
    past: RebuildInput,
    described: list[dict[str, Any]],
    was_live: bool,
) -> None:
    async with AsyncExitStack() as stack:
        sender = await stack.enter_async_context(Sender(target))
        writer = LogWriter(sender, await stack.enter_async_context(Reader(target, LOG)), Position(), target)

        async def append(kind: Kind, arrays: State, row_count: int = 0, is_last: bool = False) -> None:
            changes = {"is_rebuilding": not is_last, "input_drained": is_last, "received_us": now_us()}
            await writer.append(arrays, row_count, is_last, kind=kind, **changes)

        await _claim(writer, configuration)
        for message in _older_than_the_record(past):
            await sender.deliver([message])
        for rows in described:
            for kind in ("satcat", "missions"):
                if rows.get(kind) is not None:
                    await append(kind, {kind: rows[kind]})
        with progress("Writing", past.history.set_count) as advance:
            for sets, inputs in past.history.named_chunks(min(STEP_SETS, target.checkpoint_sets)):
                await append("replay", entry_of(sets, "replay", inputs), len(sets))
                advance(len(sets))
        await append("heard" if was_live else "nothing", messages.event_arrays(past.heard), is_last=True)


async def _claim(writer: LogWriter, configuration: Configuration) -> None:
    """Workers that are there already may have written their configuration. After this entry they write nothing."""
    while True:
        await writer.catch_up()
        if writer.head.received_us or writer.head.is_rebuilding:
            raise UserError("The new prefix has taken other input meanwhile. Rebuild into one that is new.")
        try:
            return await writer.configure(configuration, now_us(), is_rebuilding=True)
        except Overtaken:
            continue


def _older_than_the_record(past: RebuildInput) -> Iterator[Outgoing]:
    """What the record's sets cannot give back."""
    if past.whole_since_us is None:
        return
    objects = past.archive.query("SELECT * FROM archive_objects")
    yield from messages.packed(RECORD, messages.partial_past(past.whole_since_us, objects))
    events = list(past.older_events())
    yield from messages.of_events(events)
    for event in events:
        if event.evidence is not None:
            yield from messages.of_alert(event)
    yield from messages.of_days(past.older_days())
