import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from monitor.catalog.records import OUTCOME, Admission
from monitor.output import Output
from schemas.elsets import ELSET
from schemas.inputs import Inputs
from schemas.times import US_PER_DAY
from stream.archive import record
from stream.archive.packing import DECIMALS, pack, unpack
from stream.archive.period import Period
from stream.archive.reader import open_archive
from stream.archive.rows import STORED_SET, converted, joined
from stream.archive.writer import record_arrays
from stream.files.history import load_sets
from stream.simulation.catalog import catalog_craft
from stream.simulation.craft import START_DAY
from stream.simulation.sky import Sky
from tests.archive.support import Store, message


@pytest.fixture(scope="module")
def sets():
    return Sky(catalog_craft(200, seed=1), seed=1).sets(30)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(record, "BLOCK_SETS", 20)
    monkeypatch.setattr(record, "SPAN_SETS", 2_000)


def output_of(sets, admission=Admission.ACCEPTED, **fields):
    outcomes = np.zeros(len(sets), OUTCOME)
    outcomes["admission"] = admission
    return Output(outcomes, sets=sets, **fields)


def write(store, sets, admission=Admission.ACCEPTED, **fields):
    store.writer.write(sets, output_of(sets, admission, **fields), "live")
    store.connection.commit()


def by_days(sets):
    return np.split(sets, np.flatnonzero(np.diff(sets["known_us"] // US_PER_DAY)) + 1)


@given(st.data(), st.integers(1, 12))
def test_packing_gives_back_every_bit(data, count):
    rows = np.zeros(count, STORED_SET)
    for name in (*DECIMALS, "known_us", "epoch_us", "rev_at_epoch", "element_set_no", "name", "input"):
        limits = {"min_value": -(2**60), "max_value": 2**60} if name.endswith("_us") else None
        rows[name] = data.draw(arrays(STORED_SET[name], count, elements=limits))
    rows["norad_id"] = data.draw(arrays("i4", count, elements=st.sampled_from([1, 7, 799_500_001])))
    rows = rows[np.lexsort((rows["known_us"], rows["norad_id"]))]
    assert unpack(pack(rows)).tobytes() == rows.tobytes()
    assert unpack(pack(rows), np.array([7])).tobytes() == rows[rows["norad_id"] == 7].tobytes()


def test_real_sets_take_under_thirty_bytes(shared_data):
    rows = converted(load_sets([shared_data / "maneuvers" / "TOPEX.tle"]), STORED_SET)
    assert len(pack(rows)) < 30 * len(rows)


def test_the_record_gives_back_what_it_was_given_by_object_by_period_and_in_order(sets, small_blocks, tmp_path):
    store = Store(tmp_path)
    for day in by_days(sets):
        write(store, day)
    norad_id, week = int(sets["norad_id"][0]), Period((START_DAY + 7) * US_PER_DAY, (START_DAY + 14) * US_PER_DAY)
    in_week = sets[(sets["epoch_us"] >= week.first_us) & (sets["epoch_us"] <= week.last_us)]
    with open_archive(store.path) as archive:
        assert {packed for (packed,) in archive.query("SELECT is_packed FROM archive_record")} == {0, 1}
        spans = list(archive.record.in_order())
        assert len(spans) > 3 and converted(joined(spans), ELSET).tobytes() == sets.tobytes()
        assert converted(joined(archive.record.in_order(epochs=week)), ELSET).tobytes() == in_week.tobytes()
        assert converted(archive.sets(norad_id), ELSET).tobytes() == sets[sets["norad_id"] == norad_id].tobytes()

        for time_us in (week.last_us, 2**62):
            newest = dict(sets[sets["known_us"] <= time_us][["norad_id", "epoch_us"]].tolist())
            assert archive.latest_sets(time_us)[["norad_id", "epoch_us"]].tolist() == sorted(newest.items())
        near_belt = in_week[abs(in_week["mean_motion_rev_per_day"] - 1) < 0.1][["norad_id", "epoch_us"]].tolist()
        daily = {(norad_id, epoch_us // US_PER_DAY): (norad_id, epoch_us) for norad_id, epoch_us in near_belt}
        found = archive.belt_sets(week.first_us, week.last_us)[["norad_id", "epoch_us"]].tolist()
        assert found == sorted(daily.values()) != []


def test_late_sets_are_kept_once_and_duplicates_not_at_all(sets, small_blocks, tmp_path):
    store, (first, second, third, *_) = Store(tmp_path), by_days(sets.copy())
    write(store, second)
    for poll in range(3):
        for again, admission in ((first, Admission.LATE), (second, Admission.LATE), (third, Admission.DUPLICATE)):
            again["known_us"] += poll
            write(store, again, admission)
    with open_archive(store.path) as archive:
        assert len(joined(archive.record.rows())) == len(first) + len(second)


def test_a_record_that_comes_twice_over_a_topic_is_kept_once_with_its_input(sets, small_blocks, tmp_path):
    store, parts = Store(tmp_path), [record_arrays(output_of(day), "live", Inputs(["feed"])) for day in by_days(sets)]
    for arrays_of_day in parts[:20] + parts[10:]:
        store.writer.add_record(arrays_of_day)
    store.connection.commit()
    with open_archive(store.path) as archive:
        assert converted(joined(archive.record.in_order()), ELSET).tobytes() == sets.tobytes()
        assert list(archive.input_names().values()) == ["feed"]


def test_the_count_is_of_tracked_objects_and_the_data_reach_as_far_as_their_epochs(sets, tmp_path):
    store, old_file = Store(tmp_path), sets.copy()
    old_file["known_us"] += 135 * US_PER_DAY
    write(store, old_file, retired_ids=np.unique(sets["norad_id"])[:50].tolist())
    with open_archive(store.path) as archive:
        assert (archive.object_count(), len(archive.objects())) == (150, 200)
        assert 0 <= sets["epoch_us"].max() - archive.newest_epoch_us < US_PER_DAY


def test_a_clock_that_is_set_back_takes_the_record_with_it(sets, tmp_path):
    store, (ahead, corrected, *_) = Store(tmp_path), by_days(sets.copy())
    ahead["known_us"] += 365 * US_PER_DAY
    write(store, ahead)
    store.add(message(day=365))
    write(store, corrected, rewound_to_us=int(corrected["known_us"][0]) - 1)
    with open_archive(store.path) as archive:
        rows = joined(archive.record.rows())
        assert len(rows) == len(ahead) + len(corrected)
        assert archive.stream_time_us == rows["known_us"].max() == corrected["known_us"][-1]
        assert archive.query("SELECT time_us FROM archive_events")[0][0] < archive.stream_time_us


def test_a_restored_state_s_message_is_kept_beside_the_one_with_its_sequence(tmp_path):
    store, restored = Store(tmp_path), message(1, 2, day=3, summary="after the restore")
    restored["id"] += ".digest"
    store.add(message(1, 1), message(1, 2, day=1), message(1, 3, day=2, state="closed"), restored, message(1, 3, day=2))
    with open_archive(store.path) as archive:
        assert len(archive.messages(f"{1:016x}")) == 4
        assert [event.message for event in archive.last_heard()] == [restored]
