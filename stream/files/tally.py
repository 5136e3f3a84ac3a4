"""What an input held, in one line."""

from collections import Counter

import numpy as np

from schemas.elsets import ElementSets
from schemas.readers.rejections import Cause


class Tally:
    def __init__(self) -> None:
        self.set_count = self._unselected_count = 0
        self._norad_ids: set[int] = set()
        self._epoch_span_us: list[int] = []

    def add(self, sets: ElementSets, unselected_count: int) -> None:
        self._unselected_count += unselected_count
        if len(sets):
            self.set_count += len(sets)
            self._norad_ids.update(sets["norad_id"].tolist())
            ends_us = [*self._epoch_span_us, sets["epoch_us"].min(), sets["epoch_us"].max()]
            self._epoch_span_us = [min(ends_us), max(ends_us)]

    def summary(self, rejections: Counter[Cause]) -> str:
        text = f"Accepted {_counted(self.set_count, 'element set')}"
        if self.set_count:
            first, last = np.datetime_as_string(np.array(self._epoch_span_us, "datetime64[us]"), unit="D")
            text += f" of {_counted(len(self._norad_ids), 'object')}, with epochs from {first} to {last}"
        if self._unselected_count:
            text += f", leaving out {self._unselected_count:,} not selected"
        causes = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in rejections.most_common())
        return f"{text}. Rejected {rejections.total():,}" + (f": {causes}." if causes else ".")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
