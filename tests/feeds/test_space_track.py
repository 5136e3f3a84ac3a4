import logging
import random
from contextlib import suppress

import numpy as np
import pytest
from pydantic import ValidationError

from schemas.elsets import Provider
from schemas.errors import UserError
from schemas.settings.feeds import FeedSettings
from stream.feeds.status import resume
from tests.feeds.fakes import DAY, ERROR_PAGE, HOUR, MINUTE, PASSWORD, START, USERNAME, Installation, Reply
from tests.readers.samples import BASE_OMM, as_json

GP, SATCAT, LOGIN = "/query/class/gp/", "/query/class/satcat/", "/ajaxauth/login"
BODY = as_json([BASE_OMM | {"NORAD_CAT_ID": 70_000 + number} for number in range(2)])
PASSING_FAULTS = {
    "500": Reply(500, ERROR_PAGE),
    "rate limit": Reply(500, b"You've violated your query rate limit."),
    "429": Reply(429),
    "time-out": Reply(hangs=True),
    "dropped connection": Reply(body=BODY[:-40], promised_bytes=len(BODY)),
    "cut in a record": Reply(body=BODY[:-40], has_length=False),
    "cut between records": Reply(body=BODY[: BODY.index(b"}") + 1], has_length=False),
    "error in a 200": Reply(body=b'[{"error": "The query could not be completed"}]'),
    "error after data": Reply(body=BODY[:-1] + b', {"error": "The query could not be completed"}]'),
    "error page": Reply(body=ERROR_PAGE),
}


def installation(clock, server, password=PASSWORD, **settings):
    return Installation(clock, space_track={"url": server.url, "username": USERNAME, "password": password}, **settings)


def assert_nothing_missed(user, server):
    assert set(user.norad_ids()) == set(server.published(server.times(GP)[-1]))


def test_a_week_with_restarts_and_faults_stays_within_the_limits_and_misses_no_set(clock, space_track):
    user, chance = installation(clock, space_track), random.Random(3)
    faults = [fault for fault in PASSING_FAULTS.values() if not fault.hangs]

    def crash(_):
        raise InterruptedError

    while clock() < START + 7 * DAY:
        if chance.random() < 0.3:
            space_track.faults.append(chance.choice(faults))
        for _ in range(chance.choice([0, 0, 40])):
            with suppress(InterruptedError), user.start(crash) as poller:
                poller.poll()
            clock.sleep(1)
        user.run_for(chance.randrange(10 * MINUTE, 12 * HOUR), step_us=50 * 10**6)
        clock.us += chance.choice([0, 0, 0, 5 * HOUR])
    space_track.faults.clear()
    user.run_for(3 * HOUR)

    everything, gp, satcat = (np.array(space_track.times(part)) for part in ("/", GP, SATCAT))
    assert (everything[10:] - everything[:-10]).min() > HOUR
    assert np.diff(gp).min() >= HOUR and len(gp) > 120
    minutes = gp % HOUR // MINUTE
    assert not set(minutes) & {58, 59, 0, 1, 2, 28, 29, 30, 31, 32} and len(set(minutes)) > 30
    assert np.diff(satcat).min() >= DAY and (satcat % DAY >= 17 * HOUR).all() and len(satcat) >= 5
    assert space_track.times("gp_history") == []
    assert 401 not in {request.status for request in space_track.requests}
    assert_nothing_missed(user, space_track)


def test_a_snapshot_comes_first_and_then_only_what_is_new_on_one_login(clock, space_track):
    user = installation(clock, space_track)
    user.run_for(5 * HOUR)
    first, *later = [request.path for request in space_track.requests if GP in request.path]
    assert first.endswith("decay_date/null-val/epoch/>now-10")
    assert len(later) == 4 and all("/creation_date/>2026-04-10 " in path for path in later)
    assert len(space_track.times(LOGIN)) == 1
    assert (user.deliveries[0].sets["provider"] == Provider.SPACE_TRACK).all()
    assert set(user.deliveries[0].satcat["owner"]) == {b"JPN"}
    assert len(user.deliveries[-1].sets) < 20


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_waits_an_hour_and_loses_no_set(clock, space_track, fault):
    user = installation(clock, space_track, timeout_s=2 if fault == "time-out" else 5)
    user.run_for(MINUTE)
    space_track.faults.append(PASSING_FAULTS[fault])
    user.run_for(2 * HOUR)
    assert (len(space_track.times(GP)), len(user.deliveries)) == (2, 1)
    assert user.states()["space-track"] == "failing"
    user.run_for(20 * MINUTE)
    assert user.states()["space-track"] == "ok"
    assert_nothing_missed(user, space_track)


@pytest.mark.parametrize("fault", [Reply(302, headers={"Location": "/moved"}), Reply(403), Reply(404)])
def test_a_lasting_fault_stops_the_feed(clock, space_track, fault):
    user = installation(clock, space_track)
    space_track.faults.append(fault)
    user.run_for(DAY, step_us=10 * MINUTE)
    assert (len(space_track.times(GP)), space_track.times("moved")) == (1, [])
    assert user.states()["space-track"] == "stopped"


@pytest.mark.parametrize("status", [500, 200])
def test_a_broken_rate_limit_is_shown_and_the_third_stops_the_feeds(clock, space_track, status, caplog):
    user = installation(clock, space_track, satcat=False)
    space_track.faults.extend([Reply(status, b'[{"error": "You have violated your query rate limit."}]')] * 9)
    user.run_for(DAY, step_us=10 * MINUTE)
    assert (len(space_track.times(GP)), user.states()) == (3, {"space-track": "stopped"})
    assert "violated your query rate limit" in caplog.text


def test_replies_that_stay_empty_age_the_feeds_epochs(clock, space_track):
    user = installation(clock, space_track, satcat=False)
    user.run_for(MINUTE)
    space_track.faults.extend([Reply(body=b"[]")] * 99)
    assert user.metric(user.run_for(4 * DAY, step_us=8 * HOUR), "epoch_age_seconds", "space-track") > 4 * 86_400


@pytest.mark.parametrize("empty", [Reply(body=b"[]"), Reply(204)])
def test_an_empty_result_is_a_success(clock, space_track, empty):
    user = installation(clock, space_track)
    space_track.faults.append(empty)
    user.run_for(MINUTE)
    assert user.states()["space-track"] == "ok"


def test_a_wrong_password_is_tried_once_and_never_shown(clock, space_track, caplog):
    caplog.set_level(logging.DEBUG)
    user = installation(clock, space_track, password="wrong-secret")
    for _ in range(3):
        with user.start() as poller, pytest.raises(UserError, match="refused the login") as error:
            poller.poll_once(clock.sleep)
    assert len(space_track.requests) == 1
    shown = f"{error.value} {caplog.text} {user.ledger.values} {user.settings!r}"
    assert "wrong-secret" not in shown and USERNAME not in shown

    user.settings = installation(clock, space_track).settings
    resume(user.ledger, ["all"])
    user.run_for(MINUTE)
    assert_nothing_missed(user, space_track)


@pytest.mark.parametrize("fault", [Reply(body=ERROR_PAGE), Reply(500), Reply(body=b"\xff\xfe")])
def test_a_broken_login_page_waits_an_hour(clock, space_track, fault):
    user = installation(clock, space_track)
    space_track.login_faults.append(fault)
    user.run_for(HOUR)
    assert len(space_track.requests) == 1
    user.run_for(10 * MINUTE)
    assert_nothing_missed(user, space_track)


def test_a_login_that_the_server_dropped_is_made_again(clock, space_track):
    user = installation(clock, space_track)
    with user.start() as poller:
        poller.poll()
        space_track.sessions.clear()
        clock.us += HOUR + 5 * MINUTE
        poller.poll()
    assert len(space_track.times(LOGIN)) == 2
    assert_nothing_missed(user, space_track)


def test_a_single_poll_waits_out_the_top_of_the_hour(clock, space_track):
    clock.us += 50 * MINUTE
    user = installation(clock, space_track)
    with user.start() as poller:
        poller.poll_once(clock.sleep)
    assert [3 <= time_us % HOUR // MINUTE <= 5 for time_us in space_track.times(GP)] == [True]


def test_with_both_providers_satcat_comes_from_one(clock, celestrak, space_track):
    user = installation(clock, space_track, celestrak={"url": celestrak.url, "groups": ["active"]})
    user.run_for(12 * HOUR, step_us=10 * MINUTE)
    assert [delivery.source for delivery in user.deliveries if delivery.satcat is not None] == ["celestrak-satcat"]
    assert set(user.states()) == {"celestrak/active", "celestrak-satcat", "space-track"}


@pytest.mark.parametrize(
    "account", [{"username": "a"}, {"username": "a", "password": "b", "url": "http://example.org"}]
)
def test_half_a_login_or_a_password_in_the_clear_is_refused(account):
    with pytest.raises(ValidationError):
        FeedSettings(space_track=account)
