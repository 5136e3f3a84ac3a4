"""Work that is spread over threads gives what one thread does."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from monitor import cores
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.demo import demo_catalog
from tests.scenes import messages, new_monitor

PART_SIZES = (
    "catalog.tracks.PART_SETS",
    "engine.FEWEST_TO_TALLY_ASIDE",
    "models.pair_scorer.PART_WINDOWS",
    "pairs.search.neighborhood.PART_OBJECTS",
    "pairs.search.neighborhood.PART_PAIRS",
    "pairs.survey.PART_PAIRS",
    "rates.comparison.PART_OBJECTS",
    "rates.history.PART_OBJECTS",
)


@pytest.fixture
def helpers(monkeypatch):
    with ThreadPoolExecutor(3) as pool:
        monkeypatch.setattr(cores, "_pool", pool)
        yield


def outcome_of(sets):
    monitor = new_monitor()
    sent, scores = messages(monitor, sets), monitor.take_scores()
    return sent, scores, monitor.snapshot()["common"]


def test_small_parts_on_many_threads_give_the_same_messages_scores_and_state(monkeypatch, helpers):
    sets = demo_catalog(object_count=150).sets
    sets["known_us"] += -sets["known_us"] % US_PER_DAY  # so that an arrival has several sets of most objects
    sets = in_arrival_order(sets)
    with monkeypatch.context() as alone:
        alone.setattr(cores, "_pool", None)
        expected_messages, expected_scores, expected_state = outcome_of(sets)
    for name in PART_SIZES:
        monkeypatch.setattr(f"monitor.{name}", 3)
    sent, scores, state = outcome_of(sets)

    assert {"90005", "90001-90002"} <= {message["subject"] for message in sent}
    assert (sent, scores) == (expected_messages, expected_scores)
    for name in ("models/models", "tracks/sums", "tracks/burns", "pairs/nearest"):
        np.testing.assert_array_equal(state[name], expected_state[name])


def test_each_part_is_done_once_and_an_error_reaches_the_caller(helpers):
    assert cores.in_parts(range, 10, 4) == [range(4), range(4, 8), range(8, 10)]
    with pytest.raises(ZeroDivisionError):
        cores.in_parts(lambda start, end: 1 / start, 10, 4)
