"""Loopback servers that act as the providers, on a clock that the test turns."""

import gzip
import json
import random
import secrets
import threading
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from prometheus_client import CollectorRegistry

from schemas.settings.feeds import FeedSettings
from schemas.times import datetime_from_us, us_from_datetime
from stream.feeds.poller import Poller
from stream.feeds.status import feed_statuses
from tests.readers.samples import BASE_OMM, as_csv

MINUTE, HOUR, DAY = 60 * 10**6, 3_600 * 10**6, 86_400 * 10**6
START = us_from_datetime(datetime(2026, 4, 10, 9, 10, tzinfo=UTC))
USERNAME, PASSWORD = "operator@example.org", "correct horse&battery"
ERROR_PAGE = b"<!DOCTYPE html><html><body><h2>Service Unavailable</h2></body></html>"


class Clock:
    def __init__(self):
        self.us = START

    def __call__(self):
        return self.us

    def sleep(self, seconds):
        self.us += round(seconds * 1e6)


class MemoryLedger:
    def __init__(self):
        self.values = {}

    def get(self, key):
        return json.loads(self.values[key]) if key in self.values else None

    def put(self, key, value):
        self.values[key] = json.dumps(value)


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    promised_bytes: int | None = None  # more than the body has: the connection drops early
    has_length: bool = True
    hangs: bool = False


@dataclass
class Request:
    time_us: int
    path: str
    headers: dict
    status: int = 0
    reply_bytes: int = 0
    target: str = ""  # the path as it was sent


class FakeProvider:
    """Answers by the provider's rules, unless a fault is queued for its next request for sets."""

    def __init__(self, clock):
        self.clock, self.requests, self.faults = clock, [], deque()
        self._closing = threading.Event()
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                provider._serve(self)

            do_POST = do_CONNECT = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def times(self, part):
        return [request.time_us for request in self.requests if part in request.path]

    def _serve(self, handler):
        request = Request(self.clock(), unquote(handler.path), dict(handler.headers), target=handler.path)
        self.requests.append(request)
        reply = self.answer(request, handler.rfile.read(int(handler.headers.get("Content-Length", 0))))
        request.status, request.reply_bytes = reply.status, len(reply.body)
        if reply.hangs:
            self._closing.wait(5)
            return
        handler.send_response(reply.status)
        for name, value in reply.headers.items():
            handler.send_header(name, value)
        if reply.has_length:
            handler.send_header("Content-Length", str(reply.promised_bytes or len(reply.body)))
        handler.end_headers()
        handler.wfile.write(reply.body)


def iso(time_us):
    return f"{datetime_from_us(time_us):%Y-%m-%dT%H:%M:%S}"


class FakeCelesTrak(FakeProvider):
    GROUPS = ("active", "stations", "geo")
    QUERIES = (*GROUPS, "GPZ-PLUS", "A&B (R/B)")
    SATCAT = b"OBJECT_NAME,NORAD_CAT_ID,OBJECT_TYPE,OWNER,LAUNCH_DATE\r\nBASE,90001,PAY,FR,2026-01-02\r\n"

    def __init__(self, clock):
        super().__init__(clock)
        self.served = set()
        self.padding = b""  # sent uncompressed, to make replies large

    def answer(self, request, _body):
        url = urlsplit(request.target)
        if url.path == "/pub/satcat.csv":
            return Reply(body=self.SATCAT)
        query = parse_qs(url.query)
        if url.path != "/NORAD/elements/gp.php" or query.get("FORMAT") != ["csv"]:
            return Reply(400)
        if self.faults:
            return self.faults.popleft()
        group, update = next(iter(query.values()))[0], request.time_us // (2 * HOUR)
        if group not in self.QUERIES:
            return Reply(404, b"No GP data found")
        if (group, update) in self.served:
            return Reply(403, b"GP data has not updated since your last successful download")
        self.served.add((group, update))
        body = as_csv(
            [BASE_OMM | {"NORAD_CAT_ID": 100_000 + self.QUERIES.index(group), "EPOCH": iso(update * 2 * HOUR)}]
        )
        if self.padding or "gzip" not in request.headers.get("Accept-Encoding", ""):
            return Reply(body=body + self.padding)
        return Reply(body=gzip.compress(body), headers={"Content-Encoding": "gzip"})


class FakeSpaceTrack(FakeProvider):
    """Creates a set of a new object every ten minutes, and publishes it a quarter of an hour later."""

    CREATED_EVERY, PUBLISHED_AFTER = 10 * MINUTE, 15 * MINUTE

    def __init__(self, clock):
        super().__init__(clock)
        self.sessions = {}
        self.login_faults = deque()

    def published(self, time_us):
        first = START - DAY
        times = range(first, time_us - self.PUBLISHED_AFTER + 1, self.CREATED_EVERY)
        return {1 + (created - first) // self.CREATED_EVERY: created for created in times}

    def answer(self, request, body):
        if request.path == "/ajaxauth/login":
            return self.login_faults.popleft() if self.login_faults else self._log_in(request, body)
        cookie = request.headers.get("Cookie")
        if request.time_us - self.sessions.get(cookie, 0) > 2 * HOUR:
            return Reply(401, b'{"error": "You must be logged in to complete this action"}')
        self.sessions[cookie] = request.time_us
        if request.path == "/ajaxauth/logout":
            del self.sessions[cookie]
            return Reply(body=b'"Successfully logged out"')
        if "/modeldef/" in request.path:
            fields = ["CURRENT"] if request.path.endswith("satcat") else ["EPOCH", "CREATION_DATE", "DECAY_DATE"]
            data = [{"Field": name, "Type": "varchar(20)", "Null": "YES", "Default": None} for name in fields]
            return Reply(body=json.dumps({"data": data}).encode())
        parts = request.path.removeprefix("/basicspacedata/query/").split("/")
        query = dict(zip(parts[::2], parts[1::2], strict=True))
        if query["class"] == "satcat":
            return Reply(body=b'[{"NORAD_CAT_ID": "1", "COUNTRY": "JPN", "OBJECT_TYPE": "DEBRIS", "LAUNCH": null}]')
        return self.faults.popleft() if self.faults else Reply(body=json.dumps(self._sets(query, request)).encode())

    def _log_in(self, request, body):
        if parse_qs(body.decode()) != {"identity": [USERNAME], "password": [PASSWORD]}:
            return Reply(body=b'{"Login": "Failed"}')
        cookie = f"session={secrets.token_hex(8)}"
        self.sessions[cookie] = request.time_us
        return Reply(body=b'""', headers={"Set-Cookie": f"{cookie}; Path=/"})

    def _sets(self, query, request):
        since = us_from_datetime(datetime.fromisoformat(query.get("creation_date", ">1970-01-01")[1:]))
        return [
            {key: str(value) for key, value in BASE_OMM.items()}
            | {"NORAD_CAT_ID": str(number), "EPOCH": iso(created - HOUR), "CREATION_DATE": iso(created)}
            | {"COUNTRY_CODE": "JPN", "OBJECT_TYPE": "PAYLOAD", "DECAY_DATE": None}
            for number, created in self.published(request.time_us).items()
            if created > since
        ]


class Installation:
    """One user's settings and stored data, which outlive each start of the poller."""

    def __init__(self, clock, **settings):
        self.clock, self.ledger, self.deliveries = clock, MemoryLedger(), []
        self.settings = FeedSettings(**{"timeout_s": 5} | settings)
        self._chance = random.Random(1)

    def start(self, deliver=None):
        return Poller(self.settings, self.ledger, deliver or self.deliveries.append, self.clock, self._chance)

    def run_for(self, span_us, step_us=MINUTE):
        with self.start() as poller:
            for _ in range(span_us // step_us):
                poller.poll()
                self.clock.us += step_us
        return poller

    def states(self):
        return {status.name: status.state(self.clock()) for status in feed_statuses(self.ledger)}

    def metric(self, poller, name, feed, **labels):
        registry = CollectorRegistry()
        registry.register(poller.metrics)
        return registry.get_sample_value(f"orbwatch_feed_{name}", {"feed": feed, **labels})

    def norad_ids(self):
        return [number for delivery in self.deliveries for number in delivery.sets["norad_id"].tolist()]
