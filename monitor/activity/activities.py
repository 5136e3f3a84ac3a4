"""What every object is doing. The same on every instance."""

import numpy as np

from monitor.activity.facts import DOING
from monitor.arrays import Ints, Records, State, grown
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.restoring import by_field_name


class Activities:
    def __init__(self, tracks: Tracks, directory: Directory) -> None:
        self._tracks, self._directory = tracks, directory
        self.doing = np.zeros(0, DOING)

    def start(self, rows: Ints) -> None:
        self.doing = grown(self.doing, len(self._tracks.objects))

    def advance(self, now_day: float, outcomes: Records) -> None:
        pass

    def forget(self, rows: Ints) -> None:
        self.doing[rows] = np.zeros(1, DOING)

    def snapshot(self) -> State:
        return {"doing": self.doing[: self._tracks.row_count]}

    def restore(self, state: State) -> None:
        self.doing = by_field_name(state.get("doing", np.zeros(self._tracks.row_count, DOING)), DOING)
