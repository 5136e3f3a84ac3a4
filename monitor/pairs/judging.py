"""The verdicts on one arrival's pairs. Every instance reaches them all, since each bears on later ones."""

from typing import NamedTuple

import numpy as np

from monitor.arrays import Bools
from monitor.models.course_channels import SETTING
from monitor.models.pair_scorer import VerdictScorer
from monitor.pairs.meetings import Rows
from monitor.pairs.search.neighborhood import Neighborhood
from monitor.pairs.survey import UNCOUNTED, Survey
from monitor.rules.pairs import (
    SUREST_PAIRWATCH,
    Explanation,
    PairFacts,
    Verdict,
    explain,
    is_guarded,
    passing,
    proposed,
    restlessness,
    weigh,
)
from schemas.settings.pairs import PairSettings

ONE_STOP_DAYS = 14.0
MUCH_NEARER = 2.0
MOST_PASSES = 2
SURE_LOG_ODDS = 3.0


class Proposal(NamedTuple):
    place: int
    facts: PairFacts
    explanation: Explanation
    pairwatch: float | None = None  # its log-odds


def proposals(
    survey: Survey,
    is_found: Bools,
    shares_orbit: Bools,
    near: Neighborhood,
    scorer: VerdictScorer,
    settings: PairSettings,
) -> list[Proposal]:
    """The pairs that physics can explain well enough. No score could make news of the rest."""
    chosen = proposed(survey.encounters, survey.thrusts, survey.in_constellation, shares_orbit) & is_found
    if not (places := np.flatnonzero(chosen).tolist()):
        return []
    possible, surest = {}, SUREST_PAIRWATCH if settings.use_pairwatch else None
    for place, relation in zip(places, survey.relations(places), strict=True):
        met_before = near.meetings.met_before(survey.rows(place), survey.now_day)
        rest = bool(shares_orbit[place]), survey.batch_size(place), met_before, survey.now_day
        facts = PairFacts(survey.encounter(place), survey.both_thrusts(place), relation, (UNCOUNTED, UNCOUNTED), *rest)
        # Rivals and PairWatch are dear to ask, so it is first given the best that they could say.
        if (explanation := explain(facts, settings)) and weigh(facts, explanation, surest, settings).is_news:
            possible[place] = facts
    found = []
    for place, rivals in zip(possible, survey.rivals([*possible]), strict=True):
        if explanation := explain(facts := possible[place]._replace(rivals=rivals), settings):
            found.append(Proposal(place, facts, explanation))
    if not (settings.use_pairwatch and found):
        return found
    contexts = np.array([survey.setting(one.place, one.facts.relation, one.facts.rivals) for one in found], SETTING)
    log_odds = scorer.log_odds(survey.courses([one.place for one in found]), contexts).tolist()
    return [one._replace(pairwatch=value) for one, value in zip(found, log_odds, strict=True)]


def news_among(found: list[Proposal], survey: Survey, near: Neighborhood, settings: PairSettings) -> dict[int, Verdict]:
    """The verdicts that are news, by place. They enter the record of meetings."""
    news, meetings = {}, []
    for place, facts, explanation, pairwatch in found:
        verdict = weigh(facts, explanation, pairwatch, settings)
        if not verdict.is_news or _is_bystander(survey.rows(place), facts, verdict, near):
            continue
        news[place] = verdict
        if verdict.is_convincing:
            meetings.append((survey.rows(place), verdict.mover))
    for rows, mover in meetings:  # only now, so that no verdict depends on the order of catalog numbers
        near.note_meeting(rows, mover)
    return news


def _is_bystander(rows: Rows, facts: PairFacts, verdict: Verdict, near: Neighborhood) -> bool:
    """One that stops among several in a high slot is news with the nearest. One that sweeps by many, with the first."""
    if verdict.rule == "matched" or is_guarded(facts.relation, verdict.mover):
        return False
    mover = int(facts.encounter.busier_side) if verdict.mover is None else verdict.mover
    row, other = rows[mover], rows[1 - mover]
    met = near.meetings.met_since(row, facts.now_day - ONE_STOP_DAYS)
    if other in met:
        return False
    if facts.encounter.scale == 1:
        return len(met) >= MOST_PASSES and passing(facts.encounter) == 1 and verdict.log_odds < SURE_LOG_ODDS
    nearest = near.nearest[row][near.nearest[row]["filled"]]
    closest_km = dict(zip(nearest["row"].tolist(), nearest["closest_km"].tolist(), strict=True))
    own_km = closest_km.pop(other, facts.encounter.closest_km)
    # While it still drifts, it is about to pass them all, and only a much closer or surer pass singles one out.
    is_passing = restlessness(facts.encounter) > 1 and verdict.log_odds < SURE_LOG_ODDS
    return any(km < own_km * (MUCH_NEARER if is_passing or rival in met else 1) for rival, km in closest_km.items())
