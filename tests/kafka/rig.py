"""A real broker and real worker processes, for the tests and the benchmarks."""

import asyncio
import json
import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from schemas.settings.kafka import KafkaSettings
from stream.kafka.cluster.clients import Reader
from stream.kafka.cluster.topics import ELSETS, PROGRESS
from stream.kafka.intake.publisher import open_publisher
from stream.kafka.log.progress import Progress

ROOT = Path(__file__).parents[2]
PATIENCE_S = 150  # only a failing test waits this long


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, what, patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result


class Process:
    """A child whose output goes to a file."""

    def __init__(self, arguments, log_path, environment=None):
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.popen = subprocess.Popen(
                [str(argument) for argument in arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=ROOT,
                env={**os.environ, **(environment or {})},
            )

    @property
    def log(self):
        return self.log_path.read_text()

    def says(self, pattern):
        def match():
            has_ended = self.popen.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not has_ended, f"it ended without saying {pattern!r}:\n{self.log}"
            return found

        return until(match, f"{pattern!r} in {self.log_path}")

    def get(self, path):
        url = self.says(r"http://127\.0\.0\.1:\d+")[0] + path
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name):
        """Summed over the series whose name and labels start like this."""
        lines = self.get("/metrics")[1].splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE_S)

    @contextmanager
    def frozen(self):
        self.popen.send_signal(signal.SIGSTOP)
        yield
        self.popen.send_signal(signal.SIGCONT)

    def kill(self):
        self.stop(signal.SIGKILL)


class Broker:
    def __init__(self, folder, heap="256m"):
        self.folder, self.heap = folder, heap
        self.port, self.controller_port = free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.properties = {"group.min.session.timeout.ms": 2000}
        self.format_options = ""

    def start(self):
        overrides = self.folder / "overrides.properties"
        overrides.write_text("".join(f"{key}={value}\n" for key, value in self.properties.items()))
        environment = {
            "KAFKA_PORT": str(self.port),
            "KAFKA_CONTROLLER_PORT": str(self.controller_port),
            "KAFKA_DIR": str(self.folder),
            "KAFKA_HEAP": self.heap,
            "KAFKA_PROPERTIES": str(overrides),
            "KAFKA_FORMAT_OPTIONS": self.format_options,
        }
        self.process = Process([ROOT / "tools/kafka/broker.sh"], self.folder / "broker.log", environment)
        self.process.says("Kafka Server started")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.process.kill()


class Deployment:
    """orbwatch under a new prefix. Keyword arguments are Kafka settings."""

    def __init__(self, address, folder, patience_s=PATIENCE_S, **settings):
        self.folder, self.patience_s = folder, patience_s
        self.values = {
            "brokers": address,
            "prefix": f"t{secrets.token_hex(4)}",
            "copies": folder / "copies",
            **settings,
        }
        self.settings = KafkaSettings(**{**self.values, "brokers": (address,)})
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()

    def start(self, *arguments, launcher=(), **settings):
        values = {**self.values, **settings}
        environment = {f"ORBWATCH_KAFKA__{key.upper()}": str(value) for key, value in values.items() if value}
        log_path = self.folder / f"{self.settings.prefix}-{len(self.processes)}-{arguments[0]}.log"
        self.processes.append(Process([*launcher, sys.executable, "-m", "stream", *arguments], log_path, environment))
        return self.processes[-1]

    def worker(self, *arguments, port=0, **keywords):
        return self.start("worker", "--port", port, *arguments, **keywords)

    def run(self, *arguments, exit_code=0, **settings):
        process = self.start(*arguments, **settings)
        assert process.popen.wait(self.patience_s) == exit_code, process.log
        assert "Traceback" not in process.log, process.log
        return process.log

    def topic(self, suffix):
        return f"{self.settings.prefix}.{suffix}"

    def administer(self, call):
        async def ask():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.values["brokers"])
            await admin.start()
            try:
                return await call(admin)
            finally:
                await admin.close()

        return asyncio.run(ask())

    def create_topic(self, suffix, partitions=1, configs=None):
        """As the cluster's administrator would. One that was just deleted takes a moment to go."""
        topics = [NewTopic(self.topic(suffix), partitions, 1, None, configs or {})]
        until(lambda: not self.administer(lambda admin: admin.create_topics(topics)).topic_errors[0][1], "the topic")

    def delete_topic(self, suffix):
        self.administer(lambda admin: admin.delete_topics([self.topic(suffix)]))

    def publish(self, history=(), live=(), satcat=None, missions=None):
        """Batches of history, then live arrivals, without the time that a process takes to start."""

        async def send():
            async with open_publisher(self.settings) as publisher:
                await publisher.describe(satcat, missions)
                for sets in history:
                    await publisher.send_history(sets)
                for sets in live:
                    await publisher.send_live(sets)

        asyncio.run(send())

    def produce(self, messages, suffix="elsets", **producer_settings):
        """As any other program would. A message is bytes, or the keyword arguments of `send`."""

        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.values["brokers"], **producer_settings) as producer:
                keywords = [message if isinstance(message, dict) else {"value": message} for message in messages]
                return await asyncio.gather(*[await producer.send(self.topic(suffix), **each) for each in keywords])

        return asyncio.run(send())

    def records(self, suffix):
        """All that a plain consumer finds in a topic."""

        async def read():
            options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 10}
            async with AIOKafkaConsumer(
                self.topic(suffix), bootstrap_servers=self.values["brokers"], **options
            ) as consumer:
                records = []
                for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                    while await consumer.position(partition) < end:
                        records += (await consumer.getmany(partition, timeout_ms=100)).get(partition, [])
                return records

        return asyncio.run(read())

    def values_of(self, suffix):
        return [record.value for record in self.records(suffix)]

    def json_of(self, suffix):
        return [json.loads(value) for value in self.values_of(suffix) if value]

    def input_end(self):
        async def ask():
            async with Reader(self.settings, ELSETS) as elsets:
                return await elsets.end_offset()

        return asyncio.run(ask())

    def wait_for(self, condition, workers):
        """Until `condition(progress)` holds. None of these workers may end meanwhile."""

        async def wait():
            async with Reader(self.settings, PROGRESS) as reader, asyncio.timeout(self.patience_s):
                progress = Progress(reader)
                await progress.catch_up()
                while not condition(progress):
                    for worker in workers:
                        assert worker.popen.poll() is None, worker.log
                    await progress.read_on(wait_s=0.5)
                return progress

        return asyncio.run(wait())

    def drain(self, *workers):
        """Until every shard has delivered all that follows from the input."""
        input_end = self.input_end()
        return self.wait_for(lambda progress: progress.input_offset == input_end, workers)
