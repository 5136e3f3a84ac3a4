import gzip
import logging
import random
from contextlib import closing, suppress

import numpy as np
import pytest

from schemas.elsets import Provider
from schemas.errors import UserError
from stream.feeds import celestrak as rules
from stream.feeds import replies
from stream.feeds.status import resume
from tests.feeds.fakes import DAY, ERROR_PAGE, HOUR, MINUTE, START, FakeProvider, Installation, Reply
from tests.readers.samples import BASE_OMM, as_csv

BODY = as_csv([BASE_OMM, BASE_OMM | {"NORAD_CAT_ID": 90002}])
ZIPPED = {"Content-Encoding": "gzip"}
PASSING_FAULTS = {
    "403": Reply(403),
    "429": Reply(429),
    "500": Reply(500, ERROR_PAGE),
    "503": Reply(503),
    "time-out": Reply(hangs=True),
    "dropped connection": Reply(body=BODY[:-40], promised_bytes=len(BODY)),
    "cut in a row": Reply(body=BODY[:-40]),
    "cut in the last number": Reply(body=BODY[:-3], has_length=False),
    "cut gzip": Reply(body=gzip.compress(BODY)[:-30], headers=ZIPPED, has_length=False),
    "not gzip": Reply(body=BODY, headers=ZIPPED),
    "error page": Reply(body=ERROR_PAGE),
    "other text": Reply(body=b"Down for maintenance\n"),
    "empty": Reply(),
    "header alone": Reply(body=BODY.splitlines(keepends=True)[0]),
}


def installation(clock, server, groups=("active",), **settings):
    return Installation(clock, celestrak={"url": server.url, "groups": groups}, **settings)


def test_a_week_with_restarts_and_faults_stays_within_the_limits(clock, celestrak):
    user, chance = installation(clock, celestrak, ("active", "stations")), random.Random(7)

    def crash(_):
        raise InterruptedError

    while clock() < START + 7 * DAY:
        if chance.random() < 0.2:
            celestrak.faults.append(chance.choice([Reply(500), Reply(body=ERROR_PAGE)]))
        for _ in range(chance.choice([0, 0, 20])):
            with suppress(InterruptedError), user.start(crash) as poller:
                poller.poll()
            clock.sleep(3)
        user.run_for(chance.randrange(10 * MINUTE, 6 * HOUR), step_us=5 * MINUTE)

    assert {request.status for request in celestrak.requests} == {200, 500}
    for group in ("active", "stations"):
        times = celestrak.times(f"GROUP={group}&")
        assert np.diff(times).min() >= 2 * HOUR
        assert len(times) >= 70
    assert np.diff(celestrak.times("satcat")).min() >= DAY
    assert len(celestrak.times("satcat")) >= 7
    assert "stopped" not in user.states().values()


def test_three_starts_in_a_minute_make_one_request(clock, celestrak):
    user = installation(clock, celestrak, satcat=False)
    for _ in range(3):
        with user.start() as poller:
            poller.poll_once(clock.sleep)
        clock.sleep(20)
    assert len(celestrak.requests) == 1


def test_sets_are_credited_and_known_at_receipt_and_satcat_follows(clock, celestrak, caplog):
    caplog.set_level(logging.INFO)
    user = installation(clock, celestrak)
    user.run_for(MINUTE)
    sets, satcat = user.deliveries[0].sets, user.deliveries[1].satcat
    assert sets[["norad_id", "known_us", "provider"]].tolist() == [(100_000, START, Provider.CELESTRAK)]
    assert satcat[["norad_id", "owner"]].tolist() == [(90001, b"FR")]
    assert celestrak.requests[0].headers["Accept-Encoding"] == "gzip"
    assert "omits dead satellites and debris" in caplog.text


def test_no_request_is_sent_unless_its_time_is_stored(clock, celestrak):
    user = installation(clock, celestrak)

    def full_disk(*_):
        raise OSError

    with user.start() as poller, pytest.raises(OSError):
        user.ledger.put = full_disk
        poller.poll()
    assert celestrak.requests == []


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_delivers_nothing_and_waits_for_the_next_update(clock, celestrak, fault):
    user = installation(clock, celestrak, ("active", "geo"), timeout_s=0.5 if fault == "time-out" else 5)
    celestrak.faults.append(PASSING_FAULTS[fault])
    user.run_for(2 * HOUR)
    assert (len(celestrak.requests), user.deliveries) == (1, [])
    assert user.states()["celestrak/active"] == "failing"
    user = restarted_with_patience(user)
    user.run_for(5 * MINUTE)
    assert sorted(user.norad_ids()) == [100_000, 100_002]
    assert set(user.states().values()) == {"ok"}


def restarted_with_patience(user):
    user.settings = user.settings.model_copy(update={"timeout_s": 5})
    return user


@pytest.mark.parametrize(
    "faults",
    [
        [Reply(301, headers={"Location": "/moved"})],
        [Reply(302, headers={"Location": "/moved"})],
        [Reply(404)],
        [Reply(body=b'Invalid query: "GROUP=active" (GROUP=active not found)')],
        [Reply(403)] * 3,
    ],
)
def test_a_lasting_fault_stops_the_feed_until_it_is_resumed(clock, celestrak, faults, caplog):
    user = installation(clock, celestrak, satcat=False)
    celestrak.faults.extend(faults)
    for _ in range(3):
        user.run_for(DAY, step_us=30 * MINUTE)
    assert len(celestrak.requests) == len(faults)
    assert user.states() == {"celestrak/active": "stopped"}
    assert "orbwatch feeds --resume celestrak/active" in caplog.text

    with user.start() as poller:
        assert resume(user.ledger, ["celestrak/active"]) == ["celestrak/active"]
        poller.poll()
    assert user.norad_ids() == [100_000]

    celestrak.faults.extend(faults)
    user.run_for(DAY, step_us=30 * MINUTE)
    assert user.states() == {"celestrak/active": "stopped"}


def test_resuming_does_not_lift_the_limit(clock, celestrak):
    user = installation(clock, celestrak, satcat=False)
    celestrak.faults.append(Reply(404))
    user.run_for(MINUTE)
    resume(user.ledger, ["all"])
    user.run_for(3 * HOUR)
    assert np.diff(celestrak.times("gp.php")).tolist() == [2 * HOUR + MINUTE]


def test_a_success_between_refusals_keeps_the_feed_going(clock, celestrak):
    user = installation(clock, celestrak, satcat=False)
    celestrak.faults.extend([Reply(403), Reply(403), Reply(body=BODY), Reply(403), Reply(403)])
    user.run_for(14 * HOUR, step_us=10 * MINUTE)
    assert user.states() == {"celestrak/active": "ok"}


def test_three_refusals_over_several_groups_stop_them_all(clock, celestrak):
    user = installation(clock, celestrak, celestrak.GROUPS, satcat=False)
    celestrak.faults.extend([Reply(403)] * 9)
    user.run_for(DAY, step_us=10 * MINUTE)
    assert len(celestrak.requests) == 3
    assert set(user.states().values()) == {"stopped"}


def test_the_belt_is_polled_by_default_and_queries_add_to_that(clock, celestrak):
    user = Installation(clock, celestrak={"url": celestrak.url, "queries": ["name = a&b (r/b)"]}, satcat=False)
    user.run_for(DAY, step_us=30 * MINUTE)
    assert user.states() == {f"celestrak/{name}": "ok" for name in ("active", "special=gpz-plus", "name=a&b (r/b)")}
    assert np.diff(celestrak.times("SPECIAL=GPZ-PLUS&FORMAT=csv")).min() >= 2 * HOUR
    with pytest.raises(ValueError, match="CATNR=25544"):
        Installation(clock, celestrak={"queries": ["FORMAT=tle"]})


@pytest.mark.parametrize("status", [403, 200])
def test_data_that_has_not_updated_is_routine_until_it_goes_stale(clock, celestrak, status, caplog):
    user = installation(clock, celestrak)
    celestrak.faults.extend([Reply(status, b"GP data has not updated since your last successful\ndownload")] * 5)
    with user.start() as poller:
        poller.poll_once(clock.sleep)
    assert user.states() == {"celestrak/active": "new", "celestrak-satcat": "ok"}
    user.run_for(9 * HOUR)
    assert user.states()["celestrak/active"] == "stale" and "has not updated" in caplog.text
    user.run_for(2 * HOUR)
    assert user.norad_ids() == [100_000] and np.diff(celestrak.times("gp.php")).min() >= 2 * HOUR


def test_an_errors_body_is_shown(clock, celestrak, caplog):
    celestrak.faults.append(Reply(403, b"<style>p {}</style><h3>Your address\nwas blocked</h3>"))
    installation(clock, celestrak).run_for(MINUTE)
    assert "HTTP 403 Forbidden: 'Your address was blocked'" in caplog.text


def test_a_feed_that_freezes_shrinks_or_sends_bad_rows_shows_in_its_own_metrics(clock, celestrak):
    user, feed = installation(clock, celestrak, ("active",), satcat=False), "celestrak/active"
    celestrak.faults.append(Reply(body=BODY))
    assert user.metric(user.run_for(MINUTE), "snapshot_sets", feed) == 2
    celestrak.faults.extend([Reply(body=as_csv([BASE_OMM, BASE_OMM | {"EPHEMERIS_TYPE": 4}]))] * 99)
    poller = user.run_for(5 * DAY, step_us=5 * HOUR)
    assert (user.states()[feed], user.metric(poller, "snapshot_sets", feed)) == ("ok", 1)
    assert user.metric(poller, "epoch_age_seconds", feed) > 4.8 * 86_400
    assert user.metric(poller, "rejected_total", feed, cause="not_sgp4") == len(celestrak.requests) - 1


def test_a_clock_set_back_while_the_provider_is_out_of_reach_hides_nothing(clock, closed_url):
    clock.us += 400 * DAY
    user = Installation(clock, celestrak={"url": closed_url, "groups": ["geo"]}, satcat=False)
    with user.start() as poller:
        poller.poll()
        clock.us = START
        poller.poll()
    assert user.metric(poller, "polls_total", "celestrak/geo", result="unreachable") == 2
    assert user.metric(poller, "failing", "celestrak/geo") == 1
    clock.us += 8 * HOUR
    assert user.states() == {"celestrak/geo": "stale"}


def test_a_mistyped_group_stops_only_itself(clock, celestrak):
    user = installation(clock, celestrak, ("statoins", "Active"), satcat=False)
    user.run_for(MINUTE)
    assert user.states() == {"celestrak/statoins": "stopped", "celestrak/active": "ok"}


def test_one_bad_row_costs_no_other(clock, celestrak):
    user = installation(clock, celestrak, satcat=False)
    celestrak.faults.append(Reply(body=as_csv([BASE_OMM | {"EPHEMERIS_TYPE": 4}, BASE_OMM | {"NORAD_CAT_ID": 7}])))
    user.run_for(MINUTE)
    assert user.norad_ids() == [7]
    assert [rejection.cause for rejection in user.deliveries[0].rejections] == ["not_sgp4"]


def test_large_groups_stay_under_the_daily_volume(clock, celestrak, monkeypatch):
    assert rules.DAILY_BUDGET_BYTES + rules.LARGEST_DOWNLOAD_BYTES < 100e6
    for name in ("DAILY_BUDGET_BYTES", "LARGEST_DOWNLOAD_BYTES", "FIRST_DOWNLOAD_BYTES"):
        monkeypatch.setattr(rules, name, getattr(rules, name) // 1000)
    celestrak.padding = b" " * 15_000 + b"\n"
    user = installation(clock, celestrak, celestrak.GROUPS)
    user.run_for(4 * DAY, step_us=30 * MINUTE)
    for last in celestrak.requests:
        day = [one.reply_bytes for one in celestrak.requests if 0 <= last.time_us - one.time_us <= DAY]
        assert sum(day) < 100_000
    assert all(len(celestrak.times(f"GROUP={group}&")) >= 6 for group in celestrak.GROUPS)


def test_a_reply_that_unpacks_past_the_limit_is_dropped(clock, celestrak, monkeypatch):
    monkeypatch.setattr(replies, "MAX_REPLY_BYTES", 2**20)
    user = installation(clock, celestrak, satcat=False)
    celestrak.faults.append(Reply(body=gzip.compress(BODY + b"\n" * 2**21), headers=ZIPPED))
    user.run_for(MINUTE)
    assert (user.deliveries, user.states()) == ([], {"celestrak/active": "stopped"})


def test_an_unreachable_provider_is_one_clear_error_and_uses_up_nothing(clock, celestrak, closed_url, caplog):
    user = installation(clock, celestrak, ("active", "geo"))
    user.run_for(MINUTE)
    clock.us += 3 * HOUR
    working, user.settings = user.settings, Installation(clock, celestrak={"url": closed_url}).settings
    for _ in range(2):
        with (
            user.start() as poller,
            pytest.raises(UserError, match=r"(?s)cannot reach.*orbwatch demo.*orbwatch replay"),
        ):
            poller.poll_once(clock.sleep)
    assert [record for record in caplog.records if record.levelname != "INFO"] == []
    user.settings = working
    user.run_for(MINUTE)
    assert len(user.norad_ids()) == 4


def test_a_clock_set_back_neither_breaks_the_limit_nor_stalls_the_feed(clock, celestrak):
    user = installation(clock, celestrak, satcat=False)
    clock.us += 400 * DAY
    user.run_for(MINUTE)
    clock.us = START
    user.run_for(3 * HOUR)
    assert celestrak.times("gp.php")[1:] == [START + 2 * HOUR + MINUTE]


def test_https_proxy_is_honored(clock, closed_url, monkeypatch):
    class Proxy(FakeProvider):
        def answer(self, *_):
            return Reply(502)

    with closing(Proxy(clock)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:hush@"))
        user = Installation(clock, celestrak={"url": closed_url.replace("http", "https")})
        with user.start() as poller, pytest.raises(UserError, match="through the proxy") as error:
            poller.poll_once(clock.sleep)
    assert [request.path for request in proxy.requests] == [closed_url.removeprefix("http://")]
    assert "hush" not in str(error.value)
