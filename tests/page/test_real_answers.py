"""The answers on a few real objects, against plain SGP4."""

import json
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sgp4.propagation import gstime

from stream.files.history import load_sets
from stream.reports.wording import day_of
from tests.embedded.driving import orbwatch
from tests.page.scenes import JULIAN_1970, ranges_km, states

EXPRESS_AT1, COSMOS_2589, TJS_3, GAOFEN, ICEYE = 39612, 64467, 43874, 55912, 59103
AHEAD_OF_COSMOS = [41021, 42662, 37933]
IN_ICEYES_PLANE = [68762, 68758, 68763, 68759, 68764]


@pytest.fixture(scope="module")
def real(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    chosen = [EXPRESS_AT1, COSMOS_2589, TJS_3, GAOFEN, ICEYE, *AHEAD_OF_COSMOS, *IN_ICEYES_PLANE]
    files = sorted((shared_data / "catalog").glob("*.parquet"))
    tables = [pq.read_table(file, filters=[("NORAD_CAT_ID", "in", chosen)]) for file in files]
    pq.write_table(pa.concat_tables(tables), folder / "sets.parquet")
    assert orbwatch("replay", folder / "sets.parquet", "--state", folder / "state").exit_code == 0

    def ask(*arguments):
        return orbwatch(*arguments, "--state", folder / "state").stdout

    def listed(*arguments):
        return {each["norad_id"]: each for each in map(json.loads, ask(*arguments, "--json").splitlines())}

    return SimpleNamespace(sets=load_sets([folder / "sets.parquet"]), ask=ask, listed=listed, folder=folder)


def test_the_belt_has_one_adrift_and_one_drifting_east_with_its_passes(real):
    belt = real.listed("belt")
    assert [belt[number]["status"] for number in (EXPRESS_AT1, COSMOS_2589, TJS_3)] == ["adrift", "drifting", "holding"]
    for number in (EXPRESS_AT1, COSMOS_2589):
        days = day_of(belt[number]["epoch"]) + np.array([0, 0.99727])  # a sidereal day
        x_km, y_km, _ = states(real.sets, number, days)[0].T
        east_deg = np.degrees(np.arctan2(y_km, x_km) - [gstime(JULIAN_1970 + day) for day in days]) % 360
        assert belt[number]["longitude_deg"] == pytest.approx(east_deg[0], abs=0.1)
        assert belt[number]["drift_deg_per_day"] == pytest.approx(np.diff(east_deg)[0], abs=0.01)

    ahead_days = day_of(belt[COSMOS_2589]["time"]) + np.arange(30 * 1440) / 1440
    truth_km = {number: ranges_km(real.sets, COSMOS_2589, number, ahead_days).min() for number in AHEAD_OF_COSMOS}
    passes_km = {each["norad_id"]: each["range_km"] for each in belt[COSMOS_2589]["passes"]}
    assert len(passes_km) >= 2
    assert passes_km == pytest.approx({number: km for number, km in truth_km.items() if km < 300}, abs=2)


def test_near_lists_the_satellites_that_share_a_plane(real):
    near = real.listed("near", ICEYE)
    assert list(near) == IN_ICEYES_PLANE
    for number, each in near.items():
        days = day_of(each["time"]) + np.linspace(-0.033, 0.033, 96)  # a revolution
        poles = [np.cross(*states(real.sets, which, days)).mean(axis=0) for which in (ICEYE, number)]
        angle_deg = np.degrees(np.arccos(poles[0] @ poles[1] / np.prod(np.linalg.norm(poles, axis=1))))
        assert each["plane_angle_deg"] == pytest.approx(angle_deg, abs=0.01)


def test_a_report_has_a_move_along_the_belt_and_the_stay_at_its_end(real):
    summary = real.ask("report", "tjs3", "--out", real.folder)
    for text in (summary, (real.folder / f"orbwatch-{TJS_3}-report.html").read_text()):
        assert all(part in text for part in ("59.0°E from", "then 148.2°E from", "GAOFEN-13 02", "tayed beside it"))
