"""The record's sets, burns and event messages as tables, written a part at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO, Literal

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from schemas.messages.tags import SEVERITY_RANK
from schemas.settings.alerts import FilterSettings
from schemas.times import US_PER_SECOND
from stream.archive import export_tables
from stream.archive.bodies import Bodies
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.archive.rows import Rows, joined
from stream.archive.selection import Selection

if TYPE_CHECKING:
    from monitor.output import Json

Table = Literal["sets", "burns", "events"]
Format = Literal["csv", "parquet", "jsonl"]

BATCH_ROWS = 10_000
_FORMULA_START = r"^([=+\-@\t\r])"  # a spreadsheet would run such a cell


@dataclass(frozen=True, slots=True)
class Export:
    archive: Archive
    selection: Selection = field(default_factory=lambda: Selection(FilterSettings(severity="info")))
    period: Period = field(default_factory=Period)  # of a set's epoch, a burn's moment, a message's time

    def write(self, table: Table, format: Format, out: BinaryIO) -> int:
        """Returns the number of rows. In JSON Lines, an event's row is its whole message."""
        if table == "sets":
            return write_tables(map(export_tables.sets_table, self.sets()), export_tables.SETS, format, out)
        if table == "burns":
            return write_tables(_batched(self.burns(), export_tables.BURNS), export_tables.BURNS, format, out)
        if format == "jsonl":
            return sum(out.write(body + b"\n") > 0 for body, _ in self.messages())
        rows = (export_tables.event_row(orjson.loads(body), is_newest) for body, is_newest in self.messages())
        return write_tables(_batched(rows, export_tables.EVENTS), export_tables.EVENTS, format, out)

    def sets(self) -> Iterator[Rows]:
        """In the order that they became known. A filter by severity or type picks the objects of such events."""
        norad_ids: Collection[int] | None = self.selection.norad_ids
        if self._lowest_peak or self.selection.wanted.types:
            named = {each["norad_id"] for body, _ in self.messages() for each in orjson.loads(body)["data"]["objects"]}
            norad_ids = named if norad_ids is None else named.intersection(norad_ids)
        if len(older := self._evidence_before_record(norad_ids)):
            yield older
        yield from self.archive.record.in_order(norad_ids, self.period)

    def messages(self) -> Iterator[tuple[bytes, bool]]:
        """In the order of sending, each with whether it is its event's newest."""
        is_filtered = self.selection.criteria or self.selection.wanted.types
        for body, is_newest in self._bodies(
            f"""SELECT body, message.position = event.position
            FROM archive_messages AS message JOIN archive_events AS event USING (event_id)
            WHERE message.peak >= :peak AND message.time_us BETWEEN :first_us AND :last_us AND {self._may_match}
            ORDER BY message.position"""
        ):
            if not is_filtered or self.selection.matches(orjson.loads(body)):
                yield body, is_newest

    def burns(self) -> Iterator[Json]:
        for body, _ in self._bodies(
            f"""SELECT body, 1 FROM (
                SELECT position FROM archive_events WHERE type = 'object' AND NOT retracted AND +peak >= :peak
                AND last_us >= :first_us AND start_us <= :last_us AND {self._may_match} ORDER BY start_us, norad_id
                LIMIT -1) CROSS JOIN archive_messages USING (position)"""
        ):
            message = orjson.loads(body)
            if message["data"]["kind"] == "maneuver" and self.selection.matches(message):
                rows = export_tables.burn_rows(message)
                yield from (row for row in rows if self._holds(row["burn_time"].timestamp() * US_PER_SECOND))

    @property
    def _lowest_peak(self) -> int:
        return SEVERITY_RANK[self.selection.wanted.severity]

    @property
    def _may_match(self) -> str:
        """Spares unpacking the messages about other objects. The two of a pair may each fit another field."""
        if not self.selection.criteria:
            return "true"
        norad_ids = ",".join(map(str, frozenset().union(*(each.norad_ids for each in self.selection.criteria))))
        return f"(norad_id IS NULL OR norad_id IN ({norad_ids}) OR other_norad_id IN ({norad_ids}))"

    def _holds(self, time_us: float) -> bool:
        return self.period.first_us <= time_us <= self.period.last_us

    def _bodies(self, query: str) -> Iterator[tuple[bytes, bool]]:
        connection = self.archive.record.connection
        bodies = Bodies(connection)
        values = {"peak": self._lowest_peak, "first_us": self.period.first_us, "last_us": self.period.last_us}
        return ((bodies.plain(body), bool(flag)) for body, flag in connection.execute(query, values))

    def _evidence_before_record(self, norad_ids: Collection[int] | None) -> Rows:
        """Where the record is not whole, older sets are still held if an alert rested on them."""
        held = self.archive.query(
            "SELECT DISTINCT norad_id FROM archive_evidence WHERE known_us < ?", (self.archive.whole_since_us,)
        )
        parts = []
        for norad_id in sorted(each for (each,) in held if norad_ids is None or each in norad_ids):
            known_by_us = (self.archive.first_known_us or 0) - US_PER_SECOND
            parts.append(self.archive.sets(norad_id, known_by_us, self.period.first_us, self.period.last_us))
            if about := self.archive.catalog_object(norad_id):
                parts[-1]["name"], parts[-1]["designator"] = about.name.encode(), about.designator.encode()
        rows = joined(parts)
        return rows.take(np.argsort(rows["known_us"], kind="stable"))


def write_tables(tables: Iterable[pa.Table], schema: pa.Schema, format: Format, out: BinaryIO) -> int:
    row_count = 0
    if format == "jsonl":
        for table in tables:
            for batch in _with_text_times(table).to_batches(BATCH_ROWS):
                out.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in batch.to_pylist())
            row_count += len(table)
        return row_count
    if format == "csv":
        from pyarrow.csv import CSVWriter

        writer = CSVWriter(out, _for_spreadsheets(schema.empty_table()).schema)
        tables = map(_for_spreadsheets, tables)
    else:
        from pyarrow.parquet import ParquetWriter

        writer = ParquetWriter(out, schema, compression="zstd")
    with writer:
        for table in tables:
            writer.write_table(table)
            row_count += len(table)
    return row_count


def _batched(rows: Iterator[Json], schema: pa.Schema) -> Iterator[pa.Table]:
    while batch := list(islice(rows, BATCH_ROWS)):
        yield pa.Table.from_pylist(batch, schema)


def _with_text_times(table: pa.Table) -> pa.Table:
    """ISO 8601. A time to the microsecond is an element set's, which OMM writes with no zone."""
    for place, column in enumerate(table.schema):
        if pa.types.is_timestamp(column.type):
            text = pc.replace_substring(table[place].cast(pa.timestamp(column.type.unit)).cast(pa.string()), " ", "T")
            zone = "" if column.type.unit == "us" else "Z"
            table = table.set_column(place, column.name, pc.binary_join_element_wise(text, zone, ""))
    return table


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    for place, column in enumerate(table.schema):
        if column.type == pa.string():
            guarded = pc.replace_substring_regex(table[place], _FORMULA_START, r"'\1")
            table = table.set_column(place, column.name, guarded)
    return _with_text_times(table)
