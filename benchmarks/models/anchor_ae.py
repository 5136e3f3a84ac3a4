"""The Anchor AE by its paper's recipe beside two baselines, and as shipped beside simpler scores."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import IsolationForest
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.maneuvers import logged_burns, replayed
from benchmarks.support import data_option
from monitor.arrays import Bools, Floats, Records
from monitor.models.anchor_network import BATCH, NEIGHBORS, NETWORK, PARAMETERS, reconstruct
from monitor.orbits.mean import regime_of
from monitor.orbits.propagation import orbits_from_sets
from schemas.elsets import ORBIT_FIELDS, ElementSets
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.training.anchor_ae import fitted_network
from stream.weights import load_weights

TRAINING_DAYS, TEST_DAYS = 4 * 365, 183
EPOCHS, THRESHOLD_SIGMAS = 150, 1.5
SHOWN_WITHIN_DAYS = 3  # a burn should show in the sets of this long after it
UNSETTLED_DAYS = (1, 6)  # before and after a burn; only sets outside count as quiet
FALSE_SHARES = (0.005, 0.015, 0.03)


def autoencoder_flags(elements: Floats, training: Bools, anchored: bool) -> Bools:
    network = fitted_network(elements[training].astype(np.float32), EPOCHS, np.random.default_rng(0), anchored)[0]
    errors = (reconstruct(network, elements)[0] - elements) ** 2
    return (errors > errors[training].mean(axis=0) + THRESHOLD_SIGMAS * errors[training].std(axis=0)).any(axis=1)


def forest_flags(elements: Floats, training: Bools) -> Bools:
    return IsolationForest(random_state=0).fit(elements[training]).predict(elements) < 0


def interquartile_outliers(elements: Floats, training: Bools) -> Bools:
    low, high = np.quantile(elements[training], [0.25, 0.75], axis=0)
    return ((elements < low - 1.5 * (high - low)) | (elements > high + 1.5 * (high - low))).any(axis=1)


DETECTORS: dict[str, Callable[[Floats, Bools], Bools]] = {
    "Anchor AE": partial(autoencoder_flags, anchored=True),
    "Plain autoencoder": partial(autoencoder_flags, anchored=False),
    "Isolation Forest": forest_flags,
    "Interquartile outliers": interquartile_outliers,
}


def papers_recipe(sets: ElementSets) -> None:
    flags, in_training = defaultdict(list), []
    for norad_id in np.unique(sets["norad_id"]):
        own = sets[sets["norad_id"] == norad_id]
        days = (own["epoch_us"] - own["epoch_us"].min()) / US_PER_DAY
        split_day = min(TRAINING_DAYS, days.max() - TEST_DAYS)
        own, training = own[days < split_day + TEST_DAYS], days[days < split_day + TEST_DAYS] < split_day
        elements = np.column_stack([own[name] for name in ORBIT_FIELDS[:6]])
        elements = (elements - elements[training].mean(axis=0)) / elements[training].std(axis=0)
        in_training.append(training)
        for name, detector in DETECTORS.items():
            flags[name].append(detector(elements, training))

    training, outliers = np.concatenate(in_training), np.concatenate(flags["Interquartile outliers"])
    print(f"{'The recipe of the paper':<26}{'training years':>20}{'next six months':>20}")
    print(f"{'':<26}" + f"{'flagged':>12}{'F1':>8}" * 2)
    for name, parts in flags.items():
        flagged = np.concatenate(parts)
        cells = (f"{flagged[p].mean():12.0%}{f1_score(outliers[p], flagged[p]):8.2f}" for p in (training, ~training))
        print(f"{name:<26}{''.join(cells)}")


def latent_distances(sets: ElementSets, outcomes: Records) -> Floats:
    """Of one object's sets: the mean distance to the three nearest latents among its last batch of normal sets."""
    first, networks = orbits_from_sets(sets[:1])[0], np.zeros(1, NETWORK)
    regime = regime_of(first["sma_km"], first["eccentricity"])
    networks["parameters"][0, :PARAMETERS] = load_weights()["anchor.parameters"][regime]
    latents = reconstruct(networks[0], outcomes["scaled"])[1]
    normal = np.flatnonzero((outcomes["burn_news"] == 0) & (outcomes["anomalous"] == 0))
    before = np.searchsorted(normal, np.arange(len(sets)))[:, None] - 1 - np.arange(BATCH)
    distances = np.linalg.norm(latents[normal[np.maximum(before, 0)]] - latents[:, None], axis=-1)
    return np.sort(distances, axis=1)[:, :NEIGHBORS].mean(axis=1)


def as_shipped(sets: ElementSets, labels: Path) -> None:
    outcomes = replayed(sets).outcomes
    sets, outcomes = sets[outcomes["scored"]], outcomes[outcomes["scored"]]
    days, quiet, after_burns, distances = (
        sets["epoch_us"] / US_PER_DAY,
        np.ones(len(sets), bool),
        [],
        np.zeros(len(sets)),
    )
    for norad_id, burns in logged_burns(labels).items():
        own = sets["norad_id"] == norad_id
        distances[own] = latent_distances(sets[own], outcomes[own])
        for burn in burns:
            quiet &= ~(own & (days > burn.day - UNSETTLED_DAYS[0]) & (days < burn.day + UNSETTLED_DAYS[1]))
            if len(after := np.flatnonzero(own & (days > burn.day) & (days < burn.day + SHOWN_WITHIN_DAYS))):
                after_burns.append(after)

    errors = outcomes["error_sigmas"].max(axis=1)
    scores = {
        "Anchor AE error": errors,
        "Latent distance": distances,
        "Either": np.maximum(*(x / np.quantile(x[quiet], 1 - FALSE_SHARES[1]) for x in (errors, distances))),
        "Largest scaled residual": np.abs(outcomes["scaled"]).max(axis=1),
    }
    print(
        f"\n{'As shipped':<26}{'':>8}  {len(after_burns)} logged burns found, when this share of quiet sets is flagged"
    )
    print(f"{'':<26}{'AUROC':>8}" + "".join(f"{share:8.1%}" for share in FALSE_SHARES))
    for name, score in scores.items():
        at_burns = np.array([score[after].max() for after in after_burns])
        auroc = roc_auc_score([1] * len(at_burns) + [0] * quiet.sum(), np.append(at_burns, score[quiet]))
        found = (np.mean(at_burns > np.quantile(score[quiet], 1 - share)) for share in FALSE_SHARES)
        print(f"{name:<26}{auroc:8.3f}" + "".join(f"{share:8.0%}" for share in found))
    flagged = outcomes["anomalous"] != 0
    found_share = np.mean([flagged[after].any() for after in after_burns])
    print(f"The verdict flags {flagged[quiet].mean():.1%} of quiet sets and {found_share:.0%} of the burns.")


@click.command()
@data_option
def main(data: Path) -> None:
    sets = load_sets(sorted((data / "maneuvers").glob("*.tle")))
    papers_recipe(sets)
    as_shipped(sets, data / "maneuvers" / "labels.csv")


if __name__ == "__main__":
    main()
