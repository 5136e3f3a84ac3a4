"""What is remembered of a pair while its event is open, and how each new sight of it moves that on."""

from dataclasses import dataclass, fields
from typing import Literal, NamedTuple, Self

from monitor.output import Json
from monitor.pairs.encounters import LOOKBACK_DAYS, Encounter, Thrust
from monitor.pairs.relation import Relation
from monitor.pairs.search.scan import MATCH_M_PER_S
from monitor.rules.pairs import CLOSE_KM, Verdict, is_guarded, is_wanted, restlessness
from schemas.messages.common import SEVERITIES, Severity
from schemas.messages.pairs import PairKind

TOGETHER_DAYS = 3.0  # before a pair with no news is recorded
SETTLED_DAYS = 7.0  # without news, after which a pair is steady again
SAME_NEWS_DAYS = 6.0
STILL_CLOSING_DAYS = 6.0
SORTING_DAYS, SORTING_LAUNCH_DAYS = 14.0, 180.0
APART_GATES = 2.0
APART_DAYS = 1.5  # one bad set closes nothing
STALLED_DAYS = 14.0
SILENT_DAYS = 4.0
COASTING_DAYS = 3.0
MUCH_CLOSER = 4.0
WANDER_KM = 10.0
ARRIVING_DAYS = 2.0
RESTING_DAYS = 1.0
NEVER = -1e9
ON_ITS_WAY = "it passes on its way along the belt"

STAGES: dict[PairKind, int] = {"orbit_match": 1, "approach": 2, "hold": 3, "repeated_passes": 3}

Change = Literal["news", "progress", "silent", "settled", "closed", "retracted", "no_data", "stacked"]


class Sight(NamedTuple):
    """All that one arrival shows of a pair."""

    encounter: Encounter
    thrusts: tuple[Thrust, Thrust]
    relation: Relation
    verdict: Verdict | None  # only one that is news
    guest: int | None  # 0 or 1, if that one is docked with the other
    traveler: int | None  # likewise, if it is on its way along the belt
    is_newcomer: bool  # one was first seen days after the other, and only now
    is_watched_pass: bool
    forecast_km: float  # the closest approach; a traveler's within a month
    gate_km: float
    silent_days: float  # of the one that was heard from longest ago
    now_day: float

    @property
    def is_near(self) -> bool:
        return self.guest is not None or self.encounter.standoff_km <= self.gate_km

    @property
    def motion(self) -> PairKind:
        pair = self.encounter
        still_closing = 10 * pair.scale < pair.standoff_km < pair.closing_km_per_day * STILL_CLOSING_DAYS
        if self.is_near and restlessness(pair) < 1 and not still_closing:
            return "repeated_passes" if pair.plane_km > self.gate_km else "hold"
        is_match = self.verdict is not None and self.verdict.rule == "matched"
        return "orbit_match" if is_match and pair.closest_km > self.gate_km else "approach"

    @property
    def has_passed(self) -> bool:
        pair = self.encounter
        return pair.closing_km_per_day < 0 and pair.closest_day <= self.now_day and pair.closest_km <= self.gate_km

    @property
    def passes_on_its_way(self) -> bool:
        if self.traveler is None or self.forecast_km > self.gate_km or self.motion != "approach":
            return False
        # While it is still burning, a forecast of weeks would not last a day.
        thrust = self.thrusts[self.traveler]
        is_coasting = not thrust.effect_km or thrust.end_day < self.now_day - COASTING_DAYS
        return is_coasting or self.encounter.closest_km <= self.gate_km

    @property
    def deserves_event(self) -> bool:
        pair, relation = self.encounter, self.relation
        stays = self.is_near and pair.together_days >= TOGETHER_DAYS and restlessness(pair) < 1
        # The pieces of a launch are often given one set until each has been tracked.
        unsorted = (
            relation.launch and relation.launch_age_days < SORTING_LAUNCH_DAYS and pair.history_days < SORTING_DAYS
        )
        is_news = self.verdict is not None or self.is_watched_pass
        return stays or (self.guest is not None and not unsorted) or is_news or self.passes_on_its_way


@dataclass(slots=True)
class PairState:
    start_day: float
    kind: PairKind = "steady"
    severity: Severity = "info"
    reasons: tuple[str, ...] = ("they stay together, and no burn is seen to have brought them so",)
    mover: int | None = None  # 0 or 1, in order of catalog number
    first: int = 0  # the one that messages name first: the mover, or a stack's visitor
    thrust: Thrust | None = None  # the mover's, as last seen
    log_odds: float | None = None
    told_range_km: float = 0.0
    told_silence: bool = False
    news_day: float = NEVER  # when there last was news or progress
    verdict_day: float = NEVER  # when there last was news
    farthest_km: float | None = None  # since an approach last ended, if one has
    is_under_way: bool = False  # it has been told of, and has not yet stopped or passed
    has_matched: bool = False
    has_warned: bool = False
    was_near: bool = False
    burn_was_confirmed: bool = False
    apart_since_day: float | None = None
    closest: Json | None = None  # a RangeAt: the least up to `closest_until_day`, which no later set can change
    closest_until_day: float = NEVER
    resting_until_day: float = NEVER  # till then it is looked at only for news

    @classmethod
    def restored(cls, stored: Json) -> Self:
        state = cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})
        state.reasons, state.thrust = tuple(state.reasons), state.thrust and Thrust._make(state.thrust)
        if "verdict_day" not in stored and state.news_day > NEVER:  # written by release 0.1.0
            state.verdict_day, state.has_matched = state.news_day, state.kind == "orbit_match"
            state.has_warned = state.severity != "info"
            state.farthest_km = None if state.is_under_way else 0.0
        return state

    def rewind(self, now_day: float) -> None:
        for name in (
            "start_day",
            "news_day",
            "verdict_day",
            "apart_since_day",
            "closest_until_day",
            "resting_until_day",
        ):
            if getattr(self, name) is not None:
                setattr(self, name, min(getattr(self, name), now_day))

    def advance(self, sight: Sight) -> Change | None:
        """Take in the sight, and say what has changed that a reader should hear of."""
        self.was_near |= sight.is_near or sight.has_passed
        if sight.guest is not None:
            return self._dock(sight, sight.guest)
        if self.kind in ("docking", "docked"):
            self.kind, self.severity, self.reasons = "separation", "info", ("they no longer share an element set",)
            self.news_day = sight.now_day
            return "progress"
        if self.farthest_km is not None:
            is_arriving = self.kind != "approach" and sight.now_day < self.news_day + ARRIVING_DAYS
            self.farthest_km = max(0.0 if is_arriving else self.farthest_km, sight.encounter.standoff_km)
        change = self._hear(sight)
        if self.mover is not None and sight.thrusts[self.mover].effect_km:
            self.thrust = sight.thrusts[self.mover]
            self.burn_was_confirmed |= bool(self.thrust.confirmed)
        change = change or self._end(sight) or self._progress(sight)
        if self.is_under_way and (sight.has_passed or STAGES[sight.motion] == STAGES["hold"]):
            self.is_under_way, self.farthest_km = False, sight.encounter.standoff_km
        is_idle = self.kind == "steady" or (self.reasons == (ON_ITS_WAY,) and self.kind == "approach")
        self.resting_until_day = sight.now_day + RESTING_DAYS * is_idle
        return change

    def break_off(self, change: Literal["no_data", "stacked"]) -> Change:
        self.kind = "separation" if self.kind in ("docking", "docked") else self.kind
        self.reasons = ("the sets of one have stopped" if change == "no_data" else "a third object now stands for one",)
        return change

    def _tell(self, sight: Sight) -> None:
        self.kind, self.news_day = sight.motion, sight.now_day
        self.told_range_km, self.apart_since_day = sight.encounter.reach_km, None
        self.has_matched |= self.kind == "orbit_match"

    def _dock(self, sight: Sight, guest: int) -> Change | None:
        self.farthest_km, self.is_under_way, self.apart_since_day = 0.0, False, None
        if self.kind in ("docking", "docked"):
            return self._settle(sight, "docked") if self.severity != "info" else None
        pair, relation = sight.encounter, sight.relation
        just_launched = sight.is_newcomer and not relation.launch_age_days > SORTING_LAUNCH_DAYS
        came = self.kind in STAGES or just_launched or pair.together_days < min(pair.history_days - 1, TOGETHER_DAYS)
        self.kind, self.first, self.news_day = "docking" if came else "docked", guest, sight.now_day
        if self.severity == "info":
            watched = relation.watched and not relation.expected
            fleet = "protected" if is_guarded(relation, None) else "watched" if watched else ""
            self.severity = "warning" if came and fleet else "info"
            self.reasons = (f"one is a {fleet} object" if came and fleet else "no approach before it was a warning",)
        return "progress"

    def _hear(self, sight: Sight) -> Change | None:
        """An approach that has been told is told again only if it is graver than what was said."""
        verdict = sight.verdict
        if verdict is None and not sight.is_watched_pass:
            if self.news_day == NEVER and sight.passes_on_its_way:
                self.mover, self.first, self.reasons = sight.traveler, sight.traveler or 0, (ON_ITS_WAY,)
                self._tell(sight)
                return "progress"
            return None
        mover = verdict.mover if verdict else None
        severity, reasons = _severity(sight)
        is_graver = SEVERITIES.index(severity) > SEVERITIES.index(self.severity)
        is_same_approach = self.kind in STAGES and (self.severity != "info" or not self.has_warned)
        if not (self._is_fresh(sight) or (is_graver and is_same_approach)):
            return None
        if mover != self.mover:
            self.burn_was_confirmed, self.thrust = False, None
        self.severity, self.reasons, self.mover, self.first = severity, reasons, mover, mover or 0
        self.is_under_way, self.verdict_day = True, sight.now_day
        self.has_warned |= severity != "info"
        self.log_odds = round(verdict.log_odds, 2) if verdict else None
        self._tell(sight)
        return "news"

    def _is_fresh(self, sight: Sight) -> bool:
        """Since the last approach ended, they have backed off, or were far enough apart to close much further."""
        pair, motion = sight.encounter, sight.motion
        if self.is_under_way or sight.now_day < self.verdict_day + SAME_NEWS_DAYS:
            return False
        if self.farthest_km is None or motion == "orbit_match":
            return not (motion == "orbit_match" and self.has_matched)
        # For a while the last arrival is still what a verdict sees, and a hold wanders.
        is_recent = sight.now_day < self.news_day + LOOKBACK_DAYS / 2
        wander_km = (CLOSE_KM if is_recent else WANDER_KM) * pair.scale**1.5
        return self.farthest_km > (max(MUCH_CLOSER * pair.closest_km, wander_km) if sight.verdict else sight.gate_km)

    def _end(self, sight: Sight) -> Change | None:
        pair = sight.encounter
        unproven = self.is_under_way and self.thrust and not (self.was_near or self.burn_was_confirmed)
        if unproven and self.mover is not None and not sight.thrusts[self.mover].effect_km:
            self.reasons = ("later sets took back the burn",)
            return "retracted"
        waits = self.has_matched and pair.match_m_per_s < 1.5 * MATCH_M_PER_S
        recent = self.is_under_way and sight.now_day < self.news_day + STALLED_DAYS
        arrives = recent and pair.standoff_km < pair.closing_km_per_day * SETTLED_DAYS
        if waits or arrives or min(sight.forecast_km, pair.standoff_km) <= APART_GATES * sight.gate_km:
            self.apart_since_day = None
        elif self.apart_since_day is None:
            self.apart_since_day = sight.now_day
        elif sight.now_day >= self.apart_since_day + APART_DAYS:
            self.kind = "departure" if self.was_near and self.kind != "separation" else self.kind
            self.reasons = ("they are apart, and no approach is forecast",)
            return "closed"
        return None

    def _progress(self, sight: Sight) -> Change | None:
        if self.kind not in STAGES:
            return self._settle(sight, "steady") if self.kind == "separation" and sight.is_near else None
        heard = sight.silent_days <= SILENT_DAYS
        if not heard and self.severity != "info" and not self.told_silence:
            self.told_silence = True
            return "silent"
        pair, motion = sight.encounter, sight.motion
        closer = motion == "hold" and self.told_range_km > MUCH_CLOSER * max(pair.reach_km, pair.held_km, pair.scale)
        if closer or (STAGES[motion] > STAGES[self.kind] and pair.closest_km <= sight.gate_km):
            if self.kind == "orbit_match" and self.severity == "info":
                self.reasons = ("they share an orbit, and this pass may be chance",)
            self._tell(sight)
            return "progress"
        if self.reasons == (ON_ITS_WAY,) and self.kind == "approach" and sight.traveler is not None:
            return None
        patience_days = STALLED_DAYS if self.kind == "approach" else SETTLED_DAYS
        is_over = not self.is_under_way or sight.now_day > self.news_day + patience_days
        kind: PairKind = "orbit_match" if self.has_matched and not sight.is_near else "steady"
        is_due = heard and is_over and self.apart_since_day is None and (kind, "info") != (self.kind, self.severity)
        return self._settle(sight, kind) if is_due else None

    def _settle(self, sight: Sight, kind: PairKind) -> Change | None:
        if sight.now_day < self.news_day + SETTLED_DAYS:
            return None
        self.kind, self.severity, self.reasons = kind, "info", (f"nothing new in {SETTLED_DAYS:.0f} days",)
        self.told_silence = self.is_under_way = False
        return "settled"


def _severity(sight: Sight) -> tuple[Severity, tuple[str, ...]]:
    verdict, pair, relation = sight.verdict, sight.encounter, sight.relation
    reasons, mover = (verdict.reasons, verdict.mover) if verdict else ((), None)
    if relation.expected:
        return "info", (*reasons, "the settings list this pair as expected")
    if verdict and is_guarded(relation, mover):
        stays = verdict.rule in ("held", "stopped")
        is_sure = stays or (
            mover is not None and sight.thrusts[mover].confirmed and pair.closest_km <= CLOSE_KM * pair.scale
        )
        severity: Severity = "critical" if is_sure and verdict.is_convincing else "warning"
        return severity, (*reasons, "an outsider is nearing a protected object")
    if sight.is_watched_pass:
        return "warning", (*reasons, "a watched object passes slowly within the gate")
    if not is_wanted(relation, mover):
        return "info", (*reasons, "it is a protected fleet's own activity")
    return "warning", reasons
