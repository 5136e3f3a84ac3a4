"""Any amount of input in arrival order. Sorted runs go to a temporary file, and are merged span by span."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import ELSET, ElementSets, in_arrival_order
from schemas.errors import UserError
from schemas.readers.elsets import concatenate
from schemas.readers.rejections import Rejection
from stream.files.reading import OnRejection, RejectionPrinter, read_sets, without_sets
from stream.files.selection import EVERYTHING, Selection
from stream.files.sources import PathLike

RUN_SETS = 400_000
CHUNK_SETS = 40_000
INDEX_STEP = 128


@dataclass(slots=True)
class _Run:
    """Sets sorted by the time known."""

    length: int
    index_us: NDArray[np.int64]  # the time known of every INDEX_STEP-th set
    read: Callable[[int, int], ElementSets]  # from one row up to another


class History:
    """Reads all input at once. Use it in a `with` block, which removes the temporary file."""

    def __init__(
        self,
        paths: Iterable[PathLike],
        selection: Selection = EVERYTHING,
        on_rejection: OnRejection | None = None,
        latest_us: int | None = None,  # the time of receipt: no set becomes known later
        on_progress: Callable[[int], object] = lambda set_count: None,  # with the size of each batch read
        run_sets: int = RUN_SETS,
    ) -> None:
        self.set_count = self.rejected_count = self.unselected_count = 0
        self._report = on_rejection or RejectionPrinter()
        self._runs: list[_Run] = []
        self._spill: IO[bytes] | None = None
        paths, files, batches, waiting = list(paths), set(), [], 0
        for file, sets in read_sets(paths, self._reject):
            files.add(file)
            on_progress(len(sets))
            selected = selection.apply(sets)
            if latest_us is not None:
                np.minimum(selected["known_us"], latest_us, out=selected["known_us"])
            self.unselected_count += len(sets) - len(selected)
            self.set_count += len(selected)
            batches.append(selected)
            waiting += len(selected)
            if waiting >= run_sets:
                self._add_run(batches, spill=True)
                batches, waiting = [], 0
        if waiting:
            self._add_run(batches, spill=False)
        self.unusable_paths = without_sets(paths, files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._spill:
            self._spill.close()

    def chunks(self, chunk_sets: int = CHUNK_SETS) -> Iterator[ElementSets]:
        """Whole arrivals in arrival order, about this many sets at a time unless one arrival is larger."""
        if not self._runs:
            return
        index_us = np.sort(np.concatenate([run.index_us for run in self._runs]))
        step = max(chunk_sets // INDEX_STEP, 1)
        starts = [0] * len(self._runs)
        for before_us in [*np.unique(index_us[step::step]).tolist(), np.iinfo(np.int64).max]:
            parts = []
            for number, run in enumerate(self._runs):
                stop = min(int(np.searchsorted(run.index_us, before_us)) * INDEX_STEP, run.length)
                if stop > starts[number]:
                    sets = run.read(starts[number], stop)
                    parts.append(sets[: np.searchsorted(sets["known_us"], before_us)])
                    starts[number] += len(parts[-1])
            if len(chunk := concatenate(parts)):
                yield in_arrival_order(chunk)

    def _reject(self, source: str, rejection: Rejection) -> None:
        self.rejected_count += 1
        self._report(source, rejection)

    def _add_run(self, batches: list[ElementSets], spill: bool) -> None:
        sets = concatenate(batches)
        sets = sets.take(np.argsort(sets["known_us"], kind="stable"))
        read = self._write(sets) if spill else lambda start, stop: sets[start:stop]
        self._runs.append(_Run(len(sets), sets["known_us"][::INDEX_STEP].copy(), read))

    def _write(self, sets: ElementSets) -> Callable[[int, int], ElementSets]:
        try:
            spill = self._spill = self._spill or tempfile.TemporaryFile(prefix="orbwatch-")  # noqa: SIM115
            offset = spill.tell()
            spill.write(sets.view(np.uint8).data)
            spill.flush()
        except OSError as error:
            raise UserError(
                f"Cannot sort the input in {tempfile.gettempdir()}: {error.strerror}. It takes {ELSET.itemsize} bytes "
                "a set: point TMPDIR at a larger disk, or select less with --objects, --since and --until."
            ) from None

        def read(start: int, stop: int) -> ElementSets:
            size = ELSET.itemsize
            return np.frombuffer(os.pread(spill.fileno(), (stop - start) * size, offset + start * size), ELSET)

        return read


def load_sets(paths: Iterable[PathLike], selection: Selection = EVERYTHING) -> ElementSets:
    """All input as one array in arrival order, for jobs that need it in memory."""
    with History(paths, selection) as history:
        sets, start = np.empty(history.set_count, ELSET), 0
        for chunk in history.chunks():
            sets.view(np.uint8)[start : start + chunk.nbytes] = chunk.view(np.uint8)
            start += chunk.nbytes
    return sets
