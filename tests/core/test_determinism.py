from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.arrays import packed_json, unpacked_json
from monitor.engine import Monitor, NewerState
from monitor.shards import SHARD_COUNT, Shards
from schemas.elsets import arrival_bounds, in_arrival_order
from schemas.settings.detection import DetectionSettings
from stream.simulation.demo import demo_catalog
from stream.storage.snapshots import decode_state, encode_state
from tests.scenes import WEIGHTS, messages, new_monitor

SETS = demo_catalog(object_count=80).sets
BOUNDS = arrival_bounds(SETS).tolist()
THIRDS = [range(first, SHARD_COUNT, 3) for first in range(3)]


@pytest.fixture(scope="module")
def whole():
    events = messages(new_monitor(), SETS)
    assert {"orbwatch.object.v1", "orbwatch.pair.v1"} <= {event["type"] for event in events}
    return events


def by_id(events):
    return sorted(events, key=lambda event: event["id"])


def restarted(monitor, shards=range(SHARD_COUNT)):
    parts = {name: decode_state(encode_state(part)) for name, part in monitor.snapshot().items()}
    return Monitor.restore(parts, DetectionSettings(), WEIGHTS, Shards(frozenset(shards)))


def test_three_shards_give_exactly_the_events_and_scores_of_one(whole):
    monitors, single = [new_monitor(shards) for shards in THIRDS], new_monitor()
    parts = [messages(monitor, SETS) for monitor in monitors]
    single.process(SETS, "simulated")

    assert all(parts)
    assert by_id(event for part in parts for event in part) == by_id(whole)
    scores = [score for monitor in monitors for score in monitor.take_scores()]
    assert sorted(scores, key=repr) == sorted(single.take_scores(), key=repr)


@settings(max_examples=5)
@given(st.lists(st.sampled_from(BOUNDS), min_size=2, max_size=4))
def test_neither_the_grouping_of_calls_nor_a_restart_changes_an_event(whole, cuts):
    monitor, events = new_monitor(), []
    for start, end in pairwise([0, *sorted(cuts), len(SETS)]):
        events += messages(monitor, SETS[start:end])
        monitor = restarted(monitor)

    assert events == whole


def test_shards_can_be_dealt_out_anew_at_a_restart(whole):
    cut, monitor = BOUNDS[len(BOUNDS) * 4 // 5], new_monitor()
    events = messages(monitor, SETS[:cut])
    for shards in THIRDS:
        events += messages(restarted(monitor, shards), SETS[cut:])

    assert by_id(events) == by_id(whole)


def test_a_state_without_a_list_of_retired_objects_opens_whole(whole):
    cut, monitor = BOUNDS[len(BOUNDS) // 2], new_monitor()
    events, parts = messages(monitor, SETS[:cut]), monitor.snapshot()
    for name in parts.keys() - {"common"}:
        del parts[name]["scores/gone"]

    assert events + messages(Monitor.restore(parts, DetectionSettings(), WEIGHTS), SETS[cut:]) == whole


def test_history_that_overlaps_adds_nothing(whole):
    monitor = new_monitor()
    events = messages(monitor, SETS[: BOUNDS[220]]) + messages(monitor, SETS[BOUNDS[40] :])

    assert events == whole


def test_the_order_of_the_input_changes_no_arrival():
    twins = SETS[:200].copy()
    twins["bstar"] *= 2
    sets = np.concatenate([SETS, twins])

    assert in_arrival_order(np.random.default_rng(0).permutation(sets)).tobytes() == in_arrival_order(sets).tobytes()


def test_a_newer_state_is_refused():
    parts = new_monitor().snapshot()
    version, *rest = unpacked_json(parts["common"]["header"])
    parts["common"]["header"] = packed_json([version + 1, *rest])

    with pytest.raises(NewerState, match="Upgrade"):
        Monitor.restore(parts, DetectionSettings(), WEIGHTS)
