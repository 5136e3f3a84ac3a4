"""Object events, as the engine sees them."""

from collections.abc import Callable, Sequence

import numpy as np

from monitor.activity.activities import Activities, News
from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints, Records, State, packed_json, unpacked_json
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.objects.maneuvers import ManeuverEvents
from monitor.objects.pieces import PieceEvents
from monitor.objects.silence import SilenceEvents
from monitor.output import Json
from monitor.shards import Shards, shard_of
from schemas.settings.objects import ObjectSettings


class Objects:
    def __init__(
        self,
        settings: ObjectSettings,
        tracks: Tracks,
        directory: Directory,
        activities: Activities,
        book: EventBook,
        shards: Shards,
        stack_row: Callable[[int], int],
    ) -> None:
        self._directory, self._shards, self._is_new_day = directory, shards, False
        self._maneuvers = ManeuverEvents(settings, tracks, directory, activities, book, stack_row)
        self._silence = SilenceEvents(tracks, directory, book, shards, self._maneuvers, stack_row)
        self._pieces = PieceEvents(tracks, directory, activities, book, shards, self._maneuvers, stack_row)

    @property
    def silences(self) -> Records:
        return self._silence.silences

    @property
    def new_rows(self) -> Ints:
        return self._pieces.new_rows

    @property
    def counts_days(self) -> bool:
        """Whether the end of a day alone could bring a message, other than one about silence."""
        return self._maneuvers.has_warnings or self._pieces.has_open_events

    def grow(self) -> None:
        self._silence.grow()
        self._pieces.grow()

    def configure(self, settings: ObjectSettings) -> None:
        self._maneuvers.settings = settings

    def report_constellations(self, news: dict[int, News]) -> None:
        """Takes their members out of the news. These are most of it, and need not wait to hear who has just docked."""
        is_member = self._directory.entries["in_constellation"]
        for row in [row for row in news if is_member[row]]:
            self._maneuvers.report(row, news.pop(row))

    def advance(self, news: dict[int, News], new_count: int) -> None:
        for row in sorted(news):
            self._maneuvers.report(row, news[row])
        if self._is_new_day:  # after the sets, so that its figures are theirs
            self._is_new_day = False
            self._maneuvers.calm_down()
        if new_count:
            self._pieces.trace(new_count)

    def close_day(self, feed_day: int) -> None:
        self._silence.close_day(feed_day)
        self._is_new_day = True
        self._pieces.close_day()

    def rewind(self, now_day: float) -> None:
        self._maneuvers.rewind(now_day)
        self._pieces.rewind(now_day)

    def forget(self, rows: Ints, remark: str = "it is no longer watched, after two months with no set") -> None:
        self._silence.forget(rows, remark)
        self._pieces.forget(rows, remark)
        for row in rows.tolist():
            self._maneuvers.end(row, remark)

    def forget_replaced(self, outcomes: Records) -> None:
        """To be called while the directory still has the old names."""
        rows = np.unique(outcomes["row"][outcomes["is_another_object"]])
        self.forget(rows, "its number now belongs to another object")

    def snapshot(self) -> State:
        return self._silence.snapshot() | self._pieces.snapshot()

    def restore(self, state: State) -> None:
        self._silence.restore(state)
        self._pieces.restore(state)

    def snapshot_shards(self) -> dict[int, State]:
        by_shard: dict[int, list[Json]] = {shard: [] for shard in self._shards.owned}
        for subject, fields in self._maneuvers.saved():
            by_shard[shard_of(subject)].append(fields)
        return {shard: {"followed": packed_json(saved)} for shard, saved in by_shard.items()}

    def restore_shards(self, states: Sequence[State]) -> None:
        self._maneuvers.restore([fields for state in states for fields in unpacked_json(state["followed"])])
