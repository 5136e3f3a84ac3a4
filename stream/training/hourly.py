"""Trains PairWatch in its paper's hourly form, and calibrates its score on natural pairs that it has not seen."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from monitor.arrays import Floats, State
from monitor.models.hourly_channels import (
    PLANE_ANGLE_DEG,
    RANGE_RATE_M_PER_S,
    RESOLUTION,
    SPEED_M_PER_S,
    WINDOW_HOURS,
    Channels,
)
from monitor.models.pair_scorer import NETWORK_PREFIX, HourlyScorer
from monitor.models.pairwatch import PairWatch, Shape
from schemas.settings.training import TrainingSettings
from stream.training.encounters import Sample
from stream.weights.files import completed

BATCH = 8
LEARNING_RATE = 1e-3
DISCREPANCY_WEIGHT = 3.0
APPROACHES_IN_BATCH = 4
APPROACH_WEIGHT = 0.5
MOST_SHRINKING = 10.0
CALIBRATION_SHARE = 0.25
QUANTILES = 501
PAPER_COLUMNS = (RANGE_RATE_M_PER_S, SPEED_M_PER_S, PLANE_ANGLE_DEG)


def stacked_kinematics(samples: Sequence[Sample]) -> Floats:  # (samples, hours, 5)
    return np.array([sample.window.kinematics for sample in samples])


def fitted_channels(samples: Sequence[Sample], compressed: bool) -> Channels:
    columns = tuple(range(len(RESOLUTION))) if compressed else PAPER_COLUMNS
    values = Channels(columns, compressed, np.zeros(1), np.ones(1))(stacked_kinematics(samples)).astype(np.float64)
    return Channels(columns, compressed, values.mean(axis=(0, 1)), values.std(axis=(0, 1)) + 1e-6)


def split_by_pair(samples: Sequence[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """The second part holds about `share` of the pairs, and no pair is in both."""
    pairs = list(dict.fromkeys(sample.pair for sample in samples))
    held_out = set(pairs[:: round(1 / share)])
    return [s for s in samples if s.pair not in held_out], [s for s in samples if s.pair in held_out]


def fit(network: nn.Module, loss: Callable[[list[Sample]], Tensor], samples: Sequence[Sample], epochs: int) -> None:
    """Adam, with a rate that falls to zero, so that the last few batches do not decide the result."""
    batches = [batch.tolist() for _ in range(epochs) for batch in torch.randperm(len(samples)).split(BATCH)]
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    for batch in tqdm(batches, "Training on pairs", unit="batch", disable=None, leave=False):
        optimizer.zero_grad()
        loss([samples[index] for index in batch]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()


def _loss(network: PairWatch, channels: Channels, natural: list[Sample], approaches: Sequence[Sample]) -> Tensor:
    drawn = [approaches[int(i)] for i in torch.randint(len(approaches), (APPROACHES_IN_BATCH,))] if approaches else []
    kinematics = stacked_kinematics(natural + drawn)
    if drawn:
        # Relative motion is linear, so a shrunken window is of the same kind: it keeps size from deciding the score.
        kinematics /= MOST_SHRINKING ** torch.rand(len(kinematics), 1, 1).square().numpy()
    known = np.array([sample.window.known for sample in natural + drawn])
    scores, error, discrepancy, _ = network(torch.from_numpy(channels(kinematics)), torch.from_numpy(known))
    if not drawn:
        return error.mean() / len(channels.columns) + DISCREPANCY_WEIGHT * discrepancy.mean()
    # The likelihood of the labels, taking exp(-score) as the chance that a window is natural.
    missed = -torch.log(1e-6 - torch.expm1(-scores[len(natural) :]))
    return scores[: len(natural)].mean() + APPROACH_WEIGHT * missed.mean() + DISCREPANCY_WEIGHT * discrepancy.mean()


def train_hourly(
    natural: Sequence[Sample], approaches: Sequence[Sample], settings: TrainingSettings, geometric: bool = True
) -> State:
    training, calibration = split_by_pair(natural, CALIBRATION_SHARE)
    channels = fitted_channels(training, settings.channels == "compressed")
    torch.set_num_threads(1)  # sums differ with the number of threads
    torch.manual_seed(settings.seed)
    network = PairWatch(Shape(WINDOW_HOURS, len(channels.columns)), geometric)
    fit(network, lambda batch: _loss(network, channels, batch, approaches), training, settings.pair_epochs)

    weights = {
        "pairwatch.columns": np.array(channels.columns),
        "pairwatch.compressed": np.array(channels.compressed),
        "pairwatch.mean": channels.mean,
        "pairwatch.deviation": channels.deviation,
        **{NETWORK_PREFIX + name: tensor.numpy() for name, tensor in network.state_dict().items()},
    }
    raw_scores = HourlyScorer(completed(weights)).raw_scores(sample.window for sample in calibration)
    return {**weights, "pairwatch.quantiles": np.quantile(raw_scores, np.linspace(0, 1, QUANTILES))}
