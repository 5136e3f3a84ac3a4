"""Runs the commands as a user would: in this process where that will do, as it is much quicker."""

import json
import logging
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from schemas.readers.writer import omm_json_lines
from stream.cli.main import orbwatch as commands
from tests.support import ROOT


def orbwatch(*arguments, **environment):
    handlers = logging.root.handlers[:]
    try:
        return CliRunner().invoke(commands, list(map(str, arguments)), env=environment, catch_exceptions=False)
    finally:
        logging.root.handlers = handlers


def write_sets(path, sets):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"".join(omm_json_lines(sets)))
    return path


def read_messages(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def get(url):
    """The status and the text; status 0 if nothing listens."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request("GET", f"{parts.path}?{parts.query}")
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    except ConnectionError:
        return 0, ""
    finally:
        connection.close()


def samples(text, name):
    """The labels and value of each series of this name."""
    families = text_string_to_metric_families(text)
    return [(sample.labels, sample.value) for family in families for sample in family.samples if sample.name == name]


@contextmanager
def background(command, log):
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), cwd=ROOT, stdout=file, stderr=file)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def service(log, *arguments, port=0):
    """A long-running command, once it is ready, and its URL."""
    with background([sys.executable, "-m", "stream", *arguments, "--port", port], log) as process:

        def ready_url():
            assert process.poll() is None, log.read_text()
            match = re.search(r"Serving .* on (http://[\d.:]+)", log.read_text())
            return match and get(f"{match[1]}/readyz")[0] == 200 and match[1]

        yield process, wait_for(ready_url)
