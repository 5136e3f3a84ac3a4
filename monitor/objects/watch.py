"""Object events, as the engine sees them."""

from collections.abc import Callable, Sequence

from monitor.activity.activities import Activities
from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Ints, Records, State
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.objects.maneuvers import ManeuverEvents
from monitor.objects.severity import BurnJudge
from monitor.objects.silence import SilenceEvents
from monitor.shards import Shards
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
        self._stack_row, self._shards = stack_row, shards
        self._judge = BurnJudge(tracks, directory, settings)
        self._maneuvers = ManeuverEvents(tracks, directory, book, self._judge)
        self._silence = SilenceEvents(tracks, directory, book, shards, self._maneuvers)

    def configure(self, settings: ObjectSettings) -> None:
        self._judge.settings = settings

    def advance(self, outcomes: Records) -> None:
        self._maneuvers.report(outcomes, self._stack_row)

    def close_day(self, feed_day: int) -> None:
        self._silence.close_day(feed_day, self._stack_row)

    def forget(self, rows: Ints) -> None:
        self._silence.forget(rows)

    def snapshot_shard(self, shard: int) -> State:
        return {}

    def restore_shards(self, states: Sequence[State]) -> None:
        pass
