"""Two- and three-line element sets, with Alpha-5. All lines of a block are checked and read as one matrix."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from schemas.names import FIRST_LAUNCH_YEAR
from schemas.readers.blocks import whole_lines
from schemas.readers.formats.tle_layout import FIRST_LINE, SECOND_LINE, Lines, checksum
from schemas.readers.rejections import Cause, Rejection
from schemas.readers.table import TLE_LINE, Cells, Table
from schemas.times import US_PER_DAY

LONGEST_NAME_LINE = 60
LONGEST_REMARKED_NAME = 200

_NAME, _FIRST, _SECOND, _OTHER = "N", "1", "2", "X"
_STRAYS = re.compile(r"N?1(?!2)|(?<!1)2|(?:X|N(?!1))++")
_EXPONENTIAL = r"([ +-]\d{5}[+-]\d\d?|\d{5}[+-]\d\d)"
_WIDE_EXPONENT = re.compile(rf"(.{{44}}){_EXPONENTIAL} {_EXPONENTIAL}( [ \d] [ \d]{{4}})(\d?)(?:[ \\].*)?", re.ASCII)
# Comments, rules, a catalog's lines 3 and up, and the residuals that observers put under a set.
_REMARK = re.compile(r"#|```|//|[-=*_~]++$|[3-9] [\dA-Z ]{4}\d(?!\S)|Arc \d{6}")
# What amateur files put after a name: size and brightness, perigee and apogee, or columns far to the right.
_AFTER_NAME = re.compile(r"(?: ++-?\d*+\.\d++){4}| \d++ ?x ?\d++ ?km|\t|   ")
_ESCAPED_LINE_END = re.compile(r"\\[rn]")


class _Block(NamedTuple):
    lines: list[str]  # without blank lines and comments
    line_numbers: list[int]
    kinds: str  # one letter for each line


def tle_tables(blocks: Iterable[str]) -> Iterator[Table]:
    held, line_count = _Block([], [], ""), 0
    for text in whole_lines(blocks):
        block = _classified(text, line_count, held)
        line_count += text.count("\n")
        # A set may continue in the next block.
        unfinished = re.search(r"N?1\Z|N\Z|\Z", block.kinds[-2:])
        cut = len(block.kinds) - (len(unfinished[0]) if unfinished else 0)
        held = _Block(block.lines[cut:], block.line_numbers[cut:], block.kinds[cut:])
        yield _table(_Block(block.lines, block.line_numbers, block.kinds[:cut]))
    if held.kinds:
        yield _table(held)


def _classified(text: str, line_count: int, held: _Block) -> _Block:
    stripped = [] if text.isspace() else list(map(str.strip, text.replace("\xa0", " ").split("\n")))
    kept = [index for index, line in enumerate(stripped) if line and (line[0] in "12" or not _REMARK.match(line))]
    lines = [stripped[index] for index in kept]
    kinds = [
        line[0]
        if line.startswith(("1 ", "2 ")) and (len(line) > LONGEST_NAME_LINE or line[6:7].isdigit())
        else _NAME
        if len(line) <= LONGEST_NAME_LINE or len(_name(line)) <= LONGEST_NAME_LINE
        else _OTHER
        for line in lines
    ]
    line_numbers = [line_count + 1 + index for index in kept]
    return _Block(held.lines + lines, held.line_numbers + line_numbers, held.kinds + "".join(kinds))


def _table(block: _Block) -> Table:
    lines, line_numbers, kinds = block
    codes = np.frombuffer(kinds.encode(), np.uint8)
    starts = np.flatnonzero((codes[:-1] == ord(_FIRST)) & (codes[1:] == ord(_SECOND))).tolist()
    table = _parsed(
        [lines[at - 1] if at and kinds[at - 1] == _NAME else "" for at in starts],
        ([lines[at] for at in starts], [lines[at + 1] for at in starts]),
        [line_numbers[at] for at in starts],
        lambda row: line_numbers[starts[row] + 1],
    )
    if kinds.replace("N12", "12") != "12" * len(starts):
        table.rejections += [_stray(block, match) for match in _STRAYS.finditer(kinds)]
    return table


def table_of_cells(texts: Sequence[str | None], positions: Sequence[int], unit: str) -> tuple[Table, list[int]]:
    """The sets in cells of another table, and the cell that each came from."""
    names, firsts, seconds, origins, rejections = [], [], [], [], []
    for origin, text in enumerate(texts):
        text = _ESCAPED_LINE_END.sub("\n", text or "")
        lines, between = TLE_LINE.findall(text), TLE_LINE.split(text)
        kinds = "".join(line[0] for line in lines)
        for pair in re.finditer("12", kinds):
            names.append(between[pair.start()].strip("\r\n\t ,;|'\"[\\").rpartition("\n")[2])
            firsts.append(lines[pair.start()].rstrip())
            seconds.append(lines[pair.start() + 1].rstrip())
            origins.append(origin)
        if not kinds or kinds.replace("12", ""):
            reason = "expected a TLE's line 1 and line 2 here, or all the OMM fields"
            rejections.append(Rejection(Cause.MISSING_FIELD, reason, text, positions[origin], unit))
    places = [positions[origin] for origin in origins]
    table = _parsed(names, (firsts, seconds), places, places.__getitem__, unit)
    table.rejections += rejections
    return table, origins


def _parsed(
    names: list[str],
    lines: tuple[list[str], list[str]],
    positions: list[int],
    second_position: Callable[[int], int],
    unit: str = "line",
) -> Table:
    table = Table({}, positions, lambda row: f"{lines[0][row]}\n{lines[1][row]}", unit)
    if not positions:
        return table
    first_lines = list(lines[0])
    wide_fields = _narrow_exponents(first_lines)
    first, second = Lines(FIRST_LINE, first_lines), Lines(SECOND_LINE, lines[1])
    for parsed, texts, position in ((first, lines[0], positions.__getitem__), (second, lines[1], second_position)):
        table.missing_checksums.update(parsed.without_checksum())
        for row, cause, reason, column in parsed.faults():
            rejection = Rejection(cause, reason, texts[row], position(row), unit, column)
            if cause == Cause.CHECKSUM:
                table.wrong_checksums.setdefault(row, rejection)
            else:
                table.reject_with(row, rejection)

    columns = _columns(first, second)
    for row, (ddot, bstar) in wide_fields.items():
        columns["MEAN_MOTION_DDOT"][row], columns["BSTAR"][row] = ddot, bstar
    faults = {
        "lines 1 and 2 have different catalog numbers": (
            Cause.MALFORMED,
            columns["NORAD_CAT_ID"] != second.catalog_number(),
        ),
        "the epoch's day of the year must be under 367": (Cause.BAD_VALUE, np.isnat(columns["EPOCH"])),
    }
    for reason, (cause, is_faulty) in faults.items():
        for row in np.flatnonzero(is_faulty).tolist():
            if row in table.wrong_checksums:  # it tells which line is at fault
                table.reject_with(row, table.wrong_checksums[row])
            table.reject(row, cause, reason)
    named: dict[str, Cells] = {
        "OBJECT_NAME": list(map(_name, names)) if _AFTER_NAME.search("\n".join(names)) else names,
        "OBJECT_ID": [line[9:17] for line in first_lines],
        "CLASSIFICATION_TYPE": [line[7:8] for line in first_lines],
    }
    table.columns = {**columns, **named}
    return table


def _name(line: str) -> str:
    return _AFTER_NAME.split(re.sub(r"^0\s+", "0 ", line[:LONGEST_REMARKED_NAME]), maxsplit=1)[0]


def _stray(block: _Block, match: re.Match[str]) -> Rejection:
    kinds, index = match[0], match.start()
    if kinds.endswith(_FIRST):
        reason, index = "line 1 of an element set has no line 2 after it", match.end() - 1
    elif kinds == _SECOND:
        reason = "line 2 of an element set has no line 1 before it"
    else:
        reason = "this line is" if len(kinds) == 1 else f"{len(kinds):,} lines from here on are"
        reason += " not part of an element set; start comments with #"
    return Rejection(Cause.MALFORMED, reason, block.lines[index], block.line_numbers[index])


def _narrow_exponents(first_lines: list[str]) -> dict[int, tuple[float, float]]:
    """Take two-digit exponents, such as `12345-10`, out of the lines that they shift, and return the values."""
    values = {}
    for row, line in enumerate(first_lines):
        if (line[50:51].isdigit() or line[59:62:2] not in ("- ", "+ ")) and (match := _WIDE_EXPONENT.fullmatch(line)):
            narrow = f"{match[1]} 00000+0  00000+0{match[4]}"
            # The new checksum is wrong by as much as the old one was.
            error = int(match[5] or 0) - checksum(line[: match.end(4)])
            first_lines[row] = f"{narrow}{(checksum(narrow) + error) % 10}" if match[5] else narrow
            values[row] = _implied_point(match[2]), _implied_point(match[3])
    return values


def _implied_point(field: str) -> float:
    return float(re.sub(r"(\d{5})", r".\1e", field))


def _columns(first: Lines, second: Lines) -> dict[str, NDArray[Any]]:
    year = (first.digits("epoch year") - FIRST_LAUNCH_YEAR) % 100 + FIRST_LAUNCH_YEAR
    day_e8 = first.digits("epoch day")
    since_new_year = ((day_e8 - 10**8) * (US_PER_DAY // 10**8)).astype("timedelta64[us]")
    epochs = (year - 1970).astype("datetime64[Y]") + since_new_year
    epochs[day_e8 >= 367 * 10**8] = np.datetime64("NaT")
    return {
        "NORAD_CAT_ID": first.catalog_number(),
        "EPOCH": epochs,
        "MEAN_MOTION_DOT": first.sign("first derivative") * first.digits("first derivative") / 1e8,
        "MEAN_MOTION_DDOT": first.with_exponent("second derivative"),
        "BSTAR": first.with_exponent("B*"),
        "EPHEMERIS_TYPE": first.digits("ephemeris type"),
        "ELEMENT_SET_NO": first.digits("element set number"),
        "INCLINATION": second.digits("inclination") / 1e4,
        "RA_OF_ASC_NODE": second.digits("right ascension") / 1e4,
        "ECCENTRICITY": second.digits("eccentricity") / 1e7,
        "ARG_OF_PERICENTER": second.digits("argument of perigee") / 1e4,
        "MEAN_ANOMALY": second.digits("mean anomaly") / 1e4,
        "MEAN_MOTION": second.digits("mean motion") / 1e8,
        "REV_AT_EPOCH": second.digits("revolution number"),
    }
