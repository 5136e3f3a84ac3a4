"""Cross-validates pair warnings, and fits the verdict's weights. The first run trains five networks, in half an hour.

Each pair is judged by a network, weights and a threshold that never saw its fold. In the table a pair counts once, by
its highest verdict, so its figures differ a little from those of the replays, which follow whole events.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, get_args
from unittest.mock import patch

import click
import numpy as np

from benchmarks.pairs.fitting import INJECTED, LABELED, NAMES, OTHER, UNLABELED, Verdicts, fitted, peaks
from benchmarks.pairs.folds import FOLDS, Folds, scorers
from benchmarks.pairs.support import FIRST_CHASER, WARM_UP_DAYS, Case, by_day, new_monitor, read_cases
from benchmarks.scoring import replayed, score
from benchmarks.support import data_option
from monitor.models.course_channels import SETTING
from monitor.models.pair_scorer import VerdictScorer
from monitor.pairs.judging import news_among, proposals
from monitor.rules.pairs import SUREST_PAIRWATCH, Balance, PairFacts, explain, terms
from monitor.shards import pair_subject
from schemas.catalog import SatcatRows
from schemas.elsets import ElementSets
from schemas.settings.pairs import PairRule, PairSettings
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from stream.simulation.injection import inject_rendezvous

FALSE_COUNTS = (2, 5, 10, 20, 40)
EARLY_DAYS, LATE_DAYS = 7, 14  # around a case, a warning still belongs to it
FITTING_SEED = 1  # of the injected rendezvous


class Seen(NamedTuple):
    source: str
    subject: str
    fold: int
    facts: PairFacts
    pairwatch: float  # by the network that never saw the fold
    familiar: float  # by the one that saw the fold's unlabeled pairs


def proposed(
    source: str, chunks: Iterable[ElementSets], satcat: SatcatRows, folds: Folds, networks: list[VerdictScorer]
) -> list[Seen]:
    monitor, seen = new_monitor(satcat), []
    every = PairSettings.model_construct(use_pairwatch=False, warnings_per_week=np.inf)

    def observe(survey, is_found, shares_orbit):
        for place, facts, *_ in proposals(survey, is_found, shares_orbit, monitor.pairs.near, networks[-1], every):
            norad_ids = monitor.pairs.near.norad_ids[survey.pairs[[place]]]
            fold, setting = folds.of(norad_ids).item(), survey.setting(place, facts.relation, facts.rivals)
            window = survey.courses([place]), np.array([setting], SETTING)
            log_odds = (networks[which].log_odds(*window).item() for which in (fold, -1))
            seen.append(Seen(source, pair_subject(*norad_ids[0].tolist()), fold, facts, *log_odds))

    monitor.pairs.observer = observe
    for sets in chunks:
        monitor.process(sets, "replay")
    return seen


class Labels:
    def __init__(self, cases: dict[str, list[Case]], injected: set[str], first_day: float) -> None:
        self._cases, self._injected, self._first_day = defaultdict(list), injected, first_day
        for source, own in cases.items():
            for case in (case for case in own if case.expect != "quiet"):
                self._cases[source, case.subject].append(case)
        self._numbers: dict[object, int] = {}

    def of(self, one: Seen) -> tuple[int, int, int]:
        """Its case, kind and pair, as in Verdicts."""
        day, cases = one.facts.now_day, self._cases[one.source, one.subject]
        pair = self._number(one.subject)
        is_real = one.source == "catalog" and int(one.subject.split("-")[1]) < FIRST_CHASER
        real_pair = pair if is_real and day > self._first_day else -1
        for case in cases:
            if case.expect == "warning" and case.first_day <= day < case.last_day:
                return self._number(case), LABELED, real_pair
        is_near = any(case.first_day - EARLY_DAYS <= day < case.last_day + LATE_DAYS for case in cases)
        is_other = real_pair >= 0 and not is_near
        return pair, INJECTED if one.subject in self._injected else OTHER if is_other else UNLABELED, real_pair

    def _number(self, key: object) -> int:
        return self._numbers.setdefault(key, len(self._numbers))


def verdicts_of(seen: list[Seen], labels: Labels, settings: PairSettings) -> tuple[Verdicts, np.ndarray]:
    """With each row's fold."""
    rows = []
    for one in seen:
        if explanation := explain(one.facts, settings):
            found = terms(one.facts, explanation, settings)
            pairwatch = min(one.pairwatch, SUREST_PAIRWATCH) * settings.use_pairwatch
            rows.append(([found.get(name, 0.0) for name in NAMES], pairwatch, *labels.of(one), one.fold))
    *columns, folds = map(np.array, zip(*rows, strict=True))
    return Verdicts(*columns), folds


def without_each_fold(verdicts: Verdicts, folds: np.ndarray, weeks: float) -> list[Balance]:
    return [fitted(verdicts.where(folds != fold), weeks * (FOLDS - 1) / FOLDS) for fold in range(FOLDS)]


def print_row(name: str, verdicts: Verdicts, folds: np.ndarray, weeks: float, case_count: int) -> None:
    margins = np.zeros(len(folds))
    for fold, balance in enumerate(without_each_fold(verdicts, folds, weeks)):
        own = verdicts.where(folds == fold)
        margins[folds == fold] = own.log_odds(balance) - balance.threshold(PairSettings().warnings_per_week)
    chosen = ((verdicts.kind == kind) & (verdicts.pair >= 0) for kind in (LABELED, OTHER))
    right, wrong = (peaks(margins[rows], verdicts.case[rows]) for rows in chosen)
    found, false = ((scores >= right[:, None]).sum(axis=1) for scores in (right, wrong))
    curve = "".join(f"{(right > wrong[count]).sum():6}" for count in FALSE_COUNTS)
    others = (verdicts.kind == LABELED) & (verdicts.pair < 0), verdicts.kind == INJECTED
    passed = "".join(f"{(peaks(margins[rows], verdicts.case[rows]) > wrong[20]).sum():10}" for rows in others)
    print(f"{name:28}{curve}{(2 * found / (found + false + case_count)).max():9.2f}{passed}", flush=True)


def variants() -> Iterator[tuple[str, PairSettings]]:
    yield "default", PairSettings()
    yield "physics alone", PairSettings(use_pairwatch=False)
    for rule in get_args(PairRule):
        yield f"without {rule}", PairSettings(disabled_rules=(rule,))


def judged_by_fold(folds: Folds, networks: list[VerdictScorer], balances: list[Balance]):
    """Has the monitor judge each fold's pairs with that fold's network and weights."""

    def judge(survey, is_found, shares_orbit, near, _, settings):
        of_pairs, news = folds.of(near.norad_ids[survey.pairs]), {}
        for fold, (network, balance) in enumerate(zip(networks, balances, strict=False)):
            with patch("monitor.rules.pairs.WITH_PAIRWATCH", balance):
                found = proposals(survey, is_found & (of_pairs == fold), shares_orbit, near, network, settings)
                news |= news_among(found, survey, near, settings)
        return news

    return patch.multiple("monitor.pairs.watch", proposals=judge, news_among=lambda news, *_: news)


@click.command(help=__doc__)
@data_option
@click.option("--networks", "folder", required=True, type=click.Path(exists=True, path_type=Path), help="A folder.")
@click.option("--no-prior", is_flag=True, help="Train without the geometric prior.")
def main(data: Path, folder: Path, no_prior: bool) -> None:
    cases = {"catalog": read_cases(data / "catalog-cases.csv"), "belt": read_cases(data / "belt/cases.csv")}
    folds = Folds(cases["catalog"] + cases["belt"])
    networks = scorers(data, folds, folder, geometric=not no_prior)
    sets, satcat = load_sets([data / "catalog"]), load_satcat(data / "satcat" / "satcat.csv")
    injection = inject_rendezvous(sets, 200, FITTING_SEED, satcat, first_norad_id=FIRST_CHASER)
    with_chasers = np.concatenate([satcat, injection.satcat])
    seen = proposed("catalog", by_day(sets, injection.sets), with_chasers, folds, networks)
    seen += proposed("belt", [load_sets([data / "belt/sets.parquet"])], satcat, folds, networks)

    first_day, last_day = sets["known_us"][[0, -1]] // US_PER_DAY + [WARM_UP_DAYS, 1]
    labels = Labels(cases, {pair_subject(one.target_id, one.chaser_id) for one in injection.truth}, first_day)
    weeks, case_count = (last_day - first_day) / 7, sum(case.expect == "warning" for case in cases["catalog"])
    counts = "".join(f"{count:6}" for count in FALSE_COUNTS)
    print(f"{'Found, at so many false':28}{counts}  best F1      belt  injected (at 20)")
    familiar = [one._replace(pairwatch=one.familiar) for one in seen]
    print_row("familiar network", *verdicts_of(familiar, labels, PairSettings()), weeks, case_count)
    for name, settings in variants():
        print_row(name, *verdicts_of(seen, labels, settings), weeks, case_count)
    for name, settings in list(variants())[:2]:
        print(f"{name}, fitted to all folds: {fitted(verdicts_of(seen, labels, settings)[0], weeks)}", flush=True)

    balances = without_each_fold(*verdicts_of(seen, labels, PairSettings()), weeks)
    for name, used in (("never saw the fold", networks), ("saw the fold's unlabeled pairs", networks[-1:] * FOLDS)):
        with judged_by_fold(folds, used, balances):
            scores = score(replayed(by_day(sets), satcat), data, "catalog", "catalog-cases.csv")
        print(f"Networks that {name}:", {key: value for key, value in scores.items() if key.startswith("pair")})


if __name__ == "__main__":
    main()
