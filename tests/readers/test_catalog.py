import io
from datetime import date

import numpy as np
import pytest

from schemas.catalog import OBJECT_TYPES
from schemas.readers.catalog import read_missions, read_satcat
from tests.readers.samples import BASE_TLE, as_csv, as_json

CELESTRAK = {"OBJECT_NAME": "A R/B", "OBJECT_ID": "2026-001B", "NORAD_CAT_ID": 100_002, "OBJECT_TYPE": "R/B"}
CELESTRAK |= {"OWNER": "FR", "LAUNCH_DATE": "2026-01-20", "DECAY_DATE": ""}
SPACE_TRACK = {"SATNAME": "A R/B", "INTLDES": "2026-001B", "NORAD_CAT_ID": "100002", "OBJECT_TYPE": "ROCKET BODY"}
SPACE_TRACK |= {"COUNTRY": "FR", "LAUNCH": "2026-01-20", "DECAY": None}


@pytest.mark.parametrize("write", [as_csv, as_json])
@pytest.mark.parametrize(
    "record", [CELESTRAK, SPACE_TRACK, CELESTRAK | {"OWNER": " \uff46r", "LAUNCH_DATE": "1/20/2026"}]
)
def test_both_providers_give_the_same_row(write, record):
    rows, rejections = read_satcat(io.BytesIO(write([record])))
    launch_day = (date(2026, 1, 20) - date(1970, 1, 1)).days
    assert rows.tolist() == [(100_002, OBJECT_TYPES.index("rocket_body"), launch_day, b"FR", b"2026-001B", b"A R/B")]
    assert rejections == []


def test_empty_cells_are_unknown_a_bad_row_is_skipped_and_the_later_row_counts():
    empty = dict.fromkeys(CELESTRAK, "") | {"NORAD_CAT_ID": 5}
    records = [CELESTRAK, empty, CELESTRAK | {"NORAD_CAT_ID": "x"}, CELESTRAK | {"OWNER": "UK"}]
    rows, [rejection] = read_satcat(io.BytesIO(as_csv(records)))
    assert rows[["norad_id", "object_type", "owner"]].tolist() == [(5, 0, b""), (100_002, 2, b"UK")]
    assert np.isnan(rows["launch_day"][0]) and rejection.place == "line 4"


@pytest.mark.parametrize(
    "text",
    [
        "5,Earth Observation\n7,unknown\n",
        "id;what it does\n\n5; earth  observation\n7;Unknown.\n12;\n",
        "Our fleet\nMission,NORAD ID\nEarth Observation,5\nunknown,7",
        "Name,Purpose,Detailed Purpose,NORAD Number,,\nA,Earth Observation ,Radar,5,,\nB,Unknown,,7,,\n",
    ],
)
def test_missions_from_a_plain_table_or_the_ucs_layout(text):
    rows, rejections = read_missions(io.BytesIO(text.encode()))
    assert (rows.tolist(), rejections) == ([(5, b"earth observation"), (7, b"unidentified")], [])


@pytest.mark.parametrize("read", [read_satcat, read_missions])
def test_another_kind_of_file_is_refused(read):
    rows, [rejection] = read(io.BytesIO(BASE_TLE))
    assert len(rows) == 0 and "expected" in rejection.reason


def test_the_real_files(shared_data):
    def read(reader, name):
        rows, rejections = reader(io.BytesIO((shared_data / "satcat" / name).read_bytes()))
        assert rejections == []
        return rows

    celestrak, space_track = read(read_satcat, "satcat.csv"), read(read_satcat, "spacetrack-sample.json")
    assert (len(celestrak), len(space_track)) == (70_240, 40)
    assert np.bincount(celestrak["object_type"]).tolist() == [157, 27_473, 6_853, 35_757]
    assert space_track[-1].item()[3:5] == (b"PRC", b"2025-272C")
    missions = dict(read(read_missions, "ucs-2023-05-01.csv").tolist())
    assert (len(missions), missions[44859]) == (7_551, b"earth observation")
