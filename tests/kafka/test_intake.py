"""From input messages to steps, with no broker."""

import json
import secrets
import tracemalloc

import numpy as np
import pytest
from aiokafka import ConsumerRecord
from hypothesis import given
from hypothesis import strategies as st

from schemas.elsets import ELSET
from schemas.inputs import Inputs
from schemas.readers.elsets import read_message
from schemas.readers.writer import omm_json_lines
from stream.embedded.entries import inputs_of
from stream.kafka.intake.clocks import Clocks
from stream.kafka.intake.formats import PACKED_ROWS, pack, unpack
from stream.kafka.intake.steps import MAX_HELD_MS, MAX_HELD_PARTS, Intake
from stream.kafka.intake.texts import read_single_sets, unfinished_lines
from tests.readers.samples import BASE_TLE, tle

NOW_MS = 1_800_000_000_000
BACKLOG = Clocks((NOW_MS + 10**7) * 1000)


def record(offset, value, after_ms=0, **headers):
    headers = [(f"orbwatch-{name.replace('_', '-')}", text.encode()) for name, text in headers.items()]
    return ConsumerRecord("elsets", 0, offset, NOW_MS + after_ms, 1, None, value, None, 0, len(value), headers)


def part(offset, sets, name, after_ms=0):
    return record(offset, sets.tobytes(), after_ms, packed="elsets.v1", part=name)


def steps_of(records, intake=None, clocks=BACKLOG):
    return list((intake or Intake(0, [])).steps(records, records[-1].offset + 1, clocks))


def reasons(steps):
    return [json.loads(letter.value)["reason"] for step in steps for letter in step.letters]


def test_live_messages_that_wait_together_are_one_arrival_at_the_time_of_the_last():
    steps = steps_of([record(0, tle("90002")), record(1, tle("90001"), 5), record(2, tle("90003"), 60_000)])
    assert [step.arrays()["sets"][["norad_id", "known_us"]].tolist() for step in steps] == [
        [(90001, (NOW_MS + 5) * 1000), (90002, (NOW_MS + 5) * 1000)],
        [(90003, (NOW_MS + 60_000) * 1000)],
    ]
    assert steps[0].arrays()["input_offsets"].tolist() == [1, 0]
    assert [step.input_offset for step in steps] == [2, 3]


def test_live_time_never_stands_still_goes_back_or_passes_the_clock(demo):
    records = [part(offset, demo.sets[:2], "a/1/1", after_ms) for offset, after_ms in enumerate([0, 0, -9, 10**9])]
    times_us = [step.received_us - NOW_MS * 1000 for step in steps_of(records)]
    assert times_us == [0, 1, 2, 10**10]


def test_history_that_goes_back_is_not_sorted_into_what_came_before():
    days = ["2026-04-11", "2026-04-12", "2026-04-12", "2026-04-11"]
    steps = steps_of([record(offset, tle(), replay_time=day) for offset, day in enumerate(days)])
    assert [(step.kind, step.row_count) for step in steps] == [("replay", 3), ("replay", 1)]


def test_a_batch_is_one_arrival_even_if_the_sequencer_changes_between_its_parts(demo):
    records = [part(0, demo.sets[:5], "a/1/2"), record(1, BASE_TLE), part(2, demo.sets[5:9], "a/2/2")]
    (before,) = steps_of(records[:2])
    assert (before.row_count, before.input_offset, before.held_offsets) == (1, 2, (0,))
    (after,) = steps_of(records[2:], Intake(before.received_us, records[:1]))
    assert (after.row_count, after.input_offset, after.held_offsets) == (9, 3, ())
    assert [(step.row_count, step.held_offsets) for step in steps_of(records)] == [(1, (0,)), (9, ())]


def test_batches_that_never_end_are_given_up_by_age_and_by_number(demo):
    (step,) = steps_of([part(0, demo.sets[:1], "a/1/2"), record(1, BASE_TLE, MAX_HELD_MS + 1)])
    assert step.held_offsets == () and reasons([step]) == ["the rest of its batch never came; publish it again"]
    (step,) = steps_of([part(offset, demo.sets[:1], f"n{offset}/1/2") for offset in range(1_000)])
    assert (len(step.held_offsets), len(step.letters)) == (MAX_HELD_PARTS, 1_000 - MAX_HELD_PARTS)


@pytest.mark.parametrize("value", [b"[" * 10**6, b"{}," * 330_000, b"1 25544U\n" * 110_000, b"x" * 9 * 2**20], ids=len)
def test_input_past_a_limit_is_one_letter_and_takes_little_memory(value):
    tracemalloc.start()
    steps = steps_of([record(0, value)])
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ["limit" in reason for reason in reasons(steps)] == [True]
    assert peak_bytes < 100e6


@pytest.mark.parametrize("line_end", [b"", b"\r", b"\n"])
def test_a_tle_may_come_one_line_a_message(line_end):
    lines = [line + line_end for line in (BASE_TLE + tle("90002")).splitlines()]
    records = [record(offset, line) for offset, line in enumerate([b"junk", *lines])]
    (step,) = steps_of(records)
    assert step.arrays()["sets"][["norad_id", "name"]].tolist() == [(90001, b"BASE"), (90002, b"")]
    assert [json.loads(letter.value)["offset"] for letter in step.letters] == [0]
    assert [unfinished_lines(records[:end]) for end in range(2, 7)] == [1, 2, 0, 1, 0]


@given(st.data())
def test_single_sets_read_together_are_the_same_as_each_alone(demo, data):
    good = [*omm_json_lines(demo.sets[:3]), BASE_TLE, tle("90002"), b"0 NAMED\n" + tle("90003")]
    bad = [good[0].replace(b"EPOCH", b"EPOCK"), b'{"a": 1}', tle()[:-2] + b"x\n", b"# note\n" + tle(), b"[x\n" + tle()]
    values = data.draw(st.lists(st.sampled_from(good * 3 + bad), min_size=8, max_size=40))
    for offset, reading in read_single_sets([record(*item) for item in enumerate(values)]).items():
        alone = read_message(values[offset])
        assert (reading.sets.tobytes(), reading.rejections) == (alone.sets.tobytes(), alone.rejections)


@pytest.mark.parametrize(
    ("content", "field", "value"),
    [
        ("elsets.v1", "norad_id", 0),
        ("elsets.v1", "provider", 200),
        ("elsets.v1", "eccentricity", np.inf),
        ("elsets.v1", "mean_motion_rev_per_day", 0),
        ("elsets.v1", "epoch_us", 2**62),
        ("elsets.v1", "known_us", -(2**63)),
        ("elsets.v1", "name", b"\xff"),
        ("elsets.v1", "designator", b"x"),
        ("satcat.v1", "object_type", 9),
        ("satcat.v1", "launch_day", np.inf),
        ("missions.v1", "mission", b"\xc3"),
    ],
)
def test_packed_rows_are_held_to_what_the_readers_allow(demo, content, field, value):
    rows = next(rows for rows in (demo.sets, demo.satcat, demo.missions) if rows.dtype == PACKED_ROWS[content])[
        :3
    ].copy()
    assert unpack(record(0, rows.tobytes()), content).tobytes() == rows.tobytes()
    rows[field][1] = value
    with pytest.raises(ValueError, match=rf"invalid {field}|row 2"):
        unpack(record(0, rows.tobytes()), content)


DAY_MS = 86_400_000


@pytest.mark.parametrize("wrong_by_days", [-365, -12, 12, 365])
@pytest.mark.parametrize("wrong_clock", ["broker", "worker"])
def test_with_one_wrong_clock_live_sets_are_dated_by_the_other(demo, wrong_clock, wrong_by_days):
    sets = demo.sets[:20].copy()
    sets["epoch_us"] = (NOW_MS - DAY_MS // 3) * 1000
    broker_ms, worker_ms = (wrong_by_days * DAY_MS * (wrong_clock == name) for name in ("broker", "worker"))
    clocks = Clocks(now_us=(NOW_MS + worker_ms) * 1000, since_us=(NOW_MS + worker_ms - 250) * 1000)
    message = part(0, sets, "a/1/1", broker_ms)
    (step,) = steps_of([message], clocks=clocks)
    assert step.received_us == NOW_MS * 1000
    assert clocks.skew_us(message) == pytest.approx((broker_ms - worker_ms) * 1000, abs=10**6)


def test_a_backlog_keeps_the_broker_s_times_also_for_a_predicted_set(demo):
    sets = demo.sets[:1].copy()
    sets["epoch_us"] = (NOW_MS + 4 * DAY_MS) * 1000
    (step,) = steps_of([part(0, sets, "a/1/1")], clocks=Clocks((NOW_MS + 5 * DAY_MS) * 1000))
    assert step.received_us == NOW_MS * 1000


def test_a_slow_clock_does_not_cut_history_short():
    (step,) = steps_of([record(0, tle(), replay_time="2027-01-10")], clocks=Clocks((NOW_MS - 12 * DAY_MS) * 1000))
    assert str(step.arrays()["sets"]["known_us"].astype("datetime64[us]")[0]).startswith("2027-01-10T00")


def test_after_both_clocks_ran_a_year_fast_the_time_of_receipt_comes_back(demo):
    (step,) = steps_of([part(0, demo.sets[:1], "a/1/1")], Intake((NOW_MS + 365 * DAY_MS) * 1000, []))
    assert step.received_us == NOW_MS * 1000


def test_each_set_keeps_the_name_of_its_input(demo):
    names = [f"/history/{secrets.token_hex(40)}.tle" for _ in demo.sets]
    parts = pack(demo.sets, Inputs(names, np.arange(len(names))))
    records = [part(n, np.frombuffer(value, ELSET), f"a/{n + 1}/{len(parts)}") for n, (value, _) in enumerate(parts)]
    for message, (_, headers) in zip(records, parts, strict=True):
        message.headers += [*headers, ("orbwatch-replay-time", b"2027-01-01")]
    first, second = steps_of([*records, record(9, tle("90002"), input="ours"), record(10, tle("90003"))])
    inputs = inputs_of(first.arrays())
    assert len(parts) > 1 and [inputs.names[index] for index in inputs.of_sets] == names
    assert inputs_of(second.arrays()).names == ["ours", "elsets"]
    (step,) = steps_of([record(0, tle(), inputs="junk")])
    assert (step.row_count, len(step.letters)) == (0, 1)
