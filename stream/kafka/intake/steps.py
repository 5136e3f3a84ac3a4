"""Turns input messages into steps: what one entry of the log holds, and what was rejected on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from aiokafka import ConsumerRecord

from monitor.arrays import Ints, Records, State
from monitor.orbits.propagation import secular_rates
from schemas.elsets import ELSET, ElementSets, in_arrival_order
from schemas.inputs import Inputs
from schemas.messages.dead_letters import MAX_TEXT_CHARACTERS
from schemas.readers.elsets import concatenate, read_message
from schemas.readers.omm import Reading
from schemas.times import US_PER_SECOND
from stream.embedded.entries import entry_of
from stream.kafka.cluster.clients import Outgoing, header
from stream.kafka.cluster.parcels import PART_HEADER, Parcels
from stream.kafka.intake.clocks import TOLERANCE_US, Clocks
from stream.kafka.intake.dead_letters import dead_letter
from stream.kafka.intake.formats import MAX_BATCH_PARTS, PACKED_HEADER, PART_BYTES, inputs_in, replay_time_us, unpack
from stream.kafka.intake.texts import read_single_sets, with_lines_joined
from stream.kafka.log.entries import Kind

STEP_SETS = 25_000  # a batch from `publish` is never split, and may be larger
STEP_LETTERS = 10_000
ARRIVAL_SPAN_US = 2 * US_PER_SECOND  # live messages further apart than this stay apart, also in a backlog
MAX_HELD_PARTS = 2 * MAX_BATCH_PARTS
MAX_HELD_MS = 10 * 60_000

_DESCRIPTIONS: dict[str, Kind] = {"satcat.v1": "satcat", "missions.v1": "missions"}
_WITH_OFFSET = np.dtype([*ELSET.descr, ("input_offset", "<i8"), ("input", "<i4")])
_SET_AND_OFFSET = np.dtype([("set", np.void, ELSET.itemsize), ("input_offset", "<i8"), ("input", "<i4")])


@dataclass
class Step:
    received_us: int
    kind: Kind = "nothing"
    rows: list[Records] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of the message that each array of rows came in
    inputs: list[Inputs] = field(default_factory=list)  # of each array of sets
    letters: list[Outgoing] = field(default_factory=list)
    row_count: int = 0
    is_batch: bool = False  # sent as one arrival, or as whole arrivals
    first_us: int = 0  # live: when its first set was received. History: when it became known
    last_us: int = 0
    input_offset: int = 0  # the first message that it does not cover
    held_offsets: tuple[int, ...] = ()

    def can_take(self, other: "Step", most_sets: int) -> bool:
        if len(self.letters) >= STEP_LETTERS:
            return False
        if "nothing" in (self.kind, other.kind):
            return True
        if self.kind != other.kind or self.row_count + other.row_count > most_sets:
            return False
        if self.kind == "replay":
            return other.first_us >= self.last_us
        return not (self.is_batch or other.is_batch) and other.first_us - self.first_us <= ARRIVAL_SPAN_US

    def take(self, other: "Step") -> None:
        self.letters += other.letters
        if self.kind == "nothing":
            self.kind, self.is_batch, self.first_us = other.kind, other.is_batch, other.first_us
        if self.kind == other.kind:
            self.received_us, self.last_us = max(self.received_us, other.received_us), other.last_us
            self.rows += other.rows
            self.offsets += other.offsets
            self.inputs += other.inputs
            self.row_count += other.row_count

    def arrays(self, rates_of: Callable[[ElementSets], Records] = secular_rates) -> State:
        if self.kind == "nothing":
            return {}
        if self.kind not in ("replay", "live"):
            return {self.kind: np.concatenate(self.rows)}
        tagged = np.empty(self.row_count, _SET_AND_OFFSET)
        tagged["set"] = concatenate(self.rows).view(_SET_AND_OFFSET["set"])
        tagged["input_offset"] = np.repeat(self.offsets, [len(rows) for rows in self.rows])
        names, tagged["input"] = self._joined_inputs()
        if self.kind == "live":
            tagged.view(_WITH_OFFSET)["known_us"] = self.received_us
        tagged = in_arrival_order(tagged.view(_WITH_OFFSET)).view(_SET_AND_OFFSET)
        sets = tagged["set"].copy().view(ELSET)
        # SGP4 runs here once, rather than in every worker.
        entry = entry_of(sets, self.kind, Inputs(names, tagged["input"]))
        return {**entry, "input_offsets": tagged["input_offset"], "secular_rates": rates_of(sets)}

    def _joined_inputs(self) -> tuple[list[str], Ints]:
        numbers: dict[str, int] = {}
        of_sets: list[Ints] = []
        for rows, inputs in zip(self.rows, self.inputs, strict=True):
            own = [numbers.setdefault(name, len(numbers)) for name in inputs.names]
            of_sets.append(np.full(len(rows), own[0]) if inputs.of_sets is None else np.take(own, inputs.of_sets))
        return list(numbers), np.concatenate(of_sets)


class Intake:
    """Its only state is the time of the last step and the parts that it holds, and the log records both."""

    def __init__(self, received_us: int, held: list[ConsumerRecord], most_sets: int = STEP_SETS) -> None:
        self._most_sets = min(most_sets, STEP_SETS)
        self._received_us = received_us
        self._parcels = Parcels()
        for record in held:
            self._parcels.add(record)

    def steps(self, records: list[ConsumerRecord], end_offset: int, clocks: Clocks) -> Iterator[Step]:
        """Together they cover the input up to this offset."""
        records = with_lines_joined(records)
        single_sets = read_single_sets(records)
        step = Step(0)
        for record in records:
            held_offsets = self._parcels.offsets
            part = self._read(record, clocks, single_sets.get(record.offset))
            if not step.can_take(part, self._most_sets):
                yield self._finished(step, record.offset, held_offsets)
                step = Step(0)
            step.take(part)
        yield self._finished(step, end_offset, self._parcels.offsets)

    def _finished(self, step: Step, input_offset: int, held_offsets: tuple[int, ...]) -> Step:
        is_clock_corrected = 0 < step.received_us < self._received_us - TOLERANCE_US
        if not is_clock_corrected:  # equal times would make two live steps one arrival
            step.received_us = max(step.received_us, self._received_us + (step.kind == "live"))
        self._received_us = step.received_us
        step.input_offset, step.held_offsets = input_offset, held_offsets
        return step

    def _read(self, record: ConsumerRecord, clocks: Clocks, reading: Reading | None) -> Step:
        step = Step(clocks.received_us(record))
        while self._parcels.is_over(MAX_HELD_PARTS, before_ms=record.timestamp - MAX_HELD_MS):
            _refuse(step, self._parcels.drop_oldest(), "the rest of its batch never came; publish it again")
        records = [record]
        try:
            time_us = replay_time_us(record)
            if (content := header(record, PACKED_HEADER)) is None:
                if header(record, PART_HEADER) is not None:
                    raise ValueError(f"the header {PART_HEADER} is only for `orbwatch publish`")
                _read_text(step, record, reading or read_message(record.value), time_us, clocks)
            elif len(record.value or b"") > PART_BYTES:
                raise ValueError(f"a packed message may have at most {PART_BYTES:,} bytes")
            elif records := self._parcels.add(record, MAX_BATCH_PARTS):
                _read_packed(step, records, content[:100].decode(errors="replace"), time_us, clocks)
        except ValueError as error:
            _refuse(step, records, str(error))
        return step


def _read_text(step: Step, record: ConsumerRecord, reading: Reading, time_us: int | None, clocks: Clocks) -> None:
    step.letters += [
        dead_letter(record.topic, record.offset, step.received_us, rejection.reason, rejection.text, rejection.place)
        for rejection in reading.rejections
    ]
    if len(reading.sets):
        step.inputs = [inputs_in(record, len(reading.sets))]
        step.received_us = clocks.received_us(record, reading.sets)
        step.kind = "live" if time_us is None else "replay"
        step.first_us = step.last_us = step.received_us if time_us is None else min(time_us, clocks.latest_us(record))
        reading.sets["known_us"] = step.first_us
        step.rows, step.offsets, step.row_count = [reading.sets], [record.offset], len(reading.sets)


def _read_packed(step: Step, records: list[ConsumerRecord], content: str, time_us: int | None, clocks: Clocks) -> None:
    unpacked = [unpack(record, content) for record in records]
    step.inputs = [inputs_in(record, len(rows)) for record, rows in zip(records, unpacked, strict=True)]
    step.rows = unpacked
    step.offsets, step.row_count = [record.offset for record in records], sum(map(len, step.rows))
    step.kind, step.is_batch = _DESCRIPTIONS.get(content, "live" if time_us is None else "replay"), True
    if content not in _DESCRIPTIONS:
        step.received_us = clocks.received_us(records[-1], step.rows[-1])
    if step.kind == "replay" and time_us is not None:
        for rows in step.rows:
            rows["known_us"] = np.minimum(rows["known_us"], min(time_us, clocks.latest_us(records[-1])))
        step.first_us = min(int(rows["known_us"].min()) for rows in step.rows)
        step.last_us = max(int(rows["known_us"].max()) for rows in step.rows)


def _refuse(step: Step, records: list[ConsumerRecord], reason: str) -> None:
    for record in records:
        is_text = header(record, PACKED_HEADER) is None
        text = (record.value or b"")[:MAX_TEXT_CHARACTERS].decode(errors="replace") if is_text else ""
        step.letters.append(dead_letter(record.topic, record.offset, step.received_us, reason, text))
