"""Scores messages against the test data's labels, with the script that comes with them."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from monitor.engine import Monitor
from monitor.output import Json
from schemas.catalog import SatcatRows
from schemas.elsets import ElementSets
from schemas.messages.encoding import encode
from schemas.settings.detection import DetectionSettings
from stream.weights import load_weights


def replayed(chunks: Iterable[ElementSets], satcat: SatcatRows | None = None, **settings: object) -> list[Json]:
    monitor = Monitor(DetectionSettings.model_validate(settings), load_weights())
    monitor.describe(satcat)
    return [event.message for sets in chunks for event in monitor.process(sets, "replay").events]


def score(messages: list[Json], data: Path, task: str, labels: str, *options: str) -> dict[str, float]:
    """`task` is `catalog` or `maneuvers`, and `labels` a file in the data folder."""
    with tempfile.NamedTemporaryFile() as events:
        events.writelines(encode(message) + b"\n" for message in messages)
        events.flush()
        command = [sys.executable, data.parent / "score.py", task, events.name, data / labels, *options]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
