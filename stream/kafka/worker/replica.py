"""One worker's monitor, as a function of the log. It does no I/O, and is called from one thread at a time."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

import numpy as np

from monitor.arrays import State
from monitor.engine import HistoryAfterLive, Monitor
from monitor.shards import SHARD_COUNT, Shards
from schemas.messages.common import Mode
from schemas.messages.encoding import encode
from stream import __version__
from stream.kafka.cluster.clients import Outgoing
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.log.entries import Entry
from stream.kafka.worker import outputs
from stream.metrics.registry import Metrics
from stream.storage.snapshots import encode_chunks
from stream.weights import weights_hash
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

# Every worker knows the windows, the daily counts and what was rejected. The owner of this shard writes them down.
KEEPER_SHARD = SHARD_COUNT - 1
BEFORE_ALL_US = -(2**62)


@dataclass
class Result:
    events: list[Outgoing] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)  # of the events
    records: Iterable[Outgoing] = ()  # what the keeper writes down. Drawing them does not touch the monitor


class Replica:
    def __init__(self, configuration: Configuration, monitor: Monitor, input_topic: str, metrics: Metrics) -> None:
        self.configuration = configuration
        self.monitor = monitor
        self._input_topic = input_topic
        self._metrics = metrics

    @classmethod
    def restore(cls, parts: dict[str, State], shards: Shards, input_topic: str, metrics: Metrics) -> Self:
        configuration = Configuration.from_arrays(parts["configuration"])
        monitor = Monitor.restore(parts, configuration.settings, configuration.weights, shards)
        return cls(configuration, monitor, input_topic, metrics)

    @property
    def is_keeper(self) -> bool:
        return KEEPER_SHARD in self.monitor.shards.owned

    def checkpoint_parts(self, written: set[str]) -> dict[str, list[bytes]]:
        """The chunks of each part that this worker has to write."""
        parts = self.monitor.snapshot()
        common = parts.pop("common")
        if self.is_keeper:
            parts |= {"configuration": self.configuration.arrays(), "common": common}
        return {name: list(encode_chunks(state)) for name, state in parts.items() if name not in written}

    def keep_only(self, shards: Shards) -> None:
        settings, weights = self.configuration.settings, self.configuration.weights
        self.monitor = Monitor.restore(self.monitor.snapshot(), settings, weights, shards)

    def apply(self, entry: Entry, delivered: set[str], is_repeat: bool) -> Result:
        """Events whose digests are among the delivered are not sent again. A repeat is not counted again."""
        kind, arrays, result = entry.head.kind, entry.arrays(), Result()
        if kind == "configuration":
            result.records = [self._configure(Configuration.from_arrays(arrays), entry)]
        elif kind in ("satcat", "missions"):
            self.monitor.describe(**arrays)
            result.records = list(outputs.catalog_messages(kind, self.monitor.directory.snapshot()[kind], arrays[kind]))
        elif kind == "replay" and self.monitor.is_live:
            result.records = self._refuse_history(entry, arrays, is_repeat)
        elif kind == "replay" or kind == "live":
            result = self._process(entry, arrays, kind, delivered, is_repeat)
        return result if self.is_keeper else replace(result, records=[])

    def _configure(self, configuration: Configuration, entry: Entry) -> Outgoing:
        old, time_us = self.configuration, self.monitor.stream_time_us
        self.configuration = configuration
        if not entry.head.parent:
            self.monitor = Monitor(configuration.settings, configuration.weights, self.monitor.shards)
        else:
            self.monitor = configuration.applied_to(self.monitor, old)
        versions = {
            "since_us": BEFORE_ALL_US if time_us is None else time_us + 1,
            "code": __version__,
            "weights": weights_hash(configuration.weights),
            "settings": configuration.settings.model_dump(mode="json"),
        }
        return outputs.versions_message(entry.position.offset, versions)

    def _process(self, entry: Entry, arrays: State, mode: Mode, delivered: set[str], is_repeat: bool) -> Result:
        sets, result = arrays["sets"], Result()
        with self._metrics.stage("process"):
            output = self.monitor.process(sets, mode, arrays.get("secular_rates"))
        unsent = []
        for event in output.events:
            body = encode(event.message)
            if (digest := outputs.digest(body)) not in delivered:
                unsent.append(event)
                result.events += outputs.event_messages(event, body)
                result.digests.append(digest)
        if not is_repeat:
            self._metrics.count_output(sets, replace(output, events=unsent), with_untracked=self.is_keeper)
        if self.is_keeper:
            offsets, received_us = arrays["input_offsets"], entry.head.received_us
            letters = outputs.rejection_letters(self._input_topic, sets, offsets, output, received_us)
            result.records = chain(letters, outputs.history_messages(sets, output, mode))
        return result

    def _refuse_history(self, entry: Entry, arrays: State, is_repeat: bool) -> list[Outgoing]:
        reason, offsets = str(HistoryAfterLive()), np.unique(arrays["input_offsets"]).tolist()
        if self.is_keeper and not is_repeat:
            log.warning("Refused %d sets of history. %s", len(arrays["sets"]), reason)
            self._metrics.count_invalid(len(offsets))
        return [dead_letter(self._input_topic, offset, entry.head.received_us, reason) for offset in offsets]
