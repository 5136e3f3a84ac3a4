import numpy as np
import pytest

from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import PIECE_LETTERS, START_DAY, impulses
from tests.objects.scenes import BURN_DAY, FIRST, flown, of_kind
from tests.scenes import messages, new_monitor, object_stories, scattered, standing_maneuvers, warned


def parted(count, m_per_s, parent_m_per_s=0.0):
    """A parent, and pieces that fly with it unseen, are kicked off, and get their first sets three days later."""
    craft = scattered(count + 1, raan_rad=1.0, mean_anomaly_rad=1.0)
    craft["designator"] = [f"2024-400{letter}" for letter in PIECE_LETTERS[: count + 1]]
    kicks = np.random.default_rng(1).normal(0, m_per_s, (2, count + 1))
    kicks[:, 0] = parent_m_per_s, 0
    sets = flown(craft, impulses(craft["norad_id"], BURN_DAY, *kicks), days=42)
    return sets[(sets["norad_id"] == FIRST) | (sets["epoch_us"] > (BURN_DAY + 3) * US_PER_DAY)]


@pytest.mark.parametrize(
    ("fleet", "severity"), [({}, "info"), ({"protected": True}, "warning"), ({"watched": True}, "warning")]
)
def test_a_release_names_its_parent(fleet, severity):
    stories = of_kind(object_stories(parted(2, 1.5), fleets={"ours": {"norad_ids": [FIRST], **fleet}}), "release")

    assert [[data["state"] for data in story] for story in stories] == [["opened", "closed"]] * 2
    for first, _ in stories:
        assert (first["parent"]["norad_id"], first["activity"], first["severity"]) == (FIRST, "release", severity)
        assert first["parent"]["time"].startswith("2026-01-26") and first["fleets"] == ["ours"]


def test_a_release_still_names_its_parents_fleet_when_the_state_goes_live():
    sets, monitor = parted(1, 1.5), new_monitor(fleets={"ours": {"norad_ids": [FIRST], "protected": True}})
    is_history = sets["known_us"] < (BURN_DAY + 6) * US_PER_DAY
    messages(monitor, sets[is_history], "replay")

    repeated = next(m["data"] for m in messages(monitor, sets[~is_history], "live") if m["data"]["kind"] == "release")
    assert (repeated["state"], repeated["fleets"]) == ("updated", ["ours"])


def test_a_breakup_is_one_warning_on_the_parent_and_no_burn():
    stories = object_stories(parted(14, 40.0, parent_m_per_s=3.0))

    [story] = warned(stories)
    assert (story[-1]["kind"], story[-1]["activity"], story[-1]["state"]) == ("breakup", "breakup", "closed")
    assert story[-1]["objects"][0]["norad_id"] == FIRST and len(story[-1]["pieces"]) >= 12
    assert not standing_maneuvers(stories)
    assert all(story[-1]["state"] == "retracted" for story in of_kind(stories, "release"))


def test_a_launch_is_neither():
    launched = parted(14, 3.0)
    launched = launched[launched["epoch_us"] > (BURN_DAY + 1) * US_PER_DAY]
    others = scattered(3, altitude_km=900.0)
    others["norad_id"] += 100
    others["designator"] = [b"2020-401A", b"2020-402A", b"2020-403A"]

    assert launched["known_us"].min() > (START_DAY + 20) * US_PER_DAY
    assert object_stories(in_arrival_order(np.concatenate([launched, flown(others, days=42)]))) == []
