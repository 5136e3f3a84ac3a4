"""Each object's newest Anchor AE score, kept until a driver takes it."""

from collections.abc import Callable, Sequence

import numpy as np

from monitor.arrays import Ints, Records, State, grown, kernel
from monitor.catalog.directory import Directory
from monitor.catalog.records import ELEMENTS
from monitor.catalog.tracks import Tracks
from monitor.output import Score
from monitor.shards import Shards, shard_of
from schemas.messages.common import Mode
from schemas.times import datetime_from_day

LATEST_SCORE = np.dtype(
    [("error_sigmas", "f4", 6), ("anomalous", "u1"), ("untaken", "?"), ("owned", "?")],
    align=True,
)
ELEMENTS_OF_MASK = [[name for bit, name in enumerate(ELEMENTS) if mask >> bit & 1] for mask in range(64)]


@kernel
def keep_scores(outcomes: Records, latest: Records) -> None:
    """Also marks which outcomes this instance owns."""
    for outcome in outcomes:
        if outcome.row >= 0:
            score = latest[outcome.row]
            outcome.owned = score.owned
            if outcome.scored:
                for element in range(len(ELEMENTS)):
                    score.error_sigmas[element] = outcome.error_sigmas[element]
                score.anomalous, score.untaken = outcome.anomalous, True


class ObjectScores:
    def __init__(self, tracks: Tracks, directory: Directory, shards: Shards) -> None:
        self._tracks, self._directory, self._shards = tracks, directory, shards
        self.latest = np.zeros(0, LATEST_SCORE)
        self._gone: set[str] = set()

    def start(self, rows: Ints) -> None:
        self.latest = grown(self.latest, self._tracks.row_count)
        subjects = [str(norad_id) for norad_id in self._tracks.objects["norad_id"][rows]]
        self.latest["owned"][rows] = [self._shards.own(subject) for subject in subjects]

    def owns(self, row: int) -> bool:
        return self.latest["owned"].item(row)

    def forget(self, rows: Ints) -> None:
        self._gone.update(map(str, self._tracks.objects["norad_id"][rows[self.latest["owned"][rows]]]))
        self.latest[rows] = np.zeros(1, LATEST_SCORE)

    def take(self, mode: Mode, neighbors: Callable[[Ints], Sequence[Sequence[int]]]) -> list[Score]:
        rows = np.flatnonzero(self.latest["untaken"] & self.latest["owned"])
        self.latest["untaken"] = False
        scores = [Score(subject, None) for subject in sorted(self._gone)]
        self._gone.clear()
        columns = (
            rows,
            self._tracks.objects["norad_id"][rows],
            self._tracks.objects["heard_day"][rows],
            self._tracks.latest["epoch_day"][rows],
            self.latest["error_sigmas"][rows].astype(float).round(2),
            self.latest["anomalous"][rows],
        )
        for row, norad_id, heard_day, epoch_day, sigmas, mask, nearest in zip(
            *(column.tolist() for column in columns), neighbors(rows), strict=True
        ):
            message = {
                "type": "orbwatch.score.object.v1",
                "subject": str(norad_id),
                "time": datetime_from_day(heard_day),
                "mode": mode,
                "norad_id": norad_id,
                "name": self._directory.name_of(row),
                "epoch": datetime_from_day(epoch_day),
                "error_sigmas": dict(zip(ELEMENTS, sigmas, strict=True)),
                "anomalous_elements": ELEMENTS_OF_MASK[mask],
                "neighbors": nearest,
            }
            scores.append(Score(str(norad_id), message))
        return scores

    def snapshot(self) -> State:
        latest = self.latest[: self._tracks.row_count]
        return {"error_sigmas": latest["error_sigmas"].copy(), "anomalous": latest["anomalous"].copy()}

    def snapshot_shard(self, shard: int) -> State:
        """The retired objects whose scores are still to be buried."""
        norad_ids = [int(subject) for subject in sorted(self._gone) if shard_of(subject) == shard]
        return {"gone": np.array(norad_ids, np.int64)}

    def restore_shards(self, states: Sequence[State]) -> None:
        self._gone = {str(norad_id) for state in states for norad_id in state.get("gone", ())}

    def restore(self, state: State) -> None:
        """Every score is untaken again, as the last owner may not have sent it."""
        self.latest = np.zeros(self._tracks.row_count, LATEST_SCORE)
        self.latest["error_sigmas"], self.latest["anomalous"] = state["error_sigmas"], state["anomalous"]
        self.latest["untaken"] = self._tracks.objects["sets"] > 1
        self.start(self._tracks.rows_in_use())
