"""What a rate event says."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from monitor.alerts.wording import date_text, period_text
from monitor.catalog.directory import Directory
from monitor.catalog.tracks import Tracks
from monitor.rates.counts import IS_LASTING, MEASURES
from monitor.rates.events import News
from monitor.rates.facts import RISE, Change, Trend
from monitor.rates.groups import Group
from monitor.rates.history import PERIODS
from monitor.rates.statistics import one_sided_p
from monitor.rules import rates as rules
from monitor.rules.finding import Finding, Key, Status
from schemas.elsets import PROVIDER_NAMES
from schemas.messages.rates import RATE_EVENT, Dimension, Measure, Outcome
from schemas.times import datetime_from_day

LISTED_CONTRIBUTORS = 10
_DOING = {
    "climb": "were climbing",
    "descent": "were descending",
    "plane_change": "turned their planes",
    "relocation": "were moving along the belt",
    "disposal": "were leaving the belt",
    "adrift": "were adrift",
    "release": "were released",
    "breakup": "broke up",
}
_NOUNS = {"any": "anomalies", "upkeep": "upkeep burns", "adrift": "objects adrift"}
REMARKS: dict[Outcome, str] = {
    "over": "that is over",
    "new_normal": "that has lasted, and is now taken as normal",
    "untested": "the group can no longer be tested",
    "superseded": "a warning now takes its place",
}


@dataclass
class Contributor:
    norad_id: int
    name: str
    anomalous_days: int
    expected_days: float


@dataclass
class RateEvidence:
    """The fields are explained in `schemas.messages.rates`."""

    dimension: Dimension
    group: str
    measure: Measure
    outcome: Outcome | None
    also_raised_groups: list[str]
    raised_measures: list[Measure]
    period_days: int
    baseline_start_time: str
    baseline_end_time: str
    tested_objects: int
    rising_objects: int
    changed_objects: int
    active_objects: int
    usual_active_objects: float
    object_days: int
    anomalous_days: int
    rate: float
    baseline_rate: float
    peer_ratio: float | None
    feed_ratio: float
    chi_square: float
    p_value: float
    tests: int
    set_rate: float
    baseline_set_rate: float
    contributors: list[Contributor]
    providers: list[str]


def title(group: Group) -> str:
    return f"{'mission class' if group.dimension == 'mission' else group.dimension} {group.name}"


def noun(measure: str) -> str:
    """What a measure counts, in the plural."""
    words = measure.replace("_", " ")
    return _NOUNS.get(measure, f"{words} anomalies" if measure in MEASURES[:6] else f"{words}s")


def key_of(trend: Trend) -> Key:
    return Key(RATE_EVENT, trend.group.subject, "" if trend.sign == RISE else "fall")


def finding_of(news: News, change: Change, tracks: Tracks, directory: Directory) -> Finding:
    evidence, start_day = _evidence(news, change, tracks, directory), news.course.start_day or change.span[0]
    summary, reasons = _figures(change, evidence), _reasons(news, change)
    if news.outcome:
        what = f"{'rise' if change.sign == RISE else 'fall'} in {noun(evidence.measure)} since {date_text(start_day)}"
        reasons = (f"the {what} {'is over' if news.outcome == 'over' else 'has lasted, and is the new normal'}",)
        summary = f"{reasons[0][0].upper()}{reasons[0][1:]}. {summary}"
    else:
        summary += _led_by(change, directory)
        if others := " and ".join(title(group) for group in news.explained if group.dimension != "regime"):
            summary += f". This shows in {others} too"
    return Finding(
        key=key_of(news.trend),
        status=Status.OVER if news.outcome else Status.NEWS,
        kind="rate_rise" if change.sign == RISE else "rate_fall",
        severity=news.course.severity,
        summary=summary,
        reasons=reasons,
        start_day=start_day,
        end_day=change.span[1],
        evidence=evidence,
        fleets=(change.group.name,) if change.group.is_fleet else (),
    )


def _figures(change: Change, evidence: RateEvidence) -> str:
    when, group = period_text(change.span[0], change.span[1] - 1), title(change.group)
    if IS_LASTING[change.measure]:
        return (
            f"{evidence.active_objects:,} of the {change.tested_objects:,} objects of {group} "
            f"{_DOING[evidence.measure]} {when}, where {_usual(evidence.usual_active_objects)}"
        )
    is_few = change.sign != RISE and bool(change.counts.ratio <= rules.FALL_RATIO)
    amount = f"on {'only ' * is_few}{evidence.anomalous_days:,} object-day{'s' * (evidence.anomalous_days != 1)}"
    had = f"{noun(evidence.measure)} {amount}" if evidence.anomalous_days else f"no {noun(evidence.measure)}"
    return f"The {change.tested_objects:,} objects of {group} had {had} {when}, where {_usual(change.counts.expected)}"


def _usual(count: float | np.ndarray) -> str:
    whole = round(float(count))
    return {0: "none is usual", 1: "about 1 is usual"}.get(whole, f"about {whole:,} are usual")


def _led_by(change: Change, directory: Directory) -> str:
    """Name the constellation, where it is one's doing."""
    entries, members = directory.entries, change.members
    families = np.where(members.in_constellation & (change.excess > 0), entries["family"][members.rows], 0)
    counts = Counter(families[families != 0].tolist())
    family = max(counts, key=lambda family: (counts[family], family), default=0)
    if family and not change.group.is_fleet and change.share_due_to(families == family) >= rules.MOST_OF_A_CHANGE:
        name = min(entries["name"][members.rows[families == family]].tolist()).decode()
        return f", mostly {name.replace('-', ' ').split()[0]} satellites"
    return ""


def _reasons(news: News, change: Change) -> tuple[str, ...]:
    if news.doubt or news.clearer:
        same = [f"the same objects are in the event for {title(news.clearer)}"] if news.clearer else []
        return (*filter(None, [news.doubt]), *same)
    peers = "" if change.peer_ratio is None else f", against {change.peer_ratio:.1f} at similar heights"
    first_day, end_day = change.baseline_span
    return (
        f"{change.counts.ratio:.1f} times the baseline of {date_text(first_day)} to {date_text(end_day - 1)}{peers}",
        f"{change.changed_objects:,} distinct objects {'rose' if change.sign == RISE else 'fell'}",
        f"significant after correction for {change.tests:,} tests",
    )


def _midnight(day: int) -> str:
    return f"{datetime_from_day(day):%Y-%m-%dT%H:%M:%SZ}"


def _rounded(value: float | np.ndarray) -> float:
    return float(f"{value:.3g}")


def _evidence(news: News, change: Change, tracks: Tracks, directory: Directory) -> RateEvidence:
    counts, members, peer_ratio = change.counts, change.members, change.peer_ratio
    norad_ids = tracks.objects["norad_id"][members.rows]
    leaders = np.lexsort((norad_ids, -change.excess))[: min(LISTED_CONTRIBUTORS, change.changed_objects)]
    usual_objects = change.stretches().mean_active_objects
    if IS_LASTING[change.measure]:  # a new normal is not in the baseline's days
        usual_objects = max(usual_objects, float(counts.baseline_rate) * change.tested_objects)
    has_changed = change.sign * (counts.found - rules.allowing(change, peer_ratio or 1).expected) > 0
    p_value = one_sided_p(rules.evidence(change, peer_ratio or 1)) * change.tests if has_changed else 1
    return RateEvidence(
        dimension=change.group.dimension,
        group=change.group.name,
        measure=MEASURES[change.measure],
        outcome=news.outcome,
        also_raised_groups=[group.subject for group in news.explained],
        raised_measures=[MEASURES[measure] for measure in change.changed_measures],
        period_days=PERIODS[change.period].days,
        baseline_start_time=_midnight(change.baseline_span[0]),
        baseline_end_time=_midnight(change.baseline_span[1]),
        tested_objects=change.tested_objects,
        rising_objects=int(np.count_nonzero(members.found > members.expected)),
        changed_objects=change.changed_objects,
        active_objects=int(np.count_nonzero(members.found)),
        usual_active_objects=round(usual_objects, 1),
        object_days=int(counts.trials),
        anomalous_days=int(counts.found),
        rate=_rounded(counts.rate),
        baseline_rate=_rounded(counts.baseline_rate),
        peer_ratio=None if peer_ratio is None else _rounded(peer_ratio),
        feed_ratio=_rounded(change.feed_ratio),
        chi_square=round(float(rules.allowing(change, peer_ratio or 1).chi_square), 1),
        p_value=_rounded(min(p_value, 1)),
        tests=change.tests,
        set_rate=_rounded(change.set_rate),
        baseline_set_rate=_rounded(change.baseline_set_rate),
        contributors=[
            Contributor(
                int(norad_ids[index]),
                directory.name_of(members.rows[index]),
                int(members.found[index]),
                round(float(members.expected[index]), 1),
            )
            for index in leaders
        ],
        providers=[PROVIDER_NAMES[number] for number in np.unique(tracks.latest["provider"][_tracked(change, tracks)])],
    )


def _tracked(change: Change, tracks: Tracks) -> np.ndarray:
    rows = change.members.rows
    return rows[tracks.objects["heard_day"][rows] >= change.span[0]]
