"""Threads and a GPU give the scores that one window a call does."""

from functools import partial

import numpy as np
import pytest
import torch

from monitor.models.pair_channels import pair_window
from monitor.models.pair_scorer import BATCH_WINDOWS, PairScorer
from schemas.errors import UserError
from schemas.settings.training import TrainingSettings
from stream.devices.gpu import TorchPairWatch
from stream.devices.pool import open_device
from stream.simulation.craft import START_DAY
from stream.simulation.motion import new_orbits
from stream.training.encounters import Sample
from stream.training.pairwatch import train_pairwatch
from stream.weights import load_weights, weights_hash

SCORER = PairScorer(load_weights())
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def windows():
    """More batches than a device holds at once, the last of them not full."""
    count, random = 5 * BATCH_WINDOWS + 3, np.random.default_rng(0)
    orbits = new_orbits(
        count + 1,
        START_DAY,
        700 + random.normal(0, 0.02, count + 1),
        inclination_rad=1.2,
        eccentricity=1e-3,
        mean_anomaly_rad=random.normal(1, 0.003, count + 1),
    )
    return [pair_window(orbits[[row]], orbits[[row + 1]], START_DAY + 14 - row / 20) for row in range(count)]


def through_torch(name, parameters, batches):
    return [TorchPairWatch(name, parameters)(*batch) for batch in batches]


def test_threads_give_each_window_its_own_score_exactly(windows):
    with_gaps = [None, *windows[:40], None, *windows[40:], None]
    expected = [SCORER.score(window) for window in with_gaps]

    assert len(set(expected)) > 100
    assert SCORER.scores(iter(with_gaps), open_device("cpu")).tolist() == expected
    assert SCORER.scores([None], open_device("cpu")).tolist() == [0]


@pytest.mark.parametrize("name", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_pytorch_gives_the_same_scores_whatever_shares_the_call(windows, name):
    device = partial(through_torch, name) if name == "cpu" else open_device(name)
    found = SCORER.raw_scores(windows[:35], device)

    np.testing.assert_allclose(found, SCORER.raw_scores(windows[:35]), rtol=1e-3)
    assert SCORER.raw_scores(windows[34:29:-1], device).tolist() == found[34:29:-1].tolist()


@needs_gpu
def test_a_gpu_trains_nearly_the_weights_that_the_cpu_does_and_the_same_each_time(windows):
    natural = [Sample((row, row + 1), window) for row, window in enumerate(windows)]
    on_cpu, on_gpu, again = (
        train_pairwatch(natural[10:], natural[:10], TrainingSettings(pair_epochs=1), device=name)
        for name in ("cpu", "cuda", "cuda")
    )

    np.testing.assert_allclose(on_gpu["pairwatch.quantiles"], on_cpu["pairwatch.quantiles"], rtol=0.01)
    assert weights_hash(on_gpu) == weights_hash(again)


def test_a_missing_gpu_is_named():
    with pytest.raises(UserError, match=r"names cuda:99.*set device=cpu"):
        open_device("cuda:99")
