"""What every feed is made of."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from schemas.catalog import SatcatRows
from schemas.elsets import ELSET, ElementSets
from schemas.readers.rejections import Rejection
from schemas.times import US_PER_SECOND
from stream.feeds.ledger import FeedRecord, ProviderRecord

MINUTE_US = 60 * US_PER_SECOND
HOUR_US = 60 * MINUTE_US
PROVIDERS = CELESTRAK, SPACE_TRACK, FOLDER = "celestrak", "space-track", "folder"


@dataclass(slots=True)
class Delivery:
    """One reply, or part of a file. The poll counts as done only after the driver has stored it."""

    source: str  # the feed, or the file
    sets: ElementSets = field(default_factory=lambda: np.zeros(0, ELSET))  # known at the time of receipt, unsorted
    satcat: SatcatRows | None = None
    rejections: list[Rejection] = field(default_factory=list)  # of sets; the poller logs them


@dataclass(frozen=True, slots=True)
class FileCounts:
    waiting: int = 0  # long unfinished or unreadable
    refused: int = 0  # since the start


class Response(Enum):
    """What to do about a failed poll."""

    RETRY = auto()  # nothing reached the provider
    UNCHANGED = auto()  # routine: this feed has nothing new until the provider's next update
    WAIT = auto()  # all the provider's feeds wait for its next update
    COUNT_REFUSAL = auto()  # wait, and stop at the third in a row
    STOP_FEED = auto()
    STOP_PROVIDER = auto()
    STOP_UNSENT = auto()  # stop the provider; the query itself was not sent


class PollFailed(Exception):
    def __init__(self, result: str, message: str, response: Response = Response.WAIT) -> None:
        super().__init__(message)
        self.result = result  # a metric label
        self.response = response


class Feed(ABC):
    name: str
    provider: str
    stale_after_us: int
    holds_sets = True
    gives_snapshots = False  # each reply holds all its objects
    files = FileCounts()

    @abstractmethod
    def next_poll_us(self, provider: ProviderRecord, now_us: int) -> int:
        """Now, or the first later time that the provider's rules allow."""

    @abstractmethod
    def reserve(self, provider: ProviderRecord, now_us: int) -> None:
        """Note in the record what a request uses up. The record is stored before the request is sent."""

    @abstractmethod
    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        """Raises PollFailed. Moves the feed's cursor only after the last delivery has been taken."""

    def close(self) -> None:  # noqa: B027 (most feeds hold nothing open)
        pass

    def record_in(self, provider: ProviderRecord) -> FeedRecord:
        return provider.feeds[self.name]
