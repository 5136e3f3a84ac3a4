import sqlite3

import numpy as np
import pytest

from monitor.catalog.records import OUTCOME, Admission
from monitor.output import Score
from monitor.rates.counts import OBJECT_DAY
from schemas.elsets import ELSET
from schemas.errors import UserError
from schemas.settings.archive import ArchiveSettings
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.archive.record import BUCKETS
from stream.archive.writer import ArchiveWriter
from stream.simulation.craft import START_DAY
from tests.archive.support import Store, message


def sets_on(day, norad_ids=(90001,), **fields):
    sets = np.zeros(len(norad_ids), ELSET)
    sets["norad_id"] = norad_ids
    sets["known_us"] = sets["epoch_us"] = round((START_DAY + day) * US_PER_DAY)
    for name, value in fields.items():
        sets[name] = value
    return sets


def counts_on(day):
    counts = np.zeros(1, OBJECT_DAY)
    counts["day"] = START_DAY + day
    return counts


def event_numbers(archive):
    return sorted(int(id, 16) for (id,) in archive.query("SELECT event_id FROM archive_events"))


def test_writing_everything_again_changes_nothing(tmp_path):
    store = Store(tmp_path)
    dumps = []
    for _ in range(2):
        writer = ArchiveWriter(store.connection)
        writer.note_versions(DetectionSettings(), "weights")
        writer.add_sets(sets_on(0, range(1, 300)), "replay")
        writer.add_days([counts_on(0)])
        writer.add_scores([Score("1", {"subject": "1"})])
        store.add(message(1, 1), message(1, 2), evidence=sets_on(0))
        dumps.append([line for line in store.connection.iterdump() if "sqlite_sequence" not in line])
    assert sorted(dumps[0]) == sorted(dumps[1])


def test_a_reader_sees_nothing_until_the_caller_commits(tmp_path):
    store = Store(tmp_path)
    store.writer.add_sets(sets_on(0), "live")
    with open_archive(store.path) as archive:
        assert archive.object_count() == 0
    store.connection.commit()
    with open_archive(store.path) as archive:
        assert (archive.object_count(), archive.mode) == (1, "live")


def test_only_admitted_sets_are_kept_and_a_reissue_inherits_the_verdict(tmp_path):
    store = Store(tmp_path)
    sets = np.concatenate([sets_on(0, bstar=1), sets_on(0, bstar=2), sets_on(1, bstar=3), sets_on(2, bstar=4)])
    sets["known_us"][1] += 1_000_000_000
    sets["epoch_us"][1] -= 400_000
    outcomes = np.zeros(4, OUTCOME)
    outcomes["admission"] = Admission.ACCEPTED, Admission.REISSUED, Admission.UNPROPAGABLE, Admission.ACCEPTED
    outcomes["scored"], outcomes["anomalous"] = (True, False, False, True), (5, 0, 0, 0)
    store.writer.add_sets(sets, "replay", outcomes)
    store.writer.add_sets(sets_on(3, [90001 + BUCKETS]), "replay")
    store.connection.commit()
    with open_archive(store.path) as archive:
        assert archive.sets(90001)[["bstar", "anomalous"]].tolist() == [(2, 5), (4, 0)]
        assert archive.sets(90001, int(sets["known_us"][0]))["bstar"].tolist() == [1]


def test_a_repeated_older_message_does_not_reopen_its_event(tmp_path):
    store = Store(tmp_path)
    store.add(message(1, 1), message(1, 2, state="closed", severity="info"), message(1, 1))
    with open_archive(store.path) as archive:
        assert archive.query("SELECT is_open, peak FROM archive_events") == [(0, 1)]


def test_the_newest_name_stands_and_a_set_without_one_does_not_erase_it(tmp_path):
    store = Store(tmp_path)
    for day, name in enumerate([b"OBJECT A", b"FINAL", b""]):
        store.writer.add_sets(sets_on(day, name=name), "replay")
    store.connection.commit()
    with open_archive(store.path) as archive:
        assert [found.name for found in archive.objects()] == ["FINAL"]
        assert [name for name, _ in archive.names(90001)] == ["OBJECT A", "FINAL"]


def test_info_and_sets_age_out_first_then_alerts_and_never_what_is_open(tmp_path):
    store = Store(tmp_path, ArchiveSettings(recent_days=10, alert_days=100))
    store.writer.add_sets(sets_on(0, [90001, 90002]), "replay")
    store.writer.add_days([counts_on(0)])
    store.add(message(1, severity="info", state="closed"), message(2, severity="info"))
    store.add(message(3), message(3, 2, state="closed", severity="info"), evidence=sets_on(0))

    def left_after(day):
        for each_day in (day, day + 1):
            store.writer.add_sets(sets_on(each_day, [7]), "replay")
        store.connection.commit()
        with open_archive(store.path) as archive:
            return event_numbers(archive), len(archive.sets(90001)), len(archive.sets(90002)), bool(archive.day_span())

    assert left_after(9) == ([1, 2, 3], 1, 1, True)
    assert left_after(11) == ([2, 3], 1, 0, True)
    assert left_after(101) == ([2], 0, 0, False)
    assert store.connection.execute("SELECT count(*) FROM archive_evidence").fetchone() == (0,)


def test_with_limits_the_file_stops_growing(tmp_path):
    store = Store(tmp_path, ArchiveSettings(recent_days=5, alert_days=10))
    pages = []
    for day in range(120):
        sets = sets_on(day, range(1, 400))
        store.writer.add_sets(sets, "live")
        store.writer.add_days([counts_on(day)])
        store.add(*(message(day * 20 + n, day=day, state="closed", severity="info") for n in range(1, 20)))
        store.add(message(day * 20, day=day, state="closed"), evidence=sets[:60])
        pages.append(store.connection.execute("PRAGMA page_count").fetchone()[0])
    assert pages[-1] <= 1.03 * pages[40] < 3 * pages[10]


def test_by_default_nothing_ages_out(tmp_path):
    store = Store(tmp_path)
    store.add(message(1, severity="info", state="closed"))
    for day in (0, 4000, 4001):
        store.writer.add_sets(sets_on(day), "replay")
    store.connection.commit()
    with open_archive(store.path) as archive:
        assert (event_numbers(archive), len(archive.sets(90001)), archive.whole_since_us) == ([1], 3, None)


def test_each_event_keeps_the_versions_that_produced_it(tmp_path):
    store = Store(tmp_path)
    store.writer.note_versions(DetectionSettings(), "old")
    store.writer.add_sets(sets_on(0), "live")
    store.writer.note_versions(DetectionSettings(max_objects=9), "new")
    store.connection.commit()
    before_us = int(sets_on(0)["known_us"][0])
    with open_archive(store.path) as archive:
        assert [each.weights for each in archive.versions(before_us, before_us)] == ["old"]
        assert [each.weights for each in archive.versions(before_us, before_us + US_PER_DAY)] == ["old", "new"]
        assert [each.settings["max_objects"] for each in archive.versions()] == [9]


def test_a_newer_format_is_neither_read_nor_written(tmp_path):
    store = Store(tmp_path)
    store.connection.execute("UPDATE archive_meta SET value = value + 1 WHERE key = 'version'")
    store.connection.commit()
    with pytest.raises(UserError, match="Upgrade"):
        ArchiveWriter(store.connection)
    with pytest.raises(UserError, match="Upgrade"), open_archive(store.path):
        pass


def test_a_file_that_is_no_archive_is_named(tmp_path):
    (tmp_path / "text").write_text("not a database, " * 20)
    sqlite3.connect(tmp_path / "empty").close()
    for name, cause in [("missing", "holds no state"), ("text", "not a database"), ("empty", "no archive")]:
        with pytest.raises(UserError, match=cause), open_archive(tmp_path / name):
            pass
