"""PairWatch (Kwon and Yoon, section 2.3): a transformer that reconstructs a pair's window, with a geometric prior."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from monitor.models.association import (
    HEADS,
    LAYERS,
    MODEL_SIZE,
    NARROWEST_BANDWIDTH,
    WORKSPACE,
    attend,
    attend_backward,
)
from monitor.models.pair_channels import WINDOW_HOURS

INITIAL_SIGMA_HOURS = 100.0  # a narrow prior would start so far from the attention that reconstruction goes unlearned


def _per_window(kernel: Any, inputs: tuple[Tensor, ...], outputs: tuple[Tensor, ...]) -> None:
    work = np.empty(1, WORKSPACE)[0]
    for arrays in zip(*(tensor.detach().contiguous().numpy() for tensor in (*inputs, *outputs)), strict=True):
        kernel(work, *arrays)


class _Association(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, projected: Tensor, geometry: Tensor, sharpness: Tensor) -> tuple[Tensor, Tensor]:
        context.save_for_backward(projected, geometry, sharpness)
        mixed = torch.empty(len(projected), WINDOW_HOURS, MODEL_SIZE)
        discrepancy = torch.empty(len(projected), HEADS, WINDOW_HOURS)
        _per_window(attend, (projected, geometry, sharpness), (mixed, discrepancy))
        return mixed, discrepancy

    @staticmethod
    def backward(context: Any, *slopes: Tensor) -> tuple[Tensor, None, Tensor]:
        projected, _, sharpness = inputs = context.saved_tensors
        projected_slope, sharpness_slope = torch.zeros(projected.shape), torch.empty(sharpness.shape)
        _per_window(attend_backward, (*inputs, *slopes), (projected_slope, sharpness_slope))
        return projected_slope, None, sharpness_slope


class _Layer(nn.Module):
    def __init__(self, channels: int, geometric: bool) -> None:
        super().__init__()
        self.project = nn.Linear(MODEL_SIZE, 3 * MODEL_SIZE)
        self.merge = nn.Linear(MODEL_SIZE, MODEL_SIZE)
        self.sigma = nn.Linear(MODEL_SIZE, HEADS)
        self.beta = nn.Linear(2 * channels, HEADS)
        self.alpha = nn.Parameter(torch.full((HEADS,), 0.0 if geometric else -torch.inf), requires_grad=geometric)
        self.widen = nn.Linear(MODEL_SIZE, 4 * MODEL_SIZE)
        self.narrow = nn.Linear(4 * MODEL_SIZE, MODEL_SIZE)
        self.first_norm, self.second_norm = nn.LayerNorm(MODEL_SIZE), nn.LayerNorm(MODEL_SIZE)
        nn.init.constant_(self.sigma.bias, INITIAL_SIGMA_HOURS)

    def forward(self, hidden: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        bandwidths = torch.stack([self.sigma(hidden).mT, self.beta(geometry).mT], dim=1)
        gates = torch.stack([torch.ones(HEADS), self.alpha.sigmoid()])[..., None]
        sharpness = gates / functional.softplus(bandwidths).clamp(min=NARROWEST_BANDWIDTH).square()
        mixed, discrepancy = _Association.apply(self.project(hidden), geometry.mT, sharpness)
        hidden = self.first_norm(hidden + self.merge(mixed))
        return self.second_norm(hidden + self.narrow(functional.gelu(self.widen(hidden)))), discrepancy


class PairWatch(nn.Module):
    """The form that is trained. It reads (windows, WINDOW_HOURS, channels)."""

    def __init__(self, channels: int, geometric: bool = True) -> None:
        super().__init__()
        self.embed = nn.Linear(channels, MODEL_SIZE)
        self.positions = nn.Parameter(0.02 * torch.randn(WINDOW_HOURS, MODEL_SIZE))
        self.layers = nn.ModuleList(_Layer(channels, geometric) for _ in range(LAYERS))
        self.reconstruct = nn.Linear(MODEL_SIZE, channels)

    def forward(self, windows: Tensor) -> tuple[Tensor, Tensor]:
        """Each hour's squared error, and its discrepancy averaged over layers and heads."""
        geometry = torch.cat([windows, windows.abs()], dim=-1)
        hidden, discrepancies = self.embed(windows) + self.positions, []
        for layer in self.layers:
            hidden, discrepancy = layer(hidden, geometry)
            discrepancies.append(discrepancy)
        return (self.reconstruct(hidden) - windows).square().sum(-1), torch.cat(discrepancies, dim=1).mean(1)


def window_scores(error: Tensor, discrepancy: Tensor, known: Tensor) -> Tensor:
    """The error, weighted toward the known hours at which attention follows the prior."""
    return (torch.where(known, -discrepancy, -torch.inf).softmax(-1) * error).sum(-1)
