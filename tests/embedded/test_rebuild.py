import json
import shutil
import sqlite3
import sys
import threading
import time

import numpy as np
import pytest

from monitor.engine import Monitor
from schemas.elsets import arrival_bounds
from schemas.inputs import Inputs
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.archive.rows import joined
from stream.embedded.entries import entry_of
from stream.embedded.outputs import OutputPaths
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.craft import START_DAY
from stream.storage.folder import draft_folder, state_file
from stream.storage.store import open_store
from stream.weights import load_weights
from tests.embedded.driving import background, orbwatch, read_messages, wait_for, write_sets
from tests.released import state as released


def split(sets, *days):
    return np.split(sets, np.searchsorted(sets["known_us"], (START_DAY + np.array(days)) * US_PER_DAY))


def archived(folder, only_news=False):
    with open_archive(state_file(folder)) as archive:
        return [json.loads(entry.body) for entry in archive.entries_after(only_news * archive.news_after, limit=-1)]


def open_warnings(messages):
    newest = {message["data"]["event_id"]: message for message in messages}
    return {
        id: message["subject"]
        for id, message in newest.items()
        if message["data"]["state"] in ("opened", "updated") and message["data"]["severity"] != "info"
    }


def run_live(folder, sets, input="feed", settings=None):
    with open_store(folder) as store, OutputPaths(folder.parent / "sent.jsonl").open(append=True) as outputs:
        runner = StoredRunner(store, settings or Settings(), load_weights(), Metrics("run"))
        runner.start(outputs)
        for arrival in np.split(sets, arrival_bounds(sets)[1:-1]) if len(sets) else ():
            runner.process(arrival, "live", Inputs([input]))
        runner.save_if_due(0)


@pytest.mark.parametrize("was_replayed_late", [False, True])
def test_earlier_history_gives_the_messages_of_one_replay(small_catalog, one_replay, tmp_path, was_replayed_late):
    early, late = (write_sets(tmp_path / f"{n}", part) for n, part in enumerate(split(small_catalog.sets, 15)))
    for file in (late, early) if was_replayed_late else (late,):
        orbwatch("replay", file, "--state", tmp_path / "state")
    assert archived(tmp_path / "state") != one_replay
    result = orbwatch("rebuild", *(() if was_replayed_late else (early,)), "--state", tmp_path / "state")
    assert result.exit_code == 0, result.output
    assert archived(tmp_path / "state") == one_replay
    assert not draft_folder(tmp_path / "state").exists()


@pytest.mark.parametrize("change", ["history", "nothing", "pairs off"])
def test_a_live_state_keeps_its_weeks_and_ends_or_continues_each_warning(small_catalog, tmp_path, change):
    state, (early, live, later) = tmp_path / "state", split(small_catalog.sets, 12, 30)
    run_live(state, live)
    told = read_messages(tmp_path / "sent.jsonl")
    [event_id] = [id for id, subject in open_warnings(told).items() if subject == "90001-90002"]
    arguments = {"history": [write_sets(tmp_path / "early", early)], "pairs off": ["--set", "max_objects=1"]}

    result = orbwatch("rebuild", "--state", state, *arguments.get(change, ()))

    assert result.exit_code == 0, result.output
    news = [message for message in archived(state) if message["data"]["mode"] == "live"]
    assert news == [message for message in archived(state, only_news=True) if message["data"]["mode"] == "live"]
    assert {message["data"]["event_id"] for message in news} >= open_warnings(told).keys()
    assert "opened" not in {message["data"]["state"] for message in news}
    assert (event_id in open_warnings(archived(state))) == (change != "pairs off")
    run_live(state, later)
    sent = read_messages(tmp_path / "sent.jsonl")
    assert sent[len(told) : len(told) + len(news)] == news
    assert open_warnings(sent) == open_warnings(archived(state))
    sequences = [message["data"]["sequence"] for message in sent if message["data"]["event_id"] == event_id]
    assert sequences == sorted(set(sequences))
    assert orbwatch("replay", write_sets(tmp_path / "early", early), "--state", state).exit_code == 1


def test_an_input_can_be_left_out_even_one_that_the_monitor_never_finished(small_catalog, one_replay, tmp_path):
    state, poison = tmp_path / "state", small_catalog.sets[-200:].copy()
    poison["norad_id"] += 500
    files = write_sets(tmp_path / "good", small_catalog.sets), write_sets(tmp_path / "bad" / "poison.json", poison)
    orbwatch("replay", *files, "--state", state)
    with open_store(state) as store:
        poison["norad_id"] += 500
        store.append(entry_of(poison, "replay", Inputs(["mirror"])))

    mistyped = orbwatch("rebuild", "--state", state, "--without", "poisson.json")
    assert (mistyped.exit_code, "poison.json" in mistyped.stderr) == (1, True)
    for number, spelling in enumerate(("poison.json", "pois*", tmp_path / "bad")):
        copy = shutil.copytree(state, tmp_path / f"copy-{number}")
        assert orbwatch("rebuild", "--state", copy, "--without", spelling, "--without", "mirror").exit_code == 0
        assert archived(copy) == one_replay
    orbwatch("rebuild", "--state", state)
    with open_archive(state_file(state)) as archive:
        assert len(joined(archive.record.rows())) == len(small_catalog.sets) + 2 * len(poison)


def test_a_rebuild_that_fails_or_is_killed_leaves_the_old_state_whole(small_catalog, one_replay, tmp_path, monkeypatch):
    early, late = (write_sets(tmp_path / f"{n}", part) for n, part in enumerate(split(small_catalog.sets, 15)))
    state = tmp_path / "state"
    orbwatch("replay", late, "--state", state)
    before = archived(state)
    (tmp_path / "page.html").write_text("<html>")
    assert orbwatch("rebuild", early, tmp_path / "page.html", "--state", state).exit_code == 1
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(Monitor, "take_scores", lambda *_: 1 / 0)
        orbwatch("rebuild", early, "--state", state)
    with background([sys.executable, "-m", "stream", "rebuild", early, "--state", state], tmp_path / "log"):
        wait_for(state_file(draft_folder(state)).exists)
    assert archived(state) == before

    with open_archive(state_file(state)) as reader:  # as the page would be
        assert orbwatch("rebuild", early, "--state", state).exit_code == 0
        assert reader.last_position() == len(before)
    assert archived(state) == one_replay


def test_a_released_state_keeps_the_events_whose_sets_are_gone(tmp_path):
    stored = released.unpack_state(tmp_path / "state")
    cut_us = (START_DAY + 30) * US_PER_DAY
    with sqlite3.connect(state_file(tmp_path / "state")) as database:  # as its 60-day limit would have done
        database.execute("DELETE FROM archive_sets WHERE known_us < ?", (cut_us + 13 * US_PER_DAY,))
    database.close()
    ended = {m["data"]["event_id"] for m in stored if m["data"]["state"] == "closed" and m["time"] < "2026-02-12"}

    result = orbwatch("rebuild", "--state", tmp_path / "state")

    assert "whole from 2026-02-13" in result.stdout
    kept = archived(tmp_path / "state")
    assert ended and [m for m in stored if m["data"]["event_id"] in ended and m not in kept] == []
    assert {m["data"]["event_id"] for m in archived(tmp_path / "state", True)} >= open_warnings(stored).keys()


def test_a_backup_taken_while_the_state_is_written_goes_on_like_the_original(small_catalog, tmp_path):
    state, sets = tmp_path / "a" / "state", small_catalog.sets
    early, late = split(sets, 5)
    state.parent.mkdir()
    run_live(state, early)
    writing = threading.Thread(target=run_live, args=(state, late))
    writing.start()
    while len(archived(state)) < 3:
        time.sleep(0.01)
    result = orbwatch("backup", "--state", state, "--out", tmp_path / "b" / "state")
    writing.join()
    assert result.exit_code == 0, result.output

    with open_archive(state_file(tmp_path / "b" / "state")) as archive:
        rest = sets[sets["known_us"] > archive.stream_time_us]
    run_live(tmp_path / "b" / "state", rest)
    assert archived(tmp_path / "b" / "state") == archived(state)
    for out in (state, tmp_path / "b" / "state"):
        refusal = orbwatch("backup", "--state", state, "--out", out)
        assert (refusal.exit_code, "not an empty folder" in refusal.stderr) == (1, True)
