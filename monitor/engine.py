"""The monitor: one deterministic machine that every driver runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Protocol, Self

import numpy as np

from monitor.activity.activities import Activities
from monitor.alerts.handover import take_over
from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Floats, Ints, Records, State, packed_json, unpacked_json
from monitor.catalog.constellations import SHELL_MEMBERS
from monitor.catalog.directory import Directory
from monitor.catalog.records import FURTHEST_AHEAD_DAYS, OUTCOME, Admission
from monitor.catalog.tracks import RETIRE_AFTER_FEED_DAYS, Tracks, rows_to_retire
from monitor.clock import Clock, borne_out_us
from monitor.cores import begin
from monitor.migrations import migrated
from monitor.models.anchor_ae import AnchorAEs
from monitor.objects.scores import ObjectScores
from monitor.objects.watch import Objects
from monitor.orbits.mean import regime_of
from monitor.orbits.propagation import orbits_from_sets
from monitor.output import Event, Json, Output, Score
from monitor.pairs.watch import Pairs
from monitor.rates.counts import OBJECT_DAY
from monitor.rates.days import count_day
from monitor.rates.rates import Rates, Verdict
from monitor.shards import SHARD_COUNT, Shards
from monitor.skimming import Columns, skim
from monitor.stages import Changes, Tables, absorb, tally
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets, arrival_bounds
from schemas.errors import UserError
from schemas.messages.common import Mode
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY

STATE_VERSION = 2
FIRST_LOOK_FEED_DAYS = 5  # by then the feed has shown each object that it had all along
FEWEST_TO_SKIM = 1000  # arrivals in one call: fewer would not repay compiling the loop
FEWEST_TO_TALLY_ASIDE = 500  # sets
ALL_SHARDS = Shards()


class HistoryAfterLive(UserError):
    def __init__(self) -> None:
        super().__init__(
            "This state has taken live data, and history must come before it. Add it with `orbwatch rebuild FILE...`, "
            "which keeps the live weeks and needs no new state folder."
        )


class NewerState(UserError):
    """A state that this release cannot read, and must not overwrite."""


class _Saved(Protocol):
    def snapshot(self) -> State: ...
    def restore(self, state: State) -> None: ...


@dataclass(slots=True)
class _Arrival:
    """The sets that became known at one time."""

    known_us: int
    sets: ElementSets
    norad_ids: Ints
    orbits: Records
    outcomes: Records

    def date(self, known_us: int) -> None:
        if known_us != self.known_us:
            self.known_us, self.orbits["known_day"] = known_us, known_us / US_PER_DAY


def _joined(states: dict[str, State]) -> State:
    return {f"{owner}/{name}": array for owner, state in states.items() for name, array in state.items()}


def _part_of(owner: str, joined: State) -> State:
    return {name.removeprefix(f"{owner}/"): array for name, array in joined.items() if name.startswith(f"{owner}/")}


class Monitor:
    def __init__(self, settings: DetectionSettings, weights: State, shards: Shards = ALL_SHARDS) -> None:
        self.settings = settings
        self.shards = shards
        self._clock = Clock()
        self._feed_day = 0
        self.tracks = Tracks(settings.objects)
        self.directory = Directory(self.tracks, settings.fleets)
        self._book = EventBook(self.directory)
        self._models = AnchorAEs(weights)
        self.activities = Activities(self.tracks)
        known = self.tracks, self.directory, self.activities
        self.pairs = Pairs(settings, *known, self._book, shards, weights)
        self._scores = ObjectScores(self.tracks, self.directory, shards)
        self._rates = Rates(settings.rates, self.tracks, self.directory, self._book, shards)
        self._objects = Objects(settings.objects, *known, self._book, shards, self.pairs.stack_row)

    @property
    def stream_time_us(self) -> int | None:
        return self._clock.time_us

    @property
    def is_live(self) -> bool:
        return self._book.mode == "live"

    @property
    def object_count(self) -> int:
        return len(self.tracks)

    def configure(self, settings: DetectionSettings) -> None:
        self.settings = settings
        self.tracks.configure(settings.objects)
        self._objects.configure(settings.objects)
        self.directory.configure(settings.fleets)
        self._rates.configure(settings.rates)
        self.pairs.configure(settings)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        self.directory.describe(satcat, missions)
        self.pairs.configure(self.settings)

    def newest_epoch_days(self) -> Floats:  # (objects,)
        return self.tracks.latest["epoch_day"][self.tracks.rows_in_use()]

    def unmatched_fleet_entries(self) -> list[str]:
        return self.directory.unmatched_fleet_entries()

    def process(self, sets: ElementSets, mode: Mode, secular_rates: Records | None = None) -> Output:
        """Take whole arrivals, as `in_arrival_order` sorts them. Instances may share the sets' `secular_rates`."""
        if self.is_live and mode != "live":
            raise HistoryAfterLive
        output = Output(np.zeros(len(sets), OUTCOME), sets=sets)
        norad_ids, orbits = sets["norad_id"].astype(np.int64), orbits_from_sets(sets, secular_rates)
        bounds = arrival_bounds(sets)
        self.activities.make_room(int(np.diff(bounds).max(initial=0)))
        skims = mode != "live" and len(bounds) > FEWEST_TO_SKIM
        # Sets that are read-only or strided would have the loop compiled again.
        columns = np.require(sets, requirements=["C", "W"]) if skims else sets, norad_ids, orbits, output.outcomes
        while len(bounds) > 1:
            if skims and mode == self._book.mode and len(bounds := self._skim(columns, bounds, output)) == 1:
                break
            span, known_us = slice(*bounds[:2].tolist()), sets["known_us"].item(bounds[0])
            arrival = _Arrival(known_us, sets[span], norad_ids[span], orbits[span], output.outcomes[span])
            self._arrive(arrival, mode, output)
            if arrival.known_us != known_us:
                output.sets = sets.copy() if output.sets is sets else output.sets
                output.sets["known_us"][span] = arrival.known_us
            bounds = bounds[1:]
        if output.retired_ids:
            output.retired_ids = np.setdiff1d(output.retired_ids, self.tracks.objects["norad_id"]).tolist()
        return output

    def take_over(self, heard: Sequence[Event], shards: Shards | None = None, is_rebuilt: bool = False) -> list[Event]:
        """Continue or end the events that readers know as open. A rebuilt state goes live by this."""
        self._book.now_day = self._book.received_day = (self.stream_time_us or 0) / US_PER_DAY
        if is_rebuilt:
            self._book.mode = "live"
        take_over(self._book, heard, (shards or self.shards).own, is_rebuilt)
        if is_rebuilt:
            self._book.announce_open_alerts()
        return self._take_events()

    def take_scores(self) -> list[Score]:
        """The newest score of each owned subject that changed since the last call."""
        return self.take_object_scores() + self.pairs.take_scores()

    def take_object_scores(self) -> list[Score]:
        """The part of those that is ready at once."""
        return self._scores.take(self._book.mode, self.pairs.neighbors)

    def open_alerts(self) -> list[Json]:
        return self._book.open_alerts()

    def open_events(self) -> list[Event]:
        return list(self._book.open_events().values())

    def rate_verdicts(self) -> list[Verdict]:
        return self._rates.verdicts()

    def snapshot(self) -> dict[str, State]:
        """The part `common`, equal on every instance, and a part for each owned shard. Valid until the next call."""
        header = [STATE_VERSION, SHARD_COUNT, self.stream_time_us, self._feed_day, self._book.mode]
        header.append(self._clock.doubted_us)
        common = _joined({name: component.snapshot() for name, component in self._replicated().items()})
        books, pairs = self._book.snapshot(self.shards.owned), self.pairs.snapshot_shards()
        objects = self._objects.snapshot_shards()
        shards = {
            f"shard-{n}": _joined(
                {
                    "book": books[n],
                    "pairs": pairs[n],
                    "scores": self._scores.snapshot_shard(n),
                    "objects": objects[n],
                }
            )
            for n in sorted(self.shards.owned)
        }
        return {"common": {"header": packed_json(header), **common}, **shards}

    @classmethod
    def restore(
        cls, parts: dict[str, State], settings: DetectionSettings, weights: State, shards: Shards = ALL_SHARDS
    ) -> Self:
        version, *header = unpacked_json(parts["common"]["header"])
        if version > STATE_VERSION:
            raise NewerState(
                f"The state has format version {version}, and this release reads up to {STATE_VERSION}. "
                "Upgrade orbwatch; the state was left as it is."
            )
        parts, monitor = migrated(parts, version), cls(settings, weights, shards)
        _, time_us, monitor._feed_day, monitor._book.mode, *doubted_us = header
        monitor._clock = Clock(time_us, *doubted_us)
        for name, component in monitor._replicated().items():
            component.restore(_part_of(name, parts["common"]))
        owned = [parts[f"shard-{shard}"] for shard in sorted(shards.owned)]
        monitor._book.restore([_part_of("book", part) for part in owned])
        monitor.pairs.restore_shards([_part_of("pairs", part) for part in owned])
        monitor._scores.restore_shards([_part_of("scores", part) for part in owned])
        monitor._objects.restore_shards([_part_of("objects", part) for part in owned])
        monitor._grow()
        return monitor

    def _replicated(self) -> dict[str, _Saved]:
        return {
            "tracks": self.tracks,
            "directory": self.directory,
            "activities": self.activities,
            "objects": self._objects,
            "models": self._models,
            "scores": self._scores,
            "rates": self._rates,
            "pairs": self.pairs.near,
        }

    def _grow(self) -> None:
        for component in (self.activities, self._objects, self._rates, self.pairs.near):
            component.grow()

    def _tables(self) -> Tables:
        entries, launches = self.directory.entries, self.directory.launches
        rest = self.activities.tables, self.pairs.near.tables, self._scores.latest, self._rates.tables
        return Tables(self.tracks.tables, entries, launches, self._models.tables, *rest, self._objects.new_rows)

    def _skim(self, columns: Columns, bounds: Ints, output: Output) -> Ints:
        """Take arrivals until one needs `_arrive`, as for a new object. Returns the bounds of those that are left."""
        count = self.tracks.row_count
        while (time_us := self.stream_time_us) is not None:
            judges_days = count >= SHELL_MEMBERS or self._rates.has_groups_to_test or self._objects.counts_days
            known = self._tables(), self._objects.silences[:count], self.pairs.followed
            skimmed = skim(*known, columns, bounds, time_us, self._feed_day, not judges_days)
            self._clock.time_us, self._book.now_day = skimmed.time_us, skimmed.time_us / US_PER_DAY
            self._feed_day, bounds = self._feed_day + len(skimmed.days), bounds[skimmed.arrivals :]
            if skimmed.days:
                output.days += skimmed.days
                self._rates.close_day()
            if skimmed.changes is None:
                break
            self._report(skimmed.changes, output.outcomes[bounds[0] : bounds[1]], output)
            bounds = bounds[1:]
        return bounds

    def _arrive(self, arrival: _Arrival, mode: Mode, output: Output) -> None:
        stamp_us, outcomes = arrival.known_us, arrival.outcomes
        if mode == "live":
            arrival.date(self._clock.next_after(stamp_us))
        admissible, strangers = self.tracks.screen(arrival.norad_ids, arrival.orbits, outcomes)
        if (admissible or strangers) and not self._clock.trusts(stamp_us):
            admissible, strangers = self._weigh_stamp(stamp_us, arrival, mode, output)
        if not admissible and not (strangers and self.object_count < self.settings.max_objects):
            tally(self._tables(), outcomes)
            return

        goes_live = mode == "live" and not self.is_live
        self._book.mode = mode
        self._book.received_day = (stamp_us if mode == "live" else arrival.known_us) / US_PER_DAY
        retired_any = self._advance_clock(arrival.known_us, output)
        if strangers or retired_any:
            self._start_strangers(arrival.norad_ids, arrival.orbits, outcomes)
        if len(renamed := self.directory.find_changes(arrival.sets, outcomes)):
            self._objects.forget_replaced(outcomes)
            self.directory.rename(arrival.sets[renamed], outcomes["row"][renamed])
        changes = absorb(self._tables(), arrival.orbits, outcomes, self._book.now_day, self._feed_day)
        self._report(changes, outcomes, output, goes_live)

    def _report(self, changes: Changes, outcomes: Records, output: Output, goes_live: bool = False) -> None:
        news = self.activities.news(changes.burns, changes.courses, self._scores.owns)
        # Messages take the GIL, so the other cores are given kernels to run beside them.
        judged = self.pairs.judge(changes.due_rows, meanwhile=lambda: self._objects.report_constellations(news))
        rest = partial(tally, self._tables(), outcomes)
        finish = begin(rest) if len(outcomes) >= FEWEST_TO_TALLY_ASIDE else rest
        if judged:
            self.pairs.report(*judged)
        self._objects.advance(news, changes.new_rows)
        finish()
        if goes_live:
            self._book.announce_open_alerts()
        if self._book.outbox:
            output.events += self._take_events()

    def _take_events(self) -> list[Event]:
        events = sorted(self._book.outbox, key=attrgetter("type", "subject"))
        self._book.outbox.clear()
        return events

    def _weigh_stamp(self, stamp_us: int, arrival: _Arrival, mode: Mode, output: Output) -> tuple[int, int]:
        """Date an arrival whose stamp is far from stream time. Returns what `screen` then counts."""
        clock, admissions = self._clock, arrival.outcomes["admission"]
        is_new = (admissions <= Admission.REISSUED) | (admissions == Admission.TOO_MANY_OBJECTS)
        time_us = borne_out_us(stamp_us, arrival.norad_ids[is_new], arrival.sets["epoch_us"][is_new])
        if stamp_us >= (clock.time_us or stamp_us):
            # A live stamp is a second witness. A file's dates are the word of the record alone.
            if mode != "live" and clock.doubts(time_us, arrival.norad_ids[is_new], self.object_count):
                admissions[is_new] = Admission.TOO_FAR_AHEAD
                return 0, 0
            arrival.date(clock.next_after(time_us))
        elif clock.is_ahead_of(stamp_us, self.newest_epoch_days()):
            self._rewind(time_us, output)
            arrival.date(clock.next_after(time_us))
        admissible, strangers = self.tracks.screen(arrival.norad_ids, arrival.orbits, arrival.outcomes)
        if (clock.time_us or time_us) - arrival.known_us > RETIRE_AFTER_FEED_DAYS * US_PER_DAY:
            # History that is offered again must not bring back the objects that have since been retired.
            admissions[admissions == Admission.TOO_MANY_OBJECTS] = Admission.LATE
            strangers = 0
        return admissible, strangers

    def _rewind(self, time_us: int, output: Output) -> None:
        """A wrong clock or a wrong record had carried stream time off."""
        self._clock.time_us = output.rewound_to_us = time_us - 1
        self._book.now_day = now_day = self._clock.time_us / US_PER_DAY
        is_far_ahead = self.newest_epoch_days() > now_day + FURTHEST_AHEAD_DAYS
        self._forget(self.tracks.rows_in_use()[is_far_ahead], output)
        self.tracks.rewind(now_day)
        self._objects.rewind(now_day)
        self.pairs.rewind(now_day)
        self._rates.rewind(now_day)

    def _advance_clock(self, known_us: int, output: Output) -> bool:
        """Returns whether that retired an object."""
        before_us = known_us if self.stream_time_us is None else self.stream_time_us
        self._clock.time_us = now_us = max(known_us, before_us)
        self._book.now_day = now_us / US_PER_DAY
        if now_us // US_PER_DAY == before_us // US_PER_DAY:
            return False
        days, entries = np.zeros(self.object_count + 1, OBJECT_DAY), self.directory.entries
        count = count_day(self._rates.tables, self.tracks.tables, entries, before_us // US_PER_DAY, days)
        output.days.append(days[:count])
        self._rates.close_day()
        self.directory.mark_constellations()
        self._objects.close_day(self._feed_day)
        self._feed_day += 1
        if len(silent := rows_to_retire(self.tracks.objects, self._feed_day)):
            self._forget(silent, output)
        return len(silent) > 0

    def _forget(self, rows: Ints, output: Output) -> None:
        output.retired_ids += self.tracks.objects["norad_id"][rows].tolist()
        self._rates.forget(rows)
        self._objects.forget(rows)
        self.pairs.forget(rows)
        self._scores.forget(rows)
        self.activities.forget(rows)
        self.tracks.forget(rows)

    def _start_strangers(self, norad_ids: Ints, orbits: Records, outcomes: Records) -> None:
        self.tracks.screen(norad_ids, orbits, outcomes)
        waiting = np.flatnonzero(outcomes["admission"] == Admission.TOO_MANY_OBJECTS)
        room = max(self.settings.max_objects - self.object_count, 0)
        first = waiting[np.unique(norad_ids[waiting], return_index=True)[1]][:room]
        rows = self.tracks.start(norad_ids[first], are_newcomers=self._feed_day >= FIRST_LOOK_FEED_DAYS)
        regimes = [regime_of(*shape) for shape in orbits[first][["sma_km", "eccentricity"]].tolist()]
        self._models.start(rows, np.array(regimes, np.int64))
        self.directory.start(rows)
        self._scores.start(rows)
        self._grow()
        self.tracks.screen(norad_ids, orbits, outcomes)
