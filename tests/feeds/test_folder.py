import gzip
import shutil
import time

import pytest
from prometheus_client import CollectorRegistry

from schemas.errors import UserError
from tests.feeds.fakes import ERROR_PAGE, HOUR, MINUTE, Installation
from tests.readers.samples import BASE_OMM, as_json, tle

SECOND = 10**6


@pytest.fixture
def user(clock, tmp_path):
    clock.us = time.time_ns() // 1000  # files carry the real time
    return Installation(clock, folder=tmp_path, folder_stale_hours=1)


def watch(user):
    return user.run_for(6 * SECOND, step_us=SECOND)


def test_each_file_is_read_once_across_restarts_and_again_when_it_changes(user, tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.tle").write_bytes(tle("00001"))
    (tmp_path / "inner" / "b.json.gz").write_bytes(gzip.compress(as_json([BASE_OMM | {"NORAD_CAT_ID": 2}])))
    for unfinished in (".hidden", "c.tle.part", "state.sqlite-wal"):
        (tmp_path / unfinished).write_bytes(tle("00009"))
    watch(user)
    watch(user)
    assert sorted(user.norad_ids()) == [1, 2]
    (tmp_path / "a.tle").write_bytes(tle("00003") + tle("00004"))
    watch(user)
    assert user.norad_ids()[2:] == [3, 4]
    assert user.states() == {"folder": "ok"}


def test_a_file_is_left_alone_while_it_grows(user, tmp_path, clock):
    with user.start() as poller:
        clock.us -= MINUTE  # so that each change falls after the scan before it
        for length in range(20, 141, 20):
            (tmp_path / "a.tle").write_bytes(tle()[:length])
            clock.sleep(2)
            poller.poll()
        assert user.deliveries == []
        poller.poll_once(clock.sleep)
    assert [(len(one.sets), one.rejections) for one in user.deliveries] == [(1, [])]


def test_a_file_is_read_again_if_storing_it_failed(user, tmp_path, clock):
    def full_disk(_):
        raise OSError("no space")

    (tmp_path / "a.tle").write_bytes(tle())
    with user.start(full_disk) as poller, pytest.raises(OSError, match="no space"):
        poller.poll_once(clock.sleep)
    watch(user)
    assert user.norad_ids() == [90001]


def test_a_bad_file_is_reported_once_and_holds_up_no_other(user, tmp_path, caplog):
    (tmp_path / "a.tle").write_bytes(ERROR_PAGE)
    watch(user)
    assert user.states() == {"folder": "failing"} and "web page" in caplog.text
    (tmp_path / "b.tle").write_bytes(tle())
    watch(user)
    assert [len(one.rejections) for one in user.deliveries] == [1, 0]
    assert user.states() == {"folder": "ok"}


def test_a_folder_that_vanishes_and_returns_is_watched_again(user, tmp_path, clock):
    with user.start() as poller:
        shutil.rmtree(tmp_path)
        poller.poll()
        assert user.states() == {"folder": "failing"}
        with pytest.raises(UserError, match="does not exist"):
            user.start()
        tmp_path.mkdir()
        (tmp_path / "a.tle").write_bytes(tle())
        clock.sleep(180)
        poller.poll()
    assert user.norad_ids() == [90001]


def test_files_that_are_set_aside_are_counted_and_hold_up_no_other(user, tmp_path, clock, caplog):
    (tmp_path / "abandoned.part").write_bytes(tle())
    (tmp_path / "unmounted").symlink_to(tmp_path / "nowhere")
    (tmp_path / "page.tle").write_bytes(ERROR_PAGE)
    (tmp_path / "good.tle").write_bytes(tle())
    clock.us += MINUTE
    with user.start() as poller:
        poller.poll()
        assert (user.norad_ids(), user.metric(poller, "files_waiting", "folder")) == ([90001], 0)
        clock.us += 2 * HOUR
        poller.poll()
    assert [user.metric(poller, name, "folder") for name in ("files_waiting", "files_refused_total")] == [2, 1]
    assert "abandoned.part has not been read" in caplog.text


def test_a_file_that_never_settles_is_counted(user, tmp_path, clock):
    clock.us -= 3 * HOUR  # so that each change is as new as the scan
    with user.start() as poller:
        for count in range(1, 4):
            (tmp_path / "a.tle").write_bytes(tle() * count)
            poller.poll()
            clock.us += 40 * MINUTE
    assert (user.deliveries, user.metric(poller, "files_waiting", "folder")) == ([], 1)


def test_a_file_that_failed_to_open_is_tried_again(user, tmp_path, clock, monkeypatch):
    def failing_share(*_, **__):
        raise OSError(5, "Input/output error")

    (tmp_path / "a.tle").write_bytes(tle())
    clock.us += MINUTE
    with user.start() as poller:
        with monkeypatch.context() as patch:
            patch.setattr("stream.files.sources.open", failing_share, raising=False)
            poller.poll()
        assert user.states() == {"folder": "failing"}
        clock.us += 11 * MINUTE
        poller.poll()
    assert user.norad_ids() == [90001]


def test_a_stale_feed_shows_in_the_log_and_the_metrics(user, tmp_path, clock, caplog):
    (tmp_path / "a.tle").write_bytes(tle())
    registry, labels = CollectorRegistry(), {"feed": "folder"}
    with user.start() as poller:
        registry.register(poller.metrics)
        poller.poll_once(clock.sleep)
        assert registry.get_sample_value("orbwatch_feed_stale", labels) == 0
        assert registry.get_sample_value("orbwatch_feed_polls_total", labels | {"result": "ok"}) == 1
        assert registry.get_sample_value("orbwatch_feed_last_success_timestamp_seconds", labels) == clock() / SECOND
        clock.us += 2 * HOUR
        assert registry.get_sample_value("orbwatch_feed_stale", labels) == 1
        poller.poll()
        poller.poll()
    assert caplog.text.count("Feed folder is stale") == 1


def test_a_ledger_of_a_newer_version_is_refused(user):
    user.ledger.put("provider/folder", {"version": 2, "value": {}})
    with pytest.raises(UserError, match="newer orbwatch"):
        user.start()
