"""Every topic, with the settings and the rights that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from monitor.shards import SHARD_COUNT
from schemas.settings.kafka import KafkaSettings

Role = Literal["worker", "publisher", "reader", "drill"]
Rights = dict[Role, tuple[str, ...]]
ROLES: dict[Role, str] = {
    "worker": "worker",
    "publisher": "publish, feeds",
    "reader": "tail, view, report, export, belt, near, brief",
    "drill": "drill",
}

MAX_MESSAGE_BYTES = 900_000
REPLICAS = 3
DAY_MS = 86_400_000

READ, WRITE, DELETE = ("Read",), ("Write",), ("Delete",)
_OUTPUT: Rights = {"worker": WRITE, "reader": READ}
_EVENTS: Rights = {"worker": READ + WRITE, "reader": READ, "drill": WRITE}
_STATE: Rights = {"worker": READ + WRITE + DELETE}

_NEVER_DROPPED = {"cleanup.policy": "delete", "unclean.leader.election.enable": "false"}
# Workers delete these records themselves, and only behind a complete checkpoint.
_KEPT_UNTIL_DELETED = {**_NEVER_DROPPED, "retention.ms": "-1", "retention.bytes": "-1"}
_COMPACTED = {"cleanup.policy": "compact"}
# Kafka frees disk, and compacts, a whole segment at a time.
_SMALL_SEGMENTS = {"segment.bytes": str(64 * 2**20)}


@dataclass(frozen=True, eq=False)
class Topic:
    suffix: str
    holds: str
    rights: Rights
    required: dict[str, str] = field(default_factory=dict)  # any other value would lose something
    advised: dict[str, str] = field(default_factory=dict)
    partitions: int | None = 1  # None: any number will do

    def name(self, settings: KafkaSettings) -> str:
        return f"{settings.prefix}.{self.suffix}"

    @property
    def configs(self) -> dict[str, str]:
        return {**self.required, **self.advised}

    def operations(self, role: Role) -> tuple[str, ...]:
        """Read and Write imply Describe. Workers and publishers check the settings of their topics."""
        rights = self.rights.get(role, ())
        return (*rights, "DescribeConfigs") if rights and role in ("worker", "publisher") else rights

    def faults(self, partitions: int, configs: dict[str, str]) -> Iterator[str]:
        """What the topic has that would lose data. A setting that the broker does not have cannot be wrong."""
        if self.partitions not in (None, partitions):
            yield f"{partitions} partitions, and needs exactly {self.partitions}"
        for key, value in self.required.items():
            if configs.get(key, value) != value:
                yield f"{key}={configs[key]}, and needs {value}"
        if (limit := int(configs.get("max.message.bytes", MAX_MESSAGE_BYTES))) < MAX_MESSAGE_BYTES:
            yield f"max.message.bytes={limit}, and needs at least {MAX_MESSAGE_BYTES}"

    def risks(self, replicas: int, broker_count: int, configs: dict[str, str]) -> Iterator[str]:
        """What it has that the cluster's owner may have chosen, but should know of."""
        advised_ms, actual_ms = int(self.advised.get("retention.ms", 0)), int(configs.get("retention.ms", -1))
        if actual_ms >= 0 and (actual_ms < advised_ms or advised_ms < 0):
            yield f"retention.ms={actual_ms}, which is less than the advised {advised_ms}" + " (for ever)" * (
                advised_ms < 0
            )
        if replicas < (advised := min(REPLICAS, broker_count)):
            yield (
                f"a replication factor of {replicas} on {broker_count} brokers, so a failure can lose its data. "
                f"Give it {advised} replicas"
            )
        elif replicas >= REPLICAS and configs.get("min.insync.replicas") == "1":
            yield "min.insync.replicas=1, so a message may be acknowledged with one copy. Set it to 2"


def _output(suffix: str, holds: str, days: int, max_bytes: int = -1, rights: Rights = _OUTPUT) -> Topic:
    advised = {"retention.ms": str(days * DAY_MS), "retention.bytes": str(max_bytes), **_SMALL_SEGMENTS}
    return Topic(suffix, holds, rights, {"cleanup.policy": "delete"}, advised, partitions=None)


ELSETS = Topic(
    "elsets",
    "input from any producer",
    {"worker": READ, "publisher": WRITE},
    # Under a producer's own timestamps, input that is dated in the past would expire as it came.
    {**_NEVER_DROPPED, "message.timestamp.type": "LogAppendTime"},
    {"retention.ms": str(14 * DAY_MS), "retention.bytes": "-1"},
)
EVENTS = _output("events", "every event message", 60, rights=_EVENTS)
ALERTS = {
    f"orbwatch.{kind}.v1": _output(f"alerts.{kind}s", f"{kind} events, from their first warning on", 60, rights=_EVENTS)
    for kind in ("object", "pair", "rate")
}
SCORES = Topic("scores", "each subject's latest score", _OUTPUT, _COMPACTED, _SMALL_SEGMENTS, partitions=None)
DEAD_LETTERS = _output(
    "dead-letters", "each rejected record", 14, max_bytes=2**30, rights={"worker": WRITE, "publisher": WRITE}
)
ARCHIVE = _output("archive", "alerts with their evidence, and daily counts", 730)
RECORD = Topic(
    "record",
    "every received set and every event message",
    _OUTPUT,
    {"cleanup.policy": "delete"},
    {"retention.ms": "-1", "retention.bytes": "-1", **_SMALL_SEGMENTS},
)
CATALOG = Topic("catalog", "SATCAT and mission rows", _OUTPUT, _COMPACTED, _SMALL_SEGMENTS, partitions=None)
LOG = Topic("log", "validated input, in order", _STATE, _KEPT_UNTIL_DELETED, _SMALL_SEGMENTS)
CHECKPOINTS = Topic("checkpoints", "the monitor's state", _STATE, _KEPT_UNTIL_DELETED, _SMALL_SEGMENTS)
PROGRESS = Topic(
    "progress",
    "checkpoint manifests, and how far each shard has come",
    {**_STATE, "publisher": READ},
    _KEPT_UNTIL_DELETED,
    _SMALL_SEGMENTS,
)
TICKS = Topic(
    "ticks",
    "a partition for each shard",
    {"worker": READ + WRITE},
    {"cleanup.policy": "delete"},
    {"retention.ms": str(DAY_MS), "segment.ms": str(DAY_MS)},
    partitions=SHARD_COUNT,
)
FEEDS = Topic("feeds", "when each provider was last asked", {"publisher": READ + WRITE}, _COMPACTED, _SMALL_SEGMENTS)
RECEIVERS = Topic(
    "receivers",
    "how far each receiver has come",
    {"worker": READ + WRITE, "drill": READ},
    _COMPACTED,
    _SMALL_SEGMENTS,
)

TOPICS = (
    ELSETS,
    EVENTS,
    *ALERTS.values(),
    SCORES,
    DEAD_LETTERS,
    ARCHIVE,
    RECORD,
    CATALOG,
    LOG,
    CHECKPOINTS,
    PROGRESS,
    TICKS,
    FEEDS,
    RECEIVERS,
)
# Release 0.1.0 wrote this one. It is read once, to begin the record.
RECENT_SETS = Topic(
    "recent-sets", "admitted sets and their residuals", {"worker": READ, "reader": READ}, partitions=None
)


def needed_by(role: Role) -> list[Topic]:
    """To start. A worker with no receivers can do without their topic."""
    return [topic for topic in topics_of(role) if topic is not RECEIVERS]


def topics_of(role: Role) -> list[Topic]:
    return [topic for topic in TOPICS if role in topic.rights]


def group_of(settings: KafkaSettings) -> str:
    """The one consumer group. Everything else is read by offset."""
    return f"{settings.prefix}.workers"
