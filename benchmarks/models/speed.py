"""Both models against their papers' equations in plain PyTorch, on one thread."""

import time
from collections.abc import Callable
from unittest.mock import patch

import numpy as np
import torch
from torch.nn.utils import vector_to_parameters

from monitor.catalog.records import OUTCOME
from monitor.models.anchor_ae import AnchorAEs
from monitor.models.anchor_network import BATCH, FEATURES, NETWORK, PARAMETERS, train
from monitor.models.course_channels import CHANNELS, CONTEXT
from monitor.models.hourly_channels import WINDOW_HOURS
from monitor.models.pair_scorer import VERDICT_PREFIX, Graph
from monitor.models.pairwatch import PairWatch, Shape
from monitor.pairs.course import POINTS
from stream.weights import load_weights
from tests.models.plain import plain_anchor_step, plain_autoencoder, plain_pairwatch_score

OBJECTS, PLAIN_OBJECTS = 10_000, 200
PAPERS_BATCH = 8
ROUNDS = 9


def cpu_seconds(*jobs: Callable[[], object]) -> list[float]:
    """The median of each. They take turns, so that a busy machine slows all alike; the first round warms up."""
    seconds = np.empty((ROUNDS + 1, len(jobs)))
    for index in np.ndindex(seconds.shape):
        start = time.process_time()
        jobs[index[1]]()
        seconds[index] = time.process_time() - start
    return np.median(seconds[1:], axis=0).tolist()


def show(what: str, unit: str, fast: float, plain: float, against: str) -> None:
    print(f"{what:<44}{fast:8.2f} {unit}{plain:10.1f} {unit}{plain / fast:8.1f}x  {against}")


def time_pairwatch() -> None:
    parameters = PairWatch(Shape(WINDOW_HOURS, 3)).state_dict()
    weights = load_weights() | {f"new.{name}": tensor.numpy() for name, tensor in parameters.items()}
    hourly, verdict = Graph("hourly-3", weights, "new."), Graph("verdict", weights, VERDICT_PREFIX)
    course = {"window": torch.rand(1, POINTS, CHANNELS).numpy(), "context": torch.rand(1, CONTEXT).numpy()}
    windows = torch.randn(PAPERS_BATCH, WINDOW_HOURS, 3).cumsum(1) / 10
    known = np.ones((1, WINDOW_HOURS), bool)

    def fast() -> np.ndarray:
        return hourly({"window": window[None].numpy(), "known": known} for window in windows)

    with torch.inference_mode():
        np.testing.assert_allclose(fast(), plain_pairwatch_score(parameters, windows), rtol=1e-4)
        seconds = cpu_seconds(
            fast,
            lambda: plain_pairwatch_score(parameters, windows),
            lambda: [plain_pairwatch_score(parameters, window[None]) for window in windows],
            lambda: verdict([course] * PAPERS_BATCH),
        )
    fast_ms, batched_ms, single_ms, verdict_ms = (1e3 * value / PAPERS_BATCH for value in seconds)
    show("PairWatch in its paper's form, a window", "ms", fast_ms, batched_ms, f"dense, in batches of {PAPERS_BATCH}")
    show("", "ms", fast_ms, single_ms, "dense, one window a call")
    print(f"{'PairWatch, a verdict':<44}{verdict_ms:8.2f} ms")


def time_anchor_ae() -> None:
    weights = load_weights()
    batches = (0.5 * torch.randn(OBJECTS, 1, BATCH, FEATURES)).clamp(-1, 1)
    by_feature = np.ascontiguousarray(batches.numpy().mT)
    networks = np.zeros(OBJECTS, NETWORK)
    networks["parameters"][:, :PARAMETERS] = weights["anchor.parameters"][0]
    plain = []
    for batch in batches[:PLAIN_OBJECTS, 0]:
        model = plain_autoencoder()
        vector_to_parameters(torch.tensor(weights["anchor.parameters"][0]), model.parameters())
        plain.append((model[:7], model[7:], torch.optim.Adam(model.parameters()), batch))

    models, outcomes = AnchorAEs(weights), np.zeros(OBJECTS * BATCH, OUTCOME)
    models.start(np.arange(OBJECTS), np.zeros(OBJECTS, int))
    outcomes["row"], outcomes["scored"] = np.arange(len(outcomes)) % OBJECTS, True
    outcomes["scaled"] = batches.reshape(-1, FEATURES)

    fast_s, plain_s, online_s = cpu_seconds(
        lambda: train(networks, by_feature),
        lambda: [plain_anchor_step(*arguments) for arguments in plain],
        lambda: models.score_and_learn(outcomes),
    )
    what = f"Anchor AE, a step of each of {OBJECTS:,} objects"
    show(what, "us", 1e6 * fast_s / OBJECTS, 1e6 * plain_s / PLAIN_OBJECTS, "one nn.Sequential at a time, default Adam")
    print(f"{'Anchor AE, a set scored and learned online':<44}{1e6 * online_s / len(outcomes):8.2f} us")


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print(f"{'CPU time':<44}{'orbwatch':>11}{'plain':>13}{'ratio':>9}")
    with patch("monitor.cores._pool", None):
        time_pairwatch()
    time_anchor_ae()


if __name__ == "__main__":
    main()
