"""SGP4 holds the GIL, so for a history it runs in a process of its own: this module, which ends when its input does."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from threading import Lock

from monitor.arrays import Records
from monitor.orbits.propagation import secular_rates
from schemas.elsets import ElementSets

NICENESS = 6  # it has time, and should not take a core while the monitor can use them all


class SecularRateProcess:
    """Gives `secular_rates`. Should the process die, the caller works them out itself."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for us alone
        )
        self._talking = Lock()

    def __call__(self, sets: ElementSets) -> Records:
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        with self._talking, suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
            pickle.dump(sets, questions, pickle.HIGHEST_PROTOCOL)
            questions.flush()
            rates: Records = pickle.load(answers)
            return rates
        return secular_rates(sets)

    def close(self) -> None:
        self._process.kill()
        with self._talking:
            self._process.communicate()


if __name__ == "__main__":
    os.nice(NICENESS)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(secular_rates(pickle.load(sys.stdin.buffer)), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()
