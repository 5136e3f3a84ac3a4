"""A watched folder. Files are left in place, and each is read again when it changes."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from schemas.errors import UserError
from schemas.readers.elsets import joined
from schemas.readers.omm import Checksums, Reading
from schemas.text import printable
from schemas.times import US_PER_SECOND
from stream.feeds import ledger as stored
from stream.feeds.feed import FOLDER, HOUR_US, Delivery, Feed, PollFailed, Response
from stream.feeds.ledger import Ledger, ProviderRecord
from stream.files.reading import note_unchecked, readings_of
from stream.files.sources import files_under

SCAN_US = 2 * US_PER_SECOND
SCAN_PAUSE_US_PER_FILE = 2_000  # keeps scanning a crowded folder to a few percent of a core
SETTLE_US = 2 * US_PER_SECOND  # a file is read once it has not changed for this long
DELIVERY_RECORDS = 50_000
# Unfinished downloads, and our own state and log if the folder holds them.
SKIPPED_SUFFIXES = re.compile(r"\.(tmp|part|partial|crdownload|filepart|log|sqlite(-\w+)?)", re.IGNORECASE)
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

    def next_poll_us(self, provider: ProviderRecord, now_us: int) -> int:
        if not 0 <= now_us - self._scanned_us < max(SCAN_US, SCAN_PAUSE_US_PER_FILE * len(self._present)):
            self._scan(now_us)
        if self._error:
            return now_us
        return max(now_us, min((since_us + SETTLE_US for since_us, _, _ in self._unread()), default=now_us + HOUR_US))

    def reserve(self, provider: ProviderRecord, now_us: int) -> None:
        pass

    def fetch(self, provider: ProviderRecord, now_us: int) -> Iterator[Delivery]:
        self._scan(now_us)
        if self._error:
            raise PollFailed("unreachable", self._error, Response.RETRY)
        set_count, first_fault = 0, None
        for since_us, path, mark in self._unread():
            if since_us + SETTLE_US > now_us:
                break
            for delivery in _deliveries(path):
                set_count += len(delivery.sets)
                first_fault = first_fault or next((one.describe(delivery.source) for one in delivery.rejections), None)
                yield delivery
            self._mark_read(mark)
        if not set_count:
            raise PollFailed("bad_reply", (first_fault or "the new files hold no element sets").split("\n")[0])

    def _scan(self, now_us: int) -> None:
        self._scanned_us = now_us
        try:
            paths, self._error = files_under(self._folder), None
        except (UserError, OSError) as error:
            paths, self._error = [], str(error)
        present = {}
        for path in paths:
            with suppress(FileNotFoundError):
                status = path.stat()
                if status.st_size and not SKIPPED_SUFFIXES.fullmatch(path.suffix):
                    # The time of the last change of any kind, as copying can keep a file's own time.
                    facts = (path.relative_to(self._folder), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
                    mark = hashlib.blake2b(os.fsencode(" ".join(map(str, facts))), digest_size=8).hexdigest()
                    present[mark] = self._present.get(mark, (min(status.st_ctime_ns // 1000, now_us), path))
        self._present = present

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
