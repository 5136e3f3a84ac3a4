"""Element sets, SATCAT and missions from the paths that a user gives."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ELSET, ElementSets
from schemas.errors import UserError
from schemas.readers.catalog import CatalogReading, last_of_each_object, read_missions, read_satcat
from schemas.readers.elsets import read_stream
from schemas.readers.omm import Checksums, Reading
from schemas.readers.rejections import Cause, Rejection
from schemas.text import counted
from stream.files.sources import PathLike, expand, read_file

if TYPE_CHECKING:  # `check` does not load pydantic
    from schemas.settings.root import Settings

log = logging.getLogger(__name__)

OnRejection = Callable[[str, Rejection], None]  # called with the name of the source


class RejectionPrinter:
    """Shows the first rejections on standard error, and counts them all."""

    def __init__(self, most_shown: int | None = 20) -> None:
        self.counts: Counter[Cause] = Counter()
        self._most_shown = most_shown

    def __call__(self, source: str, rejection: Rejection) -> None:
        self.counts[rejection.cause] += 1
        if self._most_shown is None or self.counts.total() <= self._most_shown:
            print(rejection.describe(source), file=sys.stderr)
        elif self.counts.total() == self._most_shown + 1:
            print("Further rejections are only counted. `orbwatch check` lists them all.", file=sys.stderr)


def read_sets(
    paths: Iterable[PathLike], on_rejection: OnRejection, ignores_checksums: bool = False
) -> Iterator[tuple[Path, ElementSets]]:
    """Batches in the order of the input, each with its file. A path that does not exist is a UserError at once."""
    checksums = Checksums(may_be_wrong=ignores_checksums)
    for path in expand(paths):
        for source, (sets, rejections) in readings_of(path, checksums):
            for rejection in rejections:
                on_rejection(source, rejection)
            if len(sets):
                yield path, sets
    note_unchecked(checksums)


def readings_of(path: Path, checksums: Checksums) -> Iterator[tuple[str, Reading]]:
    """Each with the name of the file, or of the archive's member."""

    def read(stream: IO[bytes], name: str) -> Iterator[Reading]:
        # A partitioned table keeps a column in its folders' names: norad_id=25544/part-0.parquet.
        folders = re.findall(r"([^/:=]+)=([^/]*)/", str(Path(name).absolute()))
        return read_stream(stream, checksums=checksums, partition={key: unquote(value) for key, value in folders})

    for source, item in read_file(path, read):
        yield source, Reading(np.zeros(0, ELSET), [item]) if isinstance(item, Rejection) else item


def note_unchecked(checksums: Checksums) -> None:
    for count, kind in ((checksums.missing_count, "no"), (checksums.wrong_count, "a wrong")):
        if count:
            log.warning(
                "%s had %s checksum, and %s taken unchecked.",
                counted(count, "set"),
                kind,
                "was" if count == 1 else "were",
            )


def without_sets(paths: Iterable[PathLike], files_with_sets: Iterable[Path]) -> list[str]:
    """The paths, folders among them, that gave no set."""
    fruitful = {place for file in files_with_sets for place in (file.absolute(), *file.absolute().parents)}
    return [str(path) for path in paths if Path(path).absolute() not in fruitful]


def load_satcat(path: PathLike, on_rejection: OnRejection | None = None) -> SatcatRows:
    """Raises UserError if the file has no usable row."""
    return _load(path, read_satcat, on_rejection or RejectionPrinter())


def load_missions(path: PathLike, on_rejection: OnRejection | None = None) -> MissionRows:
    """Raises UserError if the file has no usable row."""
    return _load(path, read_missions, on_rejection or RejectionPrinter())


def _load(path: PathLike, read: Callable[[IO[bytes]], CatalogReading], on_rejection: OnRejection) -> NDArray[np.void]:
    parts, rejections = [], []
    for file in expand([path]):
        for source, item in read_file(file, lambda stream, _: [read(stream)]):
            rejections += [(source, one) for one in ([item] if isinstance(item, Rejection) else item.rejections)]
            if not isinstance(item, Rejection) and len(item.rows):
                parts.append(item.rows)
    if not parts:
        source, rejection = rejections[0] if rejections else (str(path), Rejection(Cause.EMPTY, "it has no rows"))
        raise UserError(rejection.describe(source))
    for source, rejection in rejections:
        on_rejection(source, rejection)
    return last_of_each_object(np.concatenate(parts))


def load_descriptions(settings: "Settings") -> tuple[SatcatRows | None, MissionRows | None]:
    return (
        load_satcat(settings.satcat) if settings.satcat else None,
        load_missions(settings.missions) if settings.missions else None,
    )
