"""Trains PairWatch on normal windows, and calibrates its score on pairs that it has not seen."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from monitor.arrays import Floats, State
from monitor.models.pair_channels import PLANE_ANGLE_DEG, RANGE_KM, RANGE_RATE_M_PER_S, SPEED_M_PER_S, Channels
from monitor.models.pair_scorer import NETWORK_PREFIX, PairScorer
from monitor.models.pairwatch import PairWatch
from schemas.errors import UserError
from schemas.settings.training import TrainingSettings
from stream.training.encounters import Sample

BATCH = 8
LEARNING_RATE = 1e-3
CALIBRATION_SHARE = 0.25
QUANTILES = 501
FEWEST_PAIRS = 20
RATE_COLUMNS = (RANGE_RATE_M_PER_S, SPEED_M_PER_S, PLANE_ANGLE_DEG)


def fitted_channels(kinematics: Floats, compressed: bool) -> Channels:  # (windows, hours, 4)
    columns = (RANGE_KM, *RATE_COLUMNS) if compressed else RATE_COLUMNS
    values = Channels(columns, compressed, np.zeros(1), np.ones(1))(kinematics).astype(np.float64)
    return Channels(columns, compressed, values.mean(axis=(0, 1)), values.std(axis=(0, 1)) + 1e-6)


def fit(network: nn.Module, loss: Callable[[Tensor], Tensor], windows: Tensor, epochs: int) -> None:
    """Adam, with a rate that falls to zero, so that the last few batches do not decide the result."""
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(windows)).split(BATCH)]
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    for batch in tqdm(batches, "Training on pairs", unit="batch", disable=None, leave=False):
        optimizer.zero_grad()
        loss(windows[batch]).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()


def split_by_pair(samples: Sequence[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """The second part holds about `share` of the pairs, and no pair is in both."""
    pairs = list(dict.fromkeys(sample.pair for sample in samples))
    held_out = set(pairs[:: round(1 / share)])
    return [s for s in samples if s.pair not in held_out], [s for s in samples if s.pair in held_out]


def train_pairwatch(samples: Sequence[Sample], settings: TrainingSettings) -> State:
    if (pairs := len({sample.pair for sample in samples})) < FEWEST_PAIRS:
        raise UserError(
            f"PairWatch needs at least {FEWEST_PAIRS} pairs to learn from, and found {pairs} ({settings.pairs}). "
            "Give a few weeks of the whole catalog, or keep the present PairWatch with --only anchor-ae."
        )
    training, calibration = split_by_pair(samples, CALIBRATION_SHARE)
    kinematics = np.array([sample.window.kinematics for sample in training])
    channels = fitted_channels(kinematics, settings.channels == "compressed")
    torch.set_num_threads(1)  # sums differ with the number of threads
    torch.manual_seed(settings.seed)
    network = PairWatch(len(channels.columns))
    fit(network, network.loss, torch.from_numpy(channels(kinematics)), settings.pair_epochs)

    weights = {
        "pairwatch.columns": np.array(channels.columns),
        "pairwatch.compressed": np.array(channels.compressed),
        "pairwatch.mean": channels.mean,
        "pairwatch.deviation": channels.deviation,
        **{NETWORK_PREFIX + name: tensor.numpy() for name, tensor in network.state_dict().items()},
    }
    scorer = PairScorer(weights)
    raw_scores = [scorer.raw_score(sample.window) for sample in calibration]
    return {**weights, "pairwatch.quantiles": np.quantile(raw_scores, np.linspace(0, 1, QUANTILES))}
