import json
import subprocess
import sys
from contextlib import closing

import pytest

from stream.process.clock import now_us
from stream.storage.ledger import SqliteLedger
from tests.feeds.fakes import MINUTE, Installation
from tests.support import ROOT


@pytest.fixture
def orbwatch(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "stream", *arguments, "--state", tmp_path]
        return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=300)

    return run


def test_feeds_shows_and_resumes_while_the_poller_has_its_ledger_open(orbwatch, clock, celestrak, tmp_path):
    assert "has not used" in orbwatch("feeds").stderr
    clock.us = now_us()
    user = Installation(clock, celestrak={"url": celestrak.url, "groups": ["geo", "typo"]}, satcat=False)
    with closing(SqliteLedger(tmp_path)) as user.ledger:
        user.run_for(MINUTE)
        _, working, stopped = orbwatch("feeds").stdout.splitlines()
        assert working.split()[:2] == ["celestrak/geo", "ok"]
        assert stopped.split()[:2] == ["celestrak/typo", "stopped"] and "HTTP 404" in stopped
        assert "Choose from: celestrak/geo" in orbwatch("feeds", "--resume", "other").stderr
        resumed = orbwatch("feeds", "--resume", "celestrak/typo", "--json")
        assert [json.loads(line)["state"] for line in resumed.stdout.splitlines()] == ["ok", "failing"]
        assert user.states()["celestrak/typo"] == "failing"


def test_run_once_with_no_provider_in_reach_points_to_demo_and_replay(orbwatch, closed_url):
    done = orbwatch("run", "--once", "--port", "0", "--set", f"feeds.celestrak.url={closed_url}")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert [done.stderr.count(words) for words in ("cannot reach", "orbwatch demo")] == [1, 1]
    assert "orbwatch replay" in done.stderr.split("Error:")[1]
