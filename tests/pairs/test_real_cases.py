from stream.files.history import load_sets
from tests.pairs.scenes import pair_messages, steps


def test_a_real_rendezvous_is_told_from_a_cold_start(shared_data):
    told = pair_messages(load_sets([shared_data / "cosmos-2612-iceye-x36.tle"]))

    assert steps(told) == [
        ("opened", "warning", "approach"),
        ("updated", "warning", "hold"),
        ("closed", "warning", "departure"),
    ]
    assert told[0]["end_time"] < "2026-10-16"
    assert (told[0]["subject"], told[0]["mover_norad_id"]) == ("59103-68762", 68762)
    assert told[-1]["closest_past"]["range_km"]["value"] < 1
