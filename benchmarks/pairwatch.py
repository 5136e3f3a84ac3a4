"""PairWatch and its rivals in the paper's manner: AUROC by source and the separation gap, with bootstrap intervals."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks import pair_baselines
from benchmarks.pair_baselines import Detector
from benchmarks.support import data_option
from monitor.arrays import Floats, Ints, State
from monitor.models.pair_channels import RANGE_KM
from monitor.models.pair_scorer import PairScorer
from schemas.settings.training import TrainingSettings
from stream.files.history import load_sets
from stream.reports.wording import day_of
from stream.training.approaches import approach_samples
from stream.training.encounters import Sample, natural_samples
from stream.training.left_out import read_left_out
from stream.training.pairwatch import CALIBRATION_SHARE, split_by_pair, train_pairwatch
from stream.training.past import Past
from stream.weights import load_weights

AFTER_CLOSEST_DAYS = 2
FORMATION_STEP_DAYS = 14
APPROACHES, TEST_APPROACHES = 200, 60
NEIGHBOR_WINDOWS, NEIGHBOR_DAYS = 1600, 8
RESAMPLES = 1000
NEGATIVES = ("encounters", "neighbors", "formations")

Sources = dict[str, list[Sample]]


def windows_of(past: Past, pair: tuple[int, int], days: Floats) -> list[Sample]:
    return [Sample(pair, window) for day in days if (window := past.pair_window(*pair, day))]


def after_closest(daily: list[Sample]) -> Sample:
    closest = np.argmin([sample.window.kinematics[-24:, RANGE_KM].min() for sample in daily])
    return daily[min(closest + AFTER_CLOSEST_DAYS, len(daily) - 1)]


def labeled_sources(past: Past, data: Path) -> Sources:
    later = Past(load_sets([data / "cosmos-2612-iceye-x36.tle"]))
    cases = [windows_of(later, tuple(later.norad_ids), np.arange(later.first_day + 1, later.last_day))]
    formations = []
    for row in csv.DictReader((data / "catalog-cases.csv").read_text().splitlines()):
        if row["other_norad_id"]:
            pair = int(row["norad_id"]), int(row["other_norad_id"])
            days = np.arange(day_of(row["from"] + "T00:00Z"), day_of(row["to"] + "T00:00Z")) + 1
            if row["expect"] == "warning":
                cases.append(windows_of(past, pair, days))
            elif row["expect"] == "quiet":
                formations += windows_of(past, pair, days[FORMATION_STEP_DAYS::FORMATION_STEP_DAYS])
    return {
        "real, after the closest approach": [after_closest(daily) for daily in cases],
        "real, every day": [sample for daily in cases for sample in daily],
        "formations": formations,
    }


def pairwatch(weights: State) -> Detector:
    scorer = PairScorer(weights)
    return lambda samples: scorer.raw_scores(sample.window for sample in samples)


def detectors(
    natural: list[Sample], neighbors: list[Sample], approaches: list[Sample]
) -> Iterator[tuple[str, Detector]]:
    short, training = TrainingSettings(pair_epochs=1), split_by_pair(natural, CALIBRATION_SHARE)[0]
    yield "PairWatch, as shipped", pairwatch(load_weights())
    yield "  one epoch", pairwatch(train_pairwatch(natural, approaches, short))
    yield "  one epoch, no geometric prior", pairwatch(train_pairwatch(natural, approaches, short, geometric=False))
    yield "  one epoch, no simulated approaches", pairwatch(train_pairwatch(natural, [], short))
    yield (
        "  the paper's channels and loss, on neighbors",
        pairwatch(train_pairwatch(neighbors, [], TrainingSettings(channels="paper", pair_epochs=2))),
    )
    yield "LSTM predictor", pair_baselines.lstm_predictor(training, epochs=2)
    yield "One-class SVM", pair_baselines.one_class_svm(training)
    yield "Minimum range", pair_baselines.minimum_range
    yield "Mean relative speed", pair_baselines.mean_relative_speed
    yield "Range-rate swing", pair_baselines.range_rate_swing


def resamples(samples: Sequence[Sample], random: np.random.Generator) -> Ints:  # (1 + RESAMPLES, samples)
    """How often each window is drawn; first, once each. Whole pairs are drawn, as a pair's windows overlap."""
    pairs, pair_of = np.unique([sample.pair for sample in samples], axis=0, return_inverse=True)
    counts = random.multinomial(len(pairs), np.full(len(pairs), 1 / len(pairs)), RESAMPLES)
    return np.vstack([np.ones(len(pairs), int), counts])[:, pair_of]


def aurocs(positive: Floats, negative: Floats, positive_counts: Ints, negative_counts: Ints) -> Floats:
    wins = (np.sign(positive[:, None] - negative) + 1) / 2
    return (positive_counts @ wins * negative_counts).sum(1) / (positive_counts.sum(1) * negative_counts.sum(1))


def with_interval(values: Floats, sign: str = "") -> str:
    low, high = np.quantile(values[1:], [0.025, 0.975])
    return f"{values[0]:{sign}.2f} [{low:{sign}.2f}, {high:{sign}.2f}]".rjust(23)


def row(scores: dict[str, Floats], counts: dict[str, Ints], source: str) -> str:
    cells = [with_interval(aurocs(scores[source], scores[n], counts[source], counts[n])) for n in NEGATIVES]
    # The lowest positive less the highest negative, formations aside as in the paper, as shares of the encounters.
    lowest = np.where(counts[source], scores[source], np.inf).min(axis=1)
    highest = np.maximum(*(np.where(counts[n], scores[n], -np.inf).max(axis=1) for n in NEGATIVES[:2]))
    low_share, high_share = np.searchsorted(np.sort(scores["encounters"]), [lowest, highest]) / len(
        scores["encounters"]
    )
    return "".join(cells) + with_interval(low_share - high_share, "+")


@click.command()
@data_option
def main(data: Path) -> None:
    past, left_out = Past(load_sets([data / "catalog"])), read_left_out(data / "catalog-cases.csv")
    # The same draw as `orbwatch train`, so that the held-out pairs are unseen by the shipped network too.
    shipped = TrainingSettings()
    natural = list(
        natural_samples(past, "encounters", shipped.pair_windows, left_out, np.random.default_rng(shipped.seed))
    )
    random = np.random.default_rng(shipped.seed + 1)
    neighbors = list(natural_samples(past, "neighbors", NEIGHBOR_WINDOWS, left_out, random, NEIGHBOR_DAYS))
    approaches = list(approach_samples(past, APPROACHES, left_out, random))
    sources = {
        **labeled_sources(past, data),
        "simulated": list(approach_samples(past, TEST_APPROACHES, left_out, random)),
        "encounters": split_by_pair(natural, CALIBRATION_SHARE)[1],
        "neighbors": split_by_pair(neighbors, CALIBRATION_SHARE)[1],
    }
    counts = {source: resamples(samples, random) for source, samples in sources.items()}
    tables = defaultdict(list)
    for name, detector in detectors(natural, neighbors, approaches):
        scores = {source: detector(samples) for source, samples in sources.items()}
        for source in sources:
            if source not in NEGATIVES:
                tables[source].append(f"{name:<46}{row(scores, counts, source)}")

    headings = "".join(f"{f'{source} ({len(sources[source])})':>23}" for source in NEGATIVES)
    for source, rows in tables.items():
        print(f"{f'{source} ({len(sources[source])})':<46}{headings}{'separation gap':>23}", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
