"""Trains the Anchor AE that a new object of each regime starts from, and sets its threshold."""

import numpy as np

from monitor.arrays import Bools, Ints, Records, State
from monitor.engine import Monitor
from monitor.models.anchor_ae import AnchorAEs
from monitor.models.anchor_network import (
    BATCH,
    FEATURES,
    NETWORK,
    PARAMETERS,
    initial_parameters,
    reconstruct,
    train,
)
from monitor.models.hourly_channels import Float32s
from monitor.orbits.mean import REGIMES, regime_of
from monitor.orbits.propagation import orbits_from_sets
from schemas.errors import UserError
from schemas.settings.detection import DetectionSettings
from schemas.settings.pairs import PairSettings
from schemas.settings.training import TrainingSettings
from stream.training.past import Past

FEWEST_SETS = 1000  # a regime with fewer learns from all regimes
QUIET_SHARE = 0.1  # of its sets, at most, show a burn
LARGEST_NORMAL_SIGMAS = 4.0  # trained on wider samples, the network reconstructs small burns too
THRESHOLD_ROUNDS = 4  # the threshold decides what is learned, which moves the scores a little


def fitted_network(samples: Float32s, epochs: int, random: np.random.Generator, anchored: bool = True) -> Records:
    """(1,) of NETWORK, trained from scratch on (samples, FEATURES) in shuffled batches."""
    networks = np.zeros(1, NETWORK)
    networks["parameters"][0, :PARAMETERS] = initial_parameters(random)
    for _ in range(epochs):
        order = random.permutation(len(samples))[: len(samples) // BATCH * BATCH]
        train(networks, samples[order].reshape(1, -1, BATCH, FEATURES).mT, anchored)
    return networks


def sampled_outcomes(past: Past, weights: State, objects: int, random: np.random.Generator) -> tuple[Records, Ints]:
    """The scored sets of some objects of each regime, with a row for each object, and each row's regime."""
    orbits = orbits_from_sets(past.first_sets())
    regimes = np.array([regime_of(*shape) for shape in zip(orbits["sma_km"], orbits["eccentricity"], strict=True)])
    chosen = np.concatenate([random.permutation(past.norad_ids[regimes == r])[:objects] for r in range(len(REGIMES))])
    sets = past.sets[np.isin(past.sets["norad_id"], chosen)]
    outcomes = (
        Monitor(DetectionSettings(pairs=PairSettings(use_pairwatch=False)), weights).process(sets, "replay").outcomes
    )
    outcomes["row"] = np.searchsorted(past.norad_ids, sets["norad_id"])
    outcomes = outcomes[outcomes["scored"]]
    used, outcomes["row"] = np.unique(outcomes["row"], return_inverse=True)
    return outcomes, regimes[used]


def quiet_sets(outcomes: Records) -> Bools:
    """Those that show no burn, of objects that seldom burn."""
    rows, burned = outcomes["row"], outcomes["burn_news"] != 0
    return ~burned & (np.bincount(rows, burned) <= QUIET_SHARE * np.bincount(rows))[rows]


def train_anchor_ae(outcomes: Records, regimes: Ints, settings: TrainingSettings) -> State:
    quiet = quiet_sets(outcomes)
    if quiet.sum() < FEWEST_SETS:
        raise UserError(
            f"The Anchor AE needs {FEWEST_SETS:,} sets of objects that seldom burn, and found {quiet.sum():,}. "
            "Give a longer history or more objects."
        )
    by_regime = [quiet & (regimes[outcomes["row"]] == regime) for regime in range(len(REGIMES))]
    by_regime = [chosen if chosen.sum() >= FEWEST_SETS else quiet for chosen in by_regime]
    random = np.random.default_rng(settings.seed)
    parameters, variances = [], []
    for chosen in by_regime:
        samples = outcomes["scaled"][chosen]
        samples = samples[np.abs(samples).max(axis=1) < LARGEST_NORMAL_SIGMAS]
        network = fitted_network(samples, settings.anchor_epochs, random)[0]
        parameters.append(network["parameters"][:PARAMETERS])
        variances.append(np.square(reconstruct(network, samples)[0] - samples).mean(axis=0))

    thresholds = np.full(len(REGIMES), LARGEST_NORMAL_SIGMAS, np.float32)
    weights = {
        "anchor.parameters": np.array(parameters),
        "anchor.error_variance": np.array(variances),
        "anchor.threshold_sigmas": thresholds,
    }
    outcomes = outcomes.copy()
    for _ in range(THRESHOLD_ROUNDS):
        models = AnchorAEs(weights)
        models.start(np.arange(len(regimes)), regimes)
        models.score_and_learn(outcomes)
        largest = outcomes["error_sigmas"].max(axis=1)
        thresholds[:] = [np.quantile(largest[chosen], 1 - settings.anomalous_share) for chosen in by_regime]
    return weights
