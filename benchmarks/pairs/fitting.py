"""Fits the verdict's weights to labeled pairs by logistic regression, in which a pair counts by its highest verdict."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from monitor.arrays import Bools, Floats, Ints
from monitor.rules.pairs import WITH_PAIRWATCH, Balance

NAMES = list(WITH_PAIRWATCH.weights)
UNLABELED, OTHER, LABELED, INJECTED = range(4)
IMPORTANCE = np.array([0, 1, 2, 0.2])  # of a pair of each kind. Simulated ones are many, and all alike.
PULL_TO_ONE = 1.0  # the labels are few, so every weight starts from the same value and is held near it
SHARPNESS = 4.0  # of the smooth maximum
CALIBRATED_PER_WEEK = np.array([1.5, 2, 3, 4])


class Verdicts(NamedTuple):
    """A row for each time that a pair was proposed."""

    terms: Floats  # (rows, NAMES)
    pairwatch: Floats  # zero for physics alone
    case: Ints  # equal for the rows of one labeled case, or of one other pair
    kind: Ints
    pair: Ints  # equal for the rows of one pair of the real catalog after its warm-up; else -1

    def where(self, chosen: Bools) -> "Verdicts":
        return Verdicts(*(column[chosen] for column in self))

    def log_odds(self, balance: Balance) -> Floats:
        return self.pairwatch + self.terms @ [balance.weights[name] for name in NAMES]


def peaks(values: Floats, keys: Ints) -> Floats:
    """The highest value for each key, highest first."""
    order = np.argsort(-values)
    return np.sort(values[order][np.unique(keys[order], return_index=True)[1]])[::-1]


def fitted(verdicts: Verdicts, catalog_weeks: float) -> Balance:
    """The weights come from the labels. The thresholds come from how many pairs pass them, whatever their labels."""
    known = verdicts.where(verdicts.kind != UNLABELED)
    _, first, case = np.unique(known.case, return_index=True, return_inverse=True)
    sign, importance = np.where(known.kind[first] == OTHER, -1, 1), IMPORTANCE[known.kind[first]]

    def loss(values: Floats) -> tuple[float, Floats]:
        gain, middle, weights = values[0], values[1], values[2:]
        shares = np.exp(SHARPNESS * (known.pairwatch + known.terms @ weights))
        totals = np.bincount(case, shares)
        beyond = np.log(totals) / SHARPNESS - middle
        slopes = -importance * sign * expit(-sign * gain * beyond)
        by_weight = gain * (slopes[case] * shares / totals[case]) @ known.terms + 2 * PULL_TO_ONE * (weights - 1)
        total = importance @ np.logaddexp(0, -sign * gain * beyond) + PULL_TO_ONE * np.sum((weights - 1) ** 2)
        return total, np.array([slopes @ beyond, -gain * slopes.sum(), *by_weight])

    bounds = [(0.1, 5), (-5, 10), *[(0, 4)] * len(NAMES)]
    best = minimize(loss, np.ones(2 + len(NAMES)), jac=True, bounds=bounds).x
    balance = Balance(dict(zip(NAMES, best[2:].round(1).tolist(), strict=True)), 0, 0)
    real = verdicts.where(verdicts.pair >= 0)
    passed = peaks(real.log_odds(balance), real.pair)[(CALIBRATED_PER_WEEK * catalog_weeks).astype(int)]
    slope, at_one_a_week = np.polyfit(-np.log(CALIBRATED_PER_WEEK), passed, 1).round(2).tolist()
    return balance._replace(at_one_a_week=at_one_a_week, slope=slope)
