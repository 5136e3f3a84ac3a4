"""Drives the monitor and sends on what it says, with the state in memory alone."""

import logging
from collections import Counter
from itertools import pairwise

import numpy as np

from monitor.arrays import State
from monitor.catalog.records import REJECTIONS, Admission
from monitor.engine import Monitor
from monitor.output import Output, Score
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets, arrival_bounds
from schemas.inputs import UNNAMED, Inputs
from schemas.messages.common import Mode, Severity
from schemas.messages.tags import SEVERITY_RANK, short_type
from schemas.times import datetime_from_us
from stream.embedded.entries import entry_of
from stream.embedded.outputs import Outputs
from stream.metrics.registry import Metrics
from stream.replica import Replica

log = logging.getLogger(__name__)

LOGGED_REJECTIONS = 10  # of each kind, for each call


class Totals:
    """What a run has done, for its closing summary."""

    def __init__(self) -> None:
        self.sets = np.zeros(len(Admission), np.int64)  # by admission
        self.messages = 0
        self.events: Counter[tuple[str, str]] = Counter()  # by type and highest severity
        self._open_peaks: dict[str, Severity] = {}

    def add(self, output: Output) -> None:
        self.sets += np.bincount(output.outcomes["admission"], minlength=len(Admission))
        self.messages += len(output.events)
        for event in output.events:
            type, peak = short_type(event.type), event.severity
            if earlier := self._open_peaks.pop(event.event_id, None):
                self.events[type, earlier] -= 1
                peak = max(peak, earlier, key=SEVERITY_RANK.__getitem__)
            self.events[type, peak] += 1
            if event.state in ("opened", "updated"):
                self._open_peaks[event.event_id] = peak


class Runner:
    def __init__(self, replica: Replica, metrics: Metrics) -> None:
        self.replica, self.metrics = replica, metrics
        self.outputs = Outputs()
        self.totals = Totals()
        self._reported_entries: set[str] = set()

    @property
    def monitor(self) -> Monitor:
        return self.replica.monitor

    @property
    def has_history(self) -> bool:
        return self.monitor.stream_time_us is not None

    @property
    def has_taken_live_data(self) -> bool:
        return self.monitor.is_live

    def start(self, outputs: Outputs, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        """Takes the rows of the user's own SATCAT and missions files."""
        self.outputs = outputs
        self.describe(satcat, missions)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        self.monitor.describe(satcat, missions)

    def process(self, sets: ElementSets, mode: Mode, inputs: Inputs = UNNAMED) -> None:
        """Takes whole arrivals, in order."""
        self.take(entry_of(sets, mode, inputs))

    def take(self, entry: State) -> None:
        self._work(entry, durably=False)

    def save_if_due(self, after_work_s: float) -> None:
        """There is nowhere to save to."""

    def end_history(self) -> None:
        self.save_if_due(0)

    def report_unmatched_fleet_entries(self) -> None:
        for entry in self.monitor.unmatched_fleet_entries():
            if entry not in self._reported_entries:
                self._reported_entries.add(entry)
                log.warning("A fleet entry matches no object: %s", entry)

    def _work(self, entry: State, durably: bool) -> tuple[Output, list[Score]]:
        with self.metrics.stage("process"):
            # Live, the one arrival's scores are taken after its events are out, as scoring new pairs takes seconds.
            if self.outputs.scores and entry["mode"] != "live":
                output, scores = self._scored_by_arrival(entry)
            else:
                output, scores = self._output_of(entry), []
        with self.metrics.stage("send"):
            self.outputs.send_events(output.events, durably)
        self.totals.add(output)
        self.metrics.count_output(output.sets, output)
        _log_rejections(output.sets, output)
        if output.rewound_to_us is not None:
            time = datetime_from_us(output.rewound_to_us)
            log.warning("A wrong clock or date had put this state ahead. It is set back to %s.", f"{time:%FT%TZ}")
        return output, scores

    def _output_of(self, entry: State) -> Output:
        output = self.replica.apply(entry)
        assert output is not None
        return output

    def _scored_by_arrival(self, entry: State) -> tuple[Output, list[Score]]:
        """The monitor keeps only a subject's newest score, so a file of them all takes a call for each arrival."""
        outputs: list[Output] = []
        newest: dict[str, Score] = {}
        for start, end in pairwise(arrival_bounds(entry["sets"]).tolist()):
            arrival: State = {name: entry[name][start:end] for name in ("sets", "secular_rates") if name in entry}
            outputs.append(self._output_of({**arrival, "mode": entry["mode"]}))
            scores = self.monitor.take_scores()
            self.outputs.send_scores(scores)
            newest.update((score.subject, score) for score in scores)
        retired_ids = [norad_id for output in outputs for norad_id in output.retired_ids]
        joined = Output(
            np.concatenate([output.outcomes for output in outputs]),
            [event for output in outputs for event in output.events],
            [day for output in outputs for day in output.days],
            np.concatenate([output.sets for output in outputs]),
            np.setdiff1d(np.array(retired_ids, int), self.monitor.tracks.objects["norad_id"]).tolist(),
            next((output.rewound_to_us for output in outputs if output.rewound_to_us), None),
        )
        return joined, list(newest.values())


def _log_rejections(sets: ElementSets, output: Output) -> None:
    for admission, reason in REJECTIONS.items():
        rejected = np.flatnonzero(output.outcomes["admission"] == admission)
        for norad_id, epoch_us in sets[rejected[:LOGGED_REJECTIONS]][["norad_id", "epoch_us"]].tolist():
            log.warning(
                "Skipped the set of %d with epoch %s: %s.", norad_id, f"{datetime_from_us(epoch_us):%FT%TZ}", reason
            )
        if len(rejected) > LOGGED_REJECTIONS:
            log.warning("Skipped %d more sets for the same reason.", len(rejected) - LOGGED_REJECTIONS)
