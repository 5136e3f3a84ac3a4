"""Any amount of input in arrival order. Sorted runs go to a temporary file, and are merged span by span."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import ELSET, ElementSets, in_arrival_order
from schemas.errors import UserError
from schemas.inputs import Inputs
from schemas.readers.rejections import Rejection
from schemas.text import printable
from stream.files.reading import OnRejection, RejectionPrinter, read_sets, without_sets
from stream.files.selection import EVERYTHING, Selection
from stream.files.shared_numbers import SharedNumbers
from stream.files.sources import PathLike

RUN_SETS = 400_000
CHUNK_SETS = 40_000
INDEX_STEP = 128

# A set with the number of its input, by fields for sorting and as bytes for copying.
_NAMED_SET = np.dtype([*ELSET.descr, ("input", "<i4")])
_SET_AND_INPUT = np.dtype([("set", np.void, ELSET.itemsize), ("input", "<i4")])
_RAW = np.dtype((np.void, _NAMED_SET.itemsize))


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
        recorded: Iterable[tuple[ElementSets, Inputs]] = (),  # more sets, to be taken along with the files'
    ) -> None:
        self.set_count = self.rejected_count = self.unselected_count = 0
        self.file_span_us = 2**62, -(2**62)  # the first and last time known in the files
        self._report = on_rejection or RejectionPrinter()
        self._runs: list[_Run] = []
        self._spill: IO[bytes] | None = None
        self._input_numbers: dict[str, int] = {}
        paths, files, batches, waiting = list(paths), set(), [], 0

        def from_files() -> Iterator[tuple[ElementSets, Inputs]]:
            for file, sets in read_sets(paths, self._reject, selection.ignores_checksums):
                files.add(file)
                selected = selection.apply(sets)
                self.unselected_count += len(sets) - len(selected)
                self.file_span_us = (
                    int(selected["known_us"].min(initial=self.file_span_us[0])),
                    int(selected["known_us"].max(initial=self.file_span_us[1])),
                )
                yield selected, Inputs([printable(str(file.absolute()))])

        with ThreadPoolExecutor(1) as sorter:  # sorts and writes one run while the next is read
            spilled: Future[None] | None = None
            for sets, inputs in chain(recorded, from_files()):
                on_progress(len(sets))
                batches.append(self._named(sets, inputs))
                if latest_us is not None:
                    np.minimum(batches[-1]["known_us"], latest_us, out=batches[-1]["known_us"])
                self.set_count += len(sets)
                waiting += len(sets)
                if waiting >= run_sets:
                    if spilled:
                        spilled.result()
                    spilled, batches, waiting = sorter.submit(self._add_run, batches, spill=True), [], 0
        if spilled:
            spilled.result()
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
        return (sets for sets, _ in self.named_chunks(chunk_sets))

    def named_chunks(self, chunk_sets: int = CHUNK_SETS) -> Iterator[tuple[ElementSets, Inputs]]:
        if not self._runs:
            return
        names, shared = list(self._input_numbers), SharedNumbers()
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
            if len(chunk := _joined(parts)):
                ordered = in_arrival_order(chunk).view(_SET_AND_INPUT)
                used, numbers = np.unique(ordered["input"], return_inverse=True)
                inputs = Inputs([names[number] for number in used], numbers.astype(np.int32))
                shared.see(sets := ordered["set"].copy().view(ELSET))
                yield sets, inputs
        shared.report()

    def _named(self, sets: ElementSets, inputs: Inputs) -> ElementSets:
        named = np.empty(len(sets), _SET_AND_INPUT)
        named["set"] = sets.view(_SET_AND_INPUT["set"])
        numbers = np.array([self._input_numbers.setdefault(name, len(self._input_numbers)) for name in inputs.names])
        named["input"] = numbers[0 if inputs.of_sets is None else inputs.of_sets]
        return named.view(_NAMED_SET)

    def _reject(self, source: str, rejection: Rejection) -> None:
        self.rejected_count += 1
        self._report(source, rejection)

    def _add_run(self, batches: list[ElementSets], spill: bool) -> None:
        sets = _joined(batches)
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
                f"Cannot sort the input in {tempfile.gettempdir()}: {error.strerror}. It takes {_RAW.itemsize} bytes "
                "a set: point TMPDIR at a larger disk, or select less with --objects, --since and --until."
            ) from None

        def read(start: int, stop: int) -> ElementSets:
            size = _RAW.itemsize
            return np.frombuffer(os.pread(spill.fileno(), (stop - start) * size, offset + start * size), _NAMED_SET)

        return read


def _joined(parts: list[ElementSets]) -> ElementSets:
    return np.concatenate([np.zeros(0, _RAW), *(part.view(_RAW) for part in parts)]).view(_NAMED_SET)


def load_sets(paths: Iterable[PathLike], selection: Selection = EVERYTHING) -> ElementSets:
    """All input as one array in arrival order, for jobs that need it in memory."""
    with History(paths, selection) as history:
        sets, start = np.empty(history.set_count, ELSET), 0
        for chunk in history.chunks():
            sets.view(np.uint8)[start : start + chunk.nbytes] = chunk.view(np.uint8)
            start += chunk.nbytes
    return sets
