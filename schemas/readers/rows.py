"""A table's rows as usable sets: from their OMM fields, or else from the TLE lines in their cells."""

import numpy as np

from schemas.elsets import ELSET, ElementSets, Provider
from schemas.readers import cells, identity
from schemas.readers.formats.tle import table_of_cells
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.omm import PROVIDER_KEY, REQUIRED_KEYS, UDL_KEYS, Checksums, Reading, decode
from schemas.readers.rejections import Cause
from schemas.readers.table import LINES, Table
from schemas.readers.validation import SGP4_METADATA, reject_impossible, reject_unnumbered
from schemas.times import US_PER_SECOND

# What a row with TLE lines may say beside them.
BESIDE_LINES = ("OBJECT_NAME", "CREATION_DATE", PROVIDER_KEY, *UDL_KEYS, *SGP4_METADATA)
SPOILED_FIELDS = (Cause.MISSING_FIELD, Cause.BAD_VALUE)
LAST_ALPHA5_NUMBER, PLACEHOLDER_NUMBERS = 339_999, (0, 99_999)


def sets_of(table: Table, provider: Provider, checksums: Checksums) -> Reading:
    """The sets that the monitor can use."""
    sets = decode(table, provider, checksums.may_be_wrong) if _has_fields(table) else np.zeros(0, ELSET)
    reading = _usable(table, sets, checksums) if len(sets) else Reading(sets, table.rejections)
    if LINES in table.columns:
        reading = _with_lines(table, reading.sets, provider, checksums)
    return Reading(reading.sets, sorted(reading.rejections, key=lambda rejection: rejection.position))


def _has_fields(table: Table) -> bool:
    return LINES not in table.columns or all(key in table.columns for key in REQUIRED_KEYS)


def _usable(table: Table, sets: ElementSets, checksums: Checksums) -> Reading:
    reject_unnumbered(table, sets)
    reject_impossible(table, sets)
    checksums.missing_count += len(table.missing_checksums - table.rejected_rows)
    checksums.wrong_count += len(table.wrong_checksums.keys() - table.rejected_rows)
    return Reading(np.delete(sets, list(table.rejected_rows)) if table.rejected_rows else sets, table.rejections)


def _with_lines(table: Table, from_fields: ElementSets, provider: Provider, checksums: Checksums) -> Reading:
    """A row's OMM fields hold more digits, so they come first. Where they are lacking or spoiled, its lines count."""
    texts, every_row = table.columns[LINES], range(len(table.positions))
    assert isinstance(texts, list)
    field_rows = [row for row in every_row if row not in table.rejected_rows] if len(from_fields) else []
    _restore_fractions(from_fields, [texts[row] for row in field_rows])
    spoiled = {row: fault for row, fault in table.faults.items() if texts[row] and fault.cause in SPOILED_FIELDS}
    replaced = set(map(id, spoiled.values()))
    table.rejections = [rejection for rejection in table.rejections if id(rejection) not in replaced]
    rows = sorted(spoiled if _has_fields(table) else {*every_row} - table.rejected_rows | {*spoiled})
    lines, origins = table_of_cells([texts[row] for row in rows], [table.positions[row] for row in rows], table.unit)
    line_rows = [rows[origin] for origin in origins]
    from_lines = _usable(lines, _decode_lines(table, lines, line_rows, provider, checksums), checksums)
    order = np.argsort(
        field_rows + [row for at, row in enumerate(line_rows) if at not in lines.rejected_rows], kind="stable"
    )
    return Reading(np.concatenate([from_fields, from_lines.sets]).take(order), table.rejections + from_lines.rejections)


def _decode_lines(table: Table, lines: Table, rows: list[int], provider: Provider, checksums: Checksums) -> ElementSets:
    beside = {
        key: cells.taken(table.columns[key], rows) for key in (*BESIDE_LINES, "NORAD_CAT_ID") if key in table.columns
    }
    if not rows:
        return np.zeros(0, ELSET)
    outer = Table(beside, lines.positions, lambda _: "")  # its faults cost nothing, as the lines say it all
    names = identity.names(outer, "OBJECT_NAME")
    numbers = cells.whole_numbers(outer, "NORAD_CAT_ID", 0, MAX_NORAD_ID, default=0)
    lines.columns = {**beside, **lines.columns}
    sets = decode(lines, provider, checksums.may_be_wrong)
    sets["name"] = np.where(names != b"", names, sets["name"])
    is_placeholder = np.isin(sets["norad_id"], PLACEHOLDER_NUMBERS) | (numbers > LAST_ALPHA5_NUMBER)
    sets["norad_id"] = np.where(is_placeholder & (numbers > 0), numbers, sets["norad_id"])
    return sets


def _restore_fractions(sets: ElementSets, texts: list[str | None]) -> None:
    """A table may cut its epochs to the second or millisecond, in which a low orbit covers 7 km or 7 m."""
    rows = [row for row in np.flatnonzero(sets["epoch_us"] % 1000 == 0).tolist() if texts[row]]
    lines, origins = table_of_cells([texts[row] for row in rows], rows, "row")
    for at, origin in enumerate(origins):
        one, exact_us = sets[rows[origin]], int(np.asarray(lines.columns["EPOCH"])[at].astype(np.int64))
        step_us = 1000 if one["epoch_us"] % US_PER_SECOND else US_PER_SECOND
        if (
            at not in lines.rejected_rows
            and at not in lines.wrong_checksums
            and abs(exact_us - int(one["epoch_us"])) < step_us
        ):
            one["known_us"] = exact_us if one["known_us"] == one["epoch_us"] else one["known_us"]
            one["epoch_us"] = exact_us
