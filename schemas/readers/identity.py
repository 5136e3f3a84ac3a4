"""The columns that name an object, in element sets and in SATCAT alike."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import DESIGNATOR_BYTES, NAME_BYTES
from schemas.names import FIRST_LAUNCH_YEAR
from schemas.readers.cells import clean_text, texts
from schemas.readers.table import Table

REMEMBERED_OBJECTS = 2**17

_DESIGNATOR = re.compile(r"(\d{4})-(\d{3})([A-Z]{0,3})|(\d\d)([ \d]{2}\d) *([A-Z]{0,3})", re.ASCII)


def names(table: Table, key: str) -> NDArray[np.bytes_]:
    return texts(table, key, _name, NAME_BYTES, clean=f"(?! |0 |0\n|')[ -~]{{0,{NAME_BYTES}}}+(?<! )")


def designators(table: Table, key: str) -> NDArray[np.bytes_]:
    return texts(table, key, _designator, DESIGNATOR_BYTES, clean=r"\d{4}-\d{3}[A-Z]{0,3}+|")


def _name(text: str) -> bytes:
    """Space-Track numbers a TLE's name line 0, and a CSV export keeps a spreadsheet from running a name."""
    text = text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text
    return clean_text("" if text == "0" else text.removeprefix("0 ").lstrip(), NAME_BYTES)


def _designator(text: str) -> bytes:
    return _international_designator(text) if len(text) < DESIGNATOR_BYTES else b""


@lru_cache(maxsize=REMEMBERED_OBJECTS)
def _international_designator(text: str) -> bytes:
    """`1998-067A`, also from a TLE's `98067A`. Anything else, such as `UNKNOWN`, is no designator."""
    match = _DESIGNATOR.fullmatch(text.upper())
    if match is None or match[1]:
        return match[0].encode() if match else b""
    year = (int(match[4]) - FIRST_LAUNCH_YEAR) % 100 + FIRST_LAUNCH_YEAR
    return f"{year}-{match[5].replace(' ', '0')}{match[6]}".encode()
