"""Threads give the scores that one window a call does."""

import numpy as np
import pytest

from monitor.models.hourly_channels import pair_window
from monitor.models.pair_scorer import HELD_WINDOWS, HourlyScorer
from stream.simulation.craft import START_DAY
from stream.simulation.motion import new_orbits
from stream.weights import load_weights
from tests.models.test_weights import RELEASED_WEIGHTS

SCORER = HourlyScorer(load_weights(RELEASED_WEIGHTS))


@pytest.fixture(scope="module")
def windows():
    """More than are held at once."""
    count, random = HELD_WINDOWS + 3, np.random.default_rng(0)
    orbits = new_orbits(
        count + 1,
        START_DAY,
        700 + random.normal(0, 0.02, count + 1),
        inclination_rad=1.2,
        eccentricity=1e-3,
        mean_anomaly_rad=random.normal(1, 0.003, count + 1),
    )
    return [pair_window(orbits[[row]], orbits[[row + 1]], START_DAY + 14 - row / 40) for row in range(count)]


def test_threads_give_each_window_its_own_score_exactly(windows):
    expected = [SCORER.raw_scores([window]).item() for window in windows]

    assert len(set(expected)) > 100
    assert SCORER.raw_scores(iter(windows)).tolist() == expected
    assert np.isnan(SCORER.scores([None, windows[0], None])).tolist() == [True, False, True]
