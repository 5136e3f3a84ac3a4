import asyncio
import json
import os
from contextlib import suppress

import numpy as np
import pytest
import requests
from prometheus_client import generate_latest
from pydantic import ValidationError

from benchmarks.state.crashes import ending_now
from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.alerts import receivers
from stream.alerts.folder import FolderOutbox, end_of
from stream.alerts.receivers import Receivers
from stream.metrics.registry import Metrics
from stream.simulation.demo import demo_catalog
from stream.storage.folder import webhook_file
from tests.alerts.support import HANG_UP, listening
from tests.archive.support import Store, message, named
from tests.embedded.driving import orbwatch, samples, write_sets

QUICK = {"max_retry_wait_s": 0.01}


@pytest.fixture
def metrics():
    return Metrics("run")


@pytest.fixture
def start(store, receiver, metrics, monkeypatch):
    monkeypatch.setattr(receivers, "POLL_S", 0.005)

    def start(public_url=None, others=None, **fields):
        webhook = {"url": receiver.url, **QUICK, **fields}
        settings = Settings(webhook=webhook, receivers=others or {}, public_url=public_url, fleets={"Ours": {}})
        started = Receivers(settings, FolderOutbox(store.folder), metrics)
        asyncio.run(started.prepare())
        return started

    return start


def run_until(hook, *conditions):
    """Until each has held in its turn."""

    async def run():
        running = asyncio.create_task(hook.run())
        for condition in conditions:
            while not condition():
                assert not running.done(), running.result()
                await asyncio.sleep(0.005)
        running.cancel()

    asyncio.run(asyncio.wait_for(run(), 60))


def failing(metrics, name="orbwatch_receiver_failing"):
    found = samples(generate_latest(metrics.registry).decode(), name)
    return {labels.get("receiver"): value for labels, value in found}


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
    receiver.script = [500, HANG_UP, 302, 401, 429, 200, 503]

    store.add(message(1), message(2), message(3))
    run_until(hook, lambda: len(receiver.taken) == 3)
    assert receiver.ids() == ["1.1", "2.1", "3.1"]
    assert caplog.text.count("Receiver webhook failed") == 6
    assert "status 302" in caplog.text
    assert "secret-path" not in caplog.text


def test_a_restart_sends_what_was_left_and_nothing_twice(store, receiver, start):
    hook = start()
    store.add(message(1), message(2))
    receiver.script = [200, 500, 500, 500]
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


def test_a_refused_alert_is_retried_with_no_restart_and_its_event_stays_in_order(store, receiver, start):
    hook = start()
    store.add(message(1), message(2), message(1, 2, state="closed"))
    receiver.script = [400, 200, 400]
    run_until(hook, lambda: len(receiver.taken) == 3)
    assert receiver.ids() == ["2.1", "1.1", "1.2"]


def test_it_is_failing_for_as_long_as_an_alert_waits_also_after_a_restart(store, receiver, start, metrics):
    receiver.judge = lambda body: 400 if body["id"].endswith("1.1") else 200
    hook = start()
    store.add(message(1), message(2))
    with pytest.raises(UserError, match="did not take"):
        asyncio.run(hook.drain())
    assert receiver.ids() == ["2.1"]

    def mend():
        receiver.judge = lambda body: 200
        return True

    def reads(value):
        return lambda: failing(metrics, "orbwatch_webhook_failing") == {None: value}

    run_until(start(), reads(1), mend, reads(0))
    assert receiver.ids() == ["2.1", "1.1"]


def test_a_message_that_is_never_taken_neither_hides_later_news_nor_follows_it(store, receiver, start, metrics):
    receiver.judge = lambda body: 413 if body["id"].endswith(".1") else 200
    hook = start()
    store.add(message(1), message(1, 2, severity="critical"))
    run_until(hook, lambda: receiver.taken, lambda: failing(metrics) == {"webhook": 0})
    receiver.judge = lambda body: 200
    asyncio.run(start().drain())
    assert receiver.ids() == ["1.2"]


@pytest.mark.parametrize("takes_others", [True, False])
def test_an_alert_is_given_up_only_if_the_fault_is_its_own(store, receiver, start, monkeypatch, takes_others):
    monkeypatch.setattr(receivers, "GIVE_UP_AFTER_REFUSALS", 2)
    receiver.judge = lambda body: 200 if takes_others and body["id"].endswith("2.1") else 422
    hook = start()
    store.add(message(1), message(2))
    with suppress(UserError):
        asyncio.run(hook.drain())
    receiver.judge = lambda body: 200
    asyncio.run(start().drain())
    assert receiver.ids() == (["2.1"] if takes_others else ["1.1", "2.1"])


def test_more_refused_alerts_than_it_holds_wait_in_the_archive(store, receiver, start, monkeypatch):
    monkeypatch.setattr(receivers, "MAX_HELD_MESSAGES", 2)
    hook, receiver.script = start(), [400] * 9
    store.add(*map(message, range(1, 6)))
    run_until(hook, lambda: len(receiver.taken) == 5)
    assert sorted(receiver.ids()) == [f"{event}.1" for event in range(1, 6)]


def test_each_receiver_has_its_filter_and_one_that_is_down_holds_up_no_other(store, receiver, start, metrics):
    receiver.judge = lambda body: 503
    with listening() as china, listening() as pager:
        others = {
            "china": {"url": china.url, "owners": ["China"], "objects": ["starlink", "Luch-5X"]},
            "pager": {"url": pager.url, "severity": "critical", "fleets": ["ours"]},
        }
        hook = start(others=others)
        store.add(
            message(1, objects=[named(1, "LUCH-5X (OLYMP-K 2)", "PRC")]), message(2, objects=[named(2, "STARLINK-1")])
        )
        story = [("warning", []), ("critical", ["Ours"]), ("info", [])]
        store.add(*(message(3, n, severity=level, fleets=fleets) for n, (level, fleets) in enumerate(story, 1)))
        run_until(hook, lambda: china.taken and len(pager.taken) == 2, lambda: failing(metrics)["webhook"])
    assert (china.ids(), pager.ids()) == (["1.1"], ["3.2", "3.3"])


def test_apprise_delivers_with_the_provider_and_link_and_keeps_its_secrets(store, receiver, start, metrics, caplog):
    caplog.set_level("DEBUG")
    hook = start("https://ops.example", url=f"json://user:pa55word@{receiver.address}/t0ken")
    store.add(message(1, objects=[named(1, "@everyone")]))
    receiver.script, shown = [500, HANG_UP, 302], []
    run_until(hook, lambda: shown.append(generate_latest(metrics.registry).decode()) or receiver.taken)
    (body,) = receiver.taken
    assert (body["type"], body["title"]) == ("warning", "orbwatch WARNING: @\u200beveryone, maneuver")
    assert body["message"].splitlines()[1:] == ["Data: simulated.", "https://ops.example/events/0000000000000001"]
    assert "status 500" in caplog.text
    said = caplog.text + "".join(shown) + webhook_file(store.folder).read_text()
    assert [secret for secret in ("pa55word", "t0ken", receiver.address) if secret in said] == []


def test_pagerduty_gets_one_incident_for_each_event(store, receiver, start, monkeypatch):
    send = requests.Session.send

    def to_the_listener(session, request, **options):
        request.url = receiver.url
        return send(session, request, **{**options, "proxies": {}})

    monkeypatch.setattr(requests.Session, "send", to_the_listener)
    hook = start(url="pagerduty://routing@key")
    store.add(message(1), message(1, 2, severity="critical"), message(2))
    asyncio.run(hook.drain())
    sent = [(body["dedup_key"].lstrip("0"), body["payload"]["severity"]) for body in receiver.taken]
    assert sent == [("1", "warning"), ("1", "critical"), ("2", "warning")]


def test_a_url_that_apprise_cannot_use_is_refused_and_not_shown(start, capfd):
    with pytest.raises(UserError, match="receiver webhook") as refusal:
        start(url="pagerdooty://s3cret@key")
    assert "s3cret" not in str(refusal.value) + "".join(capfd.readouterr())


def test_a_released_place_goes_on_and_sends_no_opening_after_its_end(store, receiver, start):
    store.add(message(1), message(2), message(1, 2, state="closed"), message(3))
    place = {"version": 1, "archive": end_of(store.folder).archive, "position": 3, "refused": [1, 2]}
    webhook_file(store.folder).write_text(json.dumps(place))
    asyncio.run(start().drain())
    assert receiver.ids() == ["2.1", "3.1"]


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
    assert line.endswith("Data: simulated.")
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
    "fields",
    [
        {"url": "hooks.example/x"},
        {"url": "file:///x"},
        {"token": "a\r\nb: c"},
        {"fleets": ["oars"]},
        {"owners": ["Chna"]},
    ],
)
def test_settings_that_could_never_work_are_refused(fields):
    with pytest.raises(ValidationError):
        Settings(fleets={"ours": {}}, webhook=fields)
    with pytest.raises(ValidationError):
        Settings(fleets={"ours": {}}, receivers={"ops": {"url": "https://hooks.example", **fields}})
