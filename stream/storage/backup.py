"""A consistent copy of a state folder, which a monitor may be writing."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from schemas.errors import UserError
from stream.storage.folder import ledger_file, state_file, webhook_file


def back_up(folder: Path, out: Path) -> None:
    if not state_file(folder).is_file():
        raise UserError(f"{folder} holds no state to back up.")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder. Name a new one: a backup replaces nothing.")
    out.mkdir(parents=True, exist_ok=True)
    # The state goes last. After a restore, files are then read again and alerts sent again, rather than skipped.
    # It gets its name only when it is whole.
    copies = {path: out / path.name for path in (webhook_file(folder), ledger_file(folder)) if path.is_file()}
    copies[state_file(folder)] = partial = out / "state.partial.sqlite"
    try:
        for path, copy in copies.items():
            (_copy_database if path.suffix == ".sqlite" else shutil.copyfile)(path, copy)
            shutil.copymode(path, copy)
            with copy.open("rb") as file:
                os.fsync(file.fileno())
        partial.rename(state_file(out))
    except BaseException:
        for copy in copies.values():
            copy.unlink(missing_ok=True)
        raise


def _copy_database(path: Path, copy: Path) -> None:
    try:
        source = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=30)
        with closing(source), closing(sqlite3.connect(copy)) as target:
            source.backup(target)  # in one step, and so of one moment
    except sqlite3.Error as error:
        raise UserError(f"Cannot copy {path} to {copy.parent}: {error}.") from error
