import json

import pytest

from schemas.settings.detection import DetectionSettings
from stream.alerts.lines import alert_line
from stream.simulation.demo import demo_catalog
from tests.archive.support import message, named
from tests.embedded.driving import orbwatch, read_messages, write_sets

STATION = named(25544, "ISS (ZARYA)", "ISS", "1998-067A")
MESSAGES = [
    message(1, objects=[named(5, owner="PRC"), STATION], severity="critical", fleets=["Crewed"]),
    message(2, objects=[STATION], day=1),
    message(3, objects=[named(255, "x\nowner:iss", None)], day=2),
    message(4, objects=[named(6, "STARLINK-1")], severity="info", day=3),
]


def tail(folder, *flags):
    return orbwatch("tail", "--state", folder, "--once", "--json", *flags)


def printed(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], [1, 2, 3]),
        (["--severity", "info"], [1, 2, 3, 4]),
        (["--severity", "critical"], [1]),
        (["--object", "00005,255"], [1, 3]),
        (["--object", " iss  (zarya)"], [1, 2]),
        (["--object", "starlink", "--severity", "info"], [4]),
        (["--object", "98067a", "--type", "object"], [2]),
        (["--owner", "iss"], [1, 2]),
        (["--owner", "China", "--fleet", "crewed"], [1]),
        (["--type", "rate"], []),
        (["--since", "2026-01-02"], [2, 3]),
    ],
)
def test_a_message_is_matched_by_what_it_says(store, flags, expected):
    store.writer.note_versions(DetectionSettings(fleets={"Crewed": {}}), "weights")
    store.add(*MESSAGES)
    assert [int(each["data"]["event_id"], 16) for each in printed(tail(store.folder, *flags))] == expected


def test_an_event_is_followed_from_the_severity_asked_for_to_its_end(store):
    severities = ["info", "warning", "critical", "warning", "info"]
    store.add(*(message(1, sequence, severity=severity) for sequence, severity in enumerate(severities, 1)))
    for severity, first in [("info", 1), ("warning", 2), ("critical", 3)]:
        sequences = [each["data"]["sequence"] for each in printed(tail(store.folder, "--severity", severity))]
        assert sequences == list(range(first, 6))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replayed")
    sets = write_sets(folder / "sets.jsonl", demo_catalog(object_count=10).sets)
    (folder / "satcat.csv").write_text("NORAD_CAT_ID,OBJECT_NAME,OWNER\n90001,SIM-1,PRC\n90002,SIM-2,US\n")
    flags = ["--state", folder, "--satcat", folder / "satcat.csv", "--events", folder / "events.jsonl"]
    assert orbwatch("replay", sets, *flags).exit_code == 0
    return folder


@pytest.mark.parametrize(
    ("flags", "understood"),
    [
        (["--owner", "China"], "PRC"),
        (["--object", "sim 1"], "SIM-1 (90001)"),
        (["--fleet", "later", "--set", "fleets.Later.names=SIM-1"], "Later"),
    ],
)
def test_tail_takes_names_as_typed_and_says_what_it_understood(replayed, flags, understood):
    expected = [each for each in read_messages(replayed / "events.jsonl") if "90001" in each["subject"]]
    result = tail(replayed, "--severity", "info", *flags)
    assert expected and printed(result) == expected
    assert understood in result.stderr


@pytest.mark.parametrize("flags", [["--owner", "Chna"], ["--object", "SMI-1"], ["--object", "7"], ["--fleet", "oars"]])
def test_tail_refuses_what_it_does_not_know(replayed, flags):
    result = tail(replayed, *flags)
    assert (result.exit_code, result.stdout, flags[1] in result.stderr) == (1, "", True)


def test_a_line_says_when_how_severe_what_and_whether_it_is_live():
    assert alert_line(message(1, day=0.25, mode="replay")) == (
        "2026-01-01 06:00Z WARNING  opened    SAT-90001 moved (object 90001, event 0000000000000001) [replay]"
    )


def test_a_name_cannot_drive_the_terminal():
    line = alert_line(message(objects=[named(1, "A\x1b[2J\r\n\x9b\u202eЖ")]))
    assert line.isprintable()
    assert r"A\x1b[2J\r\n\x9b\u202eЖ" in line
