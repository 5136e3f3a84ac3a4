"""`report`, `tail` and `view` over a state folder."""

import csv
import json
import re
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from schemas.elsets import ORBIT_FIELDS
from schemas.times import US_PER_DAY
from stream import __version__
from stream.files.history import load_sets
from stream.reports.tables import csv_bytes
from stream.weights import load_weights, weights_hash
from tests.archive.support import Store, message, named
from tests.embedded.driving import orbwatch
from tests.page.support import FORMULA_NAME, PLANE_CHANGER, SCRIPT_NAME, TARGET, fetch
from tests.support import ROOT


def call(store, *arguments):
    return orbwatch(*arguments, "--state", store.folder)


@contextmanager
def running(store, *arguments):
    command = [sys.executable, "-m", "stream", *arguments, "--state", store.folder]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


def table(folder, ending):
    with next(folder.glob(f"*-{ending}")).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_an_events_report_has_its_story_evidence_and_versions(demo_store, pair_event_id, tmp_path):
    result = call(demo_store, "report", f"{pair_event_id}.1", "--out", tmp_path / "new")
    assert result.exit_code == 0
    html = (tmp_path / "new" / f"orbwatch-{pair_event_id}-report.html").read_text()
    for part in ("Timeline", "Burns", "<svg", "Provider: simulated", __version__, weights_hash(load_weights())[:16]):
        assert part in html
    assert "<script" not in html
    assert not re.search(r'(src|href)="(?!#|data:)', html)

    timeline = table(tmp_path / "new", "timeline.csv")
    assert [int(row["sequence"]) for row in timeline] == list(range(1, len(timeline) + 1))
    assert {timeline[-1]["objects.1.name"], timeline[-1]["objects.2.name"]} == {SCRIPT_NAME, "'" + FORMULA_NAME}
    # The report works the range out again from the archived sets, and must agree with the monitor.
    by_time = {row["time"]: float(row["range_km"]) for row in table(tmp_path / "new", "range.csv")}
    assert by_time[timeline[-1]["time"]] == pytest.approx(float(timeline[-1]["range_km.value"]), rel=0.1, abs=1)


def test_any_pair_has_a_report_whose_sets_read_back_as_they_came(demo_store, tmp_path):
    result = call(demo_store, "report", "sim-5", FORMULA_NAME, "--until", "2026-01-20", "--days", 5, "--out", tmp_path)
    assert "SIM-5 and =1+1" in result.stdout
    sets = load_sets(list(tmp_path.glob("*-sets.csv")))
    assert set(sets["norad_id"]) == {TARGET, PLANE_CHANGER}
    assert 20 * US_PER_DAY >= sets["known_us"].max() - np.datetime64("2026-01-01", "us").astype(int) > 19 * US_PER_DAY
    fields = ["norad_id", "epoch_us", "known_us", *ORBIT_FIELDS]
    assert set(sets[fields].tolist()) < set(demo_store.sets[fields].tolist())


def test_a_groups_report_is_written_under_a_safe_name(demo_store, tmp_path):
    result = call(demo_store, "report", "fleet:<b>ours", "--out", tmp_path)
    assert "fleet <b>ours" in result.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"orbwatch-fleet-b-ours-report.{e}" for e in ("csv", "html")
    ]


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        (["report", "SIM"], 1, "Several objects match"),
        (["report", "nobody", TARGET], 1, "no object or event"),
        (["report", "f" * 16], 1, "no event"),
        (["report", TARGET, "--until", "soon"], 2, "--until"),
        (["report", TARGET, "--until", "2020-01-01"], 1, "no element set"),
        (["report", TARGET, "--group", "US"], 2, "takes no SUBJECT"),
        (["tail", "--type", "planet"], 2, "--type"),
        (["tail", "--broker", "127.0.0.1:1"], 2, "not both"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(demo_store, tmp_path, monkeypatch, arguments, exit_code, cause):
    monkeypatch.chdir(tmp_path)
    result = call(demo_store, *arguments)
    assert (result.exit_code, cause in result.stderr, list(tmp_path.iterdir())) == (exit_code, True, [])


def test_text_that_looks_like_a_formula_is_marked_and_numbers_are_not():
    cells = ["=1+1", "+1", "-A1", "@SUM(1)", " =1", "\t=1", "a;=1", -1.5, "Ж"]
    row = csv_bytes(["=name"], [cells]).decode("utf-8-sig")
    assert row == '"\'=name"\r\n"\'=1+1","\'+1","\'-A1","\'@SUM(1)","\' =1","\'\t=1","a;=1",-1.5,"Ж"\r\n'


def test_tail_prints_the_monitors_alerts_exactly_and_filters_them(demo_store):
    printed = call(demo_store, "tail", "--once", "--json").stdout.splitlines()
    assert [json.loads(line) for line in printed] == demo_store.alerts
    lines = call(demo_store, "tail", "--once", "--type", "Object", "--object", "sim-5, 7").stdout.splitlines()
    assert len(lines) == sum(each["subject"] == str(PLANE_CHANGER) for each in demo_store.alerts) > 0


def test_tail_follows_a_folder_that_is_being_written(tmp_path):
    store = Store(tmp_path)
    store.add(message(1))
    with running(store, "tail") as tail:
        assert "SAT-90001 moved" in tail.stdout.readline()
        store.add(message(2, severity="info"), message(3, objects=[named(3, "LATER\x1b[2J")]))
        assert r"LATER\x1b[2J moved" in tail.stdout.readline()


def test_view_serves_a_folder_and_stops_cleanly(demo_store):
    with running(demo_store, "view", "--port", "0") as view:
        url = re.search(r"http://127\.0\.0\.1:\d+", view.stdout.readline())[0]
        assert "SIM-5" in fetch(url, "/events").text
        assert fetch(url, "/readyz").status == 200
