"""Where the local copy of a prefix lies. It is kept between commands, so that only the first has to read everything."""

import hashlib
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from schemas.settings.root import Settings
from stream.archive.tables import VERSION
from stream.kafka.cluster.parcels import RELEASE

FILE_NAME = "archive.sqlite"
UNUSED_FOR_S = 30 * 86_400


@contextmanager
def copy_path(settings: Settings, identity: object | None) -> Iterator[Path]:
    """A file that only the caller writes. `identity` tells this record from others; with none, the file is new."""
    with ExitStack() as stack:
        path = in_use = None
        try:
            if identity is not None:
                kept = _kept_folder(settings, identity)
                stack.enter_context(FileLock(kept / "lock", timeout=0))
                os.utime(kept)
                _delete_unused(kept)
                path = kept / FILE_NAME
        except Timeout:
            in_use = kept / FILE_NAME
        except (OSError, RuntimeError):  # there is no home to keep it in
            pass
        if path is None:
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="orbwatch-")), FILE_NAME)
        if in_use and in_use.is_file():
            with closing(sqlite3.connect(in_use)) as source, closing(sqlite3.connect(path)) as target:
                source.backup(target)
        yield path


def _kept_folder(settings: Settings, identity: object) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = settings.kafka.copies or cache / "orbwatch" / "kafka-copies"
    of_what = settings.kafka.prefix, identity, settings.archive, RELEASE, VERSION
    folder = root / f"copy-{hashlib.sha256(repr(of_what).encode()).hexdigest()[:16]}"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def _delete_unused(kept: Path) -> None:
    for folder in kept.parent.glob("copy-" + "[0-9a-f]" * 16):
        if folder != kept and folder.stat().st_mtime < time.time() - UNUSED_FOR_S:
            with suppress(Timeout), FileLock(folder / "lock", timeout=0):
                shutil.rmtree(folder, ignore_errors=True)
