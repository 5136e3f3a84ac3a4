"""The columns of a TLE's two lines."""

import string
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from schemas.readers.rejections import Cause, quoted

LINE_CHARS = 69
ALPHA5_LETTERS = "ABCDEFGHJKLMNPQRSTUVWXYZ"  # 10 to 33; I and O would look like digits

# What each character of a field's template allows.
_CLASSES = {
    "9": string.digits,
    "_": string.digits + " ",  # blank only before the first digit
    "A": string.digits + " " + ALPHA5_LETTERS,
    "L": string.ascii_letters + " ",
    "+": "+- 0",
    "?": string.ascii_letters + string.digits + " ",
}


class Field(NamedTuple):
    start: int  # counted from 0
    template: str
    expected: str

    @property
    def stop(self) -> int:
        return self.start + len(self.template)


class Layout:
    def __init__(self, line_number: int, fields: dict[str, Field]) -> None:
        self.line_number, self.fields = line_number, fields
        template = list(str(line_number).ljust(LINE_CHARS))
        # A field's digits times their weights give its value, with the point left out.
        # Whole numbers keep the product out of BLAS, whose waiting threads would double the CPU time.
        self.weights = np.zeros(LINE_CHARS, np.int64)
        self.may_lead = np.zeros(LINE_CHARS, bool)
        for field in fields.values():
            template[field.start : field.stop] = field.template
            places = [field.start + at for at, kind in enumerate(field.template) if kind in "9_A"]
            self.weights[places] = 10 ** np.arange(len(places))[::-1]
            self.may_lead[[place for place in places[1:] if template[place - 1] in "_A"]] = True
        self.allowed = np.zeros((LINE_CHARS, 256), bool)
        for column, kind in enumerate(template):
            self.allowed[column, list(_CLASSES.get(kind, kind).encode())] = True


_CATALOG_NUMBER = Field(2, "A___9", "5 digits, or a capital letter other than I and O and 4 digits")
_CHECKSUM = Field(68, "_", "a digit")
FIRST_LINE = Layout(
    1,
    {
        "catalog number": _CATALOG_NUMBER,
        "classification": Field(7, "L", "a letter"),
        "designator": Field(9, "????????", "like '98067A'"),
        "epoch year": Field(18, "_9", "2 digits"),
        "epoch day": Field(20, "__9.99999999", "like '100.50000000'"),
        "first derivative": Field(33, "+.99999999", "like '-.00001000'"),
        "second derivative": Field(44, "+_____+_", "like '12345-6'"),
        "B*": Field(53, "+_____+_", "like '12345-3'"),
        "ephemeris type": Field(62, "_", "a digit"),
        "element set number": Field(64, "____", "up to 4 digits"),
        "checksum": _CHECKSUM,
    },
)
SECOND_LINE = Layout(
    2,
    {
        "catalog number": _CATALOG_NUMBER,
        "inclination": Field(8, "___.9999", "like '51.6400'"),
        "right ascension": Field(17, "___.9999", "like '120.2500'"),
        "eccentricity": Field(26, "______9", "7 digits"),
        "argument of perigee": Field(34, "___.9999", "like '120.2500'"),
        "mean anomaly": Field(43, "___.9999", "like '120.2500'"),
        "mean motion": Field(52, "__.99999999", "like '15.50120000'"),
        "revolution number": Field(63, "_____", "up to 5 digits"),
        "checksum": _CHECKSUM,
    },
)


def _translation(values: dict[str, int]) -> bytes:
    return bytes(values.get(chr(code), 0) for code in range(256))


_DIGITS = {digit: int(digit) for digit in string.digits}
_VALUES = _translation(_DIGITS | {letter: 10 + index for index, letter in enumerate(ALPHA5_LETTERS)})
_CHECKSUM_VALUES = _translation(_DIGITS | {"-": 1})
_ROW_STARTS = np.arange(LINE_CHARS, dtype=np.uint16) * 256
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(16)])


def checksum(text: str) -> int:
    return sum(text.encode("ascii", "replace").translate(_CHECKSUM_VALUES)) % 10


class Lines:
    """Many lines of one layout. A whole number scaled by an exact power of ten rounds just as its text does."""

    def __init__(self, layout: Layout, lines: list[str]) -> None:
        self._layout, self._lines = layout, lines
        is_exact = set(map(len, lines)) == {LINE_CHARS} and "\\" not in "".join(lines)
        text = "".join(lines if is_exact else [line[:LINE_CHARS].rstrip("\\\t").ljust(LINE_CHARS) for line in lines])
        self._bytes = text.encode("ascii", "replace")
        self._chars = self._matrix(None)
        digits = self._matrix(_VALUES)
        self._values = {
            name: digits[:, field.start : field.stop] @ layout.weights[field.start : field.stop]
            for name, field in layout.fields.items()
        }
        self._has_wrong_length = False if is_exact else np.array([not _has_right_length(line) for line in lines])

    def without_checksum(self) -> list[int]:
        """The rows that end before it, as many do in Space-Track's yearly files."""
        return np.flatnonzero(self._chars[:, -1] == ord(" ")).tolist()

    def digits(self, name: str) -> NDArray[np.int64]:
        return self._values[name]

    def catalog_number(self) -> NDArray[np.int64]:
        return self._values["catalog number"]

    def sign(self, name: str, offset: int = 0) -> NDArray[np.int64]:
        return np.where(self._chars[:, self._layout.fields[name].start + offset] == ord("-"), -1, 1)

    def with_exponent(self, name: str) -> NDArray[np.float64]:
        """`-12345-6` is -0.12345e-6."""
        mantissa, exponent = np.divmod(self._values[name], 10)
        shift = self.sign(name, offset=6) * exponent - 5
        scale = _POWERS_OF_TEN[np.abs(shift)]
        return self.sign(name) * np.where(shift < 0, mantissa / scale, mantissa * scale)

    def faults(self) -> Iterator[tuple[int, Cause, str, int | None]]:
        """The row, cause, reason and column of each faulty line."""
        is_wrong = ~self._layout.allowed.take(self._chars + _ROW_STARTS)
        is_blank = self._chars == ord(" ")
        is_wrong[:, 1:] |= is_blank[:, 1:] & ~is_blank[:, :-1] & self._layout.may_lead[1:]
        sums = self._matrix(_CHECKSUM_VALUES)[:, :-1].sum(axis=1, dtype=np.uint16) % 10
        has_wrong_sum = (sums != self._values["checksum"]) & ~is_blank[:, -1]
        is_faulty = is_wrong.any(axis=1) | has_wrong_sum | self._has_wrong_length
        for row in np.flatnonzero(is_faulty).tolist():
            line, number = self._lines[row], self._layout.line_number
            if len(line) < LINE_CHARS and "  " not in line and len(line.split()) >= 8 and is_wrong[row, :60].any():
                reason = f"the spaces of line {number} were collapsed, as by a web page or mail; copy it as plain text"
                yield row, Cause.MALFORMED, reason, None
            elif not _has_right_length(line):
                reason = f"line {number} of an element set must have {LINE_CHARS} characters, found {len(line)}"
                yield row, Cause.MALFORMED, reason, None
            elif is_wrong[row].any():
                column = int(is_wrong[row].argmax())
                yield row, Cause.MALFORMED, self._explain(line, column), column
            else:
                reason = f"the checksum of line {number} must be {sums[row]}, found {line[LINE_CHARS - 1]}"
                yield (
                    row,
                    Cause.CHECKSUM,
                    f"{reason}; the line was damaged, or edited (see --ignore-checksums)",
                    LINE_CHARS - 1,
                )

    def _matrix(self, translation: bytes | None) -> NDArray[np.uint8]:  # (lines, LINE_CHARS)
        return np.frombuffer(self._bytes.translate(translation), np.uint8).reshape(-1, LINE_CHARS)

    def _explain(self, line: str, column: int) -> str:
        for name, field in self._layout.fields.items():
            if field.start <= column < field.stop:
                found = quoted(line[field.start : field.stop])
                return f"{name} (columns {field.start + 1}-{field.stop}) must be {field.expected}, found {found}"
        return f"column {column + 1} must be blank, found {quoted(line[column])}"


def _has_right_length(line: str) -> bool:
    """Verification files add times after a space, and some archives end lines with a backslash."""
    return len(line.rstrip("\\")) >= LINE_CHARS - 1 and line[LINE_CHARS : LINE_CHARS + 1] in " \t\\"
