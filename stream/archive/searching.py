"""Finds objects by what a person types, slips included."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from schemas.names import REMEMBERED_NAMES, object_name, spelling
from stream.archive.reader import CatalogObject

LEAST_LIKENESS = 0.72  # one slip in four letters
LIKENESS_SPREAD = 0.05  # below the best guess
MOST_GUESSES = 20


@dataclass(frozen=True, slots=True)
class Matches:
    objects: list[CatalogObject]  # best first
    exact: list[CatalogObject]  # those of them that the text names in full
    are_guesses: bool = False  # nothing holds the text as it was typed


class NameIndex:
    def __init__(self, objects: Sequence[CatalogObject], former_names: Mapping[int, Sequence[str]]) -> None:
        self._named = [(about, about.name) for about in objects]
        self._named += [(about, name) for about in objects for name in former_names.get(about.norad_id, ())]
        self._letters = [_letters(name) for _, name in self._named]

    def fitting(self, text: str) -> Matches:
        """By number, by the start of a designator, or by any part of a name, past or present."""
        typed, key = object_name(text), _letters(text)
        number, designator = typed.norad_id, typed.designator or text.upper()
        found = [
            (about, name, letters)
            for (about, name), letters in zip(self._named, self._letters, strict=True)
            if key and (key in letters or about.norad_id == number or about.designator.startswith(designator))
        ]
        ranked = []
        for about, name, letters in found:
            has_the_words = typed.fits(about.norad_id, name, about.designator)
            is_exact = has_the_words and (bool(number) or about.designator == designator or typed.is_whole_name(name))
            order = "" if is_exact else name
            ranked.append((not is_exact, letters != key, not has_the_words, len(order), order, about))
        ranked.sort()
        exact = [row for row in ranked if not row[0]]
        # Where the text is all of one name and a part of another, the first wins.
        exact = [row for row in exact if not row[1]] or exact
        return Matches([*dict.fromkeys(row[-1] for row in ranked)], [*dict.fromkeys(row[-1] for row in exact)])

    def search(self, text: str) -> Matches:
        found = self.fitting(text)
        if found.objects or object_name(text).norad_id is not None:
            return found
        return Matches(self._guesses(_letters(text)), [], are_guesses=True)

    def _guesses(self, key: str) -> list[CatalogObject]:
        """Those with a name, or a word of one, that is a slip or two from the text."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        spellings = [spelling(name) for _, name in self._named]
        choices = sorted({*self._letters, *filter(str.isalpha, set("".join(spellings).split()))})
        close = process.extract(key, choices, scorer=OSA.normalized_similarity, score_cutoff=LEAST_LIKENESS, limit=None)
        guesses: dict[CatalogObject, None] = {}
        for choice, likeness, _ in close[:MOST_GUESSES]:
            if likeness >= close[0][1] - LIKENESS_SPREAD and len(guesses) < MOST_GUESSES:
                word, rows = f" {choice} ", zip(self._named, self._letters, spellings, strict=True)
                guesses |= {about: None for (about, _), letters, words in rows if letters == choice or word in words}
        return list(guesses)[:MOST_GUESSES]


@lru_cache(maxsize=REMEMBERED_NAMES)
def _letters(name: str) -> str:
    return spelling(name).replace(" ", "")
