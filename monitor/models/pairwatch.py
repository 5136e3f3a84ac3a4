"""PairWatch (Kwon and Yoon, section 2.3): a transformer that reconstructs a pair's window, with a geometric prior.

This is its one definition. `orbwatch train` fits it, and the monitor runs the graphs that are exported from it.
"""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADS, LAYERS = 4, 2
LONG_TOKENS = 128
NARROWEST_BANDWIDTH = 0.5
LOWEST_LOGIT = -60.0  # nothing to a float32 sum, and far from the slow subnormal numbers


class Shape(NamedTuple):
    tokens: int
    channels: int
    width: int = 64
    context: int = 0  # numbers about the pair as a whole. With any, the network has a verdict head.


def _sharpness(bandwidths: Tensor) -> Tensor:  # (windows, tokens, heads) -> (windows, heads, tokens, 1)
    return 1 / functional.softplus(bandwidths).clamp(min=NARROWEST_BANDWIDTH).square().mT[..., None]


def _distance_factors(points: Tensor) -> tuple[Tensor, Tensor]:  # (windows, tokens, n) -> (windows, tokens, n + 2)
    """Two matrices whose product holds the squared distances between the points."""
    points = points - points.mean(1, keepdim=True)  # which keeps rounding small
    squares = points.square().sum(-1, keepdim=True)
    ones = torch.ones_like(squares)
    return torch.cat([squares, ones, -2 * points], -1), torch.cat([ones, squares, points], -1)


def _attend(
    right: Tensor, queries: Tensor, keys: Tensor, values: Tensor, prior_queries: Tensor
) -> tuple[Tensor, Tensor]:
    """What each head gathers for each token, and how far its attention lies from its prior there."""
    series = (queries @ keys.mT).softmax(-1)
    prior = (prior_queries @ right.mT).clamp(min=LOWEST_LOGIT).softmax(-1)
    # The symmetric KL divergence is the sum of (prior - series) times the difference of their logits.
    shifted = (prior - series) @ torch.cat([right.expand(-1, keys.shape[1], -1, -1), keys], -1)
    return series @ values, (shifted * torch.cat([prior_queries, -queries], -1)).sum(-1)


class _Layer(nn.Module):
    def __init__(self, shape: Shape, geometric: bool) -> None:
        super().__init__()
        self.project = nn.Linear(shape.width, 3 * shape.width)
        self.merge = nn.Linear(shape.width, shape.width)
        self.sigma = nn.Linear(shape.width, HEADS)
        self.beta = nn.Linear(2 * shape.channels, HEADS)
        self.alpha = nn.Parameter(torch.full((HEADS,), 0.0 if geometric else -torch.inf), requires_grad=geometric)
        self.widen = nn.Linear(shape.width, 4 * shape.width)
        self.narrow = nn.Linear(4 * shape.width, shape.width)
        self.first_norm, self.second_norm = nn.LayerNorm(shape.width), nn.LayerNorm(shape.width)
        # A narrow prior would start so far from the attention that nothing else is learned.
        nn.init.constant_(self.sigma.bias, 0.3 * shape.tokens)

    def forward(self, hidden: Tensor, geometry: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        queries, keys, values = self.project(hidden).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        queries = queries / queries.shape[-1] ** 0.5  # (windows, heads, tokens, width of a head)
        in_time = _sharpness(self.sigma(hidden))
        in_geometry = self.alpha.sigmoid()[:, None, None] * _sharpness(self.beta(geometry))
        prior_queries = -torch.cat([in_time * left[..., :3], in_geometry * left[..., 3:]], -1)  # equation 1
        # A long window's attention fits the processor's cache only one head at a time.
        at_once = HEADS if hidden.shape[1] < LONG_TOKENS else 1
        parts = (part.split(at_once, 1) for part in (queries, keys, values, prior_queries))
        attended, divergence = (torch.cat(both, 1) for both in zip(*map(partial(_attend, right), *parts), strict=True))
        hidden = self.first_norm(hidden + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.second_norm(hidden + self.narrow(functional.gelu(self.widen(hidden)))), divergence.mean(1)


class Reading(NamedTuple):
    """Each field is (windows,)."""

    score: Tensor  # the paper's: the error, weighted toward the known tokens at which attention follows the prior
    error: Tensor
    discrepancy: Tensor
    log_odds: Tensor  # that the motion is steered; the score again if there is no verdict head


class PairWatch(nn.Module):
    def __init__(self, shape: Shape, geometric: bool = True) -> None:
        super().__init__()
        self.embed = nn.Linear(shape.channels, shape.width)
        self.positions = nn.Parameter(0.02 * torch.randn(shape.tokens, shape.width))
        self.layers = nn.ModuleList(_Layer(shape, geometric) for _ in range(LAYERS))
        self.reconstruct = nn.Linear(shape.width, shape.channels)
        if shape.context:
            self.embed_context = nn.Linear(shape.context, shape.width)
            self.thin = nn.Linear(shape.width, shape.width // 2)  # so that the head can read every token
            inputs = shape.tokens * (shape.width // 2) + 2 * shape.width + shape.channels + shape.context
            units = 3 * shape.width
            self.verdict = nn.Sequential(nn.Linear(inputs, units), nn.GELU(), nn.Linear(units, 1))

    def forward(
        self,
        windows: Tensor,  # (windows, tokens, channels)
        known: Tensor,  # (windows, tokens), true where a token is evidence
        context: Tensor | None = None,  # (windows, context)
    ) -> Reading:
        geometry = torch.cat([windows, windows.abs()], dim=-1)  # equation 2
        steps = torch.ones_like(windows[..., :1]).cumsum(1)
        factors = zip(_distance_factors(steps), _distance_factors(geometry), strict=True)
        left, right = (torch.cat(both, -1)[:, None] for both in factors)

        hidden, discrepancy = self.embed(windows) + self.positions, torch.zeros(())
        if context is not None:
            hidden = hidden + self.embed_context(context)[:, None]
        for layer in self.layers:
            hidden, of_layer = layer(hidden, geometry, left, right)
            discrepancy = discrepancy + of_layer / LAYERS
        error = (self.reconstruct(hidden) - windows).square().sum(-1)
        weights = torch.where(known, -discrepancy, -torch.inf).softmax(-1)
        log_odds = score = (weights * error).sum(-1)
        if context is not None:
            tokens, pooled = functional.gelu(self.thin(hidden)).flatten(1), (weights[:, None] @ hidden)[:, 0]
            log_odds = self.verdict(torch.cat([tokens, pooled, hidden[:, -1], windows[:, -1], context], -1))[:, 0]
        return Reading(score, error.mean(-1), discrepancy.mean(-1), log_odds)
