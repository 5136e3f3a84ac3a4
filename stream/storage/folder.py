"""A state folder: its files, its lock, and the one way that its databases are opened."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from schemas.errors import UserError

PAGE_BYTES = 16_384  # checkpoints are large blobs
KEPT_WAL_BYTES = 16_000_000


class StorageError(UserError):
    """A write failed and was undone."""


def state_file(folder: Path) -> Path:
    """The SQLite file with the monitor's state and the archive."""
    return folder / "state.sqlite"


def ledger_file(folder: Path) -> Path:
    return folder / "feeds.sqlite"


def webhook_file(folder: Path) -> Path:
    return folder / "webhook.json"


def draft_folder(folder: Path) -> Path:
    """Where a rebuild works."""
    return folder / "rebuilding.partial"


def files_of(folder: Path) -> list[Path]:
    """All that hold state, SQLite's own included."""
    databases = state_file(folder), ledger_file(folder)
    return [webhook_file(folder), *(Path(f"{path}{end}") for path in databases for end in ("", "-wal", "-shm"))]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system releases the lock when its process ends, however it ends."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. --state takes a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(blocking=False)
    except Timeout:
        raise UserError(f"Another orbwatch process is using {folder}. Stop it, or choose another --state.") from None
    with lock:
        yield


class Database:
    """An SQLite file with a format version, whose commits survive a power cut."""

    def __init__(self, path: Path, version: int, tables: tuple[str, ...]) -> None:
        self.path = path
        with self.explaining_errors():
            self.connection = sqlite3.connect(path, isolation_level=None, timeout=30, check_same_thread=False)
            found = self.connection.execute("PRAGMA user_version").fetchone()[0]
            if found > version:
                self.close()
                raise UserError(
                    f"{path} has format {found}, and this release reads up to {version}. "
                    "Upgrade orbwatch; the file was left as it is."
                )
            for pragma in (
                f"page_size = {PAGE_BYTES}",
                *(() if found else ("auto_vacuum = INCREMENTAL",)),
                "journal_mode = WAL",
                "synchronous = FULL",
                "secure_delete = OFF",
                f"journal_size_limit = {KEPT_WAL_BYTES}",
            ):
                self.connection.execute(f"PRAGMA {pragma}")
        if found < version:
            with self.transaction():
                for table in tables:
                    self.connection.execute(f"CREATE TABLE IF NOT EXISTS {table}")
                self.connection.execute(f"PRAGMA user_version = {version}")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.explaining_errors():
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise UserError(f"{self.path} is damaged: {error}. Restore it from a backup or rebuild it.") from error
            if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_BUSY")):
                raise StorageError(
                    f"Cannot write {self.path}: {error}. Check the disk's free space and the folder's permissions. "
                    "Nothing that was accepted is lost."
                ) from error
            raise
