"""Which shard an event, pair or score belongs to."""

from dataclasses import dataclass
from zlib import crc32

SHARD_COUNT = 12


def shard_of(subject: str) -> int:
    return crc32(subject.encode()) % SHARD_COUNT


def pair_subject(norad_id: int, other_norad_id: int) -> str:
    return f"{min(norad_id, other_norad_id)}-{max(norad_id, other_norad_id)}"


@dataclass(frozen=True, slots=True)
class Shards:
    """The shards that one instance of the monitor works for."""

    owned: frozenset[int] = frozenset(range(SHARD_COUNT))

    def own(self, subject: str) -> bool:
        return shard_of(subject) in self.owned
