import json
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from monitor.engine import Monitor
from monitor.orbits.propagation import secular_rates
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.embedded import reading_ahead
from stream.files.history import History
from stream.process import secular
from stream.replica import Replica
from stream.storage.folder import state_file
from stream.weights import load_weights
from stream.weights.configuration import Configuration
from tests.embedded.driving import orbwatch, read_messages, write_sets


def test_replay_says_what_the_bare_monitor_says(small_catalog, one_replay):
    events = Monitor(DetectionSettings(), load_weights()).process(small_catalog.sets, "replay").events
    assert one_replay == [event.message for event in events]


@pytest.mark.parametrize(("split_day", "overlap_days"), [(0.3, 0), (11, 99), (23.2, 0), (27.6, 0), (27.6, 4), (31, 99)])
def test_a_history_split_in_two_gives_the_events_of_one_replay(
    small_catalog, one_replay, tmp_path, split_day, overlap_days
):
    sets = small_catalog.sets
    day = (sets["known_us"] - sets["known_us"][0]) / US_PER_DAY
    for part in (sets[day <= split_day], sets[day > split_day - overlap_days]):
        file = write_sets(tmp_path / "part.jsonl", part)
        assert orbwatch("replay", file, "--state", tmp_path / "state", "--events", tmp_path / "e.jsonl").exit_code == 0
    assert read_messages(tmp_path / "e.jsonl") == one_replay


def test_new_settings_apply_from_the_next_arrival_on(small_catalog, tmp_path):
    sets, state = small_catalog.sets, tmp_path / "state"
    is_early = sets["known_us"] < np.median(sets["known_us"])
    orbwatch("replay", write_sets(tmp_path / "a", sets[is_early]), "--state", state, "--events", tmp_path / "a.jsonl")
    fleet = ["--set", "fleets.ours.names=SIM-*,NOSUCH"]
    later = write_sets(tmp_path / "b", sets[~is_early])
    result = orbwatch("replay", later, "--state", state, "--events", tmp_path / "b.jsonl", *fleet)
    assert {tuple(message["data"]["fleets"]) for message in read_messages(tmp_path / "a.jsonl")} == {()}
    assert read_messages(tmp_path / "b.jsonl")[-1]["data"]["fleets"] == ["ours"]
    assert "NOSUCH" in result.stderr
    with open_archive(state_file(state)) as archive:
        assert [list(version.settings["fleets"]) for version in archive.versions(0)] == [[], ["ours"]]


def test_scores_cover_every_scored_arrival_and_change_no_event(small_catalog, one_replay, tmp_path):
    sets = small_catalog.sets
    orbwatch("replay", write_sets(tmp_path / "a", sets), "--scores", tmp_path / "s", "--events", tmp_path / "e")
    assert read_messages(tmp_path / "e") == one_replay
    times = [score["time"] for score in read_messages(tmp_path / "s") if score["subject"] == "90001"]
    assert len(set(times)) >= len(np.unique(sets["known_us"][sets["norad_id"] == 90001])) - 1


def test_events_on_standard_output_are_alone_there(small_catalog, one_replay, tmp_path):
    result = orbwatch("replay", write_sets(tmp_path / "a", small_catalog.sets), "--events", "-")
    assert [json.loads(line) for line in result.stdout.splitlines()] == one_replay
    assert f"in {len(one_replay)} messages" in result.stderr


def test_an_unusable_file_fails_the_call_but_not_the_other_files(small_catalog, one_replay, tmp_path):
    (tmp_path / "page.html").write_text("<html>Service Unavailable</html>")
    good = write_sets(tmp_path / "a", small_catalog.sets)
    result = orbwatch("replay", tmp_path / "page.html", good, "--events", tmp_path / "e")
    assert result.exit_code == 1
    assert "page.html" in result.stderr.splitlines()[-1]
    assert read_messages(tmp_path / "e") == one_replay


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("missing.tle", 1, "no such file"),
        ("empty.tle --events old.jsonl", 1, "no usable element set"),
        ("sets.jsonl --objects 5 --events old.jsonl", 1, "leave none"),
        ("sets.jsonl --events sets.jsonl", 2, "file of its own"),
        ("sets.jsonl --events old.jsonl --scores old.jsonl", 2, "file of its own"),
        ("sets.jsonl --config own.toml --events own.toml", 2, "file of its own"),
        ("sets.jsonl --state . --scores state.sqlite", 2, "file of its own"),
        ("sets.jsonl --events nowhere/e.jsonl", 1, "does not exist"),
        ("sets.jsonl --events /dev/full", 1, "/dev/full: No space left"),
        ("sets.jsonl --state old.jsonl", 1, "takes a folder"),
        ("sets.jsonl --set prot=1", 2, "unknown setting `prot`"),
        ("", 2, "Missing argument"),
    ],
)
def test_a_mistake_gets_a_message_and_harms_no_file(small_catalog, tmp_path, monkeypatch, arguments, code, message):
    monkeypatch.chdir(tmp_path)
    write_sets(tmp_path / "sets.jsonl", small_catalog.sets)
    (tmp_path / "empty.tle").touch()
    (tmp_path / "old.jsonl").write_text("kept")
    (tmp_path / "own.toml").write_text("port = 0")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = orbwatch("replay", *arguments.split())
    assert (result.exit_code, message in result.stderr) == (code, True), result.output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_newer_or_damaged_state_is_refused_and_left_alone(small_catalog, tmp_path):
    arguments = "replay", write_sets(tmp_path / "a", small_catalog.sets[:50]), "--state", tmp_path / "state"
    orbwatch(*arguments)
    file = state_file(tmp_path / "state")
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 99")
    for content, message in ((file.read_bytes(), "Upgrade orbwatch"), (b"not a database" * 99, "is damaged")):
        file.write_bytes(content)
        result = orbwatch(*arguments)
        assert (result.exit_code, message in result.stderr, file.read_bytes() == content) == (1, True, True)


@pytest.mark.parametrize("helper", [sys.executable, shutil.which("false")])
def test_reading_ahead_changes_no_event_even_if_its_process_dies(
    small_catalog, one_replay, tmp_path, monkeypatch, helper
):
    monkeypatch.setattr(reading_ahead, "WORTH_A_PROCESS_SETS", 0)
    monkeypatch.setattr(sys, "executable", helper)
    worked_out_here = []
    monkeypatch.setattr(secular, "secular_rates", lambda sets: worked_out_here.append(sets) or secular_rates(sets))
    with History([write_sets(tmp_path / "a", small_catalog.sets)]) as history:
        monkeypatch.setattr(history, "named_chunks", partial(history.named_chunks, 128))
        first, *others = reading_ahead.replay_entries(history)
    assert all("secular_rates" in entry for entry in others)
    assert bool(worked_out_here) == ("python" not in helper)
    replica = Replica(Configuration(DetectionSettings(), load_weights()))
    assert [event.message for entry in (first, *others) for event in replica.apply(entry).events] == one_replay


@pytest.mark.parametrize("creation_date", ["2099-01-01", "2026-09-15"])
def test_one_wrong_creation_date_does_not_spoil_the_next_replay(small_catalog, one_replay, tmp_path, creation_date):
    sets, state = small_catalog.sets, ("--state", tmp_path / "state")
    first, second = np.split(sets.copy(), [np.searchsorted(sets["known_us"], np.median(sets["known_us"]))])
    first["known_us"][-1] = np.datetime64(creation_date, "us").astype(int)
    orbwatch("replay", write_sets(tmp_path / "a", first), *state)
    orbwatch("replay", write_sets(tmp_path / "b", second), *state, "--events", tmp_path / "e")

    def warnings(messages):
        return {(m["subject"], m["time"]) for m in messages if m["data"]["severity"] != "info"}

    assert warnings(read_messages(tmp_path / "e")) == warnings(one_replay) != set()
