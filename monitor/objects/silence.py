"""Objects that go stale or are about to reenter, judged once a day."""

import math
from collections.abc import Callable

import numpy as np

from monitor.activity.tuning import OUT_DEG, UPKEEP_KM, UPKEEP_TURN_DEG
from monitor.alerts.lifecycle import EventBook
from monitor.alerts.wording import date_text, longitude_text
from monitor.arrays import Ints, Records, State, grown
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


def _review(silence: Records, tracks: Tracks, is_protected: Ints, feed_day: int) -> Ints:
    """Count the day that has ended, and return each object's condition."""
    objects, latest = tracks.objects[: len(silence)], tracks.latest[: len(silence)]
    before, is_tracked, heard_day = silence["condition"], objects["norad_id"] != 0, objects["heard_feed_day"]
    is_heard, is_expected = is_tracked & (heard_day == feed_day), is_tracked & (before <= Condition.DECAYING)
    gap_days = np.minimum(silence["missed_days"] + 1, CLIP_SIGMAS * np.maximum(silence["usual_gap_days"], 1))
    silence["heard_days"] += is_heard
    weight = is_heard / np.clip(silence["heard_days"], 1, 2 * FEWEST_MISSED_DAYS)
    silence["usual_gap_days"] += weight * (gap_days - silence["usual_gap_days"])
    # Whoever protects an object must hear that it is not tracked, whether or not the rest of the feed works.
    is_counted = (is_heard.sum() >= HEALTHY_SHARE * is_expected.sum()) | is_protected
    silence["missed_days"] = np.where(is_heard, 0, silence["missed_days"] + (is_counted & is_tracked))

    conditions = before.copy()
    limit_km = np.where(before == Condition.DECAYING, REENTRY_BELOW_KM, DECAYING_BELOW_KM) + EARTH_RADIUS_KM
    decays = (latest["sma_km"] < limit_km) & (objects["regime"] == LEO) & (latest["sma_km_per_day"] < 0)
    conditions[is_heard] = np.where(decays, Condition.DECAYING, Condition.NORMAL)[is_heard]
    may_fall_silent = is_expected | (is_protected & (before == Condition.NOT_FED))
    for row in np.flatnonzero(may_fall_silent & (silence["missed_days"] >= FEWEST_MISSED_DAYS)).tolist():
        if before[row] == Condition.DECAYING:
            conditions[row] = Condition.REENTERED
        elif silence["missed_days"][row] > TIMES_USUAL_GAP * silence["usual_gap_days"][row] - 1:
            conditions[row] = Condition.STALE
    crowds = np.bincount(heard_day[is_tracked], minlength=feed_day + 1)[heard_day]
    is_crowded = crowds > max(MASS_SILENCE_OBJECTS, MASS_SILENCE_SHARE * is_expected.sum())
    is_unfed = (is_crowded | (silence["heard_days"] < AGREEING_SETS)) & ~is_protected
    conditions[is_expected & (conditions == Condition.STALE) & is_unfed] = Condition.NOT_FED
    return conditions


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
        self._silence = np.zeros(0, SILENCE)

    def close_day(self, feed_day: int) -> None:
        count = self._tracks.row_count
        self._silence = grown(self._silence, count)
        silence = self._silence[:count]
        conditions = _review(silence, self._tracks, self._directory.entries["protected"][:count], feed_day)
        for row in np.flatnonzero(conditions != silence["condition"]).tolist():
            before, condition = silence["condition"][row], conditions[row]
            silence["condition"][row] = condition
            if before in (Condition.DECAYING, Condition.STALE):
                self._close(row, before == Condition.STALE, condition == Condition.REENTERED)
            if condition in (Condition.DECAYING, Condition.STALE):
                self._open(row, condition == Condition.STALE)
            elif condition == Condition.REENTERED:
                self._maneuvers.end(row, "it has probably reentered")

    def forget(self, rows: Ints, remark: str) -> None:
        self._silence = grown(self._silence, self._tracks.row_count)
        self._silence[rows] = np.zeros(1, SILENCE)
        for row in rows.tolist():
            self._book.end(self._key(row), remark)

    def snapshot(self) -> State:
        return {"silence": grown(self._silence, self._tracks.row_count)[: self._tracks.row_count]}

    def restore(self, state: State) -> None:
        self._silence = by_field_name(state["silence"], SILENCE)

    def _key(self, row: int) -> Key:
        return Key(OBJECT_EVENT, str(self._tracks.objects["norad_id"][row]), "condition")

    def _open(self, row: int, is_stale: bool) -> None:
        orbit, place = self._tracks.latest[row], Place(*place_of(self._tracks, row))
        epoch_day, was = float(orbit["epoch_day"]), self._silence[row]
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
        was, place = self._silence[row], Place(*place_of(self._tracks, row))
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
        since_day, now_day = float(self._silence["since_day"][row]), self._book.now_day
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
