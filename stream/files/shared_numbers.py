"""Objects are tracked by catalog number, so a placeholder that several of them share must not pass unsaid."""

import logging
from collections import Counter, defaultdict

import numpy as np

from schemas.elsets import DESIGNATOR_BYTES, ElementSets, order_and_ties
from schemas.text import counted, printable

log = logging.getLogger(__name__)

SHOWN_NUMBERS = SHOWN_OBJECTS = 5
PLACEHOLDERS = range(70_000, 100_000)  # never given to cataloged objects
APART_DEG = 0.01  # a re-issue moves the mean anomaly less


class SharedNumbers:
    def __init__(self) -> None:
        self._numbers = np.zeros(0, np.int32)  # sorted
        self._designators = np.zeros(0, f"S{DESIGNATOR_BYTES}")  # the first that each number came with
        self._designators_of: defaultdict[int, set[bytes]] = defaultdict(set)  # of shared numbers only
        self._names_of: defaultdict[int, set[bytes]] = defaultdict(set)
        self.unused_counts: Counter[int] = Counter()

    def see(self, sets: ElementSets) -> None:
        """Takes whole arrivals."""
        self._compare_designators(
            sets["norad_id"][sets["designator"] != b""], sets["designator"][sets["designator"] != b""]
        )
        self._count_clashes(sets)

    def report(self) -> None:
        numbers = sorted(self._designators_of.keys() | self._names_of.keys(), key=lambda n: (-self.unused_counts[n], n))
        # Elsewhere, a second designator is the catalog's correction of the first.
        numbers = [n for n in numbers if n in PLACEHOLDERS or n in self._names_of or len(self._designators_of[n]) > 2]
        for number in numbers[:SHOWN_NUMBERS]:
            log.warning("%s Objects are tracked by number, so each needs its own.", self._described(number))
        if len(numbers) > SHOWN_NUMBERS:
            log.warning("Shared catalog numbers in all: %d.", len(numbers))

    def _described(self, number: int) -> str:
        noun = "designator" if number in self._designators_of else "name"
        labels = sorted(self._designators_of.get(number) or self._names_of[number])
        shown = [printable(label.decode()) for label in labels[:SHOWN_OBJECTS]] + ["..."] * (
            len(labels) > SHOWN_OBJECTS
        )
        said = f"{counted(len(labels), noun)} share catalog number {number} ({', '.join(shown)})."
        if count := self.unused_counts[number]:
            said += f" {counted(count, 'set')} {'was' if count == 1 else 'were'} not used: another has the same epoch."
        return said

    def _compare_designators(self, numbers: np.ndarray, designators: np.ndarray) -> None:
        places = np.searchsorted(self._numbers, numbers)
        if len(numbers) and not (places.max() < len(self._numbers) and (self._numbers[places] == numbers).all()):
            self._numbers, firsts = np.unique(np.append(self._numbers, numbers), return_index=True)
            self._designators = np.append(self._designators, designators)[firsts]
            places = np.searchsorted(self._numbers, numbers)
        for row in np.flatnonzero(self._designators[places] != designators).tolist():
            self._designators_of[int(numbers[row])] |= {self._designators[places[row]], designators[row]}

    def _count_clashes(self, sets: ElementSets) -> None:
        """Of two sets with one number and one epoch in one arrival, the monitor takes the first."""
        order, ties = order_and_ties(sets)
        earlier, later = sets.take(order[ties]), sets.take(order[ties + 1])
        is_apart = np.abs(earlier["mean_anomaly_deg"] - later["mean_anomaly_deg"]) > APART_DEG
        is_clash = (is_apart & _differ(earlier["name"], later["name"])) | _differ(
            earlier["designator"], later["designator"]
        )
        for one, other in zip(earlier[is_clash], later[is_clash], strict=True):
            self.unused_counts[int(one["norad_id"])] += 1
            self._names_of[int(one["norad_id"])] |= {one["name"], other["name"]}


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (one != other) & (one != b"") & (other != b"")
