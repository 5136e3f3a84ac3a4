"""Where the real data is, and what one command costs."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from tests.support import ROOT, SHARED_DATA

data_option = click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=SHARED_DATA,
    help="The folder of real element sets and labels.",
)


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_gb: float


def orbwatch_cost(*arguments: str | Path, checkout: Path = ROOT, **environment: str) -> Cost:
    with tempfile.TemporaryFile() as errors:
        start_s = time.perf_counter()
        environment["PYTHONPATH"] = str(checkout)
        command = [sys.executable, "-P", "-m", "stream", *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start_s
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise click.ClickException(errors.read().decode())
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6)
