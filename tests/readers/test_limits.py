import tracemalloc

import pytest

from schemas.readers.elsets import read_message
from schemas.readers.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_LINES, MAX_MESSAGE_RECORDS, MAX_NESTING
from tests.readers.samples import BASE_OMM, as_json, as_parquet, as_xml, tle

MEMORY_CAP_BYTES = 64 * 2**20
PAST_A_LIMIT = {
    "bytes": lambda: tle().ljust(MAX_MESSAGE_BYTES + 1),
    "lines": lambda: tle() + b"\r" * (MAX_MESSAGE_LINES + 1),
    "records": lambda: b"{}" * (MAX_MESSAGE_BYTES // 2),
    "arrays": lambda: b"[" * MAX_MESSAGE_BYTES,
    "objects": lambda: b'{"a":' * 10**6,
    "wrapped records": lambda: b'{"a": [' + b"{}," * 10**6,
    "one line": lambda: b"1 " + b"0" * 10**6,
    "one XML message": lambda: b"<omm>" + b"<a>" * 10**6,
    "one KVN message": lambda: b"CCSDS_OMM_VERS = 2\n" + b"A = 1\n" * 10**5,
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_is_one_refusal_in_bounded_memory(case):
    data = PAST_A_LIMIT[case]()
    tracemalloc.start()
    try:
        sets, [rejection] = read_message(data)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(sets), rejection.cause) == (0, "too_large") and "limit" in rejection.reason
    assert len(rejection.text) <= 1_000 and peak_bytes < MEMORY_CAP_BYTES


def test_the_limit_on_records_is_exact():
    assert len(read_message(tle() * MAX_MESSAGE_RECORDS).sets) == MAX_MESSAGE_RECORDS
    assert len(read_message(tle() * (MAX_MESSAGE_RECORDS + 1)).sets) == 0


@pytest.mark.parametrize(("levels", "set_count"), [(MAX_NESTING, 1), (MAX_NESTING + 1, 0)])
def test_the_limit_on_nesting_is_exact(levels, set_count):
    in_json = as_json([BASE_OMM | {"EXTRA": 0}]).replace(b"0}", b"[" * (levels - 2) + b"]" * (levels - 2) + b"}")
    in_xml = as_xml([BASE_OMM]).replace(b"<body>", b"<a>" * (levels - 1) + b"</a>" * (levels - 1) + b"<body>")
    assert [len(read_message(data).sets) for data in (in_json, in_xml)] == [set_count] * 2


@pytest.mark.parametrize("data", [None, b"", b"[]", b"null", b"\xff\x00", as_parquet([BASE_OMM])])
def test_a_message_with_no_set_always_has_a_reason(data):
    sets, [rejection] = read_message(data)
    assert len(sets) == 0 and rejection.reason
