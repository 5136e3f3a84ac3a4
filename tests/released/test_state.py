"""A state folder of release 0.1.0 opens whole and goes on."""

import json
import sqlite3
from contextlib import closing
from itertools import groupby
from types import SimpleNamespace

import numpy as np
import pytest

from schemas.elsets import ORBIT_FIELDS, arrival_bounds
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.embedded.outputs import OutputPaths
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.storage.folder import state_file
from stream.storage.store import open_store
from stream.weights import load_weights
from tests.embedded.driving import orbwatch, read_messages
from tests.released.state import SETTINGS, scene_sets, unpack_state


def still_open(messages):
    newest = {message["data"]["event_id"]: message for message in messages}
    return {id: message for id, message in newest.items() if message["data"]["state"] in ("opened", "updated")}


def go_on(folder, sets):
    with open_store(folder) as store, OutputPaths(folder / "sent.jsonl").open(append=True) as outputs:
        runner = StoredRunner(store, SETTINGS, load_weights(), Metrics("run"))
        runner.start(outputs)
        for arrival in np.split(sets, arrival_bounds(sets)[1:-1]):
            runner.process(arrival, "live")
        return runner.monitor


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    stored, (_, later) = unpack_state(folder), scene_sets()
    is_first_day = later["known_us"] < later["known_us"][0] + US_PER_DAY
    go_on(folder, later[is_first_day])  # and is killed once more, with no checkpoint
    monitor = go_on(folder, later[~is_first_day])
    with open_archive(state_file(folder)) as archive:
        messages = [json.loads(entry.body) for entry in archive.entries_after(0, limit=100_000)]
    sent = read_messages(folder / "sent.jsonl")
    return SimpleNamespace(folder=folder, stored=stored, monitor=monitor, messages=messages, sent=sent)


def test_the_fixture_holds_an_open_warning_of_each_type(upgraded):
    warnings = [message for message in still_open(upgraded.stored).values() if message["data"]["severity"] != "info"]
    assert {message["type"].split(".")[1] for message in warnings} == {"object", "pair", "rate"}


def test_no_stored_message_is_lost_and_each_new_one_is_sent(upgraded):
    assert upgraded.sent
    assert upgraded.messages == upgraded.stored + upgraded.sent


def test_no_id_is_used_twice_and_each_event_counts_on(upgraded):
    messages = upgraded.stored + upgraded.sent
    assert len({message["id"] for message in messages}) == len(messages)
    by_event = sorted((message["data"] for message in messages), key=lambda data: data["event_id"])
    for _, story in groupby(by_event, lambda data: data["event_id"]):
        sequences, states = zip(*((data["sequence"], data["state"]) for data in story), strict=True)
        assert sequences == tuple(range(1, len(sequences) + 1))
        assert states[0] == "opened" and set(states[1:-1]) <= {"updated"}


def test_each_open_event_is_ended_or_continued(upgraded):
    held = {event.message["data"]["event_id"] for event in upgraded.monitor.open_events()}
    assert still_open(upgraded.messages).keys() == held
    old_maneuvers = {id for id, message in still_open(upgraded.stored).items() if message["data"]["kind"] == "maneuver"}
    assert old_maneuvers and old_maneuvers.isdisjoint(still_open(upgraded.messages))


def test_no_warning_is_raised_a_second_time(upgraded):
    def warned(messages):
        return {(m["subject"], m["data"]["event_id"]) for m in messages if m["data"]["severity"] != "info"}

    new_subjects = {subject for subject, _ in warned(upgraded.sent) - warned(upgraded.stored)}
    assert new_subjects.isdisjoint(subject for subject, _ in warned(upgraded.stored))
    assert "90006" in new_subjects  # it turned in the journal entry that was not done


def test_every_set_is_there(upgraded):
    sets = np.concatenate(scene_sets())
    assert upgraded.monitor.object_count == len(np.unique(sets["norad_id"]))
    with open_archive(state_file(upgraded.folder)) as archive:
        for norad_id in (90_001, 90_004, 90_020):
            fields = ["epoch_us", "name", *ORBIT_FIELDS]
            assert archive.sets(norad_id)[fields].tolist() == sorted(
                sets[sets["norad_id"] == norad_id][fields].tolist()
            )


def test_it_can_be_read_before_any_monitor_has_opened_it(tmp_path):
    stored = unpack_state(tmp_path)
    result = orbwatch("tail", "--state", tmp_path, "--severity", "info", "--json", "--once")
    assert [json.loads(line) for line in result.stdout.splitlines()] == stored


def test_it_says_from_when_its_record_is_whole_and_release_0_1_0_would_refuse_it(upgraded):
    with open_archive(state_file(upgraded.folder)) as archive:
        assert archive.whole_since_us == scene_sets()[0]["known_us"][0]
        assert archive.query("PRAGMA user_version")[0][0] > 1


def test_a_journal_that_is_redone_with_other_results_goes_on_from_what_was_told(tmp_path):
    stored = unpack_state(tmp_path)
    with closing(sqlite3.connect(state_file(tmp_path))) as database, database:
        # As if the release had drawn events with other ids from the entry that is done.
        renamed = {m["data"]["event_id"] for m in stored if m["data"]["sequence"] == 1 and m["time"] > "2026-02-16"}
        for id in renamed:
            database.execute(
                """UPDATE archive_messages SET event_id = ?2, body = CAST(replace(CAST(body AS TEXT), ?1, ?2) AS BLOB)
                WHERE event_id = ?1""",
                (id, id[::-1]),
            )
    go_on(tmp_path, scene_sets()[1])
    with open_archive(state_file(tmp_path)) as archive:
        assert renamed and all(archive.messages(id) == [] for id in renamed)
        assert {archive.messages(id[::-1])[-1]["data"]["state"] for id in renamed} <= {"closed", "retracted"}
