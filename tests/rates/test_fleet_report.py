import csv
import io
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest
from scipy.stats import chi2_contingency, spearmanr

from benchmarks.rates.scenarios import GROUP_SIZE, Scenario, burns_tripled, settings_with, started
from monitor.orbits.mean import LEO
from monitor.rates.counts import ANY, MANEUVER
from schemas.errors import UserError
from schemas.settings.fleets import Fleet
from stream.archive.reader import open_archive
from stream.archive.writer import ArchiveWriter
from stream.reports.fleet.findings import correlation_matrices
from stream.reports.fleet.report import FleetReport
from stream.reports.group_rates import GroupRates
from stream.simulation.craft import START_DAY
from stream.storage.folder import state_file
from tests.released.state import unpack_state

PERIODS = {"baseline": "2026-01-10..2026-02-14", "recent": "2026-02-17..2026-02-28"}


def archived(path, sky, sets):
    settings = settings_with(fleets={"first ten": {"norad_ids": range(90_001, 90_011)}, "LEO": {"names": ["none"]}})
    output = started(sky, settings).process(sets, "simulated")
    with closing(sqlite3.connect(path)) as connection, connection:
        writer = ArchiveWriter(connection)
        writer.note_versions(settings, "0" * 16)
        writer.describe(sky.satcat, sky.missions)
        writer.write(sets, output, "simulated")
    return output


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    sky, sets = Scenario(burns_tripled, others=150).catalog()
    sets["name"][sets["norad_id"] < 90_020] = b"<script>\x1b[2J"
    sets["name"][np.isin(sets["norad_id"], range(90_020, 90_040))] = b"=1+1"
    sky.craft["mission"][:10] = b"<b>$x$"
    path = tmp_path_factory.mktemp("state") / "state.db"
    return path, np.concatenate(archived(path, sky, sets).days)


def report(state, group="owner:SIMW", **options):
    with open_archive(state[0]) as archive:
        return FleetReport(archive, group, **options)


def values(report):
    rows = csv.reader(io.StringIO(report.csv().decode("utf-8-sig")), quoting=csv.QUOTE_NONNUMERIC)
    return {tuple(row[:3]): row[3] for row in rows}


def test_the_figures_equal_a_plain_count_of_the_days(state):
    found, days = values(report(state, **PERIODS)), state[1][state[1]["norad_id"] <= 90_000 + GROUP_SIZE]
    periods = [days[(days["day"] >= START_DAY + a) & (days["day"] <= START_DAY + b)] for a, b in ((9, 44), (47, 58))]
    verdicts = [period["anomalous"][period["counted"]] >> ANY & 1 for period in periods]
    table = [[verdict.sum(), len(verdict) - verdict.sum()] for verdict in verdicts]
    tests = {key[1]: value for key, value in found.items() if key[2] == "Object-days, any anomaly"}
    assert tests["Chi-square"] == pytest.approx(chi2_contingency(table).statistic)
    assert tests["Ratio"] == pytest.approx(verdicts[1].mean() / verdicts[0].mean())
    assert found["Chi-square tests", "Recent total", "Element sets, any anomaly"] == periods[1]["sets"].sum()
    february = days[(days["day"] >= START_DAY + 31) & (days["day"] <= START_DAY + 58)]
    assert found["Anomalies by month", "2026-02", "Anomalous sets"] == february["anomalous_sets"].sum()


def test_it_shows_what_the_simulation_did(state):
    found = values(report(state, **PERIODS))
    assert found["Chi-square tests", "Ratio", "Object-days, maneuver"] == pytest.approx(3, rel=0.25)
    assert found["Chi-square tests", "Ratio", "Peers' days, maneuver"] < 1.7
    # A raised orbit falls behind, and burns of 0.1 m/s raise it by 180 m.
    assert found["Correlations by regime", "semi major axis and along track", "LEO"] < -0.5
    assert found["Set-to-set differences", "semi major axis", "Recent median km"] == pytest.approx(0.18, rel=0.2)


def test_correlations_agree_with_scipy_where_values_tie(state):
    totals = report(state, **PERIODS).totals
    days = totals.anomalies[1]
    days["residual_km"] = days["residual_km"].round(2)
    residuals_km = days["residual_km"][days["regime"] == LEO]
    assert len(np.unique(residuals_km[:, 0])) < len(residuals_km)
    assert correlation_matrices(totals)["LEO"][1] == pytest.approx(spearmanr(residuals_km).statistic)


def test_names_stay_text(state):
    made = report(state)
    page, summary, table = made.html(), made.summary(), made.csv().decode()
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>" not in page and page.count("<svg") >= 6
    assert "<script>\\x1b[2J" in summary and "\x1b" not in summary
    assert "\"'=1+1" in table and '"=1+1' not in table


@pytest.mark.parametrize(
    ("group", "count"),
    [("simw", 50), (" Owner = simw", 50), ("First Ten", 10), ("fleet:late", 2), ("mission:<b>$x$", 10), (None, 200)],
)
def test_groups_as_people_type_them(state, group, count):
    assert report(state, group, fleets={"late": Fleet(norad_ids=(90_001, 90_002))}).totals.object_count == count


@pytest.mark.parametrize(
    ("options", "baseline", "recent"),
    [
        ({}, "2026-01-01 to 2026-01-31", "2026-02-01 to 2026-02-28"),
        ({"baseline": "2026-1"}, "2026-01-01 to 2026-01-31", "2026-02-01 to 2026-02-28"),
        ({"recent": "20 Feb 2026.."}, "2026-01-01 to 2026-02-19", "2026-02-20 to 2026-02-28"),
        (
            {"baseline": "2025-06..2026/1/20", "recent": "2026-02-03 to 2026-02-09"},
            "2026-01-01 to 2026-01-20",
            "2026-02-03 to 2026-02-09",
        ),
    ],
)
def test_periods_as_people_type_them(state, options, baseline, recent):
    assert [str(span) for span in report(state, **options).periods] == [baseline, recent]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "owner:SIMX"}, "no group 'owner:SIMX'.*owner:SIMW"),
        ({"group": "leo"}, "could mean fleet:LEO or regime:LEO"),
        ({"group": "fleet:LEO"}, "No object of fleet LEO"),
        ({"recent": "last week"}, "must be like 2026-02-01..2026-03-15"),
        ({"recent": "1/2/2026.."}, "day or the month first"),
        ({"recent": "2026-02-20..2026-02-10"}, "ends before it starts"),
        ({"recent": "2027-01"}, "run from 2026-01-01 to 2026-02-28"),
        ({"baseline": "2026-01..2026-02"}, "leaves no days"),
        ({"baseline": "2026-01", "recent": "2026-01-31.."}, "overlap"),
    ],
)
def test_a_mistake_names_its_cause(state, options, message):
    with pytest.raises(UserError, match=message):
        report(state, **options)


def test_a_few_days_with_no_anomalies_still_make_a_report(tmp_path):
    sky = Scenario(others=0).sky()
    sky.craft["sets_per_day"] = 4
    sets = sky.sets(3)
    archived(tmp_path / "state.db", sky, sets[sets["norad_id"] == 90_003])
    made = report([tmp_path / "state.db"], None)
    assert "only the element sets can be compared" in made.summary() and "Too few anomalies" in made.html()


def test_it_keeps_to_a_first_and_a_last_day_and_names_the_provider(state):
    made = report(state, since_day=START_DAY + 20, until_day=START_DAY + 39)
    assert [str(span) for span in made.periods] == ["2026-01-21 to 2026-01-30", "2026-01-31 to 2026-02-09"]
    assert "Element sets: simulated." in made.summary() and "Element sets: simulated." in made.html()
    assert values(made)["Report", "Providers", ""] == "simulated"
    with pytest.raises(UserError, match="none of the days"):
        report(state, since_day=START_DAY + 100)


def test_the_page_the_report_and_a_plain_count_agree(state):
    with open_archive(state[0]) as archive:
        first_day, last_day = archive.day_span()
        rows = {row.group.subject: row for row in GroupRates(archive, first_day, last_day).rows()}
    days = state[1][state[1]["counted"] & (state[1]["day"] > last_day - 7) & (state[1]["norad_id"] <= 90_050)]
    percent = 100 * (days["anomalous"] >> MANEUVER & 1).sum() / days["covered_days"].sum()
    assert rows["owner:SIMW"].percents["maneuver"][0] == pytest.approx(percent)
    assert rows["owner:SIMW"].objects == len(set(days["norad_id"]))
    found = values(report(state, recent="2026-02-22.."))
    assert found["Chi-square tests", "Recent %", "Object-days, maneuver"] == pytest.approx(percent)


def test_the_days_of_a_released_state_are_read_whole(tmp_path):
    unpack_state(tmp_path)
    with closing(sqlite3.connect(state_file(tmp_path))) as connection:
        blobs = connection.execute("SELECT counts FROM archive_days").fetchall()
    stored = np.concatenate([np.load(io.BytesIO(zlib.decompress(blob))) for (blob,) in blobs])
    assert "activities" not in stored.dtype.names
    counted = stored[stored["counted"]]
    with open_archive(state_file(tmp_path)) as archive:
        span = archive.day_span()
        verdicts = np.concatenate([verdicts for _, verdicts in archive.day_verdicts(*span)])
        made, rows = FleetReport(archive), GroupRates(archive, *span).rows()
    assert verdicts[["norad_id", "anomalous"]].tolist() == counted[["norad_id", "anomalous"]].tolist()
    assert made.totals.whole[:, MANEUVER].sum() == (counted["anomalous"] >> MANEUVER & 1).sum() > 0
    assert rows[0].percents["maneuver"][0] > 0 and np.isnan(rows[0].percents["descent"][0])
