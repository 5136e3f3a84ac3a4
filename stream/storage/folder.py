"""What a state folder holds."""

from pathlib import Path


def state_file(folder: Path) -> Path:
    """The SQLite file with the monitor's state and the archive."""
    return folder / "state.sqlite"
