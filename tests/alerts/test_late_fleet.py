"""An object is protected while its pair is open and steady, and then its neighbor approaches."""

import asyncio
import json

from schemas.settings.root import Settings
from stream.alerts.folder import FolderOutbox
from stream.alerts.receivers import Receivers
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page.app import add_page
from stream.simulation.craft import START_DAY
from stream.storage.store import open_store
from tests.embedded.driving import get, orbwatch
from tests.pairs.scenes import CHASER, TARGET, fly, hop, in_line
from tests.scenes import WEIGHTS


def test_the_critical_alert_passes_the_fleet_filter_of_a_receiver_tail_and_the_page(tmp_path, receiver):
    sets = fly(in_line(0, -5), 27, hop(CHASER, 10, -80, 2), hop(CHASER, 20, 80, 5))
    is_early = sets["known_us"] / 86_400e6 < START_DAY + 9
    protecting = Settings(
        fleets={"ours": {"norad_ids": [TARGET], "protected": True}},
        webhook={"url": receiver.url, "fleets": ["ours"], "severity": "critical"},
    )
    for settings, part in [(Settings(), sets[is_early]), (protecting, sets[~is_early])]:
        with open_store(tmp_path) as store:
            runner = StoredRunner(store, settings, WEIGHTS, metrics := Metrics("run"))
            receivers = Receivers(settings, FolderOutbox(tmp_path), metrics)
            asyncio.run(receivers.prepare())
            runner.start(Outputs(say=lambda _: None))
            runner.process(part, "live")
            asyncio.run(receivers.drain())

    def tail(*flags):
        lines = orbwatch("tail", "--state", tmp_path, "--once", "--json", "--type", "pair", *flags).stdout.splitlines()
        return [json.loads(line) for line in lines]

    opening, critical = tail("--severity", "info")[0]["data"], receiver.taken[0]["data"]
    assert (opening["kind"], opening["fleets"], opening["event_id"]) == ("steady", [], critical["event_id"])
    assert (critical["severity"], critical["fleets"]) == ("critical", ["ours"])
    assert tail("--fleet", "ours", "--severity", "critical") == receiver.taken
    with serve_in_thread(metrics, "127.0.0.1", 0, lambda app: add_page(app, store.path, protecting)) as server:
        assert critical["event_id"] in get(f"{server.url}/events?fleet=ours&severity=critical")[1]
