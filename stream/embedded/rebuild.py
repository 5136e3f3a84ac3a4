"""Computes a state folder again. The new state is built beside the old, and replaces it in one transaction."""

import logging
import shutil
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import click

from schemas.errors import UserError
from schemas.settings.root import Settings
from schemas.times import datetime_from_us
from stream.alerts.lines import alert_line
from stream.archive.sources import RebuildInput, rebuild_input
from stream.archive.writer import ArchiveWriter
from stream.embedded.entries import inputs_of
from stream.embedded.history import run_history
from stream.embedded.outputs import Outputs
from stream.embedded.progress import explain_compiling, progress, summary
from stream.embedded.reading_ahead import replay_entries
from stream.embedded.stored import DESCRIPTIONS, UNSENT_AFTER, StoredRunner
from stream.files.reading import load_descriptions
from stream.files.selection import EVERYTHING, Selection
from stream.metrics.registry import Metrics
from stream.process.signals import StopSignals
from stream.storage.folder import draft_folder, state_file
from stream.storage.store import Store, open_store
from stream.weights import load_weights

log = logging.getLogger(__name__)


def rebuild(
    settings: Settings, files: Sequence[str], without: Sequence[str], selection: Selection = EVERYTHING
) -> None:
    start, folder = time.perf_counter(), settings.state_folder
    if not state_file(folder).is_file():
        raise UserError(f"{folder} holds no state to rebuild. Make one with `orbwatch replay FILE... --state DIR`.")
    explain_compiling()
    weights, descriptions = load_weights(settings.weights), load_descriptions(settings)
    with StopSignals() as signals, open_store(folder) as old, ExitStack() as stack:
        with old.transaction():
            ArchiveWriter(old.connection)  # upgrades it, under our lock
        # The old monitor is never run: an entry that it could not finish may be the input to leave out.
        unfinished = [entry.arrays for entry in old.journal(only_unfinished=True)]
        unrecorded = [(entry["sets"], inputs_of(entry)) for entry in unfinished if "sets" in entry]
        with progress("Reading") as advance:
            source = stack.enter_context(rebuild_input(old.path, files, without, unrecorded, advance, selection))
        if missing := sorted(source.archive.fleets().keys() - settings.fleets.keys()):
            log.warning("Today's settings lack these fleets of the old state: %s. Give --config?", ", ".join(missing))

        shutil.rmtree(draft_folder(folder), ignore_errors=True)  # of a rebuild that was killed
        stack.callback(shutil.rmtree, draft_folder(folder), ignore_errors=True)
        draft_folder(folder).mkdir()
        draft = stack.enter_context(closing(Store(state_file(draft_folder(folder)))))
        draft.connection.execute("PRAGMA synchronous = OFF")
        runner = StoredRunner(draft, settings, weights, Metrics("replay"))
        _carry_over(source, old, draft, runner)
        for entry in unfinished:
            runner.describe(entry.get("satcat"), entry.get("missions"))
        runner.start(Outputs(say=lambda _: None), *descriptions)
        entries = stack.enter_context(closing(replay_entries(source.history)))
        run_history(runner, entries, source.history.set_count, signals, show_state=False)

        with draft.transaction():
            draft.set_mark(UNSENT_AFTER, runner.archive.note_end_of_past())
        was_live = source.was_live or any(entry.get("mode") == "live" for entry in unfinished)
        news = runner.monitor.take_over(source.heard, is_rebuilt=True) if was_live else []
        if was_live:
            runner.tell(news)
            runner.save()
        with signals.deferred():
            old.replace_with(draft)

        for event in news:
            if event.mode == "live":
                click.echo(alert_line(event.message))
        click.echo(summary(runner, source.history.rejected_count, time.perf_counter() - start))
        if (whole_us := source.whole_since_us) is not None:
            click.echo(f"The record is whole from {datetime_from_us(whole_us):%Y-%m-%d %H:%M}Z on.")


def _carry_over(source: RebuildInput, old: Store, draft: Store, runner: StoredRunner) -> None:
    """What the record's sets cannot give back."""
    runner.describe(source.satcat, source.missions)
    with draft.transaction():
        for name in DESCRIPTIONS:
            if (digest := old.mark(name)) is not None:
                draft.set_mark(name, digest)
        if source.whole_since_us is not None:
            runner.archive.note_whole_since(source.whole_since_us)
            runner.archive.add_objects(source.archive.query("SELECT * FROM archive_objects"))
            runner.archive.add_events(source.older_events())
            runner.archive.add_days(source.older_days())
