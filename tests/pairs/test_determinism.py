"""On a sky with many pairs. Restarts and shards on the demo's sky are in the core's tests."""

from itertools import pairwise

import numpy as np
import pytest

from monitor.shards import SHARD_COUNT
from schemas.elsets import arrival_bounds, in_arrival_order
from stream.simulation.catalog import catalog_craft
from stream.simulation.injection import inject_rendezvous
from stream.simulation.sky import Sky
from tests.core.test_determinism import restarted
from tests.pairs.scenes import loud, pair_messages, with_sets_of
from tests.scenes import new_monitor


@pytest.fixture(scope="module")
def sets():
    catalog = Sky(catalog_craft(200, seed=4), seed=4).sets(32)
    catalog = with_sets_of(with_sets_of(catalog, 100_050, 100_120, 5, 20), 100_190, 100_120, 9, 32)
    return in_arrival_order(np.concatenate([catalog, inject_rendezvous(catalog, 6, seed=4).sets]))


@pytest.fixture(scope="module")
def whole(sets):
    told = pair_messages(sets)
    assert len(loud(told)) >= 6 and {"docking", "separation", "approach"} <= {data["kind"] for data in told}
    return told


def test_shuffled_catalog_numbers_change_no_kind_severity_or_time(sets, whole):
    numbers, places = np.unique(sets["norad_id"], return_inverse=True)
    shuffled = sets.copy()
    shuffled["norad_id"] = np.random.default_rng(0).permutation(numbers)[places]

    def gist(told):
        fields = ("day", "kind", "severity", "state", "start_time")
        return sorted((*map(data.get, fields), sorted(named["name"] for named in data["objects"])) for data in told)

    assert gist(pair_messages(in_arrival_order(shuffled))) == gist(whole)


def test_the_first_part_of_a_history_gives_the_first_part_of_its_events(sets, whole):
    bounds = arrival_bounds(sets)
    first = pair_messages(sets[: bounds[len(bounds) * 3 // 4]])

    assert 0 < len(first) < len(whole)
    assert first == whole[: len(first)]


def test_restarts_and_taking_scores_change_no_event(sets, whole):
    monitor, told = new_monitor(), []
    for start, end in pairwise([*arrival_bounds(sets)[::37], len(sets)]):
        told += pair_messages(sets[start:end], monitor)
        monitor.take_scores()
        monitor = restarted(monitor)

    assert told == whole


def test_scores_are_the_same_after_a_restart_and_on_any_shard(sets):
    half, whole, part = sets[: arrival_bounds(sets)[150]], new_monitor(), new_monitor(range(5))
    whole.process(half, "simulated"), part.process(half, "simulated")
    again, scores = restarted(whole).take_scores(), whole.take_scores()

    assert any(score.message.get("pairwatch_score") for score in scores)
    assert sorted(again, key=repr) == sorted(scores, key=repr)
    assert all(score in scores for score in part.take_scores())


def test_shards_give_the_events_of_one_and_agree_on_what_they_share(sets, whole):
    monitors = [new_monitor(range(first, SHARD_COUNT, 2)) for first in range(2)]
    parts = [pair_messages(sets, monitor) for monitor in monitors]

    assert all(parts)
    assert sorted(parts[0] + parts[1], key=lambda data: (data["day"], data["subject"])) == whole
    first, second = (monitor.pairs.near.snapshot() for monitor in monitors)
    assert all(first[name].tobytes() == second[name].tobytes() for name in first)
