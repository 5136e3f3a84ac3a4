"""Every command on a secured broker, with only the ACLs that `topics` prints."""

import json
import re
import threading
from base64 import b64decode
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from schemas.readers.writer import omm_json_lines
from stream.cli.main import orbwatch
from tests.kafka.history import batches, replayed
from tests.kafka.rig import Deployment
from tests.kafka.secured import SecuredBroker, password_of, token_of
from tests.readers.samples import BASE_TLE
from tests.support import require

OAUTH = {"sasl_mechanism": "OAUTHBEARER", "username": None, "password": None}


@pytest.fixture(scope="module")
def secured(java, tmp_path_factory):
    require("openssl", "openssl")
    with SecuredBroker(tmp_path_factory.mktemp("secured")) as broker:
        yield broker


def invoke(*arguments, **settings):
    environment = {f"ORBWATCH_KAFKA__{key.upper()}": str(value) for key, value in settings.items() if value is not None}
    return CliRunner().invoke(orbwatch, [str(argument) for argument in arguments], env=environment)


def set_up(secured, deployment, without=None):
    """What the cluster's administrator does, perhaps forgetting one ACL."""
    listed = json.loads(invoke("topics", "--json", "--create", **deployment.values).stdout)
    secured.grant(listed["acls"], but=[(deployment.topic(without[0]), without[1])] if without else [])


def test_every_command_works_both_ways_and_two_prefixes_stay_apart(secured, tmp_path, demo):
    inputs = {"scram": demo.sets, "mutual": batches(demo.sets, 4)[2]}
    with ExitStack() as stack:
        deployments = {
            way: stack.enter_context(Deployment(secured.address, tmp_path, checkpoint_sets=500)) for way in inputs
        }
        for way, deployment in deployments.items():
            set_up(secured, deployment)
            deployment.worker("--log-level", "debug", "--log-format", "json", **secured.login(way, "worker"))
        for way, deployment in deployments.items():
            worker, publisher, reader = (
                deployment.processes[0],
                *(secured.login(way, user) for user in ("publisher", "reader")),
            )
            folder = tmp_path / way
            folder.mkdir()
            (tmp_path / "history.jsonl").write_bytes(b"".join(omm_json_lines(inputs[way])))
            (folder / "live.tle").write_bytes(BASE_TLE + BASE_TLE[:-2] + b"x\n")

            poller = deployment.start(
                "publish", tmp_path / "history.jsonl", "--wait", "--poll", "--watch", folder, "--port", 0, **publisher
            )
            poller.says("Received from")
            assert deployment.drain(worker).is_live
            events = deployment.values_of("events")
            assert [event for event in events if b'"mode":"replay"' in event] == replayed(inputs[way]) != []
            assert "live.tle" in deployment.json_of("dead-letters")[0]["source"]

            prefix = {"prefix": deployment.settings.prefix}
            assert "folder" in invoke("feeds", **publisher, **prefix).stdout
            alert = deployment.json_of("alerts.objects")[0]["data"]
            assert alert["summary"] in invoke("tail", "--once", **reader, **prefix).stdout
            assert invoke("report", alert["event_id"], "--out", tmp_path, **reader, **prefix).exit_code == 0
            view = deployment.start("view", "--port", 0, **reader)
            view.says("The page is at")
            assert view.get(f"/events/{alert['event_id']}")[0] == 200
            assert view.stop() == 0, view.log

            assert worker.stop() == poller.stop() == 0
            assert all(json.loads(line)["level"] == "info" for line in worker.log.splitlines()), worker.log
            assert password_of("worker") not in worker.log
        assert deployments["scram"].records("log")[0].offset > 0, "Delete was used"


class TokenEndpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        user, password = b64decode(self.headers["Authorization"].split()[1]).decode().split(":")
        is_known = password == password_of(user) and form == b"grant_type=client_credentials"
        self.send_response(200 if is_known else 401)
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": token_of(user)} if is_known else {}).encode())

    def log_message(self, *_):
        pass


def test_tokens_from_a_server_or_a_command_log_in(secured, tmp_path):
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), TokenEndpoint) as server,
        Deployment(secured.address, tmp_path) as deployment,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        set_up(secured, deployment)
        login = secured.login("scram", "worker") | {"sasl_mechanism": "OAUTHBEARER"}
        login["token_url"] = f"http://127.0.0.1:{server.server_port}/token"
        worker = deployment.worker(**login)
        (tmp_path / "set.tle").write_bytes(BASE_TLE)
        by_command = secured.login("scram", "publisher") | OAUTH | {"token_command": f"echo {token_of('publisher')}"}
        deployment.run("publish", tmp_path / "set.tle", "--wait", **by_command)
        assert token_of("worker") not in worker.log
        assert "kafka.token_url answered 401" in invoke("topics", **login | {"password": "not-it"}).stderr
        server.shutdown()


@pytest.mark.parametrize(
    ("way", "changes", "words"),
    [
        ("scram", {"password": "not-it"}, "refused the user name or password of 'worker'"),
        ("scram", {"sasl_mechanism": "plain"}, "kafka.sasl_mechanism"),
        ("scram", {"ca_file": "other-ca.pem"}, "certificate is not trusted"),
        ("scram", {"ca_file": "missing.pem"}, "Cannot read kafka.ca_file"),
        ("scram", {"username": None, "password": None}, "kafka.username"),
        ("scram", {"ca_file": None, "tls": False}, "expects TLS"),
        ("scram", OAUTH | {"token_command": f"echo {token_of('worker', 1_000_000_001)}"}, "the token"),
        ("scram", OAUTH | {"token_command": "false"}, "kafka.token_command gave no token"),
        ("mutual", {"cert_file": "stranger.pem", "key_file": "stranger.key"}, "refused the client certificate"),
        ("mutual", {"key_file": "reader.key"}, "Cannot load the client certificate"),
        ("mutual", {"cert_file": None, "key_file": None}, "kafka.cert_file"),
        ("mutual", {}, "no ACL on it, and this user may not create it"),
    ],
)
def test_a_wrong_login_is_named(secured, way, changes, words):
    changes = {key: secured.folder / value if value and "file" in key else value for key, value in changes.items()}
    result = invoke("topics", "--create", **secured.login(way, "worker") | changes)
    assert result.exit_code == 1 and words in result.stderr, result.stderr
    assert "not-it" not in result.output


@pytest.mark.parametrize(
    ("suffix", "operation"),
    [("workers", "Read"), ("ticks", "Read"), ("log", "DescribeConfigs"), ("log", "Write"), ("log", "Delete")],
)
def test_a_missing_acl_is_named(secured, tmp_path, demo, suffix, operation):
    with Deployment(secured.address, tmp_path, checkpoint_sets=1) as deployment:
        set_up(secured, deployment, without=(suffix, operation))
        deployment.publish(batches(demo.sets, 2))
        said = deployment.run("worker", "--port", 0, exit_code=1, **secured.login("scram", "worker"))
        assert f"allow {operation} on {'group' if suffix == 'workers' else 'topic'} {deployment.topic(suffix)}" in said


def test_a_missing_acl_that_hides_its_topic_is_named_too(secured, tmp_path):
    with Deployment(secured.address, tmp_path) as deployment:
        set_up(secured, deployment, without=("record", "Write"))
        said = deployment.run("worker", "--port", 0, exit_code=1, **secured.login("scram", "worker"))
        assert re.search(f"{deployment.topic('record')} .* no ACL .* needs Write, DescribeConfigs for worker", said)
