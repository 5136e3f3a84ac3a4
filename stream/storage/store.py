"""The monitor's state in SQLite: one checkpoint, and a journal of all the input since."""

import sqlite3
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from stream.storage.folder import Database, locked, state_file
from stream.storage.snapshots import Arrays, decode_chunks, decode_state, encode_chunks, encode_state

FORMAT_VERSION = 2
CHUNK_BYTES = 4_000_000
TABLES = (
    "checkpoint (part TEXT, place INTEGER, chunk BLOB, UNIQUE (part, place))",
    "journal (position INTEGER PRIMARY KEY AUTOINCREMENT, entry BLOB)",
    "marks (name TEXT PRIMARY KEY, value)",
)


class JournalEntry(NamedTuple):
    position: int
    arrays: Arrays
    is_done: bool  # its results are committed


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT_VERSION, TABLES)
        self._prefetched: Future[dict[str, Arrays]] | None = None

    def append(self, arrays: Arrays) -> JournalEntry:
        """Once this returns, the input is accepted."""
        with self.transaction():
            cursor = self.connection.execute("INSERT INTO journal (entry) VALUES (?)", (encode_state(arrays),))
        assert cursor.lastrowid is not None
        return JournalEntry(cursor.lastrowid, arrays, is_done=False)

    def finish(self, entry: JournalEntry) -> None:
        """In the transaction that writes the entry's results."""
        self.set_mark("done", entry.position)

    def journal(self, only_unfinished: bool = False) -> Iterator[JournalEntry]:
        done = int(self.mark("done") or 0)
        query = "SELECT position FROM journal WHERE position > ? ORDER BY position"
        for (position,) in self.connection.execute(query, (done if only_unfinished else 0,)).fetchall():
            (data,) = self.connection.execute("SELECT entry FROM journal WHERE position = ?", (position,)).fetchone()
            yield JournalEntry(position, decode_state(data), position <= done)

    def save_checkpoint(self, parts: dict[str, Arrays]) -> None:
        """Replaces the last checkpoint and empties the journal, all or nothing."""
        with self.transaction():
            self.connection.execute("DELETE FROM checkpoint")
            self.connection.execute("DELETE FROM journal")
            for part, arrays in parts.items():
                rows = ((part, place, chunk) for place, chunk in enumerate(encode_chunks(arrays, CHUNK_BYTES)))
                self.connection.executemany("INSERT INTO checkpoint VALUES (?, ?, ?)", rows)

    def shrink(self) -> None:
        """Give back the room that a long journal took."""
        with self.explaining_errors():
            self.connection.executescript("PRAGMA incremental_vacuum")

    def replace_with(self, other: "Store") -> None:
        """All or nothing, and safe beside readers, which renaming a file with a write-ahead log is not."""
        with self.explaining_errors():
            other.connection.backup(self.connection)

    def prefetch_checkpoint(self) -> None:
        """Start to read it on another core. For a large state that takes as long as importing the monitor."""
        pool = ThreadPoolExecutor(1)
        self._prefetched = pool.submit(_read_checkpoint, self.path)
        pool.shutdown(wait=False)

    def load_checkpoint(self) -> dict[str, Arrays]:
        prefetched, self._prefetched = self._prefetched, None
        return prefetched.result() if prefetched else _read_checkpoint(self.path)

    def mark(self, name: str) -> int | str | None:
        row = self.connection.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        return row and row[0]

    def set_mark(self, name: str, value: int | str | None) -> None:
        self.connection.execute("INSERT OR REPLACE INTO marks VALUES (?, ?)", (name, value))


def _read_checkpoint(path: Path) -> dict[str, Arrays]:
    parts = {}
    with closing(sqlite3.connect(path)) as connection:
        for (part,) in connection.execute("SELECT DISTINCT part FROM checkpoint").fetchall():
            rows = connection.execute("SELECT chunk FROM checkpoint WHERE part = ? ORDER BY place", (part,))
            parts[part] = decode_chunks(chunk for (chunk,) in rows)
    return parts


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    with locked(folder), closing(Store(state_file(folder))) as store, store.explaining_errors():
        yield store
