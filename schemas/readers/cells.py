"""A table's columns as typed arrays. A cell that cannot be read rejects its row."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import orjson
from numpy.typing import DTypeLike, NDArray

from schemas.readers.dates import day_order, parse_time_us
from schemas.readers.rejections import Cause, quoted
from schemas.readers.table import Cells, Coded, Table

NO_TIME = np.iinfo(np.int64).min  # NaT

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}([,.' ])\d{3}(\1\d{3})*")
_SCIENTIFIC = re.compile(r"\+?\d+(?:[.,](\d*))?[eE]\+?(\d+)")
_ISO_TIMES = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6}+)?+Z?+"
_COLOR_CODE = re.compile(r"\x1b\[[\d;]*m")
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of some scripts


def numbers(table: Table, key: str, default: float | None = None) -> NDArray[np.float64]:
    """With no default, an empty cell rejects its row."""
    values = _plain_numbers(table.columns.get(key), forbidden="_")
    return _parsed(table, key, _parse_number, default, np.float64) if values is None else values


def whole_numbers(table: Table, key: str, lowest: int, highest: int, default: int | None = None) -> NDArray[np.int64]:
    values = _plain_numbers(table.columns.get(key), forbidden="_.eE")
    if values is None:
        values = _parsed(table, key, _parse_count, default, np.float64)
    wrong = (values < lowest) | (values > highest) | (values != np.floor(values))
    for row in np.flatnonzero(wrong).tolist():
        reason = f"{key} must be a whole number from {lowest} to {highest:,}, found {values[row]:.15g}"
        table.reject(row, Cause.BAD_VALUE, reason)
    return np.where(wrong, 0, values).astype(np.int64)


def times_us(table: Table, key: str, is_epoch: bool = False) -> NDArray[np.int64]:
    """An epoch must be there, to the second or better. Any other time is NO_TIME where its cell is empty."""
    cells = table.columns.get(key)
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        for row in np.flatnonzero(np.isnat(cells) & is_epoch).tolist():
            table.reject(row, Cause.MISSING_FIELD, f"{key} is missing")
        return cells.view(np.int64)
    if lines := _all_matching(cells, _ISO_TIMES):
        with suppress(ValueError):  # such as a 13th month
            return np.array(lines.replace("Z", "").split("\n")[:-1], "datetime64[us]").view(np.int64)
    order = day_order(_distinct(cells)[0]) if cells is not None else None
    parse = partial(parse_time_us, order=order, needs_seconds=is_epoch)
    return _parsed(table, key, parse, None if is_epoch else NO_TIME, np.int64)


def texts(
    table: Table, key: str, parse: Callable[[str], bytes], width: int, default: bytes = b"", clean: str | None = None
) -> NDArray[np.bytes_]:
    """`clean` is a pattern of cells that parsing would not change. A column of those alone is copied in one call."""
    cells = table.columns.get(key)
    values = cells.values if isinstance(cells, Coded) else cells
    if clean and _all_matching(values, clean):
        copied = np.array(values, f"S{width}")
        return copied.take(cells.codes) if isinstance(cells, Coded) else copied
    return _parsed(table, key, parse, default, f"S{width}")


def taken(cells: Cells, rows: Sequence[int]) -> Cells:
    if isinstance(cells, Coded):
        return Coded(cells.values, cells.codes.take(rows))
    return cells.take(rows) if isinstance(cells, np.ndarray) else [cells[row] for row in rows]


def clean_text(text: str, width: int) -> bytes:
    """One line of printable UTF-8 that fits the width."""
    if text.isascii() and text.isprintable():
        return text[:width].rstrip().encode()
    text = _COLOR_CODE.sub("", text)[: 8 * width]
    text = "".join(char if char.isprintable() or char in _JOINERS else " " for char in text)
    return unicodedata.normalize("NFC", text.strip()).encode()[:width].decode(errors="ignore").rstrip().encode()


def _all_matching(cells: Cells | None, pattern: str) -> str | None:
    """The cells as lines, if all are text that matches."""
    if isinstance(cells, list | tuple):
        with suppress(TypeError):
            lines = "\n".join(cells) + "\n"
            if re.fullmatch(f"(?:(?:{pattern})\n)++", lines, re.ASCII) and lines.count("\n") == len(cells):
                return lines
    return None


def _plain_numbers(cells: Cells | None, forbidden: str) -> NDArray[np.float64] | None:
    """The whole column in one call, unless a cell needs a closer look."""
    if cells is None or isinstance(cells, Coded):
        return None
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind not in "iuf":
            return None
        values = cells.astype(np.float64, copy=False)
    else:
        try:
            if isinstance(cells[0], str):
                joined = ",".join(cells)
                if any(char in joined for char in forbidden):
                    return None
                cells = _json_numbers(joined, len(cells)) or cells
            elif not _are_numbers(cells):
                return None
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except (TypeError, ValueError, OverflowError):
            return None
    return values if np.isfinite(values).all() else None


def _json_numbers(joined: str, count: int) -> list[float] | None:
    """orjson rounds as `float` does in half the time, but takes fewer spellings: not `.5` or `+5`."""
    try:
        values = orjson.loads(f"[{joined}]")
    except orjson.JSONDecodeError:
        return None
    return values if len(values) == count and _are_numbers(values) else None  # a decimal comma makes two


def _are_numbers(values: Sequence[Any]) -> bool:
    return set(map(type, values)) <= {int, float}


def _parse_number(text: str) -> float:
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    if len(plain) < 100 and _NUMBER.fullmatch(plain) and math.isfinite(value := float(plain.replace(",", "."))):
        return value
    raise ValueError("must be a number")


def _parse_count(text: str) -> float:
    """In a count, a mark before exactly three digits groups thousands, unless it could be padding, as in 25.000."""
    plain = unicodedata.normalize("NFKC", text)
    if grouped := _GROUPED_DIGITS.fullmatch(plain):
        if re.fullmatch(r"\d+[.,]000", plain):
            raise ValueError("could have a decimal or a thousands mark; write it as plain digits")
        plain = plain.replace(grouped[1], "")
    value = _parse_number(plain)
    if (rounded := _SCIENTIFIC.fullmatch(plain)) and len(rounded[1] or "") < int(rounded[2]):
        raise ValueError("may have lost digits to scientific notation; write it as plain digits")
    return value


def _distinct(cells: Cells) -> tuple[list[str], NDArray[Any]]:
    """Each different cell as text, and each row's index into those."""
    if isinstance(cells, Coded):
        return [(value or "").strip() for value in cells.values], cells.codes
    listed: Sequence[Any] = cells.tolist() if isinstance(cells, np.ndarray) else cells
    if set(map(type, listed)) != {str}:
        is_array = isinstance(cells, np.ndarray)
        listed = ["" if cell is None or (is_array and cell != cell) else str(cell) for cell in listed]
    index = {cell: code for code, cell in enumerate(dict.fromkeys(listed))}
    return list(map(str.strip, index)), np.fromiter(map(index.__getitem__, listed), np.intp, len(listed))


def _parsed(table: Table, key: str, parse: Callable[[str], Any], default: Any, dtype: DTypeLike) -> NDArray[Any]:
    row_count = len(table.positions)
    if key not in table.columns and default is not None:
        return np.full(row_count, default, dtype)
    distinct, codes = _distinct(table.columns.get(key, [""] * row_count))
    values: list[Any] = []
    faults: dict[int, tuple[Cause, str]] = {}
    for cell in distinct:
        try:
            value = parse(cell) if cell else default
            if value is None:
                faults[len(values)] = Cause.MISSING_FIELD, f"{key} is missing"
        except ValueError as error:
            value, faults[len(values)] = None, (Cause.BAD_VALUE, f"{key} {error} (found {quoted(cell)})")
        values.append(0 if value is None else value)
    if faults:
        for row in np.flatnonzero(np.isin(codes, list(faults))).tolist():
            table.reject(row, *faults[codes[row]])
    return np.array(values, dtype).take(codes)
