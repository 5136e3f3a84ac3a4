"""Objects that go stale or are about to reenter, judged once a day."""

import math
from collections.abc import Callable

import numpy as np

from monitor.activity.tuning import OUT_DEG, UPKEEP_KM, UPKEEP_TURN_DEG
from monitor.alerts.lifecycle import EventBook
from monitor.alerts.wording import date_text, longitude_text
from monitor.arrays import Int, Ints, Record, Records, State, allocating_kernel, grown, kernel
from monitor.burns.tuning import AGREEING_SETS, CLIP_SIGMAS
from monitor.catalog.directory import Directory
from monitor.catalog.records import Condition
from monitor.catalog.tracks import Tracks
from monitor.catalog.weather import REENTRY_BELOW_KM
from monitor.objects.evidence import Place, place_of
from monitor.objects.maneuvers import ManeuverEvents
from monitor.orbits.mean import LEO
from monitor.restoring import by_field_name
from monitor.rules.finding import Finding, Key, Status
from monitor.shards import Shards
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.objects import OBJECT_EVENT

HEALTHY_SHARE = 0.3  # of the objects that are not silent send a set on a day when the feed works
FEWEST_MISSED_DAYS = 5
TIMES_USUAL_GAP = 5.0
# When this many fall silent on one day, a part of the feed has ended.
MASS_SILENCE_OBJECTS, MASS_SILENCE_SHARE = 50, 0.01
DECAYING_BELOW_KM = 200.0
CROWD_DAYS = 64  # no object is kept for longer without a set

SILENCE = np.dtype(
    [
        # As they were when its condition began:
        ("since_day", "f8"),
        ("altitude_km", "f8"),
        ("inclination_deg", "f8"),
        ("longitude_deg", "f8"),
        ("usual_gap_days", "f4"),  # counted, like the missed days, in days of a healthy feed
        ("missed_days", "i4"),
        ("heard_days", "i4"),
        ("condition", "u1"),
    ]
)


@kernel
def _condition_when_heard(silence: Record, track: Record, orbit: Record) -> int:
    silence.heard_days += 1
    gap_days = min(silence.missed_days + 1, CLIP_SIGMAS * max(silence.usual_gap_days, 1))
    silence.usual_gap_days += (gap_days - silence.usual_gap_days) / min(silence.heard_days, 2 * FEWEST_MISSED_DAYS)
    silence.missed_days = 0
    limit_km = REENTRY_BELOW_KM if silence.condition == Condition.DECAYING.value else DECAYING_BELOW_KM
    decays = track.regime == LEO and orbit.sma_km < limit_km + EARTH_RADIUS_KM and orbit.sma_km_per_day < 0
    return Condition.DECAYING.value if decays else Condition.NORMAL.value


@kernel
def _condition_when_missed(silence: Record, is_protected: bool, is_in_crowd: bool) -> Int:
    before = np.int64(silence.condition)
    may_fall_silent = before <= Condition.DECAYING.value or (is_protected and before == Condition.NOT_FED.value)
    if not may_fall_silent or silence.missed_days < FEWEST_MISSED_DAYS:
        return before
    if before == Condition.DECAYING.value:
        return Condition.REENTERED.value
    if silence.missed_days <= TIMES_USUAL_GAP * silence.usual_gap_days - 1:
        return before
    is_unfed = not is_protected and (is_in_crowd or silence.heard_days < AGREEING_SETS)
    return Condition.NOT_FED.value if is_unfed else Condition.STALE.value


@allocating_kernel
def review_silences(silences: Records, objects: Records, latest: Records, entries: Records, feed_day: int) -> Ints:
    """Count the day that has ended. Returns the row and the new condition of each object whose condition changes."""
    last_heard, expected = np.zeros(CROWD_DAYS, np.int64), 0
    for row in range(len(silences)):
        if objects[row].norad_id:
            last_heard[min(feed_day - objects[row].heard_feed_day, CROWD_DAYS - 1)] += 1
            expected += silences[row].condition <= Condition.DECAYING.value
    changes, count = np.empty((len(silences), 2), np.int64), 0
    for row in range(len(silences)):
        silence, track, is_protected = silences[row], objects[row], entries[row].protected
        if not track.norad_id:
            continue
        if track.heard_feed_day == feed_day:
            condition: Int = _condition_when_heard(silence, track, latest[row])
        else:
            # Whoever protects an object must hear that it is not tracked, whether or not the rest of the feed works.
            silence.missed_days += is_protected or last_heard[0] >= HEALTHY_SHARE * expected
            crowd = last_heard[min(feed_day - track.heard_feed_day, CROWD_DAYS - 1)]
            is_in_crowd = crowd > max(MASS_SILENCE_OBJECTS, MASS_SILENCE_SHARE * expected)
            condition = _condition_when_missed(silence, is_protected, is_in_crowd)
        if condition != silence.condition:
            changes[count, 0], changes[count, 1] = row, condition
            count += 1
    return changes[:count]


class SilenceEvents:
    def __init__(
        self,
        tracks: Tracks,
        directory: Directory,
        book: EventBook,
        shards: Shards,
        maneuvers: ManeuverEvents,
        stack_row: Callable[[int], int],
    ) -> None:
        self._tracks, self._directory, self._book = tracks, directory, book
        self._shards, self._maneuvers, self._stack_row = shards, maneuvers, stack_row
        self.silences = np.zeros(0, SILENCE)

    def grow(self) -> None:
        self.silences = grown(self.silences, self._tracks.row_count)

    def close_day(self, feed_day: int) -> None:
        tracks, entries = self._tracks, self._directory.entries
        changes = review_silences(self.silences[: tracks.row_count], tracks.objects, tracks.latest, entries, feed_day)
        for row, condition in changes.tolist():
            before = self.silences["condition"][row]
            self.silences["condition"][row] = condition
            if before in (Condition.DECAYING, Condition.STALE):
                self._close(row, before == Condition.STALE, condition == Condition.REENTERED)
            if condition in (Condition.DECAYING, Condition.STALE):
                self._open(row, condition == Condition.STALE)
            elif condition == Condition.REENTERED:
                self._maneuvers.end(row, "it has probably reentered")

    def forget(self, rows: Ints, remark: str) -> None:
        self.silences[rows] = np.zeros(1, SILENCE)
        for row in rows.tolist():
            self._book.end(self._key(row), remark)

    def snapshot(self) -> State:
        return {"silence": self.silences[: self._tracks.row_count]}

    def restore(self, state: State) -> None:
        self.silences = by_field_name(state["silence"], SILENCE)

    def _key(self, row: int) -> Key:
        return Key(OBJECT_EVENT, str(self._tracks.objects["norad_id"][row]), "condition")

    def _open(self, row: int, is_stale: bool) -> None:
        orbit, place = self._tracks.latest[row], Place(*place_of(self._tracks, row))
        epoch_day, was = float(orbit["epoch_day"]), self.silences[row]
        was["since_day"], was["altitude_km"] = min(epoch_day, self._book.now_day), place.altitude_km
        was["inclination_deg"] = math.degrees(orbit["inclination_rad"])
        was["longitude_deg"] = math.nan if place.longitude_deg is None else place.longitude_deg
        if self._shards.own(self._key(row).subject) and self._stack_row(row) == row:
            stale = f"has had no new set since {date_text(epoch_day)}"
            decay = f"has fallen to {place.altitude_km:.0f} km and will reenter within days unless it climbs"
            self._report(row, Status.NEWS, is_stale, stale if is_stale else decay)

    def _close(self, row: int, was_stale: bool, has_reentered: bool) -> None:
        if not self._book.told(self._key(row)):
            return
        if not was_stale:
            text = "has probably reentered: its sets have stopped" if has_reentered else "has climbed out of its decay"
        elif changes := self._changes(row):
            text = f"is tracked again, in another orbit: {', '.join(changes)}"
        else:
            text = "is tracked again"
        self._report(row, Status.OVER, was_stale, text)

    def _changes(self, row: int) -> list[str]:
        """Since it fell silent. A change is one that shows in these figures."""
        was, place = self.silences[row], Place(*place_of(self._tracks, row))
        risen_km = place.altitude_km - was["altitude_km"]
        inclination_deg = math.degrees(self._tracks.latest["inclination_rad"][row])
        changes = []
        if abs(risen_km) > UPKEEP_KM / 2:
            changes.append(f"{abs(risen_km):,.0f} km {'higher' if risen_km > 0 else 'lower'}")
        if abs(inclination_deg - was["inclination_deg"]) > UPKEEP_TURN_DEG / 2:
            changes.append(f"inclined {inclination_deg:.1f}° (it was {was['inclination_deg']:.1f}°)")
        if place.longitude_deg is not None and abs(place.longitude_deg - was["longitude_deg"]) > OUT_DEG and changes:
            changes.append(
                f"at {longitude_text(place.longitude_deg)} (it was at {longitude_text(was['longitude_deg'])})"
            )
        return changes

    def _report(self, row: int, status: Status, is_stale: bool, text: str) -> None:
        is_protected = is_stale and self._directory.entries["protected"][row]
        warns = is_protected and "protected_stale" not in self._maneuvers.settings.disabled_rules
        since_day, now_day = float(self.silences["since_day"][row]), self._book.now_day
        finding = Finding(
            self._key(row),
            status,
            "stale" if is_stale else "decay",
            "warning" if warns else "info",
            f"{self._directory.name_of(row)} {text}",
            ("a protected object is not being tracked",) if warns else (),
            since_day,
            now_day,
            Place(*place_of(self._tracks, row)),
            (row,),
        )
        self._book.report(finding)
