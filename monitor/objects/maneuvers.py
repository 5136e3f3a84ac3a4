"""Tells of each maneuver once, again when its figures or its meaning have changed, and at its end."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from monitor.activity.activities import Activities, News
from monitor.activity.facts import Activity
from monitor.activity.maneuvers import Maneuver, Setting, maneuvers
from monitor.activity.tuning import TELL_AGAIN_DAYS
from monitor.alerts.lifecycle import EventBook
from monitor.burns.facts import Burn
from monitor.burns.tuning import MINOR_SHARE
from monitor.catalog.directory import Directory
from monitor.catalog.records import BurnStatus, Doubt
from monitor.catalog.tracks import Tracks
from monitor.objects.evidence import Place, maneuver_figures, place_of
from monitor.objects.summaries import RETRACTIONS, summary
from monitor.orbits.mean import GEO
from monitor.output import Json
from monitor.rules.finding import Finding, Key, Status
from monitor.rules.objects import Subject, verdict
from schemas.messages.common import Severity
from schemas.messages.objects import OBJECT_EVENT
from schemas.settings.objects import ObjectSettings

CALMED = "the warning is over a week old"


@dataclass(slots=True)
class _Followed:
    """What is remembered of an object's open maneuver."""

    burns: list[Burn] = field(default_factory=list)
    grounds: list[str] = field(default_factory=list)  # that have been told
    reasons: list[str] = field(default_factory=list)
    warned_day: float = 0.0
    told_day: float = 0.0
    told_activity: int = 0
    told_m_per_s: float = 0.0
    told_confirmed: bool = False

    def is_outdated_by(self, maneuver: Maneuver, is_warning: bool, now_day: float) -> bool:
        """Each message of a warning pages somebody, so its figures alone are no news."""
        total, course = maneuver.total, maneuver.course
        if maneuver.activity != self.told_activity:
            return True
        if is_warning:
            return total.seconded != self.told_confirmed
        grown_m_per_s = abs(total.delta_v_m_per_s - self.told_m_per_s)
        has_grown = grown_m_per_s > MINOR_SHARE * self.told_m_per_s
        is_due = course is not None and now_day > self.told_day + TELL_AGAIN_DAYS - 1
        if course and course.in_belt:
            return is_due or has_grown
        return (is_due and grown_m_per_s > 0) or (has_grown and not total.is_low_thrust)


class ManeuverEvents:
    def __init__(
        self,
        settings: ObjectSettings,
        tracks: Tracks,
        directory: Directory,
        activities: Activities,
        book: EventBook,
        stack_row: Callable[[int], int],
    ) -> None:
        self.settings, self._stack_row = settings, stack_row
        self._tracks, self._directory, self._activities, self._book = tracks, directory, activities, book
        self._followed: dict[int, _Followed] = {}

    def key_of(self, row: int) -> Key:
        return Key(OBJECT_EVENT, str(self._tracks.objects["norad_id"].item(row)))

    def report(self, row: int, news: News) -> None:
        followed, key = self._followed.pop(row, None) or _Followed(), self.key_of(row)
        covered_day = -1.0 if news.ended else self._activities.courses["covered_day"].item(row)
        fresh = [burn for burn in news.burns if burn.burn_day >= covered_day]
        burns = sorted({burn.number: burn for burn in (*followed.burns, *fresh)}.items())
        course = self._activities.course_of(row)
        found, held = maneuvers([burn for _, burn in burns], news.ended, course, self._setting(row))
        if (host := self._stack_row(row)) != row:  # its host's events tell what the two do together
            found, held = [maneuver for maneuver in found if maneuver.activity == Activity.CLIMB], []
            if not found:
                self._book.end(key, f"it is now docked with {self._directory.name_of(host)}")
        for maneuver in found:
            self._tell(row, key, maneuver, followed)
            followed = _Followed() if maneuver.is_over else followed
        if found and not found[-1].is_over:
            followed.burns = held
            self._followed[row] = followed
        elif not found and self._book.told(key):
            self._book.end(key, "later sets show no more of it")

    @property
    def has_warnings(self) -> bool:
        return any(followed.grounds for followed in self._followed.values())

    def calm_down(self) -> None:
        """A warning calms down even if its object has had no set since."""
        for row, followed in sorted(item for item in self._followed.items() if item[1].grounds):
            if followed.told_day < followed.warned_day + TELL_AGAIN_DAYS < self._book.now_day:
                self.report(row, News([], []))

    def rewind(self, now_day: float) -> None:
        for followed in self._followed.values():
            followed.warned_day, followed.told_day = min(followed.warned_day, now_day), min(followed.told_day, now_day)

    def end(self, row: int, remark: str, status: Status = Status.OVER) -> None:
        self._followed.pop(row, None)
        self._book.end(self.key_of(row), remark, status)

    def disown(self, row: int, kind: str, reason: str) -> None:
        """Its open maneuver was none."""
        burn = self._followed.pop(row).burns[0]
        text = f"{self._directory.name_of(row)} did not maneuver: {reason}"
        figures = Place(*place_of(self._tracks, row))
        key = self.key_of(row)
        self._book.report(
            Finding(key, Status.WRONG, kind, "info", text, (reason,), burn.start_day, burn.end_day, figures, (row,))
        )

    def began_day(self, row: int) -> float | None:
        """Of its open maneuver's first burn."""
        followed = self._followed.get(row)
        return followed.burns[0].burn_day if followed and followed.burns else None

    def saved(self) -> list[tuple[str, Json]]:
        return [
            (self.key_of(row).subject, {"row": row, **asdict(one), "burns": [burn._asdict() for burn in one.burns]})
            for row, one in sorted(self._followed.items())
        ]

    def restore(self, saved: list[Json]) -> None:
        for fields in saved:
            row, burns = fields.pop("row"), [Burn(**burn) for burn in fields.pop("burns")]
            self._followed[row] = _Followed(burns, **fields)

    def _setting(self, row: int) -> Setting:
        latest = self._tracks.latest
        return Setting(
            self._tracks.objects["regime"].item(row),
            latest["sma_km"].item(row),
            latest["inclination_rad"].item(row),
            self._directory.entries["in_constellation"].item(row),
            self.settings.plane_change_m_per_s,
        )

    def _subject(self, row: int) -> Subject:
        entries = self._directory.entries
        return Subject(
            is_geo=self._tracks.objects["regime"].item(row) == GEO,
            in_constellation=entries["in_constellation"].item(row),
            is_watched=entries["watched"].item(row),
            is_own=entries["quiet_own_activity"].item(row),
            flying_since_day=self._directory.flying_since_day(row),
            now_day=self._book.now_day,
        )

    def _tell(self, row: int, key: Key, maneuver: Maneuver, followed: _Followed) -> None:
        total, now_day = maneuver.total, self._book.now_day
        if not total.stands:
            self._retract(row, key, maneuver)
            return
        grounds, excuse = verdict(maneuver, self._subject(row), self.settings)
        told = self._book.told(key)
        if told and told.is_alert and not grounds and total.delta_v_m_per_s < MINOR_SHARE * followed.told_m_per_s:
            # The warning rested on a bad set that came during a smaller burn. That burn gets an event of its own.
            wrong = total._replace(status=BurnStatus.RETRACTED, doubt=Doubt.BAD_SET)
            self._retract(row, key, Maneuver(Activity.NONE, wrong, (), None, True))
            followed.grounds, followed.warned_day, told = [], 0.0, None

        is_new_ground = not grounds.keys() <= set(followed.grounds)
        if is_new_ground:
            followed.grounds, followed.reasons, followed.warned_day = sorted(grounds), [*grounds.values()], now_day
        is_warning = bool(grounds) and now_day < followed.warned_day + TELL_AGAIN_DAYS
        has_calmed = told is not None and told.severity != "info" and not is_warning
        is_news = is_new_ground or has_calmed or followed.is_outdated_by(maneuver, is_warning, now_day)
        if not (is_news or told is None or maneuver.is_over):
            return

        reasons = tuple(followed.reasons) if is_warning else (CALMED if grounds else excuse,)
        kind = "adrift" if maneuver.activity == Activity.ADRIFT else "maneuver"
        finding = self._finding(row, key, maneuver, Status.NEWS, kind, is_warning, reasons)
        if told is None or is_new_ground or not maneuver.is_over:
            self._book.report(finding)
        if maneuver.is_over:
            self._book.report(finding._replace(status=Status.OVER))
        followed.told_day, followed.told_activity = now_day, maneuver.activity
        followed.told_m_per_s, followed.told_confirmed = total.delta_v_m_per_s, total.seconded

    def _retract(self, row: int, key: Key, maneuver: Maneuver) -> None:
        told, (kind, reason) = self._book.told(key), RETRACTIONS[Doubt(maneuver.total.doubt)]
        if told:
            self._book.report(self._finding(row, key, maneuver, Status.WRONG, kind, told.severity != "info", (reason,)))
        elif kind == "cross_tag":
            finding = self._finding(row, key, maneuver, Status.NEWS, kind, False, (reason,))
            self._book.report(finding)
            self._book.report(finding._replace(status=Status.OVER))

    def _finding(
        self, row: int, key: Key, maneuver: Maneuver, status: Status, kind: str, warns: bool, reasons: tuple[str, ...]
    ) -> Finding:
        doing, total = self._activities.doing, maneuver.total
        interval_days = doing["upkeep_interval_days"].item(row) if doing["upkeep_burns"].item(row) > 2 else 0.0
        sma_km = self._tracks.latest["sma_km"].item(row)
        text = summary(maneuver, self._directory.name_of(row), sma_km, interval_days, self._book.now_day)
        is_drifting = maneuver.course and maneuver.course.in_belt and not maneuver.is_over
        end_day = max(total.end_day, maneuver.course.seen_day) if maneuver.course and is_drifting else total.end_day
        figures = maneuver_figures(maneuver, self._tracks, row)
        severity: Severity = "warning" if warns else "info"
        return Finding(key, status, kind, severity, text, reasons, total.start_day, end_day, figures, (row,))
