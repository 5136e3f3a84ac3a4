"""`belt`, `near`, `brief` and an object's life, as commands and over HTTP."""

import csv
import io
import json

import jsonschema
import numpy as np
import pyarrow.parquet as pq
import pytest
from sgp4 import omm
from sgp4.api import Satrec

from stream.reports.wording import day_of
from stream.simulation.craft import START_DAY
from tests.archive.support import Store, message, named
from tests.embedded.driving import orbwatch
from tests.page.scenes import (
    BELOW,
    DAYS,
    DEAD,
    FAR,
    HOLDER,
    IMAGER,
    MOVER,
    NEIGHBOR,
    PLANE_MATE,
    RETIRED,
    SILENT,
    STOPPER,
    belt_sets,
    meeting,
    ranges_km,
    states,
)
from tests.page.support import fetch, serving

AHEAD_DAYS = START_DAY + DAYS + np.arange(30 * 1440) / 1440


def lines(store, *arguments):
    result = orbwatch(*arguments, "--state", store.folder, "--json")
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def by_number(store, *arguments):
    return {each["norad_id"]: each for each in lines(store, *arguments)}


def test_the_belt_says_where_each_object_is_what_it_does_and_since_when(sky):
    found = by_number(sky, "belt")
    told = {
        number: (each["status"], round(each["longitude_deg"]), round(day_of(each["since"]) - START_DAY))
        for number, each in found.items()
    }
    assert told == {
        HOLDER: ("holding", 80, 0),
        NEIGHBOR: ("holding", 85, 0),
        FAR: ("holding", 120, 0),
        STOPPER: ("holding", -160, 50),
        MOVER: ("drifting", 75, 60),
        DEAD: ("adrift", 24, 30),
        RETIRED: ("graveyard", -110, 70),
    }
    assert (found[MOVER]["drift_deg_per_day"], found[MOVER]["from_longitude_deg"]) == pytest.approx((0.5, 60), abs=0.02)
    assert (found[HOLDER]["since_or_earlier"], found[STOPPER]["since_or_earlier"]) == (True, False)


def test_the_belt_of_an_earlier_day_knows_nothing_later(sky):
    found = by_number(sky, "belt", "--until", "2026-02-05")
    statuses = {number: found[number]["status"] for number in (STOPPER, MOVER, DEAD, SILENT)}
    assert statuses == {STOPPER: "drifting", MOVER: "holding", DEAD: "holding", SILENT: "holding"}


@pytest.mark.parametrize(("sets_that_drift", "status"), [(1, "holding"), (2, "drifting")])
def test_it_takes_two_sets_to_leave_a_slot_from_within_its_box(tmp_path, sets_that_drift, status):
    store, left_day = Store(tmp_path), DAYS + 1 - sets_that_drift
    store.writer.add_sets(belt_sets(MOVER, "MOVER", [(0, 20), (left_day, 20), (left_day + 10, 24)]), "replay")
    store.add()
    assert by_number(store, "belt")[MOVER]["status"] == status


def test_an_object_is_adrift_until_it_burns_again(tmp_path):
    store, adrift = Store(tmp_path), {"kind": "adrift", "activity": "adrift"}
    store.writer.add_sets(belt_sets(DEAD, "DEAD", [(0, 20), (100, 40)]), "replay")
    store.add(message(1, 1, [DEAD], 10, **adrift), message(1, 2, [DEAD], 40, state="closed", **adrift))
    assert by_number(store, "belt")[DEAD]["status"] == "adrift"
    store.add(message(2, 1, [DEAD], 80, activity="relocation"))
    assert by_number(store, "belt")[DEAD]["status"] == "drifting"


def test_one_that_turned_back_toward_its_slot_is_not_adrift(tmp_path):
    store, adrift = Store(tmp_path), {"kind": "adrift", "activity": "adrift", "from_longitude_deg": 20}
    store.writer.add_sets(belt_sets(DEAD, "DEAD", [(0, 20), (40, 20), (70, 20.7), (100, 20.1)]), "replay")
    store.add(message(1, 2, [DEAD], 75, state="closed", longitude_deg=20.6, drift_deg_per_day=-0.02, **adrift))
    assert by_number(store, "belt")[DEAD]["status"] == "holding"


def test_passes_in_the_belt_are_those_of_plain_sgp4(sky):
    found = by_number(sky, "belt")
    assert [each["norad_id"] for each in found[MOVER]["passes"]] == [HOLDER, NEIGHBOR]
    for each in found[MOVER]["passes"]:
        truth_km = ranges_km(sky.sets, MOVER, each["norad_id"], AHEAD_DAYS)
        assert each["range_km"] == pytest.approx(truth_km.min(), abs=1)
        assert ranges_km(sky.sets, MOVER, each["norad_id"], [day_of(each["time"])]) == pytest.approx(
            each["range_km"], abs=0.1
        )
    assert [each["norad_id"] for each in found[HOLDER]["passes"]] == [MOVER]
    assert found[FAR]["passes"] == []


def test_near_lists_who_shares_the_plane_with_the_next_slow_pass(sky):
    mate, below = lines(sky, "near", "imager", "1")
    assert (mate["norad_id"], below["norad_id"], below["next_pass"]) == (PLANE_MATE, BELOW, None)
    poles = [np.cross(*states(sky.sets, number, AHEAD_DAYS[:1]))[0] for number in (IMAGER, PLANE_MATE)]
    angle_deg = np.degrees(np.arccos(poles[0] @ poles[1] / np.prod(np.linalg.norm(poles, axis=1))))
    assert mate["plane_angle_deg"] == pytest.approx(angle_deg, abs=0.02)
    assert (mate["height_difference_km"], mate["is_above"]) == (pytest.approx(3.2, abs=0.1), False)
    assert mate["match_delta_v_m_per_s"] == pytest.approx(7540 * np.radians(mate["plane_angle_deg"]), rel=0.02)
    truth_km = ranges_km(sky.sets, IMAGER, PLANE_MATE, AHEAD_DAYS)
    assert mate["next_pass"]["range_km"] == pytest.approx(truth_km.min(), abs=1)
    assert day_of(mate["next_pass"]["time"]) == pytest.approx(AHEAD_DAYS[truth_km.argmin()], abs=0.1)


def test_near_a_silent_object_is_as_of_its_last_set(sky):
    result = orbwatch("near", "silent", "--state", sky.folder)
    assert "at 2026-01-20 00:00 UTC, the time of its last element set" in result.stdout


def test_the_brief_joins_one_happening_ranks_it_first_and_counts_the_routine(sky):
    found = lines(sky, "brief")
    stories = [[int(event["event_id"], 16) for event in each["events"]] for each in found if "rank" in each]
    assert stories == [[5, 4, 1], [6], [3]]
    assert [each["is_new"] for each in found[:3]] == [True, True, False]
    assert [(each["what"], each["events"]) for each in found[3:]] == [("upkeep", 1), ("retracted", 1)]


def test_a_brief_of_the_past_says_what_was_said_then(sky):
    first, *_ = lines(sky, "brief", "--since", "2026-01-23", "--until", "2026-01-23")
    assert (first["summary"], first["events"][0]["state"], first["events"][0]["ending"]) == (
        "STOPPER left 170°E",
        "open",
        None,
    )
    halves = (("--until", "2026-02-12", "--since", "2026-01-01"), ("--since", "2026-02-13"))
    counts = [each["events"] for half in halves for each in lines(sky, "brief", *half) if each.get("what") == "upkeep"]
    assert counts == [3, 4]


def test_events_of_one_object_months_apart_are_two_stories_and_pieces_of_one_launch_are_one(tmp_path):
    store, turn = Store(tmp_path), {"activity": "plane_change"}
    store.writer.add_sets(belt_sets(1, "A", [(0, 0), (1, 0)]), "replay")
    store.add(message(1, 1, [1], 1, state="closed"), meeting(2, 1, [1, 2], 60, 10))
    store.add(*(message(n, 1, [named(n, designator=f"2026-001{'ABCD'[n - 3]}")], 30, **turn) for n in (3, 4, 5)))
    stories = lines(store, "brief", "--since", "2026-01-01")
    assert [sorted(named["norad_id"] for named in each["objects"]) for each in stories] == [[1, 2], [3, 4, 5], [1]]


def test_an_objects_report_tells_its_whole_life_in_a_few_lines(sky, tmp_path):
    def told(name):
        return orbwatch("report", name, "--state", sky.folder, "--out", tmp_path).stdout

    assert "Slots: 170.0°E from 2026-01-01 to 2026-01-21, then 160.0°W from 2026-02-20\n" in told("stopper")
    assert "2026-01-21 Relocation: STOPPER left 170°E\n             22 Feb: STOPPER stopped" in told("stopper")
    assert "7 upkeep burns, usually 0.1 m/s every 14 days, 0.7 m/s in all; the last on 2026-03-27" in told("zarya")
    mover = told("object c")
    assert "Names: OBJECT C from 2026-01-01, then MOVER 2589 from 2026-01-21" in mover
    assert f"HOLDER ({HOLDER}): passed it; closest 30 km" in mover


@pytest.mark.parametrize(
    ("name", "arguments", "path"),
    [
        ("belt", [], "belt"),
        ("near", [IMAGER], "near/imager-1"),
        ("brief", ["--since", "2026-01-05"], "brief?since=2026-01-05"),
    ],
)
def test_http_gives_what_the_command_prints_and_it_fits_the_published_schema(sky, sky_site, name, arguments, path):
    items = json.loads(fetch(sky_site, f"/api/{path}").text)
    assert items == lines(sky, name, *arguments) != []
    schema = json.loads(fetch(sky_site, f"/api/schemas/orbwatch.{name}.v1").text)
    for item in items:
        jsonschema.validate(item, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"type": items[0]["type"]})


def test_exports_come_over_http_with_the_lists_filters(sky, sky_site):
    burns = list(
        csv.DictReader(io.StringIO(fetch(sky_site, "/api/export/burns.csv?owner=China&since=2026-02-01").text))
    )
    assert [(row["name"], row["delta_v_m_per_s"]) for row in burns] == [("STOPPER", "2.9")]
    assert pq.read_table(io.BytesIO(fetch(sky_site, "/api/export/sets.parquet").body)).num_rows == len(sky.sets)
    assert len(fetch(sky_site, "/api/export/events.jsonl?type=pair").text.splitlines()) == 3


def test_a_reports_sets_load_in_python_sgp4(sky_site):
    rows = list(omm.parse_csv(io.StringIO(fetch(sky_site, f"/objects/{MOVER}/sets.csv").text)))
    omm.initialize(satellite := Satrec(), rows[-1])
    assert (len(rows), satellite.satnum, rows[0]["OBJECT_NAME"]) == (DAYS + 1, MOVER, "OBJECT C")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("near/movr 2589", 404, "Did you mean MOVER 2589"),
        ("near/7", 404, "no element set of object 7"),
        ("brief?since=2027-01-01", 400, "the record ends on 2026-04-01"),
        ("brief?since=2026-02-01&until=2026-01-01", 400, "comes before the first day"),
        ("belt?until=2025-06-01", 400, "the record begins on 2026-01-01"),
        ("belt?until=9999-12-31", 400, "is not between"),
        ("export/sets.csv?owner=Atlantis", 400, "No owner is known as “Atlantis”"),
        ("export/sets.xlsx", 404, ".csv, .parquet or .jsonl"),
        ("schemas/other", 404, "orbwatch.belt.v1"),
    ],
)
def test_a_program_gets_its_mistake_as_json(sky_site, path, status, cause):
    reply = fetch(sky_site, f"/api/{path.replace(' ', '%20')}")
    assert (reply.status, cause in json.loads(reply.text)["error"]) == (status, True)


def test_an_empty_record_has_empty_answers(tmp_path):
    store = Store(tmp_path)
    assert lines(store, "belt") == lines(store, "brief") == []
    with serving(store) as url:
        assert [fetch(url, path).status for path in ("/belt", "/brief", "/near", "/export")] == [200] * 4
