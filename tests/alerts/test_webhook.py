import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from pydantic import ValidationError

from benchmarks.crashes import ending_now
from schemas.errors import UserError
from schemas.settings.alerts import WebhookSettings
from schemas.settings.root import Settings
from stream.alerts.webhook import Webhook
from stream.simulation.demo import demo_catalog
from stream.storage.folder import webhook_file
from tests.archive.support import Store, message, named
from tests.embedded.driving import orbwatch, write_sets

HANG_UP = 0


class Receiver(ThreadingHTTPServer):
    """Answers with the statuses in `script`, then with 204."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/secret-path"
        self.script, self.taken, self.headers = [], [], None

    def ids(self):
        return [body["id"].lstrip("0") for body in self.taken]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.script.pop(0) if self.server.script else 204
        if status == 204:
            self.server.taken.append(body)
            self.server.headers = self.headers
        if status != HANG_UP:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.fixture
def start(store, receiver):
    def start(public_url=None, **fields):
        return Webhook(WebhookSettings(url=receiver.url, max_retry_wait_s=0.01, **fields), public_url, store.path)

    return start


def test_only_live_alerts_that_pass_the_filter_are_sent(store, receiver, start):
    store.add(message(1))  # from before the webhook was set up
    hook = start(owners=["us"], token="s3cret", public_url="https://ops.example/orbwatch/")
    store.add(message(2, mode="replay"), message(3, mode="simulated"), message(4, severity="info"))
    store.add(message(5, objects=[named(9, owner="FR")]), message(6), message(6, 2, state="closed", severity="info"))
    asyncio.run(hook.drain())
    assert receiver.ids() == ["6.1", "6.2"]
    assert receiver.taken[0] == {**message(6), "link": "https://ops.example/orbwatch/events/0000000000000006"}
    assert receiver.headers["Authorization"] == "Bearer s3cret"
    assert receiver.headers["Content-Type"] == "application/cloudevents+json"


def test_failures_are_retried_in_order_and_the_log_keeps_the_url_secret(store, receiver, start, caplog):
    hook = start()
    receiver.script = [500, HANG_UP, 302, 401, 429, 204, 503]

    async def until_all_arrive():
        running = asyncio.create_task(hook.run())
        store.add(message(1), message(2), message(3))
        while len(receiver.taken) < 3 and not running.done():
            await asyncio.sleep(0.01)
        running.cancel()

    asyncio.run(asyncio.wait_for(until_all_arrive(), 30))
    assert receiver.ids() == ["1.1", "2.1", "3.1"]
    assert caplog.text.count("The webhook failed") == 6
    assert "status 302" in caplog.text
    assert "secret-path" not in caplog.text


def test_a_restart_sends_what_was_left_and_nothing_twice(store, receiver, start):
    hook = start()
    store.add(message(1), message(2))
    receiver.script = [204, 500, 500, 500]
    with pytest.raises(UserError, match="next run sends them"):
        asyncio.run(hook.drain())
    store.add(message(3))
    for _ in range(2):
        asyncio.run(start().drain())
    assert receiver.ids() == ["1.1", "2.1", "3.1"]


def test_a_replay_pages_nobody_and_its_open_alert_outlasts_an_outage_once_live(tmp_path, receiver):
    sets = ending_now(demo_catalog(object_count=10).sets)
    history, latest = np.split(sets, [np.searchsorted(sets["known_us"], sets["known_us"][-1])])
    settings = {"ORBWATCH_WEBHOOK__URL": receiver.url, "ORBWATCH_WEBHOOK__MAX_RETRY_WAIT_S": "0.01"}
    replay = orbwatch("replay", write_sets(tmp_path / "history", history), "--state", tmp_path / "state", **settings)
    assert ("WARNING" in replay.stdout, receiver.taken) == (True, [])

    os.utime(write_sets(tmp_path / "in" / "latest", latest), (0, 0))
    run = ("run", "--once", "--state", tmp_path / "state", "--watch", tmp_path / "in")
    receiver.script = [503] * 3
    assert (orbwatch(*run, **settings).exit_code, receiver.taken) == (1, [])
    assert orbwatch(*run, **settings).exit_code == 0
    assert [(body["subject"], body["data"]["mode"]) for body in receiver.taken] == [("90001-90002", "live")]


def test_a_refused_alert_holds_up_no_other_and_is_offered_again(store, receiver, start):
    hook = start()
    store.add(message(1), message(2))
    receiver.script = [400]
    asyncio.run(hook.drain())
    assert receiver.ids() == ["2.1"]
    for _ in range(2):
        asyncio.run(start().drain())
    assert receiver.ids() == ["2.1", "1.1"]


def test_a_rebuilt_state_is_sent_from_its_beginning(store, receiver, start):
    store.add(message(1), message(2))
    start()
    store.connection.close()
    store.path.unlink()
    Store(store.folder).add(message(3))
    asyncio.run(start().drain())
    assert receiver.ids() == ["3.1"]


def test_a_name_cannot_mention_a_slack_channel(store, receiver, start):
    hook = start(format="slack", public_url="http://localhost:8642")
    store.add(message(1, objects=[named(1, "<!channel> & co")]))
    asyncio.run(hook.drain())
    line, link = receiver.taken[0]["text"].split("\n")
    assert "&lt;!channel&gt; &amp; co moved" in line
    assert link == "<http://localhost:8642/events/0000000000000001>"


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "damaged"), ('{"version": 99, "archive": "", "position": 0}', "newer release")]
)
def test_a_place_that_cannot_be_read_is_left_alone(store, start, content, cause):
    webhook_file(store.folder).write_text(content)
    with pytest.raises(UserError, match=cause):
        start()
    assert webhook_file(store.folder).read_text() == content


@pytest.mark.parametrize(
    "fields", [{"url": "hooks.example/x"}, {"url": "file:///x"}, {"token": "a\r\nb: c"}, {"fleets": ["oars"]}]
)
def test_settings_that_could_never_work_are_refused(fields):
    with pytest.raises(ValidationError):
        Settings(fleets={"ours": {}}, webhook=fields)
