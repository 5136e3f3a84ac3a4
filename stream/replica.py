"""The monitor as a function of a log. The SQLite journal and the Kafka log both apply their entries here."""

from typing import Self, cast

from monitor.arrays import State
from monitor.engine import ALL_SHARDS, Monitor
from monitor.output import Output
from monitor.shards import Shards
from schemas.messages.common import Mode
from stream.weights.configuration import Configuration


class Replica:
    def __init__(self, configuration: Configuration, monitor: Monitor | None = None) -> None:
        self.configuration = configuration
        self.monitor = monitor or Monitor(configuration.settings, configuration.weights)

    @classmethod
    def restore(cls, configuration: Configuration, parts: dict[str, State], shards: Shards = ALL_SHARDS) -> Self:
        return cls(configuration, Monitor.restore(parts, configuration.settings, configuration.weights, shards))

    def apply(self, entry: State) -> Output | None:
        """An entry holds sets with their mode, a configuration, or catalog rows. Only sets have an output."""
        if "sets" in entry:
            return self.monitor.process(entry["sets"], cast(Mode, str(entry["mode"])), entry.get("secular_rates"))
        if "settings" in entry:
            earlier, self.configuration = self.configuration, Configuration.from_arrays(entry)
            self.monitor = self.configuration.applied_to(self.monitor, earlier)
        elif "satcat" in entry or "missions" in entry:
            self.monitor.describe(entry.get("satcat"), entry.get("missions"))
        return None
