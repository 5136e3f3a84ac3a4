import asyncio

import pytest

from schemas.messages.published import MODELS
from schemas.settings.root import Settings
from stream.alerts.drill import drill_messages
from stream.alerts.folder import FolderOutbox, end_of, read_on, start_drill
from stream.alerts.receivers import Receivers
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.storage.folder import locked
from tests.embedded.driving import orbwatch, wait_for


def test_a_drill_is_a_valid_live_alert_of_each_type_marked_as_a_test():
    messages = drill_messages("00000000000000f0", 1_800_000_000_000_000, ["ours"])
    events = [MODELS[message["type"]].model_validate(message) for message in messages]
    assert len({event.type for event in events}) == len({event.id for event in events}) == 3
    assert {(event.data.test, event.data.mode, event.data.summary[:4]) for event in events} == {(True, "live", "TEST")}


@pytest.mark.parametrize(
    ("status", "exit_code", "said"), [(200, 0, "took it"), (404, 1, "did NOT take it: status 404")]
)
def test_with_no_monitor_it_goes_straight_past_every_filter(tmp_path, receiver, status, exit_code, said):
    receiver.script = [status]
    settings = {"ORBWATCH_RECEIVERS__OPS__URL": receiver.url, "ORBWATCH_RECEIVERS__OPS__TYPES": "rate"}
    result = orbwatch("drill", "--state", tmp_path, **settings, ORBWATCH_RECEIVERS__OPS__OWNERS="France")
    assert (result.exit_code, f"Receiver ops {said}" in result.stdout) == (exit_code, True)
    assert "No monitor is running" in result.stdout
    assert "secret-path" not in result.output
    assert [body["type"] for body in receiver.taken] == ["orbwatch.rate.v1"] * (status == 200)


def test_it_fails_when_nothing_leads_to_a_person_or_the_monitor_is_deaf(store):
    assert "no alert can reach anybody" in orbwatch("drill", "--state", store.folder).stderr
    with locked(store.folder):
        result = orbwatch("drill", "--state", store.folder, "--wait", 0)
    assert (result.exit_code, "did not take the drill" in result.stdout) == (1, True)


def test_it_names_a_receiver_that_the_monitor_lacks_or_cannot_reach(store, receiver):
    receiver.judge = lambda body: 503
    metrics, told = Metrics("run"), []
    receivers = Receivers(Settings(webhook={"url": receiver.url}), FolderOutbox(store.folder), metrics, told.append)
    asyncio.run(receivers.prepare())
    with locked(store.folder), serve_in_thread(metrics, "127.0.0.1", 0) as server:
        server.spawn(receivers.run())

        def drill():
            flags = ["--state", store.folder, "--wait", 1, "--set", f"receivers.new.url={receiver.url}"]
            result = orbwatch("drill", *flags)
            return "The monitor took it" in result.stdout and result

        result = wait_for(drill)
    assert (result.exit_code, told[0]["data"]["test"]) == (1, True)
    assert "Receiver new did NOT take it: it is in these settings" in result.stdout
    assert "Receiver webhook did NOT take it" in result.stdout


def test_a_follower_of_the_folder_gets_each_new_drill_once(store):
    start_drill(store.folder, "1" * 16, 0, [])
    position = end_of(store.folder)
    start_drill(store.folder, "2" * 16, 0, [])
    batch, position = read_on(store.folder, position, 1)
    assert (batch[0].message["data"]["event_id"], read_on(store.folder, position, 1)[0]) == ("2" * 16, [])
