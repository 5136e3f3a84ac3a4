"""Objects and owners, as people type them."""

import re
from functools import lru_cache

from schemas.owners import OTHER_NAMES, OWNERS

FIRST_LAUNCH_YEAR = 1957
REMEMBERED_NAMES = 2**17

_WORD = re.compile(r"[0-9]+|[^\W\d_]+")
_DESIGNATOR = re.compile(r"(?:([0-9]{4})[- ]?([0-9]{3})|([0-9]{2})-?([0-9]{3})) ?([A-Z]{0,3})")


@lru_cache(maxsize=REMEMBERED_NAMES)
def spelling(name: str) -> str:
    """In lower case, with one space around each run of letters or digits: `Luch-5X` is ` luch 5 x `."""
    words = [word.lstrip("0") or "0" for word in _WORD.findall(name.casefold())]
    return f" {' '.join(words or name.casefold().split())} "


def designator_in(text: str) -> str | None:
    """`1998-067A`, also from `98067A`; or a launch, `1998-067`. Digits alone are a catalog number."""
    found = _DESIGNATOR.fullmatch(text.strip().upper())
    if found is None or found[0].isdecimal():
        return None
    year = found[1] or (int(found[3]) - FIRST_LAUNCH_YEAR) % 100 + FIRST_LAUNCH_YEAR
    return f"{year}-{found[2] or found[4]}{found[5]}"


class ObjectName:
    """A catalog number, a designator, a launch, or whole words of a name, whatever their case and punctuation."""

    def __init__(self, text: str) -> None:
        text = text.strip()
        self.norad_id = int(text) if re.fullmatch("[0-9]{1,18}", text) else None
        self.designator = designator_in(text)
        # Spaces between letters are free, so that `one web` finds ONEWEB.
        parts = re.findall(r"([0-9]+)|(\S)", spelling(text))
        pattern = " ?".join(f"(?<= ){number}(?= )" if number else re.escape(letter) for number, letter in parts)
        self._words = re.compile(f" {pattern} ")

    def fits(self, norad_id: int, name: str, designator: str | None) -> bool:
        if self.norad_id is not None:
            return norad_id == self.norad_id
        if self.designator and designator and self.designator in (designator, designator[:8]):
            return True
        return bool(name and self._words.search(spelling(name)))

    def is_whole_name(self, name: str) -> bool:
        """Also the part before a bracket, or within it: `ISS (ZARYA)` is `ISS` and `ZARYA`."""
        return any(self._words.fullmatch(spelling(part)) for part in (name, *re.split("[()]", name)) if part.strip())


@lru_cache(maxsize=1024)
def object_name(text: str) -> ObjectName:
    return ObjectName(text)


def names_object(text: str, norad_id: int, name: str, designator: str | None) -> bool:
    return object_name(text).fits(norad_id, name, designator)


@lru_cache(maxsize=1024)
def owner_codes(text: str) -> tuple[str, ...]:
    """The SATCAT codes that a code or a name stands for; none if it is unknown."""
    if (code := text.strip().upper()) in OWNERS:
        return (code,)
    key = spelling(text).removeprefix(" the ").replace(" ", "")
    return tuple(
        code
        for code, name in OWNERS.items()
        if key in (spelling(each).replace(" ", "") for each in (code, name, *OTHER_NAMES.get(code, ())))
    )


def owner_name(code: str) -> str:
    return OWNERS.get(code, code)
