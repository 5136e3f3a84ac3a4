"""The runner with its state in SQLite.

All input is first committed to the journal. Its events are then sent, and last committed to the archive together with
a mark that the entry is done. The monitor is deterministic, so after a crash the last checkpoint and the journal
rebuild it exactly, and an entry that is not done sends its events again, with the same ids.
"""

import logging
import time
from hashlib import blake2b
from typing import cast

import numpy as np

from monitor.arrays import State
from monitor.engine import HistoryAfterLive, Monitor
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets
from schemas.messages.common import Mode
from schemas.settings.root import Settings
from stream.archive.writer import ArchiveWriter
from stream.embedded.outputs import Outputs
from stream.embedded.runner import Runner
from stream.metrics.registry import Metrics
from stream.process.threads import in_threads
from stream.storage.folder import StorageError
from stream.storage.store import JournalEntry, Store
from stream.weights import weights_hash
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

LONGEST_JOURNAL = 200  # entries
SETUP = "setup"  # the checkpoint's part that holds the settings and weights in effect


class StoredRunner(Runner):
    def __init__(self, store: Store, settings: Settings, weights: State, metrics: Metrics) -> None:
        """Rebuilds the monitor as far as its results are committed, and sends nothing. Then call `start`."""
        self._store = store
        self._wanted_setup = Configuration(settings.detection, weights)
        parts = store.load_checkpoint()
        self._setup = setup = Configuration.from_arrays(parts.pop(SETUP)) if parts else self._wanted_setup
        monitor = Monitor.restore(parts, setup.settings, setup.weights) if parts else Monitor(setup.settings, weights)
        super().__init__(monitor, metrics)
        with store.transaction():
            self._archive = ArchiveWriter(store.connection, settings.archive)
            self._note_versions()
        self._journal_entries, self._journal_work_s = 0, 0.0
        self._is_between_entries = True
        if not parts:
            self._save()
        self._unfinished: list[JournalEntry] = []
        for entry in store.journal():
            if entry.is_done:
                self._apply(entry)
            else:
                self._unfinished.append(entry)

    @property
    def has_history(self) -> bool:
        return super().has_history or any("sets" in entry.arrays for entry in self._unfinished)

    @property
    def has_taken_live_data(self) -> bool:
        return self.monitor.is_live or any(entry.arrays.get("mode") == "live" for entry in self._unfinished)

    def start(self, outputs: Outputs, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        """Finish what a crash cut short, under the settings that it began with. Then take up the present ones."""
        self.outputs = outputs
        while self._unfinished:
            self._apply(self._unfinished.pop(0))
        if self._setup.hash != self._wanted_setup.hash:
            log.info("The detection settings or weights have changed. They apply from the next arrival on.")
            self._apply(self._store.append(self._wanted_setup.arrays()))
        # A file counts once, so that a restart does not undo what a feed has said since.
        for name, rows in (("satcat", satcat), ("missions", missions)):
            if rows is not None and self._store.mark(name) != (digest := _digest({name: rows})):
                self._apply(self._store.append({name: rows}))
                with self._store.transaction():
                    self._store.set_mark(name, digest)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        rows = {name: table for name, table in (("satcat", satcat), ("missions", missions)) if table is not None}
        if rows:
            self._apply(self._store.append(rows))

    def process(self, sets: ElementSets, mode: Mode) -> None:
        if self.monitor.is_live and mode != "live":
            raise HistoryAfterLive
        self._apply(self._store.append({"sets": sets, "mode": np.array(mode)}))
        if mode == "live":
            self._store_scores()

    def save_if_due(self, after_work_s: float) -> None:
        """Checkpoint if redoing the journal would take this long. Without room for that, the journal goes on."""
        is_due = self._journal_work_s >= after_work_s or self._journal_entries >= LONGEST_JOURNAL
        if is_due and self._journal_entries and self._is_between_entries and not self._unfinished:
            self._store_scores()
            try:
                self._save()
            except StorageError as error:
                self.metrics.checkpoint_failures.inc()
                log.warning("The checkpoint failed, so a restart will take longer. %s", error)
                self._journal_work_s, self._journal_entries = 0.0, 1  # try again after as much work

    def _save(self) -> None:
        with self.metrics.stage("checkpoint"):
            self._store.save_checkpoint({SETUP: self._setup.arrays(), **self.monitor.snapshot()})
        self.metrics.note_checkpoint()
        self._journal_entries, self._journal_work_s = 0, 0.0

    def _apply(self, entry: JournalEntry) -> None:
        self._is_between_entries = False
        start = time.perf_counter()
        if entry.is_done:
            self._redo(entry.arrays)
        elif "sets" in entry.arrays:
            self._process_entry(entry)
        else:
            self._redo(entry.arrays)
            with self._store.transaction():
                self._archive.describe(entry.arrays.get("satcat"), entry.arrays.get("missions"))
                self._note_versions()
                self._store.finish(entry)
        self._journal_entries += 1
        self._journal_work_s += time.perf_counter() - start
        self._is_between_entries = True

    def _process_entry(self, entry: JournalEntry) -> None:
        sets, mode = entry.arrays["sets"], cast(Mode, str(entry.arrays["mode"]))
        output, scores = self._work(sets, mode, durably=True)
        with self.metrics.stage("store"), self._store.transaction():
            self._archive.write(sets, output, mode)
            self._archive.add_scores(scores)
            self._store.finish(entry)

    def _redo(self, arrays: State) -> None:
        """Bring the monitor alone past an entry."""
        if "sets" in arrays:
            output = self.monitor.process(arrays["sets"], cast(Mode, str(arrays["mode"])))
            # The archive has these already, unless an upgrade came between the crash and now.
            with self._store.transaction():
                self._archive.add_events(output.events)
        elif "settings" in arrays:
            earlier, self._setup = self._setup, Configuration.from_arrays(arrays)
            self.monitor = self._setup.applied_to(self.monitor, earlier)
        else:
            self.monitor.describe(arrays.get("satcat"), arrays.get("missions"))

    def _store_scores(self) -> None:
        self._is_between_entries = False  # a checkpoint must not record scores as taken unless they are stored
        if scores := self.monitor.take_scores(in_threads):
            self.outputs.send_scores(scores)
            with self._store.transaction():
                self._archive.add_scores(scores)
        self._is_between_entries = True

    def _note_versions(self) -> None:
        self._archive.note_versions(self._setup.settings, weights_hash(self._setup.weights))


def _digest(arrays: State) -> str:
    return blake2b(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
