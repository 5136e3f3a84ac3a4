"""Every topic, with the settings and the rights that it needs."""

from dataclasses import dataclass, field
from typing import Literal

from monitor.shards import SHARD_COUNT
from schemas.settings.kafka import KafkaSettings

Role = Literal["worker", "publisher", "reader"]
Rights = dict[Role, tuple[str, ...]]
ROLES: dict[Role, str] = {
    "worker": "worker",
    "publisher": "publish, feeds, drill",
    "reader": "tail, view, report, export, belt, near, brief",
}

MAX_MESSAGE_BYTES = 900_000
DAY_MS = 86_400_000

READ, WRITE, DELETE = ("Read",), ("Write",), ("Delete",)
_OUTPUT: Rights = {"worker": WRITE, "reader": READ}
_EVENTS: Rights = {"worker": READ + WRITE, "publisher": WRITE, "reader": READ}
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
        return (*rights, "DescribeConfigs") if rights and role != "reader" else rights


def _output(suffix: str, holds: str, days: int, max_bytes: int = -1, rights: Rights = _OUTPUT) -> Topic:
    advised = {"retention.ms": str(days * DAY_MS), "retention.bytes": str(max_bytes), **_SMALL_SEGMENTS}
    return Topic(suffix, holds, rights, {"cleanup.policy": "delete"}, advised, partitions=None)


ELSETS = Topic(
    "elsets",
    "input from any producer",
    {"worker": READ, "publisher": WRITE},
    {
        **_NEVER_DROPPED,
        "message.timestamp.type": "LogAppendTime",
        # The broker then applies its size limit to what a batch expands to, so no worker meets a decompression bomb.
        "compression.type": "uncompressed",
    },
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
RECENT_SETS = _output("recent-sets", "admitted sets and their residuals", 60, max_bytes=2**29)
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
    {"worker": READ + WRITE, "publisher": READ},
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
    RECENT_SETS,
    CATALOG,
    LOG,
    CHECKPOINTS,
    PROGRESS,
    TICKS,
    FEEDS,
    RECEIVERS,
)


def topics_of(role: Role) -> list[Topic]:
    return [topic for topic in TOPICS if role in topic.rights]


def group_of(settings: KafkaSettings) -> str:
    """The one consumer group. Everything else is read by offset."""
    return f"{settings.prefix}.workers"
