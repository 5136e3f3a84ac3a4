"""Files through `publish` and one worker, seen from outside."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing, nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from prometheus_client import CollectorRegistry

from monitor.engine import Monitor
from schemas.inputs import Inputs
from schemas.messages.encoding import encode
from schemas.readers.writer import omm_json_lines
from schemas.settings.detection import DetectionSettings
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.archive.reader import open_archive
from stream.archive.record import Record
from stream.archive.writer import ArchiveWriter
from stream.cli.main import orbwatch
from stream.embedded import live
from stream.feeds.feed import Delivery
from stream.kafka.cluster.topics import RECORD
from stream.kafka.following.events import follow_events
from stream.kafka.following.mirror import mirrored_archive
from stream.weights import load_weights, weights_hash
from tests.kafka.history import batches, replayed
from tests.kafka.rig import ROOT, Deployment
from tests.kafka.test_faults import delete_before
from tests.readers.samples import tle
from tests.support import require


@pytest.fixture(scope="module")
def done(broker, tmp_path_factory, demo):
    """The demo's history, published before any worker was there, and processed."""
    folder = tmp_path_factory.mktemp("end-to-end")
    (folder / "sets.jsonl").write_bytes(b"".join(omm_json_lines(demo.sets[::-1])))
    with Deployment(broker.address, folder) as deployment:
        deployment.publish(satcat=demo.satcat[:30], missions=demo.missions)
        deployment.publish(satcat=demo.satcat[30:])
        publisher = deployment.start("publish", folder / "sets.jsonl", "--wait", checkpoint_sets=500)
        publisher.says("Waiting for the workers")
        deployment.only_worker = deployment.worker()
        deployment.drain(deployment.only_worker)
        assert publisher.popen.wait(60) == 0
        yield deployment


@pytest.fixture(scope="module")
def direct(demo):
    monitor = Monitor(DetectionSettings(), load_weights())
    monitor.describe(demo.satcat, demo.missions)
    return SimpleNamespace(output=monitor.process(demo.sets, "replay"), scores=monitor.take_scores())


def test_a_plain_consumer_reads_the_events_of_a_replay_keyed_by_subject(done, demo_events):
    records = done.records("events")
    assert [record.value for record in records] == demo_events
    assert [record.key.decode() for record in records] == [json.loads(event)["subject"] for event in demo_events]


@pytest.mark.parametrize("kind", ["object", "pair"])
def test_alerts_go_to_the_topic_of_their_type(done, direct, kind):
    alerts = [event.message for event in direct.output.events if event.is_alert and kind in event.message["type"]]
    assert alerts
    assert done.values_of(f"alerts.{kind}s") == [encode(message) for message in alerts]


def test_the_latest_score_of_each_subject_is_published(done, direct):
    latest = {record.key.decode(): record.value for record in done.records("scores")}
    expected = {score.subject: encode(score.message) for score in direct.scores if score.message}
    assert {subject: value for subject, value in latest.items() if value} == expected


def test_the_worker_is_ready_and_counts_what_it_did(done, demo, demo_events):
    worker = done.only_worker
    assert worker.get("/readyz")[0] == worker.get("/healthz")[0] == 200
    assert worker.metric("orbwatch_sets_read_total") + worker.metric("orbwatch_sets_rejected_total") == len(demo.sets)
    assert worker.metric("orbwatch_events_total") == len(demo_events)
    assert not list(ROOT.glob(f"{done.settings.prefix}*")), "a worker writes nothing to its disk"


def test_following_drops_repeats_and_orders_the_alerts_by_time(done, direct):
    repeat = done.records("alerts.objects")[0]
    with Deployment(done.values["brokers"], done.folder) as other:
        other.run("topics", "--create")
        for kind in ("objects", "pairs"):
            other.produce(done.values_of(f"alerts.{kind}"), f"alerts.{kind}")
        other.produce([repeat.value], "alerts.objects")
        followed = list(follow_events(other.settings, alerts_only=True, from_start=True, stop_at_end=True))
    alerts = [event.message for event in direct.output.events if event.is_alert]
    assert sorted(message["id"] for message in followed) == sorted(message["id"] for message in alerts)
    assert [message["time"] for message in followed] == [message["time"] for message in alerts]


def test_the_mirror_holds_what_a_local_archive_would(done, demo, direct):
    with closing(sqlite3.connect(":memory:")) as local:
        writer = ArchiveWriter(local)
        writer.note_versions(DetectionSettings(), weights_hash(load_weights()))
        writer.describe(demo.satcat, demo.missions)
        writer.write(demo.sets, direct.output, "replay", Inputs([str(done.folder / "sets.jsonl")]))
        writer.add_scores(direct.scores)
        whole = ("evidence", "scores", "days", "satcat", "missions", "versions", "inputs", "names")
        queries = [f"SELECT * FROM archive_{table}" for table in whole]
        queries.append("SELECT event_id, sequence, digest, peak FROM archive_messages")
        queries.append("SELECT event_id, sequence, is_open, peak, kind FROM archive_events")

        settings = Settings(kafka=done.settings)
        with mirrored_archive(settings) as first, mirrored_archive(settings) as while_first_is_in_use:
            for path in (first, while_first_is_in_use):
                with open_archive(path) as mirrored:
                    for query in queries:
                        assert set(mirrored.query(query)) == set(local.execute(query)) != set(), query
                    assert sorted_rows(mirrored.record) == sorted_rows(Record(local))
        assert first.is_file() and not while_first_is_in_use.exists()


def test_a_kept_copy_reads_on_and_a_record_whose_start_expired_says_so(deployment, demo):
    def copied():
        with mirrored_archive(Settings(kafka=deployment.settings)) as path, open_archive(path) as archive:
            return path, sorted_rows(archive.record), archive.whole_since_us

    early, late = batches(demo.sets[:600], 2)
    worker = deployment.worker()
    deployment.publish([early])
    deployment.drain(worker)
    first_path, early_rows, _ = copied()
    early_end = len(deployment.records("record"))
    deployment.publish([late])
    deployment.drain(worker)
    path, rows, whole_since_us = copied()
    assert (path, whole_since_us) == (first_path, None) and len(rows) == len(set(rows)) > len(early_rows)

    delete_before(deployment, RECORD, early_end)
    assert copied()[1:] == (sorted(set(rows) - set(early_rows)), late["known_us"].min())


def test_one_wild_creation_date_does_not_spoil_the_history_that_is_published_next(deployment, tmp_path, demo):
    early, late = batches(demo.sets, 2)
    wild = early[-1:].copy()
    wild["epoch_us"] += US_PER_DAY // 24
    wild["known_us"] = np.datetime64("2099-01-01", "us").astype(np.int64)
    worker = deployment.worker()
    for name, sets in (("early", np.concatenate([early, wild])), ("late", late)):
        (tmp_path / f"{name}.jsonl").write_bytes(b"".join(omm_json_lines(sets)))
        deployment.run("publish", tmp_path / f"{name}.jsonl")
    deployment.drain(worker)

    def warned(messages):
        return {message["subject"] for message in messages if message["data"]["severity"] != "info"}

    messages = deployment.json_of("events")
    assert warned(messages) == warned(map(json.loads, replayed(demo.sets))) != set()
    assert max(message["time"] for message in messages) < "2026-03"


def sorted_rows(record):
    return sorted(row for rows in record.rows() for row in rows[["norad_id", "known_us", "epoch_us", "name"]].tolist())


def test_history_then_live_data_gives_the_events_of_replay_then_run(deployment, tmp_path, demo, monkeypatch):
    sets = demo.sets[demo.sets["known_us"] < (demo.rendezvous.first_close_day + 1) * US_PER_DAY].copy()
    to_now_us = time.time_ns() // 1000 - sets["known_us"][-1]
    sets["known_us"] += to_now_us
    sets["epoch_us"] += to_now_us
    is_history = sets["known_us"] < sets["known_us"][-1] - 2 * US_PER_DAY
    arrivals, history_path = batches(sets[~is_history], 6), tmp_path / "history.jsonl"
    history_path.write_bytes(b"".join(omm_json_lines(sets[is_history])))

    worker = deployment.worker()
    deployment.run("publish", history_path)
    deployment.publish(live=arrivals)
    deployment.drain(worker)

    # `run` gets the same arrivals at the times when the broker did.
    times_us = [record.timestamp * 1000 for record in deployment.records("elsets")[-len(arrivals) :]]

    def poller(_settings, _ledger, deliver):
        def poll_once():
            for arrival, time_us in zip(arrivals, times_us, strict=True):
                arrival["known_us"] = time_us
                deliver(Delivery("test", arrival))

        return nullcontext(SimpleNamespace(poll_once=poll_once, metrics=CollectorRegistry()))

    monkeypatch.setattr(live, "Poller", poller)
    deployment.run("replay", history_path, "--state", tmp_path / "state", "--events", tmp_path / "events.jsonl")
    arguments = ["run", "--once", "--state", str(tmp_path / "state"), "--events", str(tmp_path / "events.jsonl")]
    assert CliRunner().invoke(orbwatch, arguments, catch_exceptions=False).exit_code == 0
    assert deployment.values_of("events") == (tmp_path / "events.jsonl").read_bytes().splitlines()
    assert {event["data"]["mode"] for event in deployment.json_of("events")} == {"replay", "live"}

    assert "history must come before it" in deployment.run("publish", history_path, exit_code=1)
    deployment.produce([{"value": tle(), "headers": [("orbwatch-replay-time", b"2026-04-11")]}])
    deployment.drain(worker)
    assert "history must come before it" in deployment.json_of("dead-letters")[-1]["reason"]


def test_tles_from_kcat_are_scored_and_old_sets_page_nobody(deployment, tmp_path, demo):
    kcat = [require("kcat", "kcat"), "-P", "-b", deployment.values["brokers"], "-t", deployment.topic("elsets")]
    worker = deployment.worker()
    worker.says("Validating the input")
    for epoch in ("26001.50000000", "26001.56578947"):
        subprocess.run(kcat, input=b"BY LINE\n" + tle("80001", epoch), check=True)  # one message for each line
        (tmp_path / "set.tle").write_bytes(b"WHOLE\n" + tle("80002", epoch))
        subprocess.run([*kcat, tmp_path / "set.tle"], check=True)
        deployment.drain(worker)
    scores = {record.key: record.value for record in deployment.records("scores")}
    assert b"BY LINE" in scores[b"80001"] and b"WHOLE" in scores[b"80002"]
    assert worker.metric("orbwatch_sets_scored_total") == 2
    assert not deployment.records("dead-letters")

    for sets in batches(demo.sets, 35):  # months old, with a plane change and a rendezvous in them
        deployment.produce([b"".join(omm_json_lines(sets))])
    deployment.drain(worker)
    assert worker.metric("orbwatch_sets_scored_total") > len(demo.sets) / 2
    assert deployment.json_of("alerts.objects") + deployment.json_of("alerts.pairs") == []
