"""A simulated catalog through the real monitor."""

import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.embedded.entries import entry_of
from stream.embedded.history import run_history
from stream.embedded.outputs import OutputPaths
from stream.embedded.progress import explain_compiling, summary
from stream.embedded.runner import Runner
from stream.embedded.serving import serve_state, wants_server
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.process.signals import StopSignals
from stream.replica import Replica
from stream.simulation.demo import DEMO_DAYS, demo_catalog
from stream.storage.store import open_store
from stream.weights import load_weights
from stream.weights.configuration import Configuration


def demo(settings: Settings, paths: OutputPaths, once: bool) -> None:
    start = time.perf_counter()
    paths.check_against(settings)
    explain_compiling()
    metrics, weights = Metrics("demo", settings.public_url), load_weights(settings.weights)
    with StopSignals() as signals, ExitStack() as stack:
        if wants_server(settings, once):
            # Never the user's own state folder, which simulated objects would spoil.
            store = stack.enter_context(open_store(Path(stack.enter_context(tempfile.TemporaryDirectory()))))
            runner: Runner = StoredRunner(store, settings, weights, metrics)
            url = stack.enter_context(serve_state(settings, metrics, store.path)).url
        else:
            runner, url = Runner(Replica(Configuration(settings.detection, weights)), metrics), ""
        catalog = demo_catalog()
        runner.start(stack.enter_context(paths.open(append=False)), catalog.satcat, catalog.missions)
        runner.outputs.say(
            f"SIMULATED DATA: {len(catalog.satcat)} made-up objects over {DEMO_DAYS} days. Station-keeping and a "
            "steady formation should stay quiet.\nA plane change and a rendezvous should not.\n"
        )
        days = np.split(catalog.sets, np.flatnonzero(np.diff(catalog.sets["known_us"] // US_PER_DAY)) + 1)
        entries = (entry_of(sets, "simulated") for sets in days)
        run_history(runner, entries, len(catalog.sets), signals, show_state=bool(url))
        metrics.not_ready = None
        runner.outputs.say("\n" + summary(runner, 0, time.perf_counter() - start))
        if not once:
            runner.outputs.say(f"\nThe page is at {url} and the metrics at {url}/metrics. Ctrl-C stops the demo.")
            with suppress(KeyboardInterrupt):
                while True:
                    signals.check()
                    time.sleep(1)
