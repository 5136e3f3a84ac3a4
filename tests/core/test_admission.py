import numpy as np
import pytest

from monitor.catalog.records import WINDOW_SETS, Admission
from monitor.engine import HistoryAfterLive
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY, impulses
from stream.simulation.sky import Sky
from tests.scenes import messages, new_monitor, scattered

HOUR_US = US_PER_DAY // 24


@pytest.fixture(scope="module")
def history():
    return Sky(scattered(), 2, bad_set_share=0).sets(20)


def offered_again(sets, index=-1, **changes):
    again = sets[[index]]
    again["known_us"] = sets["known_us"][-1] + HOUR_US
    for name, change in changes.items():
        again[name] += change
    return again


@pytest.mark.parametrize(
    ("index", "changes", "admission"),
    [
        (-1, {}, Admission.DUPLICATE),
        (-5, {}, Admission.DUPLICATE),
        (-1, {"eccentricity": 6e-8, "epoch_us": 400}, Admission.DUPLICATE),  # the other provider's digits
        (-5, {"epoch_us": HOUR_US // 10}, Admission.LATE),
        (-1, {"epoch_us": 400 * US_PER_DAY}, Admission.TOO_FAR_AHEAD),
        (-1, {"epoch_us": HOUR_US, "mean_motion_rev_per_day": 4}, Admission.UNPROPAGABLE),
    ],
)
def test_what_is_not_admitted_changes_nothing(history, index, changes, admission):
    monitor = new_monitor()
    monitor.process(history, "replay")
    before = {name: array.tobytes() for name, array in monitor.snapshot()["common"].items()}

    output = monitor.process(offered_again(history, index, **changes), "live")

    assert output.outcomes["admission"].tolist() == [admission]
    assert not monitor.is_live
    assert {name: array.tobytes() for name, array in monitor.snapshot()["common"].items()} == before


def test_a_reissue_replaces_its_set_and_is_no_maneuver(history):
    monitor = new_monitor()
    monitor.process(history, "replay")
    reissue = offered_again(history, mean_motion_rev_per_day=1e-3, epoch_us=900_000)

    output = monitor.process(reissue, "replay")

    assert (output.outcomes["admission"].tolist(), output.events) == ([Admission.REISSUED], [])
    window = monitor.tracks.window(0)
    assert len(window) == len(history)
    assert window["mean_motion_rev_per_day"][-1] == reissue["mean_motion_rev_per_day"][0]


def test_a_set_dated_ahead_does_not_make_the_next_ones_late():
    sets = Sky(scattered(regime="HEO"), 2, bad_set_share=0).sets(20)
    sets["known_us"][-1] = sets["known_us"][-8] + HOUR_US
    assert sets["epoch_us"][-1] > sets["known_us"][-1] + US_PER_DAY

    output = new_monitor().process(in_arrival_order(sets), "replay")

    assert set(output.outcomes["admission"].tolist()) == {Admission.ACCEPTED}
    assert output.events == []


def test_windows_are_bounded():
    monitor = new_monitor()
    sets = Sky(scattered(), 2, bad_set_share=0).sets(60)
    monitor.process(sets, "replay")

    kept = monitor.directory.sets_of(0)
    assert len(kept) == WINDOW_SETS < len(sets)
    for name in ("epoch_us", "inclination_deg", "mean_motion_rev_per_day"):
        np.testing.assert_allclose(kept[name], sets[name][-WINDOW_SETS:], rtol=1e-15)


def test_objects_past_the_limit_are_rejected_and_the_rest_go_on():
    monitor = new_monitor(max_objects=3)
    sets = Sky(scattered(5), 2).sets(5)

    admission = monitor.process(sets, "replay").outcomes["admission"]

    assert monitor.object_count == 3
    assert len(set(sets["norad_id"][admission == Admission.TOO_MANY_OBJECTS])) == 2
    assert len(set(sets["norad_id"][admission == Admission.ACCEPTED])) == 3


def test_going_live_repeats_open_warnings_once_and_refuses_later_history():
    sets = Sky(scattered(3), 2, impulses(90_001, START_DAY + 20.5, cross_m_per_s=80), bad_set_share=0).sets(22)
    monitor = new_monitor()
    messages(monitor, sets, "replay")
    [alert] = monitor.open_alerts()
    bystander = sets[sets["norad_id"] == 90_002]
    live = np.concatenate([offered_again(bystander, bstar=1e-5), offered_again(bystander, bstar=2e-5)])
    live["known_us"] = sets["known_us"][-1] + np.array([1, 2]) * HOUR_US

    [update] = messages(monitor, live, "live")

    assert update["id"].startswith(f"{alert['data']['event_id']}.{alert['data']['sequence'] + 1}.")
    assert (update["data"]["mode"], update["data"]["severity"]) == ("live", "warning")
    with pytest.raises(HistoryAfterLive, match="rebuild"):
        monitor.process(sets, "replay")


def test_a_fleet_entry_that_matches_nothing_is_reported(history):
    fleets = {"ours": {"norad_ids": [90_001, 5], "designators": ["2024-400*", "1990-*"], "names": ["simaa", "X*"]}}
    monitor = new_monitor(fleets=fleets)
    monitor.process(history, "replay")

    unmatched = monitor.unmatched_fleet_entries()

    assert len(unmatched) == 3
    assert all(entry in text for entry, text in zip(("5", "1990-*", "X*"), unmatched, strict=True))


def test_frozen_feeds_with_different_issues_of_a_set_stop_replacing_each_other(history):
    monitor = new_monitor()
    monitor.process(history, "replay")
    polls = np.concatenate([offered_again(history, bstar=change) for change in (1e-5, 2e-5, 0)] * 3)
    polls["known_us"] += np.arange(len(polls)) * HOUR_US

    admissions = monitor.process(polls, "live").outcomes["admission"].tolist()

    assert admissions == [Admission.REISSUED] * 2 + [Admission.DUPLICATE] * 7
    assert monitor.stream_time_us == polls["known_us"][1]
