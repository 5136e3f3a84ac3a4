"""What the benchmarks of pairs share."""

import csv
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monitor.engine import Monitor
from monitor.shards import pair_subject
from schemas.catalog import SatcatRows
from schemas.elsets import ElementSets, in_arrival_order
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream.files.history import load_sets
from stream.files.selection import Selection
from stream.reports.wording import day_of
from stream.weights import load_weights

WARM_UP_DAYS = 14
FIRST_CHASER = 800_001  # of the injected rendezvous


class Case(NamedTuple):
    expect: str
    subject: str
    first_day: float
    last_day: float


def read_cases(path: Path) -> list[Case]:
    rows = [row for row in csv.DictReader(path.read_text().splitlines()) if row["other_norad_id"]]
    subjects = [pair_subject(int(row["norad_id"]), int(row["other_norad_id"])) for row in rows]
    return [Case(r["expect"], s, day_of(r["from"]), day_of(r["to"])) for r, s in zip(rows, subjects, strict=True)]


def catalog_between(data: Path, first_day: float, last_day: float) -> ElementSets:
    """The sets that became known in this span."""
    epochs = Selection(since_us=int((first_day - 10) * US_PER_DAY), before_us=int((last_day + 10) * US_PER_DAY))
    return known_between(load_sets([data / "catalog"], epochs), first_day, last_day)


def known_between(sets: ElementSets, first_day: float, last_day: float) -> ElementSets:
    start, end = np.searchsorted(sets["known_us"], [int(first_day * US_PER_DAY), int(last_day * US_PER_DAY)])
    return sets[start:end]


def by_day(sets: ElementSets, extra: ElementSets | None = None) -> Iterator[ElementSets]:
    """Each UTC day's sets, with those of `extra` among them."""
    days = np.arange(sets["known_us"][0] // US_PER_DAY, sets["known_us"][-1] // US_PER_DAY + 2)
    for day, (start, end) in zip(days, pairwise(np.searchsorted(sets["known_us"], days * US_PER_DAY)), strict=False):
        if extra is not None:
            yield in_arrival_order(np.concatenate([sets[start:end], known_between(extra, day, day + 1)]))
        else:
            yield sets[start:end]


def new_monitor(satcat: SatcatRows | None = None, weights: Path | None = None, **settings: object) -> Monitor:
    monitor = Monitor(DetectionSettings.model_validate(settings), load_weights(weights))
    monitor.describe(satcat)
    return monitor


def as_one_arrival(sets: ElementSets, now_day: float) -> ElementSets:
    """Each object's newest set, known at this time."""
    newest = sets[::-1][np.unique(sets["norad_id"][::-1], return_index=True)[1]]
    newest["known_us"] = now_day * US_PER_DAY
    return newest
