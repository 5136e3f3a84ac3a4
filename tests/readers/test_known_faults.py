"""Kinds of input that have broken other tools."""

from datetime import datetime

import numpy as np
import pytest

from schemas.readers.elsets import read_bytes
from schemas.readers.rejections import Cause, Rejection
from schemas.times import us_from_datetime
from tests.readers.samples import BASE_OMM, BASE_TLE, OMM_WRITERS, as_csv, as_json, as_kvn, as_xml, tle, with_checksum

OTHER = BASE_OMM | {"NORAD_CAT_ID": 7}
every_omm_format = pytest.mark.parametrize("write", OMM_WRITERS)


def one_set(data):
    sets, rejections = read_bytes(data)
    assert (len(sets), rejections) == (1, [])
    return sets[0]


def one_rejection(data, survivors):
    sets, rejections = read_bytes(data)
    assert sets["norad_id"].tolist() == survivors
    assert len(rejections) == 1
    return rejections[0]


def time_us(text):
    return us_from_datetime(datetime.fromisoformat(text))


def test_the_base_set_has_its_written_values():
    noon = time_us("2026-04-10T12:00")
    orbit = (15.2, 0.001, 53.0, 100.0, 90.0, 270.0, 1e-4, 1e-5, 0.0)
    assert one_set(BASE_TLE).item() == (noon, noon, *orbit, 90001, 100, 999, 0, b"U", b"2026-001A", b"BASE")


@pytest.mark.parametrize(
    ("field", "number"),
    [
        ("A0001", 100_001),
        ("H9999", 179_999),
        ("J0000", 180_000),
        ("P0000", 230_000),
        ("Z9999", 339_999),
        ("  901", 901),
    ],
)
def test_alpha5_and_short_numbers(field, number):
    assert one_set(b"BASE\n" + tle(field)) == one_set(as_json([BASE_OMM | {"NORAD_CAT_ID": number}]))


@pytest.mark.parametrize("field", ["I0001", "O0001", "a0001", "0A001", "A 001", "9 001"])
def test_other_letters_and_gaps_in_the_number_are_refused(field):
    assert "catalog number (columns 3-7)" in one_rejection(tle("00007") + tle(field), [7]).reason


@every_omm_format
def test_nine_digits_are_kept_and_ten_refused(write):
    records = [BASE_OMM | {"NORAD_CAT_ID": number} for number in (799_500_001, 1_000_000_000, 999_999_999)]
    assert "NORAD_CAT_ID" in one_rejection(write(records), [799_500_001, 999_999_999]).reason


@pytest.mark.parametrize(
    ("tail", "ddot", "bstar"),
    [
        (" 00000+0 12345-10 0", 0, 0.12345e-10),
        (" 00000+0 -66000-10 0", 0, -0.66e-10),
        (" 00000+0  87000-12 0", 0, 0.87e-12),
        ("12345-11 -10000-3 0", 0.12345e-11, -1e-4),
        ("-12345-11 54321-10 0", -0.12345e-11, 0.54321e-10),
        ("+00000-0 +0153801 0", 0, 0.1538),
        ("         -11606-4  ", 0, -0.11606e-4),
        ("-00000-0  12345+1 0", 0, 1.2345),
    ],
)
def test_every_spelling_of_an_exponent(tail, ddot, bstar):
    row = one_set(tle(tail=tail))
    assert (row["mean_motion_ddot"], row["bstar"], row["element_set_no"]) == (ddot, bstar, 999)
    assert not np.signbit(row["mean_motion_ddot"]) or ddot < 0
    assert one_rejection(tle(tail=tail).replace(b"26100", b"26101"), []).cause == "checksum"


@every_omm_format
@pytest.mark.parametrize("designator", ["", "UNKNOWN"])
def test_no_designator(write, designator):
    assert one_set(write([BASE_OMM | {"OBJECT_ID": designator}]))["designator"] == b""


@pytest.mark.parametrize(
    ("field", "expected"), [("        ", b""), ("92052  A", b"1992-052A"), ("57  1B  ", b"1957-001B")]
)
def test_old_designators(field, expected):
    first, second = tle().decode().splitlines()
    assert one_set(f"{with_checksum(first[:9] + field + first[17:68])}\n{second}".encode())["designator"] == expected


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("25366.50000000", "2026-01-01T12:00"),
        ("24366.50000000", "2024-12-31T12:00"),
        ("26000.50000000", "2025-12-31T12:00"),
        ("57277.00000000", "1957-10-04T00:00"),
        ("56001.00000000", "2056-01-01T00:00"),
        ("86 50.00000001", "1986-02-19T00:00:00.000864"),
    ],
)
def test_tle_epochs(field, expected):
    assert one_set(tle(epoch=field))["epoch_us"] == time_us(expected)


def test_a_day_past_366_is_refused():
    assert "day of the year" in one_rejection(tle(epoch="26367.00000000"), []).reason


@pytest.mark.parametrize("data", [BASE_TLE, *(write([BASE_OMM]) for write in OMM_WRITERS[:-1])])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_line_ends_marks_and_joined_files(data, line_end, mark):
    saved = mark + data.replace(b"\r\n", b"\n").rstrip().replace(b"\n", line_end) + line_end
    sets, rejections = read_bytes(saved * 2)
    assert (sets.tolist(), rejections) == ([one_set(BASE_TLE).item()] * 2, [])


def test_any_one_wrong_or_lost_digit_is_refused_with_its_line():
    for line_index, line in enumerate(tle().decode().splitlines()):
        for column in [at for at in range(2, 69) if line[at].isdigit()]:
            for digit in (str((int(line[column]) + 1) % 10), "O", ""):
                if digit != "O" or line[column] != "0" or not 9 <= column < 17 or line_index:
                    damaged = tle().replace(line.encode(), (line[:column] + digit + line[column + 1 :]).encode())
                    if not digit and len(sets := read_bytes(damaged).sets):  # it looks like a line with no checksum
                        assert sets[0].item()[:9] == one_set(tle()).item()[:9] and column >= 62
                        continue
                    assert one_rejection(tle("00007") + damaged + tle("00008"), [7, 8]).position == 3 + line_index


def test_a_rejection_shows_the_line_and_points_at_the_fault():
    rejection = one_rejection(tle(eccentricity="00O4312"), [])
    assert rejection.describe("a.tle").splitlines() == [
        "a.tle, line 2: eccentricity (columns 27-33) must be 7 digits, found '00O4312'",
        "  " + rejection.text,
        " " * 30 + "^",
    ]


def test_the_pointer_allows_for_characters_that_are_spelled_out():
    _, shown, pointer = Rejection(Cause.MALFORMED, "why", "a\x1b\tO9", column=3).describe("a.tle").splitlines()
    assert (shown, shown[pointer.index("^")]) == (r"  a\x1b\tO9", "O")


def test_lines_without_a_partner_are_refused_and_lend_no_name():
    first, second = tle().splitlines(keepends=True)
    sets, rejections = read_bytes(second + b"LOST\n" + first + tle("00007") + first + tle("00008")[70:] + b"END\n")
    assert sets[["norad_id", "name"]].tolist() == [(7, b"")]
    assert [rejection.position for rejection in rejections] == [1, 3, 6, 8]


def test_comments_backslashes_and_verification_times_are_ignored():
    first, second = tle().splitlines()
    assert one_set(b"# note\n0 BASE\n" + first + b"\\\n\n  " + second + b"   0.0  1440.0\n") == one_set(BASE_TLE)


def test_ephemeris_type_4_is_refused_by_name_in_a_tle():
    rejection = one_rejection(tle(tail=" 10000-1  20000-1 4") + tle("00007"), [7])
    assert rejection.cause == "not_sgp4" and "SGP4-XP" in rejection.reason


@every_omm_format
@pytest.mark.parametrize(
    ("key", "value", "cause", "named"),
    [
        ("EPHEMERIS_TYPE", 2, "not_sgp4", "Brouwer"),
        ("EPHEMERIS_TYPE", 3, "not_sgp4", "PPT3"),
        ("EPHEMERIS_TYPE", 4, "not_sgp4", "SGP4-XP"),
        ("MEAN_ELEMENT_THEORY", "SGP4-XP", "not_sgp4", "SGP4-XP"),
        ("CENTER_NAME", "MOON", "not_sgp4", "MOON"),
        ("REF_FRAME", "EME2000", "not_sgp4", "EME2000"),
        ("TIME_SYSTEM", "TAI", "not_sgp4", "TAI"),
        ("ECCENTRICITY", 1.0, "impossible_orbit", "ECCENTRICITY"),
        ("ECCENTRICITY", 0.2, "impossible_orbit", "below the Earth's surface"),
        ("MEAN_MOTION", 0.0, "impossible_orbit", "MEAN_MOTION"),
        ("INCLINATION", 180.5, "impossible_orbit", "INCLINATION"),
        ("MEAN_ANOMALY", 1e300, "impossible_orbit", "MEAN_ANOMALY"),
        ("BSTAR", "", "missing_field", "BSTAR"),
        ("BSTAR", "inf", "bad_value", "BSTAR"),
        ("BSTAR", "true", "bad_value", "BSTAR"),
        ("BSTAR", "1,2,3", "bad_value", "BSTAR"),
        ("INCLINATION", "5_3", "bad_value", "INCLINATION"),
        ("NORAD_CAT_ID", "", "missing_field", "NORAD_CAT_ID"),
        ("NORAD_CAT_ID", 2**32 + 7, "bad_value", "NORAD_CAT_ID"),
        ("EPOCH", "2026-02-30T00:00:00", "bad_value", "EPOCH"),
        ("EPOCH", "0001-01-01T00:00:00", "bad_value", "EPOCH"),
        ("CREATION_DATE", "now", "bad_value", "CREATION_DATE"),
    ],
)
def test_an_unusable_set_is_refused_by_name_and_the_rest_loads(write, key, value, cause, named):
    rejection = one_rejection(write([OTHER, BASE_OMM | {key: value}, OTHER]), [7, 7])
    assert rejection.cause == cause and named in rejection.reason and rejection.position > 1 and rejection.text


@pytest.mark.parametrize("value", [True, None, [1], {"a": 1}, float("nan"), 10**400])
def test_a_json_value_that_is_no_number_is_refused(value):
    assert "INCLINATION" in one_rejection(as_json([OTHER, BASE_OMM | {"INCLINATION": value}]), [7]).reason


def test_json_numbers_as_strings_and_nulls():
    record = {key: str(value) for key, value in BASE_OMM.items()} | {"CREATION_DATE": None, "DECAY_DATE": None}
    assert one_set(as_json([record])) == one_set(BASE_TLE)


@every_omm_format
@pytest.mark.parametrize("epoch", ["2026-04-10T12:00:00", "2026-04-10T12:00:00Z", "2026-100T12:00:00.0000001Z"])
def test_standard_spellings_of_an_epoch(write, epoch):
    assert one_set(write([BASE_OMM | {"EPOCH": epoch}])) == one_set(BASE_TLE)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<!DOCTYPE html>\n<html><title>503</title></html>", "error_page"),
        (b"No GP data found", "error_page"),
        (b'[{"error": "You must be logged in"}]', "error_page"),
        (b" \r\n", "empty"),
        (BASE_TLE.decode().encode("utf-16"), "unknown_format"),
        (b"PAR1 and then nothing", "unreadable"),
    ],
)
def test_what_is_not_data_is_named(data, cause):
    assert one_rejection(data, []).cause == cause


@pytest.mark.parametrize("write", [as_json, as_xml])
def test_a_cut_at_any_place_is_reported_and_invents_nothing(write):
    data = write([OTHER, BASE_OMM]).rstrip()
    for length in range(1, len(data), 3):
        sets, rejections = read_bytes(data[:length])
        assert rejections
        assert sets.tolist() == read_bytes(data).sets[: len(sets)].tolist()


@pytest.mark.parametrize(
    ("write", "damage"),
    [
        (as_json, (b'"BAD"', b'"BAD')),
        (as_json, (b'"BAD"', b"BAD")),
        (as_xml, (b"BAD", b"B&D")),
        (as_xml, (b"BAD</OBJECT_NAME>", b"BAD")),
        (as_csv, (b"BAD", b'"BAD')),
        (as_csv, (b"BAD", b"B,D")),
        (as_kvn, (b"BAD", b"BAD\nEPOCH = 2026-01-01T00:00:00")),
    ],
)
def test_broken_syntax_costs_one_record(write, damage):
    data = write([OTHER, BASE_OMM | {"OBJECT_NAME": "BAD"}, *[OTHER] * 30]).replace(*damage)
    assert one_rejection(data, [7] * 31).cause == "malformed"


def test_stated_units_must_be_the_standard_ones():
    assert one_set(as_kvn([BASE_OMM | {"INCLINATION": "53 [deg]", "OBJECT_NAME": "A [B]"}]))["name"] == b"A [B]"
    assert "deg" in one_rejection(as_kvn([BASE_OMM | {"INCLINATION": "0.9 [rad]"}]), []).reason
    assert "deg" in one_rejection(as_xml([BASE_OMM]).replace(b"<INCLINATION>", b'<INCLINATION units="rad">'), []).reason
    assert "INCLINATION" in one_rejection(as_csv([BASE_OMM]).replace(b"INCLINATION", b"Inclination (rad)"), []).reason


def test_xml_prefixes_comments_and_entities():
    data = as_xml([BASE_OMM])
    prefixed = data.replace(b"<", b"<n:").replace(b"<n:/", b"</n:").replace(b"<n:?", b"<?")
    assert one_set(prefixed) == one_set(BASE_TLE)
    assert one_set(data.replace(b"<ndm>", b"<ndm><!-- " + data[data.index(b"<omm") :] + b" -->")) == one_set(BASE_TLE)
    with_entity = data.replace(b"<ndm>", b'<!DOCTYPE ndm [<!ENTITY e "text">]><ndm>').replace(b"BASE", b"&e;")
    assert "undefined entity" in one_rejection(with_entity, []).reason
