import gzip
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from stream.cli.main import orbwatch
from tests.readers.samples import BASE_OMM, BASE_TLE, as_json, tle
from tests.support import ROOT


@pytest.fixture
def check(tmp_path):
    def run(data, *arguments):
        (tmp_path / "a.tle").write_bytes(data)
        return CliRunner().invoke(orbwatch, ["check", *arguments, str(tmp_path / "a.tle")])

    return run


def test_standard_input_gives_omm_json_and_nothing_heavy_is_imported():
    command = [sys.executable, "-X", "importtime", "-m", "stream", "check", "--json", "-"]
    done = subprocess.run(command, input=gzip.compress(BASE_TLE), capture_output=True, cwd=ROOT, check=True)
    assert json.loads(done.stdout) == BASE_OMM
    imported = {line.split("|")[-1].strip() for line in done.stderr.decode().splitlines()}
    assert "numpy" in imported and not imported & {"torch", "numba", "pyarrow", "pydantic"}


def test_a_rejection_goes_to_standard_error_and_exits_1(check):
    result = check(BASE_TLE + tle("I0001"))
    assert result.exit_code == 1 and "a.tle, line 4: catalog number" in result.stderr
    assert result.stdout.startswith("Accepted 1 element set of 1 object") and "Rejected 1: 1 malformed" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "numbers"),
    [
        (["--objects", "1, 3-9"], [1, 3]),
        (["--since", "2026-01-02"], [2, 3]),
        (["--until", "2026-01-02"], [1, 2]),
        (["--until", "2026-01-02T11:00"], [1]),
    ],
)
def test_filters(check, arguments, numbers):
    result = check(b"".join(tle(f"0000{day}", epoch=f"2600{day}.50000000") for day in (1, 2, 3)), "--json", *arguments)
    assert (result.exit_code, [json.loads(line)["NORAD_CAT_ID"] for line in result.stdout.splitlines()]) == (0, numbers)


@pytest.mark.parametrize(
    "arguments", [["--objects", "9-1"], ["--since", "1/2/2026"], ["--since", "2026-02-01", "--until", "2026-01-01"]]
)
def test_a_wrong_call_exits_2(check, arguments):
    assert check(BASE_TLE, *arguments).exit_code == 2


def test_missing_checksums_get_one_note_and_wrong_ones_need_the_option(check, caplog):
    first, second = tle().splitlines()
    result = check(tle() + first[:68] + b"\\\n" + second[:68] + b"\n" + first + b"\n" + second[:68] + b" \n", "--json")
    assert (result.exit_code, len(result.stdout.splitlines()), len(set(result.stdout.splitlines()))) == (0, 3, 1)
    assert caplog.messages == ["2 sets had no checksum, and were taken unchecked."]
    edited = BASE_TLE.replace(b"9997", b"9990")
    assert check(edited).exit_code == 1
    assert json.loads(check(edited, "--json", "--ignore-checksums").stdout) == BASE_OMM
    assert "1 set had a wrong checksum" in caplog.text


@pytest.mark.parametrize(
    ("differing", "said"),
    [
        ({"OBJECT_ID": "2026-001{}"}, "3 designators share catalog number 90001 (2026-001A, 2026-001B, 2026-001C). 2"),
        ({"OBJECT_NAME": "CUBE {}"}, "3 names share catalog number 90001 (CUBE A, CUBE B, CUBE C). 2 sets were not"),
        ({}, ""),
    ],
)
def test_objects_that_share_a_number_are_named(check, caplog, differing, said):
    records = [
        BASE_OMM | {"MEAN_ANOMALY": ord(piece)} | {key: text.format(piece) for key, text in differing.items()}
        for piece in "ABC"
    ]
    check(as_json(records))
    assert said in caplog.text and bool(said) == bool(caplog.text)


def test_a_corrected_designator_is_no_shared_number(check, caplog):
    check(
        as_json(
            [
                BASE_OMM | {"NORAD_CAT_ID": 7, "OBJECT_ID": f"2026-00{n}A", "EPOCH": f"2026-01-0{n}T00:00:00"}
                for n in (1, 2)
            ]
        )
    )
    assert caplog.text == ""


def test_satcat_and_missions(check):
    assert "2 objects with 1 owner (most common: FR 2)" in check(b"NORAD_CAT_ID,OWNER\n5,FR\n6,fr\n", "--satcat").stdout
    assert check(b"5,science\nx,y\n", "--missions").exit_code == 1
