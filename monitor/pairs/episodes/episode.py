"""What is remembered of a pair while its event is open, and how each new sight of it moves that on."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from monitor.output import Json
from monitor.pairs.episodes.relation import Relation
from monitor.pairs.episodes.story import Run, Story
from monitor.pairs.episodes.verdict import CLOSE_KM, News, is_guarded, is_holding, is_wanted
from monitor.pairs.search.sweep import MATCH_M_PER_S
from schemas.messages.common import SEVERITIES, Severity
from schemas.messages.pairs import PairKind

TOGETHER_DAYS = 3  # before a pair with no news is recorded
SETTLED_DAYS = 7.0  # without news, after which a pair is steady again
STILL_CLOSING_DAYS = 6.0
SORTING_DAYS = 14.0
APART_GATES = 2.0
APART_DAYS = 1.5  # one bad set closes nothing
STALLED_DAYS = 14.0
MATCH_KEPT_DAYS = 21.0
SILENT_DAYS = 4.0
MUCH_CLOSER = 4.0
NEVER = -1e9

STAGES: dict[PairKind, int] = {"orbit_match": 1, "approach": 2, "hold": 3, "repeated_passes": 3}

Change = Literal["news", "progress", "silent", "settled", "closed", "retracted", "no_data", "stacked"]


class Sight(NamedTuple):
    """All that one arrival shows of a pair."""

    story: Story
    runs: tuple[Run, Run]
    relation: Relation
    news: News | None
    guest: int | None  # 0 or 1, if that one is docked with the other
    is_stacked: bool  # one is docked with a third object, which now stands for it
    is_newcomer: bool  # one was first seen days after the other, and only now
    gate_km: float
    silent_days: float  # of the one that was heard from longest ago
    now_day: float

    @property
    def is_near(self) -> bool:
        return self.guest is not None or self.story.standoff_km <= self.gate_km

    @property
    def motion(self) -> PairKind:
        story = self.story
        still_closing = 10 * story.scale < story.standoff_km < story.closing_km_per_day * STILL_CLOSING_DAYS
        if self.is_near and is_holding(story) and not still_closing:
            return "repeated_passes" if story.plane_rad * story.sma_km > self.gate_km else "hold"
        return "approach" if story.closest_km <= self.gate_km else "orbit_match"

    @property
    def deserves_event(self) -> bool:
        stays = self.is_near and self.story.together_days >= TOGETHER_DAYS and is_holding(self.story)
        # The pieces of a launch are often given one set until each has been tracked.
        unsorted = self.relation.deploying and self.story.history_days < SORTING_DAYS
        return stays or (self.guest is not None and not unsorted) or self.news is not None


@dataclass(slots=True)
class Episode:
    start_day: float
    kind: PairKind = "steady"
    severity: Severity = "info"
    reasons: list[str] = field(
        default_factory=lambda: ["they stay together, and no burn is seen to have brought them so"]
    )
    mover: int | None = None  # 0 or 1, in order of catalog number
    first: int = 0  # the one that messages name first: the mover, or a stack's visitor
    told_range_km: float = 0.0
    told_silence: bool = False
    news_day: float = NEVER  # when there last was news or progress
    news_since_day: float = NEVER  # what came before has been told
    is_under_way: bool = False  # it has been told of, and has not yet stopped or passed
    was_near: bool = False
    burn_was_confirmed: bool = False
    apart_since_day: float | None = None
    closest_past: Json | None = None

    def advance(self, sight: Sight) -> Change | None:
        """Take in the sight, and say what has changed that a reader should hear of."""
        story = sight.story
        self.was_near |= sight.is_near or story.recent_closest_km <= sight.gate_km
        if sight.guest is not None:
            return self._dock(sight, sight.guest)
        if self.kind in ("docking", "docked"):
            self.kind, self.severity, self.reasons = "separation", "info", ["they no longer share an element set"]
            self.news_day = sight.now_day
            return "progress"
        change = self._hear(sight, sight.news) if sight.news else None
        if self.mover is not None:
            self.burn_was_confirmed |= bool(sight.runs[self.mover].confirmed)
        change = change or self._end(sight) or self._progress(sight)
        has_passed = story.closing_km_per_day < 0 and story.recent_closest_km <= min(story.closest_km, sight.gate_km)
        if self.is_under_way and (has_passed or STAGES[sight.motion] == STAGES["hold"]):
            self.is_under_way, self.news_since_day = False, sight.now_day
        return change

    def break_off(self, change: Literal["no_data", "stacked"]) -> Change:
        self.kind = "separation" if self.kind in ("docking", "docked") else self.kind
        self.reasons = ["the sets of one have stopped" if change == "no_data" else "one has docked with a third object"]
        return change

    def _tell(self, sight: Sight) -> None:
        self.kind, self.news_day = sight.motion, sight.now_day
        self.told_range_km, self.apart_since_day = sight.story.reach_km, None

    def _dock(self, sight: Sight, guest: int) -> Change | None:
        self.news_since_day, self.is_under_way, self.apart_since_day = sight.now_day, False, None
        if self.kind in ("docking", "docked"):
            return self._settle(sight, "docked") if self.severity != "info" else None
        story = sight.story
        just_launched = sight.is_newcomer and sight.relation.one_is_new
        came = self.kind in STAGES or just_launched or story.together_days < min(story.history_days, TOGETHER_DAYS)
        self.kind, self.first, self.news_day = "docking" if came else "docked", guest, sight.now_day
        if self.severity == "info":
            warns = came and is_guarded(sight.relation, None)
            self.severity = "warning" if warns else "info"
            self.reasons = ["it has joined a protected object" if warns else "no approach before it was a warning"]
        return "progress"

    def _hear(self, sight: Sight, news: News) -> Change | None:
        """News of an approach that is under way is told only if it is graver than what was said."""
        severity = _severity(sight, news)
        told = self.is_under_way or (news.rule == "matched" and self.kind in STAGES)
        if told and SEVERITIES.index(severity) <= SEVERITIES.index(self.severity):
            return None
        if news.mover != self.mover:
            self.burn_was_confirmed = False
        self.severity, self.mover, self.first, self.is_under_way = severity, news.mover, news.mover or 0, True
        self.reasons = [*news.reasons, *_standing(sight.relation, news.mover)]
        self._tell(sight)
        return "news"

    def _end(self, sight: Sight) -> Change | None:
        story = sight.story
        unproven = self.is_under_way and not (self.was_near or self.burn_was_confirmed)
        if unproven and self.mover is not None and not sight.runs[self.mover].effect_km:
            self.reasons = ["later sets took back the burn"]
            return "retracted"
        recent = self.is_under_way and sight.now_day < self.news_day + MATCH_KEPT_DAYS
        waits = recent and self.kind == "orbit_match" and story.match_m_per_s < 1.5 * MATCH_M_PER_S
        arrives = recent and story.standoff_km < story.closing_km_per_day * SETTLED_DAYS
        if waits or arrives or min(story.closest_km, story.standoff_km) <= APART_GATES * sight.gate_km:
            self.apart_since_day = None
        elif self.apart_since_day is None:
            self.apart_since_day = sight.now_day
        elif sight.now_day >= self.apart_since_day + APART_DAYS:
            self.kind = "departure" if self.was_near and self.kind != "separation" else self.kind
            self.reasons = ["they are apart, and no approach is forecast"]
            return "closed"
        return None

    def _progress(self, sight: Sight) -> Change | None:
        if self.kind not in STAGES:
            return self._settle(sight, "steady") if self.kind == "separation" and sight.is_near else None
        heard = sight.silent_days <= SILENT_DAYS
        if not heard and self.severity != "info" and not self.told_silence:
            self.told_silence = True
            return "silent"
        story, motion = sight.story, sight.motion
        closer = motion == "hold" and self.told_range_km > MUCH_CLOSER * max(story.held_reach_km, story.scale)
        if closer or STAGES[motion] > STAGES[self.kind]:
            self._tell(sight)
            return "progress"
        is_over = not self.is_under_way or (self.kind == "approach" and sight.now_day > self.news_day + STALLED_DAYS)
        return self._settle(sight, "steady") if heard and is_over and self.apart_since_day is None else None

    def _settle(self, sight: Sight, kind: PairKind) -> Change | None:
        if sight.now_day < self.news_day + SETTLED_DAYS:
            return None
        self.kind, self.severity, self.reasons = kind, "info", [f"nothing new in {SETTLED_DAYS:.0f} days"]
        self.told_silence = self.is_under_way = False
        self.news_since_day = max(self.news_since_day, self.news_day)
        return "settled"


def _severity(sight: Sight, news: News) -> Severity:
    if not is_wanted(sight.relation, news.mover):
        return "info"
    confirmed = news.rule == "held" or (news.mover is not None and bool(sight.runs[news.mover].confirmed))
    close = news.rule == "stopped" or sight.story.closest_km <= CLOSE_KM * sight.story.scale
    return (
        "critical"
        if confirmed and close and news.is_convincing and is_guarded(sight.relation, news.mover)
        else "warning"
    )


def _standing(relation: Relation, mover: int | None) -> list[str]:
    if relation.expected:
        return ["the settings list this pair as expected"]
    if not is_wanted(relation, mover):
        return ["it is a protected fleet's own activity"]
    return ["an outsider is nearing a protected object"] if is_guarded(relation, mover) else []
