"""What a person means by the text that they typed in the search box or on the command line."""

import re
from functools import cached_property

from stream.archive.reader import Archive, CatalogObject, NotInArchive
from stream.archive.searching import Matches, NameIndex

SUGGESTIONS = 5
MOST_WORDS = 12  # of two names
_BETWEEN_NAMES = re.compile(r"\s*(?:,|;|&|/|\s(?:and|vs\.?|versus|with|to)\s)\s*|\s+", re.IGNORECASE)


def event_id_in(text: str) -> str | None:
    """An event's id, or that of one of its messages."""
    found = re.fullmatch(r"([0-9a-f]{16})(\.[0-9]+(\.[0-9a-f]+)?)?", text.strip().lower())
    return found[1] if found else None


class Lookup:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    @cached_property
    def former_names(self) -> dict[int, list[str]]:
        return self._archive.former_names()

    @cached_property
    def _index(self) -> NameIndex:
        return NameIndex(self._archive.objects(), self.former_names)

    def matches(self, text: str) -> Matches:
        return self._index.search(text.strip())

    def pair(self, text: str) -> list[int] | None:
        """Two objects, unless the text also fits one, as the designator 1998-067 does."""
        text = text.strip()
        if self._index.fitting(text).objects:
            return None
        if numbers := re.fullmatch(r"([0-9]{1,9})[-, ]+([0-9]{1,9})", text):
            return [int(numbers[1]), int(numbers[2])]
        for split in list(_BETWEEN_NAMES.finditer(text))[:MOST_WORDS]:
            if (first := self._only(text[: split.start()])) and (second := self._only(text[split.end() :])):
                return [first.norad_id, second.norad_id]
        return None

    def norad_id(self, text: str) -> int:
        text = text.strip()
        if re.fullmatch("[0-9]{1,9}", text):
            return int(text)
        if found := self._only(text):
            return found.norad_id
        matches = self.matches(text)
        listed = ", ".join(
            f"{each.name} ({each.norad_id})" for each in (matches.exact or matches.objects)[:SUGGESTIONS]
        )
        if matches.are_guesses or not listed:
            hint = f" Did you mean {listed}?" if listed else ""
            raise NotInArchive(f"The record has no object or event that matches “{text}”.{hint}")
        raise NotInArchive(f"Several objects match “{text}”, such as {listed}. Give the catalog number.")

    def _only(self, text: str) -> CatalogObject | None:
        found = self._index.fitting(text)
        candidates = found.exact or found.objects
        # The modules of a station share its name, as in ISS (ZARYA), and the first stands for all.
        are_modules = bool(found.exact) and len({about.name for about in candidates}) == len(candidates)
        return min(candidates, key=lambda about: about.norad_id) if len(candidates) == 1 or are_modules else None
