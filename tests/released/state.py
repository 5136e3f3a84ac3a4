"""The state folder that release 0.1.0 wrote, and the sets that come after it."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np

from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.storage.folder import state_file

HERE = Path(__file__).parent
SETTINGS = Settings(fleets={"ours": {"norad_ids": [90_001, 90_004], "protected": True}})
KILLED_US = (np.datetime64("2026-02-18") - np.datetime64(0, "D")).astype(int) * US_PER_DAY


def unpack_state(folder):
    """Returns the messages that it holds, read without any of today's code."""
    with tarfile.open(HERE / "state.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    with closing(sqlite3.connect(state_file(folder))) as database:
        return [json.loads(body) for (body,) in database.execute("SELECT body FROM archive_messages ORDER BY position")]


def scene_sets():
    """Those that the state has received, and those of the two weeks after."""
    with np.load(HERE / "scene.npz") as scene:
        sets = scene["sets"]
    return np.split(sets, [np.searchsorted(sets["known_us"], KILLED_US)])
