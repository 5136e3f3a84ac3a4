"""One worker's replica, and the messages that follow from each entry. No I/O, and one thread at a time."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from monitor.arrays import State
from monitor.engine import HistoryAfterLive, Monitor
from monitor.output import Event, Output
from monitor.shards import SHARD_COUNT, Shards
from stream.embedded.entries import inputs_of
from stream.kafka.cluster.clients import Outgoing
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.log.entries import Entry
from stream.kafka.record import messages as record
from stream.kafka.worker import outputs
from stream.kafka.worker.upgrade import Upgrade
from stream.metrics.registry import Metrics
from stream.replica import Replica
from stream.storage.snapshots import encode_chunks
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

# Every worker knows the sets, the daily counts and what was rejected. The owner of this shard writes them down.
KEEPER_SHARD = SHARD_COUNT - 1


@dataclass
class Result:
    shards: tuple[int, ...]
    is_live: bool
    is_repeat: bool  # these shards have a receipt for the entry already
    events: list[Outgoing] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)  # of the events
    records: Iterable[Outgoing] = ()  # drawing them does not touch the monitor


class ShardedReplica:
    def __init__(self, replica: Replica, input_topic: str, metrics: Metrics) -> None:
        self._replica, self._input_topic, self._metrics = replica, input_topic, metrics
        self.upgrade = Upgrade()

    @property
    def monitor(self) -> Monitor:
        return self._replica.monitor

    @property
    def is_keeper(self) -> bool:
        return KEEPER_SHARD in self.monitor.shards.owned

    def checkpoint_parts(self, written: set[str]) -> dict[str, list[bytes]]:
        """The chunks of each part that this worker has to write."""
        parts = self.monitor.snapshot()
        common = parts.pop("common")
        if self.is_keeper:
            parts |= {"configuration": self._replica.configuration.arrays(), "common": common}
        return {name: list(encode_chunks(state)) for name, state in parts.items() if name not in written}

    def keep_only(self, shards: Shards) -> None:
        self._replica = Replica.restore(self._replica.configuration, self.monitor.snapshot(), shards)
        self.upgrade.keep_only(shards)

    def apply(self, entry: Entry, delivered: set[str], done_shards: set[int]) -> Result:
        """Events whose digests are among the delivered are not sent again. A repeat is not counted again."""
        kind, is_repeat = entry.head.kind, done_shards == self.monitor.shards.owned
        arrays, events, output = {**entry.arrays(), "mode": np.array(kind)}, [], None
        if (due := self.upgrade.take_due_shards(entry.position.offset)).owned:
            events += self.monitor.take_over(self.upgrade.heard, due)
        records: Iterable[Outgoing] = ()
        if kind == "replay" and self.monitor.is_live:
            records = self._refuse_history(entry, arrays, is_repeat)
        elif kind == "heard":
            events += self.monitor.take_over(record.events_in(arrays), is_rebuilt=True)
        elif kind == "configuration":
            records = [self._configure(entry, arrays)]
        else:
            with self._metrics.stage("process"):
                output = self._replica.apply(arrays)
            if output:
                events += (event for event in output.events if not self.upgrade.is_silent(event))
                records = self._records_of(entry, arrays, output)
            elif kind != "nothing":
                records = list(outputs.catalog_messages(kind, self.monitor.directory.snapshot()[kind], arrays[kind]))

        result = Result(tuple(sorted(self.monitor.shards.owned)), self.monitor.is_live, is_repeat)
        unsent = _add_unsent(result, events, delivered)
        is_to_keep = self.is_keeper and KEEPER_SHARD not in done_shards
        result.records = chain(records if is_to_keep else (), record.of_events(unsent))
        if not is_repeat and (output or unsent):
            output = replace(output or outputs.NO_OUTPUT, events=unsent)
            self._metrics.count_output(output.sets, output, with_untracked=self.is_keeper)
        return result

    def _configure(self, entry: Entry, arrays: State) -> Outgoing:
        earlier, time_us = self._replica.configuration, self.monitor.stream_time_us
        if entry.head.parent:
            self._replica.apply(arrays)
            self._metrics.note_fleets(earlier.settings.fleets, self._replica.configuration.settings.fleets)
        else:  # until the log's first entry, a worker has only its own configuration
            first = Configuration.from_arrays(arrays)
            self._replica = Replica(first, Monitor(first.settings, first.weights, self.monitor.shards))
        return outputs.versions_message(entry.position.offset, self._replica.configuration, time_us)

    def _records_of(self, entry: Entry, arrays: State, output: Output) -> Iterator[Outgoing]:
        if "input_offsets" in arrays:  # a rebuild's sets came by no topic
            offsets, received_us = arrays["input_offsets"], entry.head.received_us
            yield from outputs.rejection_letters(self._input_topic, offsets, output, received_us)
        yield from record.of_days(output.days)
        yield from record.of_sets(output, entry.head.kind, inputs_of(arrays))

    def _refuse_history(self, entry: Entry, arrays: State, is_repeat: bool) -> list[Outgoing]:
        reason, offsets = str(HistoryAfterLive()), np.unique(arrays["input_offsets"]).tolist()
        if self.is_keeper and not is_repeat:
            log.warning("Refused %d sets of history. %s", len(arrays["sets"]), reason)
            self._metrics.count_invalid(len(arrays["sets"]))
        return [dead_letter(self._input_topic, offset, entry.head.received_us, reason) for offset in offsets]


def _add_unsent(result: Result, events: list[Event], delivered: set[str]) -> list[Event]:
    unsent = []
    for event in events:
        if (digest := outputs.digest(event.body)) not in delivered:
            unsent.append(event)
            result.events += outputs.event_messages(event)
            result.digests.append(digest)
    return unsent
