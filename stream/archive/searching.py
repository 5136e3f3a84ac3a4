"""Finds objects by what a person types, slips included."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from schemas.names import REMEMBERED_NAMES, object_name, spelling
from stream.archive.reader import CatalogObject

LEAST_LIKENESS = 0.72  # one slip in four letters
MOST_GUESSES = 20


@dataclass(frozen=True, slots=True)
class Matches:
    objects: list[CatalogObject]  # best first
    exact: list[CatalogObject]  # those of them that the text names in full
    are_guesses: bool = False  # nothing holds the text as it was typed


def search(objects: Sequence[CatalogObject], text: str, former_names: Mapping[int, Sequence[str]], may_guess: bool = True) -> Matches:
    typed, key = object_name(text), _letters(text)
    if not key:
        return Matches([], [])
    ranked = []
    for about in objects:
        for name in (about.name, *former_names.get(about.norad_id, ())):
            by_identity = about.norad_id == typed.norad_id or about.designator == typed.designator
            if by_identity or key in _letters(name) or about.designator.startswith(typed.designator or text.upper()):
                is_exact = by_identity or (typed.norad_id is None and typed.is_whole_name(name))
                has_the_words = typed.fits(about.norad_id, name, about.designator)
                order = "" if is_exact else name
                ranked.append((not is_exact, _letters(name) != key, not has_the_words, len(order), order, about))
                break
    if may_guess and not ranked:
        return Matches(_guesses(objects, text), [], are_guesses=True)
    ranked.sort(key=lambda row: (*row[:-1], row[-1].norad_id))
    exact = [row for row in ranked if not row[0]]
    # `ISS (NAUKA)` is all of one name, and `NAUKA` a part of it: the whole name wins.
    return Matches([row[-1] for row in ranked], [row[-1] for row in [r for r in exact if not r[1]] or exact])


def _guesses(objects: Sequence[CatalogObject], text: str) -> list[CatalogObject]:
    """Those with a name, or a word of one, that is a slip or two from the text."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if object_name(text).norad_id is not None:
        return []
    by_spelling: dict[str, list[CatalogObject]] = {}
    for about in objects:
        for each in {_letters(about.name), *spelling(about.name).split()}:
            by_spelling.setdefault(each, []).append(about)
    close = process.extract(
        _letters(text), list(by_spelling), scorer=OSA.normalized_similarity, score_cutoff=LEAST_LIKENESS, limit=None
    )
    return list(dict.fromkeys(about for each, *_ in close[:MOST_GUESSES] for about in by_spelling[each]))[:MOST_GUESSES]


@lru_cache(maxsize=REMEMBERED_NAMES)
def _letters(name: str) -> str:
    return spelling(name).replace(" ", "")
