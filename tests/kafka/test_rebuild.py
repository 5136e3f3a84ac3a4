"""`rebuild` into a new prefix, from a prefix and from a state folder, and the commands that read the record."""

import json
import tarfile
import time

import pytest

from schemas.readers.writer import omm_json_lines
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.files.selection import EVERYTHING
from stream.kafka.record.rebuilding import rebuild_into
from tests.kafka.history import batches, replayed
from tests.kafka.rig import Deployment, until
from tests.kafka.test_released import FLEET, stories
from tests.support import ROOT


def write(path, sets):
    path.write_bytes(b"".join(omm_json_lines(sets)))
    return path


def open_warnings(messages):
    last = {id: story[-1] for id, story in stories(messages).items()}
    return {
        id: data for id, data in last.items() if data["severity"] != "info" and data["state"] in ("opened", "updated")
    }


def gone_live(deployment, worker):
    deployment.wait_for(lambda progress: progress.is_live, [worker])
    until(lambda: worker.get("/readyz")[0] == 200, "readiness")
    return deployment.json_of("events")


def test_history_is_added_an_input_is_left_out_and_open_warnings_go_on(deployment, tmp_path, demo):
    sets = demo.sets[demo.sets["known_us"] < (demo.rendezvous.first_close_day + 1) * US_PER_DAY].copy()
    to_now_us = time.time_ns() // 1000 - sets["known_us"][-1] - US_PER_DAY
    sets["known_us"] += to_now_us
    sets["epoch_us"] += to_now_us
    early = batches(sets, 4)[0]
    late, live, waiting = sets[len(early) : -20], sets[-20:-10], sets[-10:]
    wrong = late[-300:-290].copy()
    wrong["norad_id"] += 5_000
    worker = deployment.worker()
    deployment.run("publish", write(tmp_path / "late.jsonl", late), write(tmp_path / "wrong.jsonl", wrong))
    deployment.publish(live=[live])
    deployment.drain(worker)
    worker.stop()
    deployment.publish(live=[waiting])
    before = deployment.json_of("events")
    assert open_warnings(before)

    assert "--to-prefix" in deployment.run("rebuild", exit_code=2)
    with Deployment(deployment.values["brokers"], tmp_path, session_timeout_s=3) as new:
        worker = new.worker()
        worker.says("Validating the input")
        arguments = ["rebuild", write(tmp_path / "early.jsonl", early), "--to-prefix", new.settings.prefix]
        deployment.run(*arguments, "--without", "wrong.jsonl")
        after = gone_live(new, worker)

        past = [event for event in new.values_of("events") if b'"mode":"replay"' in event]
        in_order = replayed(sets[:-20])
        assert past[: len(in_order)] == in_order
        told_live = stories(message for message in after if message["data"]["mode"] == "live")
        for id, last in open_warnings(before).items():
            assert told_live[id][0]["sequence"] > last["sequence"]
        assert told_live.keys() <= stories(before).keys() | open_warnings(after).keys()
        assert deployment.json_of("events") == before

        new.run("export", "sets", "--out", tmp_path / "sets.jsonl")
        exported = [json.loads(line) for line in (tmp_path / "sets.jsonl").read_text().splitlines()]
        assert {(row["NORAD_CAT_ID"], row["EPOCH"][:19]) for row in exported} == {
            (row["NORAD_CAT_ID"], row["EPOCH"][:19]) for row in map(json.loads, omm_json_lines(sets))
        }
        assert "holds a state already" in deployment.run(*arguments, exit_code=1)


def test_a_released_state_folder_moves_to_kafka_with_its_warnings(deployment, tmp_path):
    with tarfile.open(ROOT / "tests/released/state.tar.xz") as tar:
        tar.extractall(tmp_path / "state", filter="data")
    before = deployment.run("tail", "--once", "--json", "--state", tmp_path / "state").splitlines()
    heard = open_warnings(json.loads(line) for line in before if line.startswith("{"))
    said = deployment.run("rebuild", "--state", tmp_path / "state", "--broker", deployment.values["brokers"], *FLEET)
    assert "The record is whole from 2026-01-01" in said

    after = stories(gone_live(deployment, deployment.worker(*FLEET)))
    assert len(heard) >= 4
    for id, last in heard.items():
        assert after[id][-1]["mode"] == "live" and after[id][-1]["sequence"] > last["sequence"]
    assert json.loads(deployment.run("near", 90_001, "--json").splitlines()[-1])["norad_id"]
    assert "SIM" in deployment.run("brief", "--since", "2026-02-01")
    deployment.run("belt")


def test_workers_take_no_input_under_a_prefix_whose_rebuild_was_cut_short(deployment, tmp_path, demo, monkeypatch):
    deployment.run("replay", write(tmp_path / "sets.jsonl", demo.sets[:500]), "--state", tmp_path / "state")

    def killed(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("stream.kafka.record.messages.event_arrays", killed)  # just before the last entry
    settings = Settings(kafka=deployment.settings, state=tmp_path / "state")
    with pytest.raises(KeyboardInterrupt):
        rebuild_into(settings, [], [], EVERYTHING, deployment.settings.prefix, from_folder=True)
    deployment.publish(live=[demo.sets[500:510]])
    worker = deployment.worker()
    until(lambda: worker.get("/readyz") == (503, "a rebuild is unfinished\n"), "the reason")
    assert "Validating the input" not in worker.log
