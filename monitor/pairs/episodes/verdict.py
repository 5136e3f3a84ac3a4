"""Whether a pair's story is news.

Dozens of pairs a day pass slowly within a few kilometers by chance. News is a relative motion that burns made, and that
chance would seldom have made.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from monitor.alerts.wording import rounded
from monitor.arrays import Bools, Floats
from monitor.pairs.episodes.inquiry import Inquiry
from monitor.pairs.episodes.relation import Relation
from monitor.pairs.episodes.story import SUSTAINED_DAYS, Run, Story

CLOSE_KM = 25.0
FAR_KM = 50.0  # formations wander by less. This and the next three grow with the story's scale.
STOPPED_KM = 50.0
TWIN_KM = 1.5  # two fits of one object differ by less
IMPOSSIBLE_LEAP_KM_PER_DAY = 150.0
HELD_KM = 12.0

CHANCE_LIMIT = 0.1  # of the number of such passes that the same burn would be expected to give by luck
BURN_SHARE = 0.5  # of the difference between the two orbits. Burns that account for less face a lower limit.
LEAST_BURN_SHARE = 0.15
HIGHEST_CHANCE = 1.0
TURNED_KM = 30.0  # a plane change this large is so rare that luck has few tries
LONG_THRUST_DAYS = 14.0  # weeks of thrust sweep every height and phase, and give luck many tries
UNUSUAL_SURPRISE = 3.0
PAIRWATCH_LEVEL = 0.99
VAGUE_KM = 150.0  # a forecast that could be off by more waits for better sets
FRESH_BURN_DAYS = 5.0  # planes that drift together later were not matched by it

# What multiplies the limit on chance.
PROTECTED_FACTOR, TURNED_FACTOR, PAIRWATCH_FACTOR = 10.0, 10.0, 3.0
DEPLOYING_FACTOR, UNSEEN_BURN_FACTOR = 0.1, 0.1


class News(NamedTuple):
    rule: Literal["steered", "stopped", "held", "matched"]
    mover: int | None  # 0 or 1
    since_day: float
    reasons: tuple[str, ...]
    is_convincing: bool = True  # it would be news of any object, protected or not


def is_wanted(relation: Relation, mover: int | None) -> bool:
    """False if the user has asked not to be warned of this."""
    own_activity = (relation.protected_fleet and all(relation.quiet)) or (mover is not None and relation.quiet[mover])
    return not (relation.expected or own_activity)


def is_guarded(relation: Relation, mover: int | None) -> bool:
    """Whether this is an outsider's move toward a protected object."""
    protected = any(relation.protected) if mover is None else relation.protected[1 - mover]
    return protected and not relation.protected_fleet and is_wanted(relation, mover)


def is_holding(story: Story) -> bool:
    return abs(story.closing_km_per_day) < max(story.standoff_km / 3, 10 * story.scale)


def _far_km(story: Story) -> float:
    # In an eccentric orbit a small lead in time is a long way at perigee, and sets are poor.
    return FAR_KM * story.scale * (1 + 2 * story.eccentricity)


def may_matter(stories: Floats, runs: Floats, gate_km: float) -> Bools:
    """Sets aside at once the many pairs that merely pass: they are not near, and no burn has shaped their motion."""
    story, run = Story._make(stories.T), Run._make(runs.T)
    effect_km = np.maximum(np.max(run.effect_km, axis=0), story.turn_km / 2)
    is_near = story.standoff_km <= max(gate_km, STOPPED_KM) * story.scale
    return np.asarray(is_near | (effect_km >= LEAST_BURN_SHARE * story.gap_km))


def _turned_km(story: Story, run: Run) -> float:
    return (run.unburned_plane_rad - story.plane_rad) * story.sma_km


def _steered(story: Story, run: Run | None, mover: int | None, relation: Relation, inquiry: Inquiry) -> News | None:
    """Burns have set it on a course that comes close. With no run, only the pair's own motion shows them."""
    guarded = is_guarded(relation, mover)
    effect_km, since_day = (run.effect_km, run.start_day) if run else (story.turn_km / 2, story.turn_day - 2)
    comes_close = story.closest_km < CLOSE_KM * math.sqrt(story.scale) * (1.5 if guarded else 1)
    if not (comes_close and story.from_km > max(_far_km(story), 3 * story.closest_km)):
        return None
    share = effect_km / max(story.gap_km, 1e-3)
    if share < LEAST_BURN_SHARE:
        return None
    # Each rival is somewhere around the orbit, and is passed if it lies in the stretch that the mover sweeps.
    rivals = max(inquiry.rivals(side)[0] for side in ((0, 1) if mover is None else (mover,)))
    swept_km = abs(story.closing_km_per_day * (story.closest_day - (run.end_day if run else story.turn_day)))
    chance = (rivals + 0.5) * (swept_km + 2 * CLOSE_KM * story.scale) / (2 * math.pi * story.sma_km)

    reasons = ["a burn set it on this course" if run else "their drift changed abruptly, which takes a burn"]
    limit = CHANCE_LIMIT * min(share / BURN_SHARE, 1) ** 2 * (1 if run else UNSEEN_BURN_FACTOR)
    if run:
        limit /= max((run.end_day - run.start_day) / LONG_THRUST_DAYS, 1) ** 2
    if relation.deploying:
        limit *= DEPLOYING_FACTOR
    if guarded:
        limit *= PROTECTED_FACTOR
    # The first sets of an object, and a lone wild one, also show large plane changes.
    turned = run and run.confirmed and story.history_days > 7 and _turned_km(story, run) > TURNED_KM * story.scale
    if run and turned and run.surprise > UNUSUAL_SURPRISE:
        limit *= TURNED_FACTOR
        reasons.append("an unusual plane change brought the two planes together")
    if not guarded and inquiry.widest_km(story.closest_day) > VAGUE_KM * story.scale:
        return None
    if chance > min(limit, HIGHEST_CHANCE):
        if chance > min(limit * PAIRWATCH_FACTOR, HIGHEST_CHANCE) or (inquiry.pairwatch_score or 0) < PAIRWATCH_LEVEL:
            return None
        reasons.append("PairWatch finds their motion unlike that of natural encounters")
    odds = f"a pass this close follows about 1 in {rounded(1 / chance, 1 / chance)} such burns by chance"
    reasons.append(odds if chance < 1 / 3 else "the orbit is crowded, so the pass may yet be chance")
    return News("steered", mover, since_day, tuple(reasons), not guarded or chance <= limit / PROTECTED_FACTOR)


def _stopped(story: Story, run: Run, mover: int, relation: Relation) -> News | None:
    """It came from afar, and burns ended its drift beside the other."""
    # An owner's satellites share slots as a matter of course, so they must come nearer.
    limit_km = STOPPED_KM * (math.sqrt(story.scale) if relation.owner else story.scale)
    beside = story.standoff_km < STOPPED_KM * story.scale and story.closest_km < limit_km
    # High up, neighbors in one slot wander across its whole width.
    came = story.from_km > max(_far_km(story) * (story.scale + 1) / 2, 3 * story.standoff_km)
    # Station-keeping also turns a slow drift around, now and then beside a neighbor.
    was_drifting = abs(run.unburned_closing_km_per_day) > max(2 * story.standoff_km, 15 * story.scale)
    if beside and came and is_holding(story) and was_drifting and run.unburned_above_km > 3 * story.above_km:
        return News("stopped", mover, run.start_day, ("a burn stopped its drift beside the other",))
    return None


def _matched(story: Story, run: Run, mover: int, relation: Relation, inquiry: Inquiry) -> News | None:
    """A plane change has put it in an orbit that the other, and few else, share."""
    turned = _turned_km(story, run) > 5 * story.scale and story.plane_rad < 0.3 * run.unburned_plane_rad
    if not turned or story.match_m_per_s > 0.3 * run.unburned_match_m_per_s or story.history_days < SUSTAINED_DAYS:
        return None
    # In a high orbit a drift is slow, so that one far along it is weeks of travel away.
    within_reach = story.scale == 1 or story.standoff_km < 2000 + 30 * max(story.closing_km_per_day, 0)
    if relation.deploying or not within_reach or run.end_day < inquiry.now_day - FRESH_BURN_DAYS:
        return None
    if inquiry.rivals(mover)[1] > (6 if is_guarded(relation, mover) else 3):
        return None
    reason = f"its burns cut the delta-v between the two orbits from {run.unburned_match_m_per_s:.0f} m/s"
    return News("matched", mover, run.start_day, (f"{reason} to {story.match_m_per_s:.1f}",))


def _held(story: Story, relation: Relation) -> News | None:
    """With or without a burn that shows: two that were far apart have stayed very near for days."""
    held = story.held_reach_km < HELD_KM * math.sqrt(story.scale) and story.reach_km < 2 * HELD_KM
    # To come in one day from afar takes burns that would show. Without them it is a cross-tag.
    came = story.entry_km < _far_km(story) < story.from_km and story.from_km > 5 * story.held_reach_km
    if held and came and not relation.deploying:
        return News("held", None, story.from_day - SUSTAINED_DAYS, ("they were far apart, and now stay close",))
    return None


def _findings(
    story: Story, runs: tuple[Run, Run], relation: Relation, matched: bool, inquiry: Inquiry
) -> Iterator[News | None]:
    movers = [side for side in (0, 1) if runs[side].effect_km]
    for side in sorted(movers, key=lambda side: (not is_wanted(relation, side), -runs[side].effect_km)):
        run, routine = runs[side], relation.in_constellation[side]
        if not routine or is_guarded(relation, side):
            yield _stopped(story, run, side, relation)
        if not routine:
            yield _steered(story, run, side, relation, inquiry)
            yield _matched(story, run, side, relation, inquiry) if matched else None
    unexplained = all(run.effect_km < story.turn_km / 4 for run in runs)
    if unexplained and not any(relation.in_constellation):
        yield _steered(story, None, None, relation, inquiry)
    yield _held(story, relation)


def _is_cross_tag(story: Story, news: News, inquiry: Inquiry) -> bool:
    """One object's sets have leapt to where no burn could take it, or have turned into the other's."""
    leap_km, leap_km_per_day = inquiry.leap(news.since_day)
    if leap_km_per_day > IMPOSSIBLE_LEAP_KM_PER_DAY * story.scale:
        return True
    on_top = story.standoff_km < 10 * story.scale
    return story.reach_km < TWIN_KM * story.scale or (on_top and leap_km > 40 * story.scale)


def news_in(story: Story, runs: tuple[Run, Run], relation: Relation, matched: bool, inquiry: Inquiry) -> News | None:
    if story.from_km < _far_km(story) and not matched:
        return None
    for news in _findings(story, runs, relation, matched, inquiry):
        if news and not _is_cross_tag(story, news, inquiry):
            return news
    return None
