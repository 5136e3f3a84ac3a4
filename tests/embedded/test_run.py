import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from benchmarks.state.crashes import ending_now
from benchmarks.state.year import sizes_over_a_year
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.embedded.outputs import OutputPaths, Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.catalog import catalog_craft
from stream.simulation.sky import Sky
from stream.storage.folder import state_file
from stream.storage.store import open_store
from stream.weights import load_weights
from tests.embedded.driving import free_port, get, orbwatch, read_messages, samples, service, wait_for, write_sets
from tests.support import ROOT


def test_an_unreachable_provider_gets_one_error_that_points_elsewhere(tmp_path):
    closed = f"http://127.0.0.1:{free_port()}"
    result = orbwatch("run", "--once", "--state", tmp_path, ORBWATCH_FEEDS__CELESTRAK__URL=closed)
    before, error = result.stderr.split("Error: ")
    assert result.exit_code == 1
    assert "orbwatch demo" in error
    assert "orbwatch replay" in error
    assert ["omits dead satellites" in line for line in before.splitlines()] == [True]


def test_the_state_cannot_lie_in_the_watched_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = orbwatch("run", "--once", "--watch", ".")
    assert (result.exit_code, "inside the watched folder" in result.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_going_live_months_later_raises_no_flood_and_ends_the_history(tmp_path, no_settling):
    sky = Sky(catalog_craft(60, seed=3), seed=3)
    history, _, recent = sky.sets(30), sky.sets(100), sky.sets(2)
    everything = ending_now(np.concatenate([history, recent]))
    fleet = {"ORBWATCH_FLEETS__OURS__NAMES": "*", "ORBWATCH_FLEETS__OURS__PROTECTED": "true"}
    file, state = write_sets(tmp_path / "history", everything[: len(history)]), tmp_path / "state"
    orbwatch("replay", file, "--state", state, **fleet)
    write_sets(tmp_path / "in" / "now", everything[len(history) :])
    result = orbwatch(
        "run", "--once", "--state", state, "--watch", tmp_path / "in", "--events", tmp_path / "e", **fleet
    )
    assert result.exit_code == 0
    assert "Continuing from" in result.stderr
    assert f"{len(recent)} new" in result.stdout
    news = [message["data"] for message in read_messages(tmp_path / "e") if message["data"]["state"] == "opened"]
    assert [data["summary"] for data in news if data["severity"] != "info"] == []

    events = (tmp_path / "e").read_bytes()
    refusal = orbwatch("replay", file, "--state", state, "--events", tmp_path / "e")
    assert refusal.exit_code == 1
    assert "new state folder" in refusal.stderr
    assert (tmp_path / "e").read_bytes() == events


def test_a_service_serves_locks_its_folder_and_stops_cleanly(small_catalog, tmp_path):
    sets, state = ending_now(small_catalog.sets), tmp_path / "state"
    sets = sets[sets["known_us"] > sets["known_us"][-1] - 5 * US_PER_DAY]
    write_sets(tmp_path / "in" / "sets.jsonl", sets)
    (tmp_path / "in" / "bad.tle").write_text("1 90001U\n2 90001\n")
    with service(tmp_path / "log", "run", "--state", state, "--watch", tmp_path / "in") as (process, url):
        wait_for(lambda: "\norbwatch_live 1" in get(f"{url}/metrics")[1])
        text = get(f"{url}/metrics")[1]
        assert ({"outcome": "accepted"}, len(sets)) in samples(text, "orbwatch_sets_read_total")
        assert [get(url + path)[0] for path in ("/healthz", "/", "/objects/90001")] == [200, 200, 200]
        wait_for(lambda: sum(v for _, v in samples(get(f"{url}/metrics")[1], "orbwatch_sets_rejected_total")))

        for second in (["run", "--once", "--watch", tmp_path / "in"], ["replay", tmp_path / "in"]):
            result = orbwatch(*second, "--state", state)
            assert (result.exit_code, "Another orbwatch process" in result.stderr) == (1, True)
        busy = orbwatch("demo", "--port", url.rpartition(":")[2])
        assert (busy.exit_code, "--port" in busy.stderr) == (1, True)

        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert "no history" in (tmp_path / "log").read_text()
    with closing(sqlite3.connect(state_file(state))) as database:
        assert database.execute("SELECT count(*) FROM journal").fetchone() == (0,)


def test_kills_and_full_disks_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.state.crashes", "--trials", "1"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    counts = {line[:32].strip(): int(line[32:]) for line in result.stdout.splitlines()}
    assert min(counts["kills after new input"], counts["full disks after new input"]) >= 1
    assert counts["messages"] > 20


def test_events_that_could_not_be_written_are_sent_after_the_restart(small_catalog, one_replay, tmp_path):
    arguments = "replay", write_sets(tmp_path / "a", small_catalog.sets), "--state", tmp_path / "state", "--events"
    assert orbwatch(*arguments, "/dev/full").exit_code == 1
    (tmp_path / "e").write_text('{"specversion":"1.0","id":"cut sh')
    assert orbwatch(*arguments, tmp_path / "e").exit_code == 0
    assert read_messages(tmp_path / "e") == one_replay


def test_appending_keeps_a_last_line_that_is_not_ours(tmp_path):
    (tmp_path / "e").write_text('{"note": 1}')
    with OutputPaths(tmp_path / "e").open(append=True) as outputs:
        outputs.events.write([b'{"id": 2}'])
    assert read_messages(tmp_path / "e") == [{"note": 1}, {"id": 2}]


def test_without_room_for_a_checkpoint_the_journal_carries_the_state(tmp_path, caplog):
    with open_store(tmp_path) as store:
        runner = StoredRunner(store, Settings(), load_weights(), Metrics("run"))
        runner.start(Outputs(say=lambda _: None))
        runner.process(Sky(catalog_craft(200, seed=1), seed=1).sets(3), "live")
        store.connection.execute("PRAGMA max_page_count = 1")  # SQLite raises this to the present size
        runner.save_if_due(0)
        assert "disk is full" in caplog.text
    with open_store(tmp_path) as store:
        restarted = StoredRunner(store, Settings(), load_weights(), Metrics("run")).monitor
        assert (restarted.stream_time_us, restarted.object_count) == (runner.monitor.stream_time_us, 200)


def test_the_state_is_flat_over_the_second_half_of_a_year(tmp_path):
    sizes = list(sizes_over_a_year(tmp_path, object_count=20))
    assert sizes[-1].state_mb == pytest.approx(sizes[len(sizes) // 2].state_mb, rel=0.1)
