"""The runner with its state in SQLite.

All input is first committed to the journal. Its events are then sent, and last committed to the archive together with
a mark that the entry is done. The monitor is deterministic, so after a crash the last checkpoint and the journal
rebuild it exactly, and an entry that is not done sends its events again, with the same ids.
"""

import logging
import time
from contextlib import suppress
from hashlib import blake2b

import orjson

from monitor.arrays import State
from monitor.engine import HistoryAfterLive
from monitor.output import Event
from schemas.catalog import MissionRows, SatcatRows
from schemas.settings.root import Settings
from stream.archive.reader import Archive
from stream.archive.writer import ArchiveWriter
from stream.embedded.entries import inputs_of
from stream.embedded.outputs import Outputs
from stream.embedded.runner import Runner
from stream.metrics.registry import Metrics
from stream.replica import Replica
from stream.storage.folder import StorageError
from stream.storage.store import JournalEntry, Store
from stream.weights import weights_hash
from stream.weights.configuration import Configuration

log = logging.getLogger(__name__)

LONGEST_JOURNAL = 200  # entries
SETUP = "setup"  # the checkpoint's part that holds the settings and weights in effect
DESCRIPTIONS = ("satcat", "missions")  # also the marks that hold the digests of the user's files
UNSENT_AFTER = "unsent after"  # a rebuild's mark: the messages after this position have reached no output


class StoredRunner(Runner):
    def __init__(self, store: Store, settings: Settings, weights: State, metrics: Metrics) -> None:
        """Rebuilds the monitor as far as its results are committed, and sends nothing. Then call `start`."""
        self._store = store
        self._wanted = Configuration(settings.detection, weights)
        parts = store.load_checkpoint()
        replica = Replica.restore(Configuration.from_arrays(parts.pop(SETUP)), parts) if parts else None
        super().__init__(replica or Replica(self._wanted), metrics)
        with store.transaction():
            self.archive = ArchiveWriter(store.connection, settings.archive)
            self._note_versions()
        self._journal_entries, self._journal_work_s = 0, 0.0
        self._is_between_entries = True
        if not parts:
            self.save()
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
        self._send_news_of_rebuild()
        if self._journal_entries:
            self._go_on_from_what_was_told()
        while self._unfinished:
            self._apply(self._unfinished.pop(0))
        if self.replica.configuration.hash != self._wanted.hash:
            log.info("The detection settings or weights have changed. They apply from the next arrival on.")
            self.metrics.note_fleets(self.replica.configuration.settings.fleets, self._wanted.settings.fleets)
            self._apply(self._store.append(self._wanted.arrays()))
        # A file counts once, so that a restart does not undo what a feed has said since.
        for name, rows in zip(DESCRIPTIONS, (satcat, missions), strict=True):
            if rows is not None and self._store.mark(name) != (digest := _digest({name: rows})):
                self._apply(self._store.append({name: rows}))
                with self._store.transaction():
                    self._store.set_mark(name, digest)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        rows = {name: table for name, table in (("satcat", satcat), ("missions", missions)) if table is not None}
        if rows:
            self._apply(self._store.append(rows))

    def take(self, entry: State) -> None:
        if self.monitor.is_live and entry["mode"] != "live":
            raise HistoryAfterLive
        journaled = self._store.append({name: array for name, array in entry.items() if name != "secular_rates"})
        self._apply(journaled._replace(arrays=entry))
        if entry["mode"] == "live":
            self._store_scores()

    def tell(self, events: list[Event]) -> None:
        """Send and store messages that no journal entry stands behind."""
        self.outputs.send_events(events, durably=True)
        with self._store.transaction():
            self.archive.add_events(events)

    def save_if_due(self, after_work_s: float) -> None:
        """Checkpoint if redoing the journal would take this long. Without room for that, the journal goes on."""
        is_due = self._journal_work_s >= after_work_s or self._journal_entries >= LONGEST_JOURNAL
        if is_due and self._journal_entries and self._is_between_entries and not self._unfinished:
            self._store_scores()
            try:
                self.save()
            except StorageError as error:
                self.metrics.checkpoint_failures.inc()
                log.warning("The checkpoint failed, so a restart will take longer. %s", error)
                self._journal_work_s, self._journal_entries = 0.0, 1  # try again after as much work

    def end_history(self) -> None:
        super().end_history()
        with suppress(StorageError):
            self._store.shrink()

    def _send_news_of_rebuild(self) -> None:
        if (position := self._store.mark(UNSENT_AFTER)) is not None:
            entries = Archive(self._store.connection).entries_after(int(position), limit=-1)
            events = [Event.of(orjson.loads(entry.body), entry.peak > 0) for entry in entries]
            self.outputs.send_events([each for each in events if each.mode == "live"], durably=True)
            with self._store.transaction():
                self._store.set_mark(UNSENT_AFTER, None)

    def _go_on_from_what_was_told(self) -> None:
        """Another release, or another processor, may have drawn other events from the journal than this one has."""
        if events := self.monitor.take_over(Archive(self._store.connection).last_heard()):
            self.tell(events)

    def save(self) -> None:
        with self.metrics.stage("checkpoint"):
            self._store.save_checkpoint({SETUP: self.replica.configuration.arrays(), **self.monitor.snapshot()})
        self.metrics.note_checkpoint()
        self._journal_entries, self._journal_work_s = 0, 0.0

    def _apply(self, entry: JournalEntry) -> None:
        self._is_between_entries = False
        start, arrays = time.perf_counter(), entry.arrays
        if entry.is_done:
            self.replica.apply(arrays)
        elif "sets" in arrays:
            output, scores = self._work(arrays, durably=True)
            with self.metrics.stage("store"), self._store.transaction():
                self.archive.write(output.sets, output, str(arrays["mode"]), inputs_of(arrays))
                self.archive.add_scores(scores)
                self._store.finish(entry)
        else:
            self.replica.apply(arrays)
            with self._store.transaction():
                self.archive.describe(arrays.get("satcat"), arrays.get("missions"))
                self._note_versions()
                self._store.finish(entry)
        self._journal_entries += 1
        self._journal_work_s += time.perf_counter() - start
        self._is_between_entries = True

    def _store_scores(self) -> None:
        self._is_between_entries = False  # a checkpoint must not record scores as taken unless they are stored
        if scores := self.monitor.take_scores():
            self.outputs.send_scores(scores)
            with self._store.transaction():
                self.archive.add_scores(scores)
        self._is_between_entries = True

    def _note_versions(self) -> None:
        configuration = self.replica.configuration
        self.archive.note_versions(configuration.settings, weights_hash(configuration.weights))


def _digest(arrays: State) -> str:
    return blake2b(b"".join(name.encode() + arrays[name].tobytes() for name in sorted(arrays))).hexdigest()
