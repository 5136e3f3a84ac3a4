"""The detectors that PairWatch is compared with. Each maps windows to scores, higher for more suspicious."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from torch import Tensor, nn

from monitor.arrays import Floats
from monitor.models.pair_channels import RANGE_KM, RANGE_RATE_M_PER_S, SPEED_M_PER_S
from stream.training.encounters import Sample
from stream.training.pairwatch import fit, fitted_channels, stacked_kinematics

Detector = Callable[[Sequence[Sample]], Floats]
LSTM_SIZE = 64


def minimum_range(samples: Sequence[Sample]) -> Floats:
    return -stacked_kinematics(samples)[..., RANGE_KM].min(axis=1)


def mean_relative_speed(samples: Sequence[Sample]) -> Floats:
    return -stacked_kinematics(samples)[..., SPEED_M_PER_S].mean(axis=1)


def range_rate_swing(samples: Sequence[Sample]) -> Floats:
    """The largest change from closing to receding."""
    rate = stacked_kinematics(samples)[..., RANGE_RATE_M_PER_S]
    return (rate - np.minimum.accumulate(rate, axis=1)).max(axis=1)


def one_class_svm(training: Sequence[Sample]) -> Detector:
    channels = fitted_channels(training, compressed=True)

    def described(samples: Sequence[Sample]) -> Floats:
        values = channels(stacked_kinematics(samples))
        largest_steps = np.abs(np.diff(values, axis=1)).max(axis=1)
        return np.hstack(
            [values.min(axis=1), values.max(axis=1), values.mean(axis=1), values.std(axis=1), largest_steps]
        )

    model = make_pipeline(StandardScaler(), OneClassSVM(nu=0.1)).fit(described(training))
    return lambda samples: -model.decision_function(described(samples))


def lstm_predictor(training: Sequence[Sample], epochs: int) -> Detector:
    """The error in predicting each hour from those before it."""
    channels = fitted_channels(training, compressed=True)
    torch.manual_seed(0)
    memory = nn.LSTM(len(channels.columns), LSTM_SIZE, batch_first=True)
    predict = nn.Linear(LSTM_SIZE, len(channels.columns))

    def errors(samples: Sequence[Sample]) -> Tensor:
        windows = torch.from_numpy(channels(stacked_kinematics(samples)))
        return (predict(memory(windows[:, :-1])[0]) - windows[:, 1:]).square().mean(dim=(1, 2))

    fit(nn.ModuleList([memory, predict]), lambda batch: errors(batch).mean(), training, epochs)
    return torch.no_grad()(lambda samples: errors(samples).numpy())
