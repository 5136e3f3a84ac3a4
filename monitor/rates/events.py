"""Follows each trend from its first test to its end. Every instance does, whichever shard tells of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from monitor.output import Json
from monitor.rates.counts import IS_LASTING
from monitor.rates.facts import RISE, Change, Ending, Normal, Trend
from monitor.rates.groups import Group
from monitor.rates.history import FORTNIGHT, FOUR_DAYS, KEPT_DAYS, PERIODS, SLOW, WEEK, History
from monitor.rates.screening import Screening
from monitor.rules import rates as rules
from schemas.messages.common import Severity
from schemas.messages.rates import Outcome
from schemas.settings.rates import RateSettings

MOST_TESTS_EXAMINED = 8  # of one trend on one day
_RELEASED_PERIODS = (FOUR_DAYS, WEEK, SLOW)
_NO_ENDING = Ending(-KEPT_DAYS, -KEPT_DAYS, (), ())


class Course(NamedTuple):
    """An open event."""

    severity: Severity
    period: int
    measure: int
    told_ratio: float
    calm_days: int
    opened_day: int
    start_day: int | None  # None: it was opened by release 0.1, whose messages alone say when it began
    told_measures: tuple[int, ...]
    baseline_rate: float | None = None  # as told: today's baseline has begun to take in the change
    baseline_span: tuple[int, int] = (0, 0)


@dataclass(frozen=True, slots=True)
class News:
    """What to tell of a trend today."""

    trend: Trend
    course: Course
    change: Change | None  # None: there are no fresh figures
    doubt: str | None = None
    clearer: Group | None = None  # whose event has the same objects
    explained: tuple[Group, ...] = ()
    outcome: Outcome | None = None


class Trends:
    def __init__(self, settings: RateSettings, history: History) -> None:
        self.settings, self._history = settings, history
        self.open: dict[Trend, Course] = {}
        self.endings: dict[Trend, Ending] = {}

    def advance(self, screening: Screening, today: int) -> Iterator[News]:
        day_count = self._history.day_count
        self.endings = {trend: end for trend, end in self.endings.items() if day_count - end.day_count < KEPT_DAYS}
        for trend in sorted(self.open):
            if outcome := self._age(trend, screening, today):
                yield self._end(trend, outcome, screening)
        found = [news for trend in screening.trends() if (news := self._best_news(trend, screening, today))]
        for news in self._one_warning_a_happening(found, screening) if found else ():
            course = self.open.get(news.trend)
            if not self._is_worth_telling(news):
                continue
            if course and course.severity == "info" and today - course.opened_day > rules.SUPERSEDED_AFTER_DAYS:
                yield self._end(news.trend, "superseded", screening)
            elif course:
                told = tuple(sorted({*course.told_measures, *news.course.told_measures}))
                kept = news.course._replace(opened_day=course.opened_day, told_measures=told)
                news = replace(news, course=kept._replace(start_day=course.start_day or kept.start_day))
            self.open[news.trend] = news.course
            yield news

    def rewind(self, today: int) -> None:
        for trend, course in self.open.items():
            start_day = course.start_day and min(course.start_day, today)
            self.open[trend] = course._replace(opened_day=min(course.opened_day, today), start_day=start_day)

    def snapshot(self) -> Json:
        return {
            "open": [[*trend.group, trend.sign, course._asdict()] for trend, course in sorted(self.open.items())],
            "endings": [
                [*trend.group, trend.sign, ending._asdict() | {"normals": [[*normal] for normal in ending.normals]}]
                for trend, ending in sorted(self.endings.items())
            ],
        }

    def restore(self, state: Json | list[Sequence], today: int) -> None:  # type: ignore[type-arg]
        if isinstance(state, list):  # release 0.1 kept only open rises
            for dimension, name, severity, period, measure, ratio, calm_days in state:
                course = Course(severity, _RELEASED_PERIODS[period], measure, ratio, calm_days, today, None, (measure,))
                self.open[Trend(Group(dimension, name), RISE)] = course
            return
        self.open = {Trend(Group(*group), sign): Course(**fields) for *group, sign, fields in state["open"]}
        for *group, sign, fields in state["endings"]:
            normals = tuple(Normal(*normal) for normal in fields.pop("normals"))
            self.endings[Trend(Group(*group), sign)] = Ending(**fields, normals=normals)

    def _age(self, trend: Trend, screening: Screening, today: int) -> Outcome | None:
        """Count a calm day, and return how the event ends, if it does."""
        course = self.open[trend]
        is_tested = all(screening.can_test(trend.group, period, course.measure) for period in (WEEK, course.period))
        ratios = screening.week_over_baseline(trend.group, course.period, course.baseline_rate) if is_tested else None
        ratio = np.nan if ratios is None else ratios[course.measure]
        holds = trend.sign != RISE if np.isnan(ratio) else rules.still_holds(np.array(ratio), trend.sign, self.settings)
        self.open[trend] = course = course._replace(calm_days=0 if is_tested and holds else course.calm_days + 1)
        is_old = today - course.opened_day >= rules.NEW_NORMAL_AFTER_DAYS
        if trend.group.can_act and not is_old and course.calm_days < rules.CALM_DAYS_TO_CLOSE:
            return None
        return "untested" if not is_tested else "new_normal" if holds else "over"

    def _end(self, trend: Trend, outcome: Outcome, screening: Screening) -> News:
        course, change = self.open.pop(trend), None
        period = max(course.period, WEEK) if outcome == "new_normal" else WEEK
        if outcome in ("over", "new_normal") and course.baseline_rate is not None:
            change = screening.examine(trend, period, course.measure).against(
                course.baseline_rate, course.baseline_span
            )
        day_count = self._history.day_count
        ending = self.endings.get(trend, _NO_ENDING)._replace(day_count=day_count)
        if course.severity != "info":
            ending = ending._replace(warning_day_count=day_count, told_measures=course.told_measures)
        if outcome == "new_normal":
            normals = {each.measure: each for each in (*ending.normals, *self._new_normals(trend, course, screening))}
            ending = ending._replace(normals=tuple(normals.values()))
        if outcome != "superseded":
            self.endings[trend] = ending
        return News(trend, course, change, outcome=outcome)

    def _new_normals(self, trend: Trend, course: Course, screening: Screening) -> Iterator[Normal]:
        """What was told; and after a warning, the burns and anomalies that came with it."""
        is_accepted = rules.still_holds(
            screening.week_over_baseline(trend.group, course.period), trend.sign, self.settings
        )
        is_accepted &= rules.IS_TESTED[trend.sign][WEEK] & ~IS_LASTING & (course.severity != "info")
        is_accepted[list(course.told_measures)] = True
        rates, span = screening.present_rates(trend), self._history.span(0, PERIODS[FORTNIGHT].days)
        for measure in np.flatnonzero(is_accepted).tolist():
            yield Normal(measure, float(rates[measure]), self._history.day_count, *span)

    def _best_news(self, trend: Trend, screening: Screening, today: int) -> News | None:
        """Its first test that leaves no doubt, else its first."""
        tests = [test for test in screening.tests_passed(trend) if self._could_be_news(trend, *test, screening)]
        best = None
        for period, measure in tests[:MOST_TESTS_EXAMINED]:
            change = screening.examine(trend, period, measure)
            if change.changed_objects < rules.least_objects(trend.group, change.tested_objects, self.settings):
                continue
            doubt = rules.doubt(change, self.settings)
            ratio = float(max(screening.week_ratio(trend.group, measure), self.settings.min_ratio))
            course = Course(
                "info" if doubt else "warning",
                period,
                measure,
                ratio,
                0,
                today,
                change.span[0],
                (measure,),
                float(change.counts.baseline_rate),
                change.baseline_span,
            )
            if not doubt:
                return News(trend, course, change)
            best = best or News(trend, course, change, doubt)
        return best

    def _could_be_news(self, trend: Trend, period: int, measure: int, screening: Screening) -> bool:
        course, ending = self.open.get(trend), self.endings.get(trend, _NO_ENDING)
        if course and course.severity != "info":
            if measure not in course.told_measures:
                return bool(IS_LASTING[measure] or rules.PLAINNESS[measure] > rules.PLAINNESS[course.measure])
            ratio = screening.week_ratio(trend.group, measure)
            return measure == course.measure and ratio >= rules.UPDATE_AT_FACTOR * course.told_ratio
        if self._overlaps(period, ending.warning_day_count):
            return bool(IS_LASTING[measure]) and measure not in ending.told_measures
        return True

    def _is_worth_telling(self, news: News) -> bool:
        if news.course.severity != "info":
            return True
        ending = self.endings.get(news.trend, _NO_ENDING)
        return news.trend not in self.open and not self._overlaps(news.course.period, ending.day_count)

    def _overlaps(self, period: int, day_count: int) -> bool:
        return self._history.day_count - day_count < PERIODS[period].days

    def _one_warning_a_happening(self, found: list[News], screening: Screening) -> list[News]:
        """A change stays at `info` where another group's has the same objects, and names them better."""
        ranked = sorted(((news.change, news) for news in found if news.change), key=lambda p: -rules.strength(p[0]))
        judged = []
        for rank, (change, news) in enumerate(ranked):
            if not self._is_warning(news.trend) and self._is_worth_telling(news):
                others = chain((other for other, _ in ranked[:rank]), self._already_told(change, screening))
                if clearer := next((other for other in others if rules.explains(other, change, self.settings)), None):
                    news = replace(news, course=news.course._replace(severity="info"), clearer=clearer.group)
            judged.append(news)
        return [
            replace(news, explained=tuple(other.trend.group for other in judged if other.clearer == news.trend.group))
            for news in judged
        ]

    def _already_told(self, change: Change, screening: Screening) -> Iterator[Change]:
        """What warnings, open or ended, have told of, as far as it still shows in the same period."""
        told = {trend: course.told_measures for trend, course in self.open.items() if course.severity != "info"}
        for trend, ending in self.endings.items():
            age = self._history.day_count - ending.warning_day_count
            period = PERIODS[change.period]
            if age < (period.baseline_to if ending.normals else period.days):
                told[trend] = (*told.get(trend, ()), *ending.told_measures)
        for trend, measure in sorted({(trend, measure) for trend, measures in told.items() for measure in measures}):
            if trend.sign == change.sign and screening.can_test(trend.group, change.period, measure):
                other = screening.examine(trend, change.period, measure)
                ratio = other.members.found.sum() / max(other.members.expected.sum(), 1)  # whatever the new normal
                if rules.still_holds(ratio, trend.sign, self.settings):
                    yield other

    def _is_warning(self, trend: Trend) -> bool:
        return trend in self.open and self.open[trend].severity != "info"
