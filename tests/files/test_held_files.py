"""The samples of files that people hold, and a real history in the form of Space-Track's yearly archives."""

import json
import random
import zipfile

import pytest

from tests.embedded.driving import orbwatch

A, B, C = ((f"2026-04-{day}T12:00:00.000000", motion) for day, motion in ((10, 15.2), (11, 15.20002), (12, 15.20004)))
SHARED = {"NORAD_CAT_ID": 90001, "OBJECT_ID": "2026-001A", "ECCENTRICITY": 0.001, "INCLINATION": 53, "BSTAR": 0.0001}
SHARED |= {"RA_OF_ASC_NODE": 100, "ARG_OF_PERICENTER": 90, "MEAN_ANOMALY": 270}


@pytest.mark.parametrize(
    ("call", "name", "sets"),
    [
        ("epoch-microseconds.json", "TESTSAT A", [("2026-04-10T12:00:00.950400", 15.2)]),
        ("line-3-after-set.tle", "", [A, B, C]),
        ("no-checksum.txt", "", [A, B, C]),
        ("wrong-checksum.tle --ignore-checksums", "", [A]),
        ("lines-in-columns.csv", "TESTSAT A", [A, B]),
        ("lines-in-json.json", "TESTSAT A", [A, B]),
        ("wrapped-list.json", "TESTSAT A", [A, B]),
        ("short-names.parquet", "", [A]),
        ("two-files.tar.gz", "", [A, B, C]),
    ],
)
def test_a_sample_gives_its_sets(shared_data, monkeypatch, call, name, sets):
    monkeypatch.chdir(shared_data / "inputs")
    result = orbwatch("check", "--json", *call.split())
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.exit_code, [(one["EPOCH"], one["MEAN_MOTION"]) for one in records]) == (0, sets)
    assert all(one | SHARED | {"OBJECT_NAME": name} == one for one in records)


@pytest.mark.parametrize(
    ("call", "exit_code", "said"),
    [
        ("check wrong-checksum.tle", 1, "checksum of line 1"),
        ("check collapsed-spaces.tle", 1, "spaces of line 1 were collapsed"),
        ("check labelled-elements.txt", 1, "AMSAT's verbose format, which has no B*"),
        ("check --satcat general-catalog.tsv", 1, "General Catalog"),
        ("check --satcat fixed-width-satcat.txt", 1, "fixed-width SATCAT"),
        ("replay no-checksum.txt --config leading-zero.toml", 2, "leading zero: write 901, not 00901\n  norad_ids = "),
        ("replay no-checksum.txt --config backslash-path.toml", 2, "or use /\n  satcat = "),
        ("replay shared-placeholder.tle", 0, "3 designators share catalog number 99999"),
        ("replay shared-placeholder.tle", 0, "2 sets were not used"),
        ("replay wrong-checksum.tle --ignore-checksums", 0, "1 set had a wrong checksum"),
    ],
)
def test_a_sample_gets_its_message(shared_data, monkeypatch, call, exit_code, said):
    monkeypatch.chdir(shared_data / "inputs")
    result = orbwatch(*call.split())
    assert result.exit_code == exit_code and said in result.stderr


def test_a_yearly_archive_with_missing_checksums_gives_the_events_of_the_clean_file(shared_data, tmp_path):
    lines = [line for line in (shared_data / "maneuvers/Sentinel-3A.tle").read_text().splitlines() if len(line) == 69]
    pairs = [pair for pair in zip(lines[::2], lines[1::2], strict=True) if pair[0][18:20] == "19"]
    (tmp_path / "clean.tle").write_text("".join(f"{first}\n{second}\n" for first, second in pairs))
    chance, text = random.Random(1), ""
    for first, second in chance.sample(pairs, len(pairs)):
        ends = chance.choice([(69, 69), (69, 69), (68, 68), (68, 69), (69, 68)])
        text += first[: ends[0]] + chance.choice(["", "\\"]) + "\r\n" + second[: ends[1]] + "\r\n"
    with zipfile.ZipFile(tmp_path / "tle2019.txt.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tle2019.txt", text)
    for name in ("clean.tle", "tle2019.txt.zip"):
        assert orbwatch("replay", tmp_path / name, "--events", tmp_path / f"{name}.jsonl").exit_code == 0
    events = (tmp_path / "clean.tle.jsonl").read_text()
    assert len(pairs) > 300 and events.count("\n") > 5
    assert (tmp_path / "tle2019.txt.zip.jsonl").read_text() == events
