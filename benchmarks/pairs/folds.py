"""Splits the pairs into folds, and trains a verdict without each fold. No story is in two of them."""

from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from benchmarks.pairs.support import Case
from monitor.arrays import Ints
from monitor.models.pair_scorer import VerdictScorer
from schemas.settings.training import TrainingSettings
from stream.files.history import load_sets
from stream.files.reading import load_satcat
from stream.training.natural import NaturalPairs, natural_pairs
from stream.training.verdict import train_verdict
from stream.weights import load_weights, save_weights

FOLDS = 4
BLOCK_NUMBERS = 40  # neighbors in the catalog were mostly launched together, and stay in one fold


class Folds:
    def __init__(self, cases: list[Case]) -> None:
        """A story is all the labeled approaches that are linked by their objects."""
        pairs = [list(map(int, case.subject.split("-"))) for case in cases if case.expect == "warning"]
        self.story_ids, places = np.unique(pairs, return_inverse=True)
        links = coo_array((np.ones(len(pairs)), places.reshape(-1, 2).T), shape=(len(self.story_ids),) * 2)
        stories = connected_components(links, directed=False)[1]
        self._of_object = dict(zip(self.story_ids.tolist(), (stories % FOLDS).tolist(), strict=True))

    def of(self, norad_ids: Ints) -> Ints:  # (pairs, 2) -> (pairs,)
        known = self._of_object
        return np.array([known.get(b, known.get(a, b // BLOCK_NUMBERS % FOLDS)) for a, b in norad_ids.tolist()], int)


def scorers(data: Path, folds: Folds, folder: Path, geometric: bool) -> list[VerdictScorer]:
    """One without each fold, and last one that learned from all, as the shipped one did. The folder keeps them."""
    paths = [folder / f"{name}{'' if geometric else '-no-prior'}.safetensors" for name in (*range(FOLDS), "all")]
    natural, shipped = None, load_weights()
    for fold, path in enumerate(paths):
        if not path.exists():
            natural = natural or _natural(data, folds)
            learned = natural.where(folds.of(natural.norad_ids) != fold)
            save_weights(shipped | train_verdict(learned, TrainingSettings(), geometric), path)
    return [VerdictScorer(load_weights(path)) for path in paths]


def _natural(data: Path, folds: Folds) -> NaturalPairs:
    rng, satcat = np.random.default_rng(0), load_satcat(data / "satcat" / "satcat.csv")
    parts = [
        natural_pairs(load_sets([data / name]), load_weights(), folds.story_ids.tolist(), rng, satcat)
        for name in ("belt/sets.parquet", "catalog")
    ]
    return NaturalPairs(*map(np.concatenate, zip(*parts, strict=True)))
