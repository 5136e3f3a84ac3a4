"""Whether a pair's motion is news. Physics proposes an explanation, and PairWatch and the circumstances weigh it.

Dozens of pairs a day pass slowly within a few kilometers by chance. Each rule gives evidence on one scale, roughly
log-odds, so that a distance or a speed counts by degrees. Distances are for low orbits, and grow with `scale`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.activity.facts import Activity
from monitor.alerts.wording import rounded
from monitor.arrays import Bools, Floats
from monitor.pairs.encounters import Encounter, Thrust
from monitor.pairs.relation import Relation
from monitor.pairs.search.rivals import Rivals
from schemas.settings.pairs import PairRule, PairSettings

SHORTEST_HISTORY_DAYS = 1.5
LEAST_BURN_SHARE = 0.05  # of the difference between the two orbits, for a pass to be looked at

CLOSE_KM = 25.0
FAR_KM = 50.0  # formations wander by less
STOPPED_KM = 50.0
HELD_KM = 12.0
HOLDING_KM_PER_DAY = 10.0
CHANCE = 0.1  # the number of such passes that the same burn would be expected to give by luck
BURN_SHARE = 0.5  # of the difference between the two orbits
TURNED_KM, TURNED_RARITY = 30.0, 10.0  # a plane change this large is so rare that luck has few tries
LONG_THRUST_DAYS = 14.0  # weeks of thrust sweep every height and phase, and give luck many tries
MATCHED_SHARE, MATCHED_RIVALS = 0.3, 3.5  # what is left of the difference, and how many others share the orbit
FRESH_BURN_DAYS = 5.0  # planes that drift together later were not matched by it
WITHIN_REACH_KM = 2000.0  # in a high orbit a drift is slow, so that one farther along it is weeks of travel away
DEPLOYMENT_DAYS = 90.0
LARGEST_TEAM, FULL_BATCH = 3, 12  # an inspector and its targets; a plane of a constellation
AIMING_DAYS, AIMING_TURN_KM = 4.0, 5.0
PASSING_KM_PER_DAY = 100.0  # under a kilometer of height, in a low orbit
KEEPING_M_PER_S = 0.5
FEW_RIVALS = 5
POSSIBLE_LEAP_KM_PER_DAY, POSSIBLE_LEAP_ONTO_KM = 100.0, 15.0

# An explanation's evidence: the least that is proposed, the least that a message gives as a reason, and the most.
WEAKEST, TOLD, STRONGEST = -2.75, -1.5, 2.0
SUREST_PAIRWATCH = 4.0  # past this, it is wrong about as often as at it
PROTECTED = 0.5


class Balance(NamedTuple):
    """How the evidence adds up. `python -m benchmarks.pairs.validation` fits these."""

    weights: dict[str, float]  # by the names that `terms` gives
    at_one_a_week: float  # the log-odds that one pair a week passes on the public catalog
    slope: float  # how much lower that lies for each e-fold more

    def threshold(self, warnings_per_week: float) -> float:
        return self.at_one_a_week - self.slope * math.log(warnings_per_week)


WITH_PAIRWATCH = Balance(
    {
        "physics": 0.4,
        "match": 1.0,
        "siblings": 1.5,
        "batch": 1.4,
        "cross_tag": 1.0,
        "side_effect": 1.8,
        "keeping": 1.2,
        "arrival": 0.8,
        "met_before": 1.6,
        "visitor": 0.7,
    },
    at_one_a_week=2.6,
    slope=2.41,
)
PHYSICS_ALONE = Balance(
    {
        "physics": 1.0,
        "match": 1.5,
        "siblings": 1.3,
        "batch": 1.7,
        "cross_tag": 1.0,
        "side_effect": 0.8,
        "keeping": 0.9,
        "arrival": 1.1,
        "met_before": 1.6,
        "visitor": 0.4,
    },
    at_one_a_week=1.52,
    slope=1.19,
)


class PairFacts(NamedTuple):
    """A side is 0 or 1, in order of catalog number."""

    encounter: Encounter
    thrusts: tuple[Thrust, Thrust]
    relation: Relation
    rivals: tuple[Rivals, Rivals]
    shares_orbit: bool  # the search found one in the other's orbit, wherever along it
    batch: int  # how many objects of their launch are of one family with them; 0 if the two are not
    met_before: bool  # the pair was news at an earlier time
    now_day: float


class Explanation(NamedTuple):
    evidence: float
    reason: str
    rule: PairRule
    mover: int | None


@dataclass(frozen=True, slots=True)
class Verdict:
    rule: PairRule
    mover: int | None
    log_odds: float
    is_news: bool
    is_convincing: bool  # it would be news of any object, protected or not
    reasons: tuple[str, ...]


def is_wanted(relation: Relation, mover: int | None) -> bool:
    """False if the user has asked not to be warned of this."""
    own_activity = (relation.protected_fleet and all(relation.quiet)) or (mover is not None and relation.quiet[mover])
    return not (relation.expected or own_activity)


def is_guarded(relation: Relation, mover: int | None) -> bool:
    """Whether this is an outsider's move toward a protected object."""
    protected = any(relation.protected) if mover is None else relation.protected[1 - mover]
    return protected and not relation.protected_fleet and is_wanted(relation, mover)


def restlessness(pair: Encounter) -> float:
    """Under 1, the two keep pace."""
    return abs(pair.closing_km_per_day) / max(pair.standoff_km / 3, HOLDING_KM_PER_DAY * pair.scale)


def proposed(encounters: Floats, thrusts: Floats, in_constellation: Bools, shares_orbit: Bools) -> Bools:
    """Sets aside the many pairs that came no nearer, or merely pass with no burn to account for it."""
    pair, thrust = Encounter._make(encounters.T), Thrust._make(np.moveaxis(thrusts, -1, 0))
    effect_km = np.max(thrust.effect_km * ~in_constellation, axis=1, initial=0)
    burned = (effect_km > LEAST_BURN_SHARE * pair.gap_km) | (effect_km > BURN_SHARE * pair.above_km)
    passes = burned & (pair.closest_km < 2 * CLOSE_KM * pair.scale)
    lingers = (pair.standoff_km < 1.5 * STOPPED_KM * pair.scale) & (pair.from_km > 2 * pair.held_km)
    came = (pair.from_km > 2 * pair.closest_km) & (passes | lingers)
    return np.asarray((came | shares_orbit) & (pair.history_days > SHORTEST_HISTORY_DAYS))


def _evidence(*ratios: float) -> float:
    """Each ratio should be under 1, and the worst decides."""
    return -2 * math.log(max(*ratios, 1e-9))


def _over(value: float, limit: float) -> float:
    return value / max(limit, 1e-9)


def _far_km(pair: Encounter) -> float:
    # In an eccentric orbit a small lead in time is a long way at perigee, and sets are poor.
    return FAR_KM * pair.scale * (1 + 2 * pair.eccentricity)


def _passes_by_luck(facts: PairFacts, side: int) -> float:
    """Each rival is somewhere around the orbit, and is passed if it lies in the stretch that the mover sweeps."""
    pair, days = facts.encounter, facts.encounter.closest_day - facts.thrusts[side].end_day
    swept_km = abs(pair.closing_km_per_day * days) + 2 * CLOSE_KM * pair.scale
    return (facts.rivals[side].passable + 0.5) * swept_km / (2 * math.pi * pair.sma_km)


def steered(facts: PairFacts, side: int) -> tuple[float, str]:
    """Burns have set it on a course that comes close, where luck would seldom have."""
    pair, thrust = facts.encounter, facts.thrusts[side]
    if not thrust.effect_km:
        return -math.inf, ""
    chance = _passes_by_luck(facts, side)
    # If the two have met, earlier burns account for their planes.
    unexplained = BURN_SHARE * (pair.above_km / 2 if facts.met_before else pair.gap_km) / thrust.effect_km
    tries = max((thrust.end_day - thrust.start_day) / LONG_THRUST_DAYS, 1) * max(unexplained, 1)
    if thrust.confirmed and thrust.unburned_plane_km - pair.plane_km > TURNED_KM * pair.scale:
        tries /= math.sqrt(TURNED_RARITY)
    missed = pair.closest_km / (CLOSE_KM * math.sqrt(pair.scale))
    came = _over(max(_far_km(pair), 3 * pair.closest_km), pair.from_km)
    evidence = _evidence((chance * tries**2 / CHANCE) ** 0.25, missed**1.5, came)
    if chance > 1 / 3 or evidence < TOLD:
        return evidence, "a burn set it on this course; the orbit is crowded, so the pass may yet be chance"
    burns = rounded(1 / chance, 1 / chance)
    return evidence, f"a burn set it on this course; a pass this close follows about 1 in {burns} such burns by chance"


def stopped(facts: PairFacts, side: int) -> tuple[float, str]:
    """It came from afar, and burns ended its drift beside the other."""
    pair, thrust = facts.encounter, facts.thrusts[side]
    drifted = abs(thrust.unburned_closing_km_per_day)
    if pair.scale > 1 and side == pair.busier_side:  # with no drag, only a burn can have ended a drift
        drifted = max(drifted, (pair.from_km - pair.standoff_km) / (facts.now_day - pair.from_day + 1))
    return _evidence(
        pair.standoff_km / (STOPPED_KM * pair.scale),
        pair.closest_km / (STOPPED_KM * math.sqrt(pair.scale)),
        # High up, neighbors in one slot wander across its whole width.
        _over(max(_far_km(pair) * (pair.scale + 1) / 2, 3 * pair.standoff_km), pair.from_km),
        restlessness(pair),
        # Station-keeping also turns a slow drift around, now and then beside a neighbor.
        _over(max(pair.standoff_km, 1.5 * HOLDING_KM_PER_DAY * pair.scale, 3 * abs(pair.closing_km_per_day)), drifted),
    ), "a burn stopped its drift beside the other"


def matched(facts: PairFacts, side: int) -> tuple[float, str]:
    """A plane change has put it in an orbit that the other, and few else, share."""
    pair, thrust = facts.encounter, facts.thrusts[side]
    if not (facts.shares_orbit and thrust.effect_km):
        return -math.inf, ""
    reason = f"its burns cut the delta-v between the two orbits from {thrust.unburned_match_m_per_s:.0f} m/s"
    return _evidence(
        _over(5 * pair.scale, thrust.unburned_plane_km - pair.plane_km),
        _over(pair.plane_km, MATCHED_SHARE * thrust.unburned_plane_km),
        _over(pair.match_m_per_s, MATCHED_SHARE * thrust.unburned_match_m_per_s),
        (facts.rivals[side].matching + 0.5) / MATCHED_RIVALS,
        (facts.now_day - thrust.end_day) / FRESH_BURN_DAYS,
        (pair.scale > 1) * pair.standoff_km / (WITHIN_REACH_KM + 30 * max(pair.closing_km_per_day, 0)),
    ), f"{reason} to {pair.match_m_per_s:.1f}"


def held(facts: PairFacts, side: int) -> tuple[float, str]:
    """With or without a burn that shows: two that were much farther apart have stayed very near for days."""
    pair = facts.encounter
    near = max(pair.held_km / math.sqrt(pair.scale), pair.reach_km / (2 * pair.scale)) / HELD_KM
    came = _over(5 * max(pair.held_km, pair.scale), pair.from_km)
    return _evidence(near, came), "they were much farther apart, and now stay close"


def passing(pair: Encounter) -> float:
    """From 0 if the two are at one height, to 1 if one merely goes by."""
    return min(abs(pair.closing_km_per_day) / PASSING_KM_PER_DAY, 1.0)


def siblings(facts: PairFacts, explanation: Explanation) -> float:
    """Satellites of one launch pass one another as they take up their places, most of all in their first months."""
    relation = facts.relation
    if not relation.launch:
        return 0.0
    youth = 0.0 if math.isnan(relation.launch_age_days) else math.exp(-relation.launch_age_days / DEPLOYMENT_DAYS)
    return -passing(facts.encounter) - youth


def batch(facts: PairFacts, explanation: Explanation) -> float:
    """Many of one kind that were launched together go on sorting themselves out for years."""
    return -math.log(min(max(facts.batch, LARGEST_TEAM), FULL_BATCH) / LARGEST_TEAM)


def cross_tag(facts: PairFacts, explanation: Explanation) -> float:
    """Sets have leapt along the track to where no burn could take the object."""
    pair = facts.encounter
    excess = (
        max(pair.leap_km_per_day / POSSIBLE_LEAP_KM_PER_DAY, pair.leap_onto_km / POSSIBLE_LEAP_ONTO_KM) / pair.scale
    )
    return -math.log(max(excess, 1))


def _rarity(facts: PairFacts, side: int) -> float:
    """From 0 if it could pass a crowd of others as neatly, to 1."""
    return min(FEW_RIVALS / (facts.rivals[side].passable + 0.5), 1)


def side_effect(facts: PairFacts, explanation: Explanation) -> float:
    """One that sweeps a crowd, changes its height for weeks, or has been given up, passes others on its way."""
    if (mover := explanation.mover) is None or explanation.rule != "steered":
        return 0.0
    pair, thrust = facts.encounter, facts.thrusts[mover]
    in_crowd = math.log(max(_passes_by_luck(facts, mover), 1))
    if pair.scale > 1:
        return -in_crowd - (facts.relation.activity[mover] in (Activity.DISPOSAL, Activity.ADRIFT))
    # A turn toward a plane that few share shows an aim.
    aim = min(max((thrust.unburned_plane_km - pair.plane_km) / AIMING_TURN_KM, 0), 1) * _rarity(facts, mover)
    return -in_crowd - passing(pair) * (1 - aim) * math.log1p((thrust.end_day - thrust.start_day) / AIMING_DAYS)


def keeping(facts: PairFacts, explanation: Explanation) -> float:
    """Keeping an orbit takes centimeters a second, and drag takes none. Either now and then stops a slow drift."""
    m_per_s = KEEPING_M_PER_S if facts.met_before else max(thrust.m_per_s for thrust in facts.thrusts)
    return math.log(min(max(m_per_s / KEEPING_M_PER_S, 1 / 5), 1))


def arrival(facts: PairFacts, explanation: Explanation) -> float:
    """A relocation that ends right beside another object was steered, however few sets show it."""
    mover, came_far = explanation.mover, facts.encounter.from_km > WITHIN_REACH_KM
    relocated = mover is not None and facts.relation.activity[mover] == Activity.RELOCATION
    return min(max(explanation.evidence, 0), 1) * (relocated and came_far and explanation.rule == "stopped")


def met_before(facts: PairFacts, explanation: Explanation) -> float:
    """Neighbors stir again and again, but luck seldom brings two strangers together twice, unless in a crowd."""
    pair = facts.encounter
    if not facts.met_before or facts.relation.launch or pair.from_km < WITHIN_REACH_KM * pair.scale:
        return float(facts.met_before)
    return 2 * _rarity(facts, explanation.mover or 0)


def visitor(facts: PairFacts, explanation: Explanation) -> float:
    mover = explanation.mover
    return float(mover is not None and facts.relation.has_visited[mover])


EXPLANATIONS: dict[PairRule, Callable[[PairFacts, int], tuple[float, str]]] = {
    "steered": steered,
    "stopped": stopped,
    "matched": matched,
    "held": held,
}
# Each with what a message says where it speaks for the pair.
CIRCUMSTANCES: dict[PairRule, tuple[Callable[[PairFacts, Explanation], float], str]] = {
    "siblings": (siblings, ""),
    "batch": (batch, ""),
    "cross_tag": (cross_tag, ""),
    "side_effect": (side_effect, ""),
    "keeping": (keeping, ""),
    "arrival": (arrival, "it has ended a move along the belt there"),
    "met_before": (met_before, "one has moved toward the other before"),
    "visitor": (visitor, "it has visited an object before"),
}


def explain(facts: PairFacts, settings: PairSettings) -> Explanation | None:
    """The best that physics can say. A constellation's members burn all the time, which explains nothing."""
    found, relation = [], facts.relation
    for rule, explanation in EXPLANATIONS.items():
        for side in () if rule in settings.disabled_rules else (0,) if rule == "held" else (0, 1):
            if (
                rule == "held"
                or not relation.in_constellation[side]
                or (rule == "stopped" and is_guarded(relation, side))
            ):
                found.append(Explanation(*explanation(facts, side), rule, None if rule == "held" else side))
    # Where two fit, one that names the mover says more, and one that the user wants to hear of comes first.
    fitting = [one for one in found if one.evidence > 0 and one.mover is not None]
    best = max(found, key=lambda one: one.evidence, default=None)
    if best is None or best.evidence < WEAKEST:
        return None
    if not fitting:
        return best
    told = max(fitting, key=lambda one: (is_wanted(relation, one.mover), one.evidence))
    return told._replace(evidence=best.evidence)


def terms(facts: PairFacts, explanation: Explanation, settings: PairSettings) -> dict[str, float]:
    """The physical evidence, before it is weighted."""
    # A match turns on how many others share the orbit, which physics counts and PairWatch only glimpses.
    found = {"match" if explanation.rule == "matched" else "physics": min(explanation.evidence, STRONGEST)}
    for rule, (circumstance, _) in CIRCUMSTANCES.items():
        if rule not in settings.disabled_rules:
            found[rule] = circumstance(facts, explanation)
    return found


def weigh(facts: PairFacts, explanation: Explanation, pairwatch: float | None, settings: PairSettings) -> Verdict:
    """`pairwatch` is the network's log-odds, or None if it is switched off."""
    balance, evidence = PHYSICS_ALONE if pairwatch is None else WITH_PAIRWATCH, terms(facts, explanation, settings)
    log_odds = sum(balance.weights[name] * value for name, value in evidence.items())
    reasons = [explanation.reason] * (explanation.evidence > TOLD)
    if pairwatch is not None:
        log_odds += min(pairwatch, SUREST_PAIRWATCH)
        reasons += ["PairWatch finds their motion more like steering than like natural pairs"] * (pairwatch > 0)
    reasons += [reason for rule, (_, reason) in CIRCUMSTANCES.items() if evidence.get(rule, 0) > 0]
    margin = log_odds - balance.threshold(settings.warnings_per_week)
    is_news = margin + PROTECTED * is_guarded(facts.relation, explanation.mover) > 0
    return Verdict(explanation.rule, explanation.mover, log_odds, is_news, margin > 0, tuple(reasons))
