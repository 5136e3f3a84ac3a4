"""Prepares the next entries of a history on another core, while the monitor works on this one."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from monitor.arrays import State
from stream.embedded.entries import entry_of
from stream.files.history import History
from stream.process.secular import SecularRateProcess

WORTH_A_PROCESS_SETS = 200_000


def replay_entries(history: History) -> Generator[State, None, None]:
    entries = (entry_of(sets, "replay", inputs) for sets, inputs in history.named_chunks())
    if history.set_count < WORTH_A_PROCESS_SETS:
        yield from entries
        return

    def prepare() -> State | None:
        if (entry := next(entries, None)) is not None:
            entry["secular_rates"] = rates_of(entry["sets"])
        return entry

    with ThreadPoolExecutor(1) as thread, closing(SecularRateProcess()) as rates_of:
        entry = next(entries, None)
        while entry is not None:
            following = thread.submit(prepare)
            yield entry
            entry = following.result()
