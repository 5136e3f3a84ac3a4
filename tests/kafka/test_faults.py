"""Nothing is lost or changed by kills, rebalances, zombies or damage."""

import asyncio

import pytest

from monitor.engine import Monitor
from monitor.shards import Shards
from schemas.errors import UserError
from schemas.messages.encoding import encode
from schemas.settings.detection import DetectionSettings
from stream.kafka.cluster.admin import open_admin, prepare_topics
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.topics import CHECKPOINTS, ELSETS, LOG, PROGRESS, TOPICS
from stream.kafka.intake.sequencer import Sequencer
from stream.kafka.log.entries import LogReader, Position
from stream.kafka.log.progress import Progress
from stream.kafka.worker.recovery import recover
from stream.metrics.registry import Metrics
from stream.weights import load_weights, save_weights
from stream.weights.configuration import Configuration
from tests.kafka.chaos import run_under_faults
from tests.kafka.history import batches
from tests.kafka.rig import Deployment
from tests.pairs.scenes import CHASER, TARGET, days_of, fly, hop, in_line
from tests.readers.samples import BASE_TLE


def delete_before(deployment, topic, offset):
    async def delete():
        async with open_admin(deployment.settings) as admin:
            await admin.delete_before(topic, offset)

    asyncio.run(delete())


def test_three_workers_under_faults_give_the_events_of_a_replay(broker, tmp_path, demo, demo_events):
    plan = ["kill", "kill", "freeze", "leave", "restart the broker", "join", "kill"]
    with Deployment(broker.address, tmp_path, session_timeout_s=3, checkpoint_sets=300) as deployment:
        deployment.publish(satcat=demo.satcat, missions=demo.missions)
        history = [batches(sets, 3) for sets in batches(demo.sets, len(plan) + 1)]
        run_under_faults(deployment, broker, history, plan)

        assert set(deployment.values_of("events")) == set(demo_events)
        assert deployment.records("log")[0].offset > 0, "the log is trimmed behind checkpoints"


def test_a_new_worker_goes_on_from_kafka_alone_and_changes_the_configuration_at_one_point(deployment, tmp_path, demo):
    early, late = batches(demo.sets, 2)
    first = deployment.worker(checkpoint_sets=300)
    deployment.publish(batches(early, 9))
    deployment.drain(first)
    assert first.stop() == 0
    delete_before(deployment, ELSETS, deployment.input_end())
    assert deployment.records("log")[0].offset > 0

    weights = {name: array * 0.5 if array.dtype.kind == "f" else array for name, array in load_weights().items()}
    save_weights(weights, tmp_path / "halved.safetensors")
    (tmp_path / "new.toml").write_text('[fleets.ours]\nnames = ["SIM-*"]\n')
    second = deployment.worker("--config", tmp_path / "new.toml", "--weights", tmp_path / "halved.safetensors")
    deployment.publish([late])
    deployment.drain(second)

    monitor = Monitor(DetectionSettings(), load_weights())
    events = monitor.process(early, "replay").events
    monitor = Monitor.restore(monitor.snapshot(), DetectionSettings(), weights)
    monitor.configure(DetectionSettings(fleets={"ours": {"names": ["SIM-*"]}}))
    events += monitor.process(late, "replay").events
    assert any(event.message["data"]["fleets"] == ["ours"] for event in events)
    # A clean restart reads part of the log again, but repeats no message.
    assert deployment.values_of("events") == [encode(event.message) for event in events]


def test_the_score_of_a_pair_that_parted_while_its_worker_was_down_is_buried(deployment):
    sets, subject = fly(in_line(0, -10), 30, hop(CHASER, 15, -600, 6)), f"{TARGET}-{CHASER}".encode()
    first = deployment.worker()
    deployment.publish([sets[days_of(sets) < 10]])
    deployment.drain(first)
    first.kill()
    deployment.publish([sets[days_of(sets) >= 10]])

    async def sequence():
        """As another worker would, so that the log is ahead when the next one starts."""
        configuration = Configuration(DetectionSettings(), load_weights())
        task = asyncio.create_task(Sequencer(deployment.settings, configuration, 0, Metrics("worker")).run())
        async with Reader(deployment.settings, LOG) as reader, asyncio.timeout(120):
            log = LogReader(reader, Position())
            while log.position.head.input_offset < 2:
                await log.next_before(await reader.position() + 1)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(sequence())
    deployment.drain(deployment.worker())

    scores = [record.value for record in deployment.records("scores") if record.key == subject]
    assert scores[0] is not None and scores[-1] is None


def test_racing_sequencers_put_each_set_in_the_log_once(deployment, demo):
    history = batches(demo.sets, 40)

    async def race():
        await prepare_topics(deployment.settings, TOPICS)
        configuration = Configuration(DetectionSettings(), load_weights())
        sequencers = [Sequencer(deployment.settings, configuration, 0, Metrics("worker")) for _ in range(3)]
        tasks = [asyncio.create_task(sequencer.run()) for sequencer in sequencers]
        logged, entry_count = b"", 0
        async with Reader(deployment.settings, LOG) as reader, asyncio.timeout(120):
            log = LogReader(reader, Position())
            for number, some in enumerate([history[start : start + 10] for start in range(0, len(history), 10)]):
                await asyncio.to_thread(deployment.publish, some)
                while log.position.head.input_offset < min(10 * (number + 1), len(history)):
                    if entry := await log.next_before(await reader.position() + 1):
                        entry_count += 1
                        logged += entry.arrays()["sets"].tobytes() if entry.head.kind == "replay" else b""
        for task in tasks:
            assert task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return logged, entry_count

    logged, entry_count = asyncio.run(race())
    assert logged == demo.sets.tobytes()
    assert len({record.key for record in deployment.records("log")}) > entry_count, "some entries lost the race"


def test_recovery_passes_over_a_damaged_checkpoint_and_refuses_what_it_cannot_read(deployment, demo):
    worker = deployment.worker(checkpoint_sets=1)
    for number, sets in enumerate(batches(demo.sets, 3), 1):
        deployment.publish([sets])
        worker.says(f"Wrote checkpoint {number}")
    older, newer = deployment.drain(worker).complete_checkpoints()[1::-1]
    worker.stop()

    async def recovered_mark(damaged=()):
        async with Reader(deployment.settings, PROGRESS) as reader, Reader(deployment.settings, LOG) as log:
            progress = Progress(reader)
            await progress.catch_up()
            for checkpoint in [progress.complete_checkpoints()[index] for index in damaged]:
                chunks = checkpoint["shard-3"].chunks
                chunks[min(chunks)] = "another hash"
            position, _ = await recover(deployment.settings, progress, log, Shards())
            return position.head.marks

    assert asyncio.run(recovered_mark()) == newer["common"].position.head.marks == 3
    assert asyncio.run(recovered_mark(damaged=[0])) == older["common"].position.head.marks == 2

    delete_before(deployment, CHECKPOINTS, -1)
    with pytest.raises(UserError, match="cannot be recovered"):
        asyncio.run(recovered_mark())

    log_end = deployment.records("log")[-1].offset
    deployment.produce([BASE_TLE])
    deployment.produce([{"value": b"{}", "headers": [("orbwatch-version", b"2")]}], "progress")
    assert "written by a newer orbwatch" in deployment.run("worker", "--port", 0, exit_code=1)
    assert deployment.records("log")[-1].offset == log_end
