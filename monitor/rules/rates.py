"""Which changes in a group's rates are events, and which of those are warnings. Every threshold is here."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools, Floats
from monitor.rates.counts import IS_LASTING, MANEUVER, MEASURE_COUNT, MEASURES, UPKEEP
from monitor.rates.facts import FALL, RISE, Change, Counts
from monitor.rates.groups import Group
from monitor.rates.history import FIRST_FOR_FLEETS, FORTNIGHT, FOUR_WEEKS, PERIODS, SLOW, WEEK
from monitor.rates.statistics import critical_chi_square
from schemas.settings.rates import RateRule, RateSettings

STORM_DRAG_FACTOR = 1.9
STORM_AFTERMATH_DAYS = 7  # fitted drag lags the storm, and operators make up the height that they lost

FALL_RATIO = 1 / 3  # drag alone makes upkeep come and go by a factor of two
# By measure. A fleet is the user's own question: it shares its level only among its own periods and kinds of anomaly.
FLEET_TESTS = 5 * np.where(np.arange(MEASURE_COUNT) < MANEUVER, MANEUVER, 1)
FLEET_TESTS[UPKEEP] = 1  # upkeep has a rhythm, so it varies less than chi-square assumes; `seen_before` checks that
LEAST_RHYTHM = 0.25  # the quietest stretch of the baseline, over the usual one
SMALLEST_FLEET, FLEET_SHARE = 3, 0.25  # of its members, that must take part
# Chi-square takes object-days to be independent, and the statistic is divided by how far they are not. Tracking errors
# hit many objects for days at a time, and over months the detector's sensitivity drifts.
ANOMALY_DISPERSION, SLOW_DISPERSION = 3.0, 1.5

LEAST_EVENNESS = 0.72  # 1 if the least number of objects all changed alike
LEAST_MOVING_SHARE = 0.01  # a group of thousands always has a few dozen on their way up or down
BEYOND_PAST_RANGE = 1.15
BEYOND_PAST_NOISE = 1.4  # for the burns and anomalies of a mixed group, which the tracking moves too
BURST_RATIO = 2.5  # a fleet's busiest stretch needs no margin unless it was this many times its usual
BORNE_OUT_SHARE = 0.75  # of the anomalous days, that need a burn to go with them
FEED_EXPONENT = 0.5
MOST_OF_A_CHANGE, PART_OF_A_CHANGE = 0.6, 0.25
# Where groups coincide, the more telling name gets the warning, unless its evidence is far weaker.
TELLING = {"fleet": 1.0, "owner": 0.8, "mission": 0.4, "regime": 0.0}

UPDATE_AT_FACTOR = 2.0
CALM_DAYS_TO_CLOSE = 5
NEW_NORMAL_AFTER_DAYS = 18  # so that even a weekend's outage cannot keep an event open past three weeks
SUPERSEDED_AFTER_DAYS = 7  # an older `info` event would leave its warning too little time

# An object that descends does so on every day of a period: that is one fact, not several.
DISPERSION = np.where(IS_LASTING, [[period.days] for period in PERIODS], 1.0)  # (periods, measures)
DISPERSION[:, :MANEUVER] = ANOMALY_DISPERSION
DISPERSION[SLOW] *= SLOW_DISPERSION
# What to tell a person first: what the objects are doing, then that they burn, then that their sets are odd.
PLAINNESS = 2 * IS_LASTING + (np.arange(MEASURE_COUNT) == MANEUVER)
# By period and measure. A rise in upkeep is one in maneuvers, and four quiet days are a long weekend.
# A longer period would find no more objects in an activity than a short one had.
IS_TESTED = {RISE: np.ones(DISPERSION.shape, bool), FALL: np.zeros(DISPERSION.shape, bool)}
IS_TESTED[RISE][:, UPKEEP], IS_TESTED[FALL][WEEK:, UPKEEP] = False, True
IS_TESTED[RISE][[FORTNIGHT, FOUR_WEEKS, *range(FIRST_FOR_FLEETS, len(PERIODS))], UPKEEP:] = False
_NEVER_INTENDED = ("adrift", "release", "breakup")


def least_objects(group: Group, tested_objects: int, settings: RateSettings) -> int:
    if not group.is_fleet:
        return settings.min_objects
    return min(settings.min_objects, max(SMALLEST_FLEET, math.ceil(FLEET_SHARE * tested_objects)))


def is_large(ratio: Floats, sign: int, settings: RateSettings) -> Bools:
    return ratio >= settings.min_ratio if sign == RISE else ratio <= FALL_RATIO


def still_holds(ratio: Floats, sign: int, settings: RateSettings) -> Bools:
    """Half as large as to open an event, so that a rate near the threshold does not flap."""
    return is_large(ratio**2, sign, settings)


def critical_value(tests: int, settings: RateSettings) -> float:
    return critical_chi_square(settings.significance / tests)


def evidence(change: Change, factor: float = 1.0) -> float:
    """Chi-square over its dispersion, against the baseline times a factor that something else accounts for."""
    return float(allowing(change, factor).chi_square / DISPERSION[change.period, change.measure])


def allowing(change: Change, factor: float) -> Counts:
    return change.counts.allowing(max(factor, 1) if change.sign == RISE else min(factor, 1))


def _is_explained_by(factor: float, change: Change, settings: RateSettings) -> bool:
    is_significant = evidence(change, factor) > critical_value(change.tests, settings)
    return not (is_significant and is_large(allowing(change, factor).ratio, change.sign, settings))


def _peers(change: Change, settings: RateSettings) -> bool:
    return _is_explained_by(change.peer_ratio or 1, change, settings)


def _no_peers(change: Change, _: RateSettings) -> bool:
    return change.peer_ratio is None and change.measure < MANEUVER


def _no_burns(change: Change, _: RateSettings) -> bool:
    """Poor fits come in spells that hit a whole constellation, and the next sets undo them."""
    excess = np.maximum(change.excess, 0)
    is_borne_out = np.minimum(excess, change.members.burn_days).sum() >= BORNE_OUT_SHARE * excess.sum()
    return change.measure < MANEUVER and not is_borne_out


def _in_activity(change: Change, _: RateSettings) -> bool:
    """A climb or a descent brings thrust and ends upkeep, and its own test says more."""
    return change.measure <= UPKEEP and change.share_due_to(change.members.in_activity) >= MOST_OF_A_CHANGE


def _feed(change: Change, settings: RateSettings) -> bool:
    """Fewer sets hide small burns, and more show them. In a fleet that matters only for a constellation's trims."""
    if change.sign == FALL:
        factor = change.feed_ratio
    elif change.measure < MANEUVER:
        factor = max(change.feed_ratio, 1 / change.feed_ratio) ** FEED_EXPONENT
    elif change.measure == MANEUVER:
        factor = change.feed_ratio**FEED_EXPONENT
        if change.group.is_fleet:
            factor **= change.share_due_to(change.members.in_constellation)
        else:
            factor *= max(change.peer_ratio or 1, 1)
    else:
        return False
    return _is_explained_by(factor, change, settings)


def _few_objects(change: Change, settings: RateSettings) -> bool:
    is_turnover = MEASURES[change.measure] in ("climb", "descent") and not change.group.is_fleet
    if is_turnover and change.changed_objects < LEAST_MOVING_SHARE * change.tested_objects:
        return True
    least = least_objects(change.group, change.tested_objects, settings)
    return bool(change.excess.sum() < LEAST_EVENNESS * math.sqrt(least * np.sum(change.excess**2)))


def _seen_before(change: Change, _: RateSettings) -> bool:
    """As with a fleet that burns all at once every month."""
    if change.sign == RISE:
        margin = BEYOND_PAST_RANGE if change.group.is_fleet or IS_LASTING[change.measure] else BEYOND_PAST_NOISE
        if change.group.is_fleet and change.stretches().highest_rate < BURST_RATIO * change.counts.baseline_rate:
            margin = 1
        return bool(change.counts.rate < margin * change.stretches().highest_rate)
    quiet_rate = max(BEYOND_PAST_RANGE * change.counts.rate, LEAST_RHYTHM * change.counts.baseline_rate)
    return bool(change.stretches().lowest_rate <= quiet_rate)


def _own_fleet(change: Change, _: RateSettings) -> bool:
    is_intended = change.sign == RISE and MEASURES[change.measure] not in _NEVER_INTENDED
    return is_intended and change.share_due_to(change.members.is_own) >= MOST_OF_A_CHANGE


class Rule(NamedTuple):
    """A reason to leave a significant change at `info`."""

    applies: Callable[[Change, RateSettings], bool]
    if_rise: str
    if_fall: str = ""


RULES: dict[RateRule, Rule] = {
    "peers": Rule(_peers, "other objects at similar heights rose too", "other objects at similar heights fell too"),
    "no_peers": Rule(
        _no_peers, "too few other objects are at similar heights to rule out the atmosphere or the tracking"
    ),
    "no_burns": Rule(_no_burns, "the orbits did not stay changed, so the fits are the likely cause"),
    "in_activity": Rule(_in_activity, "most of these objects are climbing, descending or otherwise on the move"),
    "feed": Rule(_feed, "a change in how often sets come could account for it"),
    "few_objects": Rule(
        _few_objects, "a few objects account for most of the rise", "a few objects account for most of the fall"
    ),
    "seen_before": Rule(_seen_before, "the group has been about as busy before", "the group has been as quiet before"),
    "own_fleet": Rule(_own_fleet, "a protected fleet's own activity is not a warning"),
}


def doubt(change: Change, settings: RateSettings) -> str | None:
    """The first reason why it is no warning."""
    for name, rule in RULES.items():
        if name not in settings.disabled_rules and rule.applies(change, settings):
            return (change.sign == FALL and rule.if_fall) or rule.if_rise
    return None


def strength(change: Change) -> float:
    return TELLING[change.group.dimension] * evidence(change, change.peer_ratio or 1)


def explains(clearer: Change, change: Change, settings: RateSettings) -> bool:
    """The rule `same_objects`: the two are one happening, which `clearer` names better. A fleet is always named."""
    if "same_objects" in settings.disabled_rules or change.group.is_fleet:
        return False
    if change.group == clearer.group or change.sign != clearer.sign:
        return False
    if IS_LASTING[change.measure] and change.measure not in (clearer.measure, *clearer.changed_measures):
        return False
    rows, clearer_rows = change.members.rows, clearer.members.rows
    if change.share_due_to(np.isin(rows, clearer_rows)) < MOST_OF_A_CHANGE:
        return False
    # A small group's change is not explained by that of a large one around it, which others caused.
    return change.group.dimension == "regime" or clearer.share_due_to(np.isin(clearer_rows, rows)) >= PART_OF_A_CHANGE
