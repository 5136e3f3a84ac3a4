import tempfile
import tracemalloc
import zipfile

import numpy as np
import pytest

from schemas.elsets import ELSET, in_arrival_order
from schemas.errors import UserError
from schemas.readers.elsets import concatenate, read_bytes
from schemas.readers.writer import omm_json_lines
from stream.files.history import History, load_sets
from stream.files.selection import Selection
from tests.readers.samples import BASE_TLE, tle


def random_sets(count, arrival_count):
    random, sets = np.random.default_rng(1), read_bytes(BASE_TLE).sets.repeat(count)
    sets["known_us"] += random.integers(0, arrival_count, count)
    sets["epoch_us"] -= random.integers(0, 3, count)
    sets["norad_id"] = random.integers(1, 50, count)
    sets["bstar"] = random.random(count)
    return sets


def save(sets, folder):
    for number, part in enumerate(np.array_split(sets, 6)):
        (folder / f"{number}.jsonl").write_bytes(b"".join(omm_json_lines(part)))
    return [folder]


@pytest.mark.parametrize("arrival_count", [1, 12, 100_000])
@pytest.mark.parametrize("run_sets", [400, 10**6])
def test_chunks_are_whole_arrivals_in_the_order_of_one_sort(tmp_path, arrival_count, run_sets):
    sets = random_sets(3_000, arrival_count)
    with History(save(sets, tmp_path), run_sets=run_sets) as history:
        chunks = list(history.chunks(chunk_sets=256))
    assert history.set_count == len(sets)
    assert concatenate(chunks).tobytes() == in_arrival_order(sets).tobytes()
    assert all(chunks[at - 1]["known_us"][-1] < chunks[at]["known_us"][0] for at in range(1, len(chunks)))
    assert len(chunks) >= min(arrival_count, 5)


def test_times_past_the_time_of_receipt_form_one_last_arrival(tmp_path):
    sets = random_sets(600, 100)
    latest_us = int(np.median(sets["known_us"]))
    with History(save(sets, tmp_path), latest_us=latest_us) as history:
        *_, last = history.chunks(chunk_sets=1)
    assert (last["known_us"] == latest_us).sum() == (sets["known_us"] >= latest_us).sum()


def test_selection_by_overlapping_ranges_and_epochs(tmp_path):
    sets = random_sets(600, 10)
    epoch_us = int(sets["epoch_us"].min()) + 1
    selection = Selection(((20, 30), (3, 3), (22, 24), (29, 33)), epoch_us, epoch_us + 1)
    wanted = np.isin(sets["norad_id"], [3, *range(20, 34)]) & (sets["epoch_us"] == epoch_us)
    assert load_sets(save(sets, tmp_path), selection).tobytes() == in_arrival_order(sets[wanted]).tobytes()


def test_paths_that_gave_nothing_are_named(tmp_path):
    for name, data in [("good/a", BASE_TLE), ("good/b", b"junk"), ("bad/c", b"junk")]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    with History([tmp_path / "good", tmp_path / "bad"]) as history:
        assert (history.set_count, history.rejected_count, history.unusable_paths) == (1, 2, [str(tmp_path / "bad")])


def test_a_temporary_folder_that_cannot_be_written_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(UserError, match="TMPDIR"):
        History(save(random_sets(60, 10), tmp_path), run_sets=10)


def test_memory_does_not_grow_with_a_zipped_history(tmp_path, monkeypatch):
    monkeypatch.setattr("stream.files.sources.READ_AHEAD_BYTES", 2**18)
    year = b"".join(tle(epoch=f"26{1 + step / 10:012.8f}") for step in range(3_000))

    def peak_bytes(copies):
        with zipfile.ZipFile(tmp_path / "year.zip", "w") as archive:
            archive.writestr("year.txt", year * copies)
        tracemalloc.start()
        try:
            with History([tmp_path / "year.zip"], run_sets=3_000) as history:
                assert sum(map(len, history.chunks(chunk_sets=3_000))) == 3_000 * copies
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_bytes(12) - peak_bytes(3) < 0.2 * 9 * 3_000 * ELSET.itemsize
