import csv
import json

import pyarrow.parquet as pq
import pytest
from sgp4 import omm
from sgp4.api import Satrec

from stream.files.history import load_sets
from tests.embedded.driving import orbwatch, read_messages, write_sets
from tests.released.state import unpack_state

FORMATS = ("csv", "parquet", "jsonl")


@pytest.fixture(scope="module")
def state(small_catalog, tmp_path_factory):
    place = tmp_path_factory.mktemp("export")
    orbwatch("replay", write_sets(place / "sets", small_catalog.sets), "--state", place / "state")
    return place / "state"


def exported(state, table, format, *filters):
    out = state.parent / f"{table}.{format}"
    result = orbwatch("export", table, "--state", state, "--out", out, *filters)
    assert result.exit_code == 0, result.output
    return out


def rows_of(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    lines = path.read_text().splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


@pytest.mark.parametrize("format", FORMATS)
def test_exported_sets_replay_to_the_same_events(state, small_catalog, one_replay, tmp_path, format):
    out = exported(state, "sets", format)
    assert load_sets([out]).tobytes() == load_sets([state.parent / "sets"]).tobytes()
    orbwatch("replay", out, "--events", tmp_path / "e")
    assert read_messages(tmp_path / "e") == one_replay


def test_exported_sets_load_in_python_sgp4(state, small_catalog):
    with exported(state, "sets", "csv").open() as file:
        for fields, given in zip(omm.parse_csv(file), small_catalog.sets, strict=True):
            omm.initialize(satellite := Satrec(), fields)
            assert (satellite.satnum, satellite.ecco, satellite.error) == (given["norad_id"], given["eccentricity"], 0)


@pytest.mark.parametrize("format", FORMATS)
def test_filters_and_both_days_of_a_period_apply(state, small_catalog, one_replay, format):
    filters = "--object", "sim-5", "--since", "2026-01-22", "--until", "2026-01-24"
    sets = small_catalog.sets[small_catalog.sets["norad_id"] == 90_005]
    days = sets["epoch_us"].astype("datetime64[us]").astype("datetime64[D]").astype(str)
    assert len(rows_of(exported(state, "sets", format, *filters))) == sum(
        (days >= "2026-01-22") & (days < "2026-01-25")
    )

    [burn] = rows_of(exported(state, "burns", format, *filters))
    assert float(burn["delta_v_m_per_s"]) == pytest.approx(small_catalog.plane_change["cross_m_per_s"][0], rel=0.2)
    assert str(burn["start_time"]) <= str(burn["burn_time"]) <= str(burn["end_time"])

    ids = [m["id"] for m in one_replay if m["subject"] == "90005" and "2026-01-22" < m["time"] < "2026-01-25"]
    assert [row["id"] for row in rows_of(exported(state, "events", format, *filters))] == ids != []
    assert rows_of(exported(state, "burns", format, "--since", "2030-01-01")) == []


def test_events_of_every_severity_are_exported_whole(state, one_replay):
    assert rows_of(exported(state, "events", "jsonl")) == one_replay
    newest = [row for row in rows_of(exported(state, "events", "parquet")) if row["is_newest"]]
    assert len(newest) == len({message["data"]["event_id"] for message in one_replay})


def test_a_name_stays_text_in_a_spreadsheet(small_catalog, tmp_path):
    sets = small_catalog.sets[:1].copy()
    sets["name"] = b"=1+1"
    orbwatch("replay", write_sets(tmp_path / "sets", sets), "--state", tmp_path / "state")
    assert rows_of(exported(tmp_path / "state", "sets", "csv"))[0]["OBJECT_NAME"] == "'=1+1"


def test_the_burns_of_a_released_state_are_exported(tmp_path):
    newest = {message["data"]["event_id"]: message["data"] for message in unpack_state(tmp_path / "state")}
    standing = {id for id, data in newest.items() if data["kind"] == "maneuver" and data["state"] != "retracted"}
    assert {row["event_id"] for row in rows_of(exported(tmp_path / "state", "burns", "csv"))} == standing != set()


@pytest.mark.parametrize(("out", "message"), [("a.xlsx", "must end in"), ("nowhere/a.csv", "does not exist")])
def test_a_wrong_file_name_is_refused(state, tmp_path, out, message):
    result = orbwatch("export", "sets", "--state", state, "--out", tmp_path / out)
    assert (result.exit_code, message in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
