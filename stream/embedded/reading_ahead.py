"""Prepares the next entries of a history on another core, while the monitor works on this one.

SGP4 holds the GIL, so its part runs in a process of its own: this module, which ends when its input does.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from monitor.arrays import State
from monitor.orbits.propagation import secular_rates
from stream.embedded.entries import entry_of
from stream.files.history import History

WORTH_A_PROCESS_SETS = 200_000
NICENESS = 6  # it has time, and should not take a core while the monitor can use them all


def replay_entries(history: History) -> Generator[State, None, None]:
    entries = (entry_of(sets, "replay", inputs) for sets, inputs in history.named_chunks())
    if history.set_count < WORTH_A_PROCESS_SETS:
        yield from entries
        return
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for us alone
    )

    def prepare() -> State | None:
        assert helper.stdin and helper.stdout
        if (entry := next(entries, None)) is not None:
            # Should the helper die, the monitor works the rates out itself.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                pickle.dump(entry["sets"], helper.stdin, pickle.HIGHEST_PROTOCOL)
                helper.stdin.flush()
                entry["secular_rates"] = pickle.load(helper.stdout)
        return entry

    with ThreadPoolExecutor(1) as thread:
        try:
            entry = next(entries, None)  # need not wait for the helper to start
            while entry is not None:
                following = thread.submit(prepare)
                yield entry
                entry = following.result()
        finally:
            helper.kill()
            thread.shutdown()
            helper.communicate()


if __name__ == "__main__":
    os.nice(NICENESS)
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(secular_rates(pickle.load(sys.stdin.buffer)), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
            sys.stdout.buffer.flush()
