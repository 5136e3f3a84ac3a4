"""Sets as archives, web services and data frames hold them."""

import gzip
import json
import pickle

import pytest
import zstandard

from schemas.elsets import Provider
from schemas.readers.elsets import read_bytes, read_message
from tests.readers.samples import BASE_OMM, BASE_TLE, OMM_WRITERS, as_csv, as_json, as_kvn, as_parquet, as_xml, tle

ONE, TWO = tle().decode().splitlines()
BASE = read_bytes(BASE_TLE).sets[0].item()
LINES = {"line1": ONE, "line2": TWO}
NAMED = {"name": "BASE", **LINES}
every_format = pytest.mark.parametrize("write", OMM_WRITERS)


def sets_in(data):
    sets, rejections = read_bytes(data)
    assert rejections == []
    return sets


@pytest.mark.parametrize(
    "name",
    [
        "BASE            30.0 20.0  0.0 -0.5 v  404",
        "BASE 3.0 2.0 0.0 4.5 d",
        "BASE 512 x 498 km",
        "0 BASE" + " " * 55 + "35800 x 35772 km",
        "BASE\t90001",
        "-----\nBASE",
        "# name, epoch, inclination\nBASE",
        "BASE\n=====",
    ],
)
def test_what_stands_around_a_name_is_not_part_of_it(name):
    assert sets_in((name.encode() + b"\n" + tle()) * 2).tolist() == [BASE] * 2


@pytest.mark.parametrize("line", [b"3 90001  0 ABCD    Earth", b"Arc 20260401.5-0410.2 WRMS resid 0.02", b"------"])
def test_a_line_after_a_set_is_not_the_next_ones_name(line):
    assert sets_in((tle() + line + b"\n") * 2)["name"].tolist() == [b"", b""]


def test_the_apostrophe_that_guards_a_formula_is_not_part_of_a_name():
    records = [BASE_OMM | {"OBJECT_NAME": name} for name in ("'=A1", "'T HOOFT")]
    assert sets_in(as_csv(records))["name"].tolist() == [b"=A1", b"'T HOOFT"]


def test_a_two_digit_exponent_with_no_checksum():
    first, second = tle(tail=" 00000+0 -66000-10 0").splitlines()
    assert sets_in(first[:-1] + b"\n" + second[:-1])["bstar"].tolist() == [-0.66e-10]


@every_format
@pytest.mark.parametrize(
    "record",
    [
        NAMED,
        {"tle0": "0 BASE", "tle1": ONE, "tle2": TWO, "norad_cat_id": 90001, "updated": "2026-05-01"},
        {"second": TWO, "first": ONE, "satName": "BASE"},
        {"OBJECT_NAME": "BASE", "EPOCH": "10 April", "INCLINATION": 53.1, "TLE_LINE1": ONE, "TLE_LINE2": TWO},
        BASE_OMM | {"EPOCH": "2026-04-10T12:00"} | LINES,
        BASE_OMM | {"BSTAR": ""} | LINES,
    ],
)
def test_lines_in_any_format_under_any_key(write, record):
    assert sets_in(write([record] * 2)).tolist() == [BASE] * 2


@pytest.mark.parametrize("write", [as_json, as_csv, as_xml, as_parquet])
@pytest.mark.parametrize("between", ["\n", "\r\n", "\\n", " ", "|"])
def test_a_whole_tle_in_one_cell(write, between):
    assert sets_in(write([{"tle": between.join(["BASE", ONE, TWO])}] * 2)).tolist() == [BASE] * 2


@pytest.mark.parametrize("row", ["BASE,{},{}", '"BASE";"{}";"{}"', "BASE\t{}\t{}"])
def test_lines_in_a_table_with_no_header(row):
    assert sets_in((row.format(ONE, TWO) + "\n").encode() * 2).tolist() == [BASE] * 2


@pytest.mark.parametrize("count", [1, 2, 1_000])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda count: {"name": "A GROUP", "member": [NAMED] * count, "view": {"name": "page", "next": None}},
        lambda count: {"result": {"data": [BASE_OMM] * count, "links": [{"rel": "self"}]}, "meta": {"total": count}},
        lambda count: {str(number): NAMED for number in range(count)},
        lambda count: {str(number): BASE_OMM for number in range(count)},
        lambda count: [{"info": {"satid": 90001, "satname": "BASE"}, "tle": f"{ONE}\r\n{TWO}"}] * count,
        lambda count: [{"name": "BASE", "tle": [ONE, TWO], "tags": [{"name": "x"}]}] * count,
        lambda count: [{"name": "BASE", "tle": LINES}] * count,
        lambda count: {"name": "BASE", "norad_id": 90001, "history": [LINES] * count},
        lambda count: [["BASE", ONE, TWO]] * count,
        lambda count: ["BASE", ONE, TWO] * count,
        lambda count: [{"metadata": dict([*BASE_OMM.items()][:2]), "data": dict([*BASE_OMM.items()][2:])}] * count,
        lambda count: {"columns": list(BASE_OMM), "data": [list(BASE_OMM.values())] * count},
        lambda count: {key: dict.fromkeys(range(count), value) for key, value in NAMED.items()},
        lambda count: {key: [value] * count for key, value in BASE_OMM.items()},
    ],
)
def test_wrapped_json(wrap, count):
    assert sets_in(json.dumps(wrap(count), indent=1).encode()).tolist() == [BASE] * count


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "item",
    [
        "<item><TLE_LINE0>0 BASE</TLE_LINE0><TLE_LINE1>{}</TLE_LINE1><TLE_LINE2>{}</TLE_LINE2></item>",
        '<satellite name="BASE"><line>{}</line><line>{}</line></satellite>',
        '<tle name="BASE" first="{}" second="{}"/>',
    ],
)
def test_lines_in_xml_that_is_not_omm(item, count):
    text = f'<?xml version="1.0"?>\n<xml><total>9</total>{item.format(ONE, TWO) * count}</xml>'
    assert sets_in(text.encode()).tolist() == [BASE] * count


@every_format
def test_damaged_lines_cost_their_row_alone(write):
    records = [NAMED | {"line1": ONE[:-1] + "0"}, NAMED | {"line2": ""}, NAMED | {"line1": ""}, NAMED]
    sets, rejections = read_bytes(write(records))
    assert sets.tolist() == [BASE]
    assert [rejection.cause for rejection in rejections] == ["checksum", "missing_field", "missing_field"]


def test_one_rows_lines_do_not_hide_another_rows_fault_on_the_same_line():
    sets, rejections = read_bytes(
        as_xml([BASE_OMM | {"BSTAR": "x"} | more for more in (LINES, {})]).replace(b"\n", b"")
    )
    assert (sets.tolist(), len(rejections)) == ([BASE], 1)


def test_fields_hold_more_than_lines_can():
    records = [BASE_OMM | {"ECCENTRICITY": 0.00100004} | LINES, NAMED | {"NORAD_CAT_ID": 799_500_001}, BASE_OMM]
    expected = [(90001, 0.00100004), (799_500_001, 0.001), (90001, 0.001)]
    assert sets_in(as_json(records))[["norad_id", "eccentricity"]].tolist() == expected


@every_format
@pytest.mark.parametrize(
    "more",
    [
        {"EPOCH_MICROSECONDS": "950400"},
        {"epoch_ms": 950.4},
        {"epochNanos": 950_400_000},
        {"EPOCH": "2026-04-10T12:00:00.950", "EPOCH_MICROSECONDS": 950_400},
        {"EPOCH": "2026-04-10T12:00:00.950400", "EPOCH_MICROSECONDS": 950_400, "epoch_ms": 1_775_822_400_950},
        dict(zip("ab", tle(epoch="26100.50001100").decode().splitlines(), strict=True)),
    ],
)
def test_the_fraction_of_an_epoch_in_another_field(write, more):
    assert sets_in(write([BASE_OMM | more]))[["known_us", "epoch_us"]].tolist() == [(BASE[1] + 950_400,) * 2]


def test_two_fractions_that_disagree_are_refused():
    sets, [rejection] = read_bytes(as_json([BASE_OMM | {"EPOCH": "2026-04-10T12:00:00.5", "EPOCH_MICROSECONDS": 7}]))
    assert len(sets) == 0 and "EPOCH_MICROSECONDS" in rejection.reason


@every_format
@pytest.mark.parametrize(
    "headings",
    [
        "name origObjectId epoch meanMotion eccentricity inclination raan argOfPerigee meanAnomaly ephemType "
        "classificationMarking satNo elsetNo revNo bStar meanMotionDot meanMotionDDot",
        "satellite_name cospar_id epoch_utc mean_motion_rev_per_day ecc inclination_deg raan_deg arg_perigee_deg "
        "mean_anomaly_deg eph_type class catalog_number element_set_number rev_num b_star ndot nddot",
    ],
)
def test_other_spellings_of_the_columns(write, headings):
    record = dict(zip(headings.split(), BASE_OMM.values(), strict=True)) | {"intlDesignator": "26001A"}
    assert sets_in(write([record])).tolist() == [BASE]


def test_the_standard_keyword_beats_another_spelling():
    assert sets_in(as_csv([{"name": "x", "sat_id": 3, "created_at": "2027-01-01"} | BASE_OMM])).tolist() == [BASE]


def test_the_unified_data_library_dates_its_sets_and_marks_exercises():
    records = [BASE_OMM | {"createdAt": "2026-04-10T12:00:01Z", "dataMode": mode} for mode in ("REAL", "EXERCISE")]
    expected = [(BASE[0] + 10**6, provider) for provider in (Provider.UNKNOWN, Provider.SIMULATED)]
    assert sets_in(as_json(records))[["known_us", "provider"]].tolist() == expected


@pytest.mark.parametrize(
    ("write", "old", "new"),
    [
        (as_json, b'"BSTAR"', b'"BSTAR": 0.5, "BSTAR"'),
        (as_json, b'"BSTAR"', b'"BSTAR" : 0.5, "BSTAR"'),
        (as_json, b'"BSTAR"', b'"bStar": 0.5, "BSTAR"'),
        (as_xml, b"<BSTAR>", b"<BSTAR>0.5</BSTAR><BSTAR>"),
        (as_kvn, b"BSTAR", b"BSTAR = 0.5\nBSTAR"),
    ],
)
def test_a_key_given_twice_is_refused(write, old, new):
    sets, [rejection] = read_bytes(write([BASE_OMM] * 2).replace(old, new, 1))
    assert sets.tolist() == [BASE] and "BSTAR is given twice" in rejection.reason


@pytest.mark.parametrize(
    ("data", "named"),
    [
        (BASE_TLE.decode().encode("utf-16"), "UTF-16"),
        (zstandard.compress(BASE_TLE), "Zstandard"),
        (gzip.compress(BASE_TLE), "compressed"),
        (pickle.dumps(BASE_OMM), "pickle"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "7-Zip"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0", "Excel"),
        (b"%PDF-1.7\n", "PDF"),
        (bytes(range(256)), "binary"),
        (b"CCSDS_OEM_VERS = 2.0\nOBJECT_NAME = BASE\n", "CCSDS OEM"),
        (b'<?xml version="1.0"?>\n<opm id="CCSDS_OPM_VERS"></opm>', "CCSDS OPM"),
        (b"Satellite: BASE\nEpoch time: 26100.5\nInclination: 53 deg\nRA of node: 100 deg\n", "AMSAT"),
        (" ".join(ONE.split()).encode() + b"\n" + " ".join(TWO.split()).encode(), "spaces"),
    ],
)
def test_a_wrong_format_is_named_and_shows_no_raw_bytes(data, named):
    sets, [rejection] = read_message(data)
    assert len(sets) == 0 and named in rejection.reason and rejection.text.replace("\n", "").isprintable()
