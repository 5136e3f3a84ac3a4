"""A watched folder. Files are left in place, and each is read again when it changes."""

import hashlib
import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from schemas.errors import UserError
from schemas.readers.elsets import joined
from schemas.readers.omm import Checksums, Reading
from schemas.readers.rejections import Cause
from schemas.text import printable
from schemas.times import US_PER_SECOND
from stream.feeds import ledger as stored
from stream.feeds.feed import FOLDER, HOUR_US, MINUTE_US, Delivery, Feed, PollFailed, Response
from stream.feeds.ledger import Ledger, ProviderRecord
from stream.files.reading import note_unchecked, readings_of
from stream.files.sources import files_under

log = logging.getLogger(__name__)

SCAN_US = 2 * US_PER_SECOND
SCAN_PAUSE_US_PER_FILE = 2_000  # keeps scanning a crowded folder to a few percent of a core
SETTLE_US = 2 * US_PER_SECOND  # a file is read once it has not changed for this long
DELIVERY_RECORDS = 50_000
REREAD_US, MOST_READS = 10 * MINUTE_US, 3  # for a file that could not be read to its end, as on a failing share
LONG_WAIT_US = HOUR_US
UNFINISHED_SUFFIXES = re.compile(r"\.(tmp|part|partial|crdownload|filepart)", re.IGNORECASE)
OWN_SUFFIXES = re.compile(r"\.(log|sqlite(-\w+)?)", re.IGNORECASE)  # our state and log, if the folder holds them
MARK_KEY_CHARS = 2  # marks are spread over 256 keys, so that no stored value grows large


class FolderFeed(Feed):
    name = provider = FOLDER

    def __init__(self, folder: Path, stale_hours: float, ledger: Ledger) -> None:
        if not folder.is_dir():
            raise UserError(f"The folder to watch, {folder}, does not exist.")
        self._folder, self._ledger = folder, ledger
        self.stale_after_us = round(stale_hours * HOUR_US)
        self._marks_read: dict[str, set[str]] = {}  # the ledger's, by key
        self._present: dict[str, tuple[int, Path]] = {}  # by mark: since when it has not changed, and the file
        self._scanned_us = 0
        self._error: str | None = None
        self._was_unreachable = False
        self._reads: Counter[str] = Counter()  # by mark
        self._waiting_us: dict[str, int] = {}  # by path: since when it has gone unread
        self._named_waiting: set[str] = set()

    def next_poll_us(self, provider: ProviderRecord, now_us: int) -> int:
        if not 0 <= now_us - self._scanned_us < max(SCAN_US, SCAN_PAUSE_US_PER_FILE * len(self._present)):
            self._scan(now_us)
        if self._error or self._was_unreachable:
            return now_us
        return max(now_us, min((since_us + SETTLE_US for since_us, _, _ in self._unread()), default=now_us + HOUR_US))

    def reserve(self, provider: ProviderRecord, now_us: int) -> None:
        pass

    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        self._scan(now_us)
        is_back, self._was_unreachable = self._was_unreachable, bool(self._error)
        if self._error:
            raise PollFailed("unreachable", self._error, Response.RETRY)
        set_count, first_fault = 0, None
        for since_us, path, mark in self._unread():
            if since_us + SETTLE_US > now_us:
                break
            count_before, file_faults = set_count, set()
            for delivery in _deliveries(path):
                set_count += len(delivery.sets)
                first_fault = first_fault or next((one.describe(delivery.source) for one in delivery.rejections), None)
                file_faults |= {
                    one.cause for one in delivery.rejections if not one.position or one.cause == Cause.TOO_LARGE
                }
                yield delivery
            if file_faults or set_count == count_before:
                self.files = replace(self.files, refused=self.files.refused + 1)
            self._reads[mark] += 1
            if Cause.UNREADABLE in file_faults and self._reads[mark] < MOST_READS:
                self._present[mark] = (now_us + REREAD_US, path)
            else:
                self._mark_read(mark)
                self._waiting_us.pop(str(path), None)
                del self._reads[mark]
        if not set_count and (first_fault or not is_back):
            raise PollFailed("bad_reply", (first_fault or "the new files hold no element sets").split("\n")[0])

    def _scan(self, now_us: int) -> None:
        was_set_back, self._scanned_us = now_us < self._scanned_us, now_us
        faults: list[OSError] = []
        paths, present, unread = files_under(self._folder, faults.append), {}, []
        own = [fault for fault in faults if Path(fault.filename) == self._folder]
        self._error = f"{printable(str(self._folder))}: {own[0].strerror}" if own else None
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                if UNFINISHED_SUFFIXES.fullmatch(path.suffix):
                    unread.append(path)
                elif status.st_size and not OWN_SUFFIXES.fullmatch(path.suffix):
                    # The time of the last change of any kind, as copying can keep a file's own time.
                    facts = (path.relative_to(self._folder), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                    mark = hashlib.blake2b(os.fsencode(" ".join(map(str, facts))), digest_size=8).hexdigest()
                    found = (min(status.st_ctime_ns // 1000, now_us), path)
                    present[mark] = found if was_set_back else self._present.get(mark, found)
        self._present = present
        unread += [path for _, path, _ in self._unread()]
        self._note_waiting([*unread, *(fault.filename for fault in faults)], now_us)

    def _note_waiting(self, paths: list[str | Path], now_us: int) -> None:
        self._waiting_us = {path: min(self._waiting_us.get(path, now_us), now_us) for path in map(str, paths)}
        waiting = {path for path, since_us in self._waiting_us.items() if now_us - since_us > LONG_WAIT_US}
        for path in sorted(waiting - self._named_waiting):
            log.warning("%s has not been read for an hour: it is unfinished, keeps changing or cannot be opened", path)
        self._named_waiting, self.files = waiting, replace(self.files, waiting=len(waiting))

    def _unread(self) -> list[tuple[int, Path, str]]:
        return sorted((*found, mark) for mark, found in self._present.items() if mark not in self._marks_like(mark))

    def _marks_like(self, mark: str) -> set[str]:
        key = _key(mark)
        if key not in self._marks_read:
            self._marks_read[key] = set(stored.read(self._ledger, key).get("marks", ()))
        return self._marks_read[key]

    def _mark_read(self, mark: str) -> None:
        marks = (self._marks_like(mark) & self._present.keys()) | {mark}
        stored.write(self._ledger, _key(mark), {"marks": sorted(marks)})
        self._marks_read[_key(mark)] = marks


def _key(mark: str) -> str:
    return f"files/{mark[:MARK_KEY_CHARS]}"


def _deliveries(path: Path) -> Iterator[Delivery]:
    checksums = Checksums()
    for source, items in groupby(readings_of(path, checksums), key=itemgetter(0)):
        waiting, record_count = [], 0
        for _, reading in items:
            waiting.append(reading)
            record_count += len(waiting[-1].sets) + len(waiting[-1].rejections)
            if record_count >= DELIVERY_RECORDS:
                yield _delivery(source, waiting)
                waiting, record_count = [], 0
        if record_count:
            yield _delivery(source, waiting)
    note_unchecked(checksums)


def _delivery(source: str, readings: list[Reading]) -> Delivery:
    sets, rejections = joined(readings)
    return Delivery(printable(source), sets, rejections=rejections)
