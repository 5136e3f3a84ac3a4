"""Objects that go stale or are about to reenter, judged once a day."""

from collections.abc import Callable

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.alerts.wording import date_text
from monitor.arrays import Ints, Records, kernel
from monitor.catalog.directory import Directory
from monitor.catalog.records import WINDOW_SETS, Condition
from monitor.catalog.tracks import Tracks
from monitor.objects.maneuvers import ManeuverEvents, altitude_km
from monitor.orbits.mean import LEO
from monitor.shards import Shards
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.objects import OBJECT_EVENT
from schemas.times import datetime_from_day

SLOT = "condition"
HEALTHY_SHARE = 0.3  # of the objects that are not stale send a set on a day when the feed works
FEWEST_MISSED_DAYS = 5
TIMES_LONGEST_GAP = 2.0
FEWEST_SETS = 5
# When this many fall silent on one day, a part of the feed has ended.
MASS_SILENCE_OBJECTS, MASS_SILENCE_SHARE = 50, 0.01
DECAYING_BELOW_KM, SAFE_ABOVE_KM = 200.0, 250.0


@kernel
def _longest_gap_days(window: Records, sets: int) -> float:
    longest = 0.0
    for number in range(max(sets - WINDOW_SETS, 0) + 1, sets):
        longest = max(longest, window[number % WINDOW_SETS].known_day - window[(number - 1) % WINDOW_SETS].known_day)
    return longest


@kernel
def _review(objects: Records, windows: Records, latest: Records, feed_day: int) -> Ints:
    """Update each object's condition at the end of a feed day. Returns the rows where it changed."""
    heard = expected = 0
    last_heard = np.zeros(256, np.int64)
    for track in objects:
        if track.norad_id:
            heard += track.heard_feed_day == feed_day
            expected += track.condition <= Condition.DECAYING.value
            last_heard[track.heard_feed_day % 256] += 1
    changed = []
    for row in range(len(objects)):
        track, orbit = objects[row], latest[row]
        if not track.norad_id:
            continue
        condition = track.condition
        if track.heard_feed_day == feed_day:
            track.missed_days = 0
            height_km = orbit.sma_km - EARTH_RADIUS_KM
            limit_km = SAFE_ABOVE_KM if condition == Condition.DECAYING.value else DECAYING_BELOW_KM
            decays = track.regime == LEO and height_km < limit_km and orbit.sma_km_per_day < 0
            condition = Condition.DECAYING.value if decays else Condition.NORMAL.value
        elif condition <= Condition.DECAYING.value and heard >= HEALTHY_SHARE * expected:
            track.missed_days += 1
            if track.missed_days >= FEWEST_MISSED_DAYS:
                crowd = last_heard[track.heard_feed_day % 256]
                if condition == Condition.DECAYING.value:
                    condition = Condition.REENTERED.value
                elif track.sets < FEWEST_SETS or crowd > max(MASS_SILENCE_OBJECTS, MASS_SILENCE_SHARE * expected):
                    condition = Condition.NOT_FED.value
                elif track.missed_days > TIMES_LONGEST_GAP * _longest_gap_days(windows[row], track.sets):
                    condition = Condition.STALE.value
        if condition != track.condition:
            track.condition = condition
            changed.append(row)
    return np.array(changed, np.int64)


class SilenceEvents:
    def __init__(
        self, tracks: Tracks, directory: Directory, book: EventBook, shards: Shards, maneuvers: ManeuverEvents
    ) -> None:
        self._tracks, self._directory, self._book = tracks, directory, book
        self._shards, self._maneuvers = shards, maneuvers

    def close_day(self, feed_day: int, stack_row: Callable[[int], int]) -> None:
        tracks = self._tracks
        for row in _review(tracks.objects, tracks.windows, tracks.latest, feed_day).tolist():
            subject, condition = str(tracks.objects["norad_id"][row]), tracks.objects["condition"][row]
            if not self._shards.own(subject):
                continue
            if condition == Condition.REENTERED:
                self._close(row, "has probably reentered: its sets have stopped")
            else:
                self._close(
                    row, "has new sets again" if condition == Condition.DECAYING else "is tracked normally again"
                )
            if condition > Condition.DECAYING:
                self._maneuvers.abandon(row)
            if condition in (Condition.DECAYING, Condition.STALE) and stack_row(row) == row:
                self._open(row, subject, condition == Condition.STALE)

    def forget(self, rows: Ints) -> None:
        for row in rows.tolist():
            self._close(row, "is no longer watched: it has had no set for two months")
            self._maneuvers.abandon(row)

    def _open(self, row: int, subject: str, is_stale: bool) -> None:
        name, epoch_day = self._directory.name_of(row), float(self._tracks.latest["epoch_day"][row])
        height_km = altitude_km(self._tracks, row)
        is_warning = is_stale and bool(self._directory.entries["protected"][row])
        data = {
            "severity": "warning" if is_warning else "info",
            "kind": "stale" if is_stale else "decay",
            "summary": f"{name} has had no new set since {date_text(epoch_day)}, though the feed works"
            if is_stale
            else f"{name} has fallen to {height_km:.0f} km and will reenter within days unless it climbs",
            "reasons": ["a protected object is not being tracked"] if is_warning else [],
            "start_time": datetime_from_day(min(epoch_day, self._book.now_day)),
            "end_time": datetime_from_day(self._book.now_day),
            "altitude_km": height_km,
        }
        self._book.send(OBJECT_EVENT, subject, data, [row], slot=SLOT)

    def _close(self, row: int, outcome: str) -> None:
        subject = str(self._tracks.objects["norad_id"][row])
        if self._book.current(OBJECT_EVENT, subject, SLOT):
            data = {
                "summary": f"{self._directory.name_of(row)} {outcome}",
                "end_time": datetime_from_day(self._book.now_day),
            }
            self._book.send(OBJECT_EVENT, subject, data, [row], "closed", SLOT)
