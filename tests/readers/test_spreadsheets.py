"""Tables as people save and type them."""

import pytest

from schemas.readers.elsets import read_bytes
from tests.readers.samples import BASE_OMM, as_csv, as_json

RECORDS = [BASE_OMM | {"EPOCH": "2026-04-20T14:00:00.250000", "NORAD_CAT_ID": number} for number in (90001, 90002)]
CLEAN = as_csv(RECORDS)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
SEMICOLONS = as_csv(RECORDS, ";")


@pytest.mark.parametrize(
    "data",
    [
        SEMICOLONS,
        SEMICOLONS.replace(b".", b","),
        as_csv(RECORDS, "\t"),
        CLEAN.replace(b",", b", "),
        b"sep=,\nMy satellites,,\n,,\n" + CLEAN,
        b"```csv\n" + CLEAN + b"```\n",
        HEADER.title().replace(b"_", b" ").replace(b"Inclination", b"Inclination (deg)") + b"".join(ROWS),
        HEADER + b"\n  \n" + ROWS[0] + b"," * 16 + b"\n" + ROWS[1].rstrip(),
        CLEAN.replace(b"\r\n", b",\r\n"),
        CLEAN.replace(b"90001", b"90001.0").replace(b"90002", b'"90,002"').replace(b"15.2", b"1.52E+01"),
        *(
            CLEAN.replace(b"2026-04-20T14:00:00.250000", spelling)
            for spelling in (
                b"2026-04-20 14:00:00.25",
                b"2026-04-20T16:30:00.25+02:30",
                b"2026/04/20 14:00:00.25 UTC",
                b"20.04.2026 14:00:00.25",
                b"20/04/2026 14:00:00.25",
                b"4/20/2026 2:00:00.25 PM",
                b"20 Apr 2026 14:00:00.25",
            )
        ),
    ],
)
def test_the_same_result_as_a_clean_file(data):
    sets, rejections = read_bytes(data)
    assert (sets.tolist(), rejections) == (read_bytes(CLEAN).sets.tolist(), [])


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("EPOCH", "04/05/2026 12:00:00", "day or the month first"),
        ("EPOCH", "4/20/2026 12:00", "lost its seconds"),
        ("EPOCH", "2026-04-20", "lost its seconds"),
        ("EPOCH", "2026-04-20T12:00:00-25:00", "no time zone has"),
        ("EPOCH", "2026-04-20T12:00:00+01:60", "no time zone has"),
        ("EPOCH", "46132.5", "must be a date and time"),
        ("NORAD_CAT_ID", "25.000", "decimal or a thousands mark"),
        ("NORAD_CAT_ID", "7.995E+08", "lost digits"),
        ("NORAD_CAT_ID", "25.5", "whole number"),
        ("MEAN_MOTION", "#VALUE!", "must be a number"),
    ],
)
def test_what_is_ambiguous_or_lost_is_named(key, value, cause):
    sets, [rejection] = read_bytes(as_csv([BASE_OMM | {key: value}]))
    assert len(sets) == 0 and rejection.position == 2 and cause in rejection.reason and value in rejection.reason


@pytest.mark.parametrize("dates", [("04/05/2026", "04/20/2026"), ("05/04/2026", "20/04/2026")])
def test_a_column_settles_its_own_day_order(dates):
    sets = read_bytes(as_csv([BASE_OMM | {"EPOCH": f"{date} 00:00:00"} for date in dates])).sets
    assert sets["epoch_us"].astype("datetime64[us]").astype("datetime64[D]").astype(str).tolist() == [
        "2026-04-05",
        "2026-04-20",
    ]


def test_a_missing_or_doubled_column_is_one_rejection():
    for data, reason in [(CLEAN.replace(b"BSTAR", b"DRAG"), "BSTAR"), (CLEAN.replace(b"OBJECT_ID", b"epoch"), "two")]:
        sets, [rejection] = read_bytes(data)
        assert len(sets) == 0 and reason in rejection.reason


@pytest.mark.parametrize("write", [as_csv, as_json])
@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("\x1b[31mRED\x1b[0m\0", "RED"),
        ('TWO\nLINES, "QUOTED"', 'TWO LINES, "QUOTED"'),
        ("Ple\u0301iades\xa01 ", "Pl\xe9iades 1"),
        ("\u5929" * 20, "\u5929" * 13),
        ("A\u202eB", "A B"),
    ],
)
def test_names_become_one_printable_line_that_fits(write, name, stored):
    assert read_bytes(write([BASE_OMM | {"OBJECT_NAME": name}])).sets["name"].tolist() == [stored.encode()]


def test_a_rejection_cannot_drive_a_terminal():
    [rejection] = read_bytes(CLEAN.replace(b"15.2", b"\x1b[2J", 1)).rejections
    assert "\x1b" not in rejection.describe("\x1b]0;a.csv")
