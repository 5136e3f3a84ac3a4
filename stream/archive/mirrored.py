"""Over a broker, the archive is a temporary file filled from the output topics."""

import logging
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.archive.writer import ArchiveWriter
from stream.kafka.following.mirror import mirror

log = logging.getLogger(__name__)


@contextmanager
def mirrored_archive(settings: Settings, follow: Callable[[Path], None] | None = None) -> Iterator[Path]:
    """What the topics hold now. With `follow`, call that once the copy has caught up, and copy on without end."""
    with tempfile.TemporaryDirectory(prefix="orbwatch-") as folder:
        path = Path(folder, "archive.sqlite")
        with closing(sqlite3.connect(path)) as connection:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute("PRAGMA synchronous = OFF")
                writer = ArchiveWriter(connection, settings.archive)
                connection.commit()
                log.info("Copying the events and their evidence from the broker.")
                mirror(settings.kafka, writer, connection.commit, not follow, lambda: follow(path) if follow else None)
            except sqlite3.OperationalError as error:
                raise UserError(f"Cannot write the copy in {folder}: {error}. Point TMPDIR at more room.") from error
            yield path
