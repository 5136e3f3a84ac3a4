import pytest

from stream.alerts.filters import AlertFilter
from stream.alerts.following import read_on
from stream.alerts.lines import alert_line
from stream.archive.reader import open_archive
from tests.archive.support import Store, message, named

STATION = named(25544, "ISS (ZARYA)", "ISS", "1998-067A")
MESSAGES = [
    message(1, objects=[named(5, owner="PRC"), STATION], severity="critical", fleets=["Crewed"]),
    message(2, objects=[STATION]),
    message(3, objects=[named(255, "x\nowner:iss", None)]),
    message(4, objects=[named(6)], severity="info"),
]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [1, 2, 3]),
        ({"severity": "info"}, [1, 2, 3, 4]),
        ({"severity": "critical"}, [1]),
        ({"objects": [255]}, [3]),
        ({"objects": ["00005", "255"]}, [1, 3]),
        ({"objects": [" iss  (zarya)"]}, [1, 2]),
        ({"objects": ["1998-067a"], "types": ["object"]}, [2]),
        ({"owners": ["iss"]}, [1, 2]),
        ({"owners": ["PRC"], "fleets": ["crewed"]}, [1]),
        ({"owners": ["' OR 1=1 --", "%"]}, []),
        ({"types": ["rate"]}, []),
    ],
)
def test_the_page_and_the_followers_filter_alike(tmp_path, fields, expected):
    store, wanted = Store(tmp_path), AlertFilter(**fields)
    store.add(*MESSAGES)
    with open_archive(store.path) as archive:
        listed = archive.events(wanted, only_open=True, limit=10)
    assert sorted(int(each["data"]["event_id"], 16) for each in listed) == expected
    assert [entry.position for entry in read_on(store.path, 0, wanted).entries] == expected


def test_an_event_is_followed_from_the_severity_asked_for_to_its_end(tmp_path):
    store = Store(tmp_path)
    severities = ["info", "warning", "critical", "warning", "info"]
    store.add(*(message(1, sequence, severity=severity) for sequence, severity in enumerate(severities, 1)))
    for severity, first in [("info", 1), ("warning", 2), ("critical", 3)]:
        entries = read_on(store.path, 0, AlertFilter(severity=severity)).entries
        assert [entry.position for entry in entries] == list(range(first, 6))


def test_a_line_says_when_how_severe_what_and_whether_it_is_live():
    assert alert_line(message(1, day=0.25, mode="replay")) == (
        "2026-01-01 06:00Z WARNING  opened    SAT-90001 moved (object 90001, event 0000000000000001) [replay]"
    )


def test_a_name_cannot_drive_the_terminal():
    line = alert_line(message(objects=[named(1, "A\x1b[2J\r\n\x9b\u202eЖ")]))
    assert line.isprintable()
    assert r"A\x1b[2J\r\n\x9b\u202eЖ" in line
