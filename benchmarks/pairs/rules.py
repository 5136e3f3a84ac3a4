"""Recall against false warnings, with and without PairWatch and each rule, from one replay's proposals.

A pair counts once, by its highest verdict, so the figures differ a little from those of whole events.
"""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple, get_args

import click
import numpy as np

from benchmarks.pairs.support import WARM_UP_DAYS, Case, by_day, new_monitor, read_cases
from benchmarks.support import data_option
from monitor.models.pair_scorer import VerdictScorer
from monitor.pairs.judging import proposals
from monitor.rules.pairs import PairFacts, explain, weigh
from monitor.shards import pair_subject
from schemas.settings.pairs import PairRule, PairSettings
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from stream.weights import load_weights

FALSE_COUNTS = (2, 5, 10, 20, 40)
EARLY_DAYS, LATE_DAYS = 7, 14  # around a case, a warning still belongs to it


class Seen(NamedTuple):
    subject: str
    facts: PairFacts
    pairwatch: float | None


def peaks(
    seen: list[Seen], cases: list[Case], first_day: float, settings: PairSettings
) -> tuple[np.ndarray, np.ndarray]:
    """The highest verdict of each warning case, and of each other pair, highest first."""
    wanted, by_subject = [case for case in cases if case.expect == "warning"], defaultdict(list)
    right, wrong = dict.fromkeys(wanted, -np.inf), defaultdict(lambda: -np.inf)
    for case in (case for case in cases if case.expect != "quiet"):
        by_subject[case.subject].append(case)
    for subject, facts, pairwatch in seen:
        if explanation := explain(facts, settings):
            day, own = facts.now_day, by_subject[subject]
            log_odds = weigh(facts, explanation, pairwatch if settings.use_pairwatch else None, settings).log_odds
            for case in (case for case in own if case in right and case.first_day <= day < case.last_day):
                right[case] = max(right[case], log_odds)
            if day > first_day and not any(c.first_day - EARLY_DAYS <= day < c.last_day + LATE_DAYS for c in own):
                wrong[subject] = max(wrong[subject], log_odds)
    return np.array(list(right.values())), np.sort(list(wrong.values()))[::-1]


def print_row(name: str, right: np.ndarray, wrong: np.ndarray) -> None:
    found, false = ((scores >= right[np.isfinite(right), None]).sum(axis=1) for scores in (right, wrong))
    curve = "".join(f"{(right > wrong[count]).sum():6}" for count in FALSE_COUNTS)
    print(f"{name:28}{curve}{(2 * found / (found + false + len(right))).max():9.2f}")


def print_table(seen: list[Seen], cases: list[Case], first_day: float) -> None:
    print(f"{'Found, at so many false':28}{''.join(f'{count:6}' for count in FALSE_COUNTS)}  best F1")
    print_row("default", *peaks(seen, cases, first_day, PairSettings()))
    print_row("physics alone", *peaks(seen, cases, first_day, PairSettings(use_pairwatch=False)))
    for rule in get_args(PairRule):
        print_row(f"without {rule}", *peaks(seen, cases, first_day, PairSettings(disabled_rules=(rule,))))


@click.command(help=__doc__)
@data_option
@click.option("--weights", type=click.Path(exists=True, path_type=Path), help="Of the verdict to measure.")
def main(data: Path, weights: Path | None) -> None:
    sets, seen = load_sets([data / "catalog"]), []
    monitor, scorer = new_monitor(load_satcat(data / "satcat" / "satcat.csv")), VerdictScorer(load_weights(weights))

    def observe(survey, is_found, shares_orbit):
        for one in proposals(survey, is_found, shares_orbit, monitor.pairs.near, scorer, PairSettings()):
            subject = pair_subject(*monitor.pairs.near.norad_ids[survey.pairs[one.place]].tolist())
            seen.append(Seen(subject, one.facts, one.pairwatch))

    monitor.pairs.observer = observe
    for day in by_day(sets):
        monitor.process(day, "replay")
    print_table(seen, read_cases(data / "catalog-cases.csv"), sets["known_us"][0] // US_PER_DAY + WARM_UP_DAYS)


if __name__ == "__main__":
    main()
