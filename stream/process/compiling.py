"""The first start compiles the large kernels on several cores. Numba compiles one at a time, so each is a process.

`kernels.json` lists them with their arguments' types. A wrong entry costs only time: Numba compiles what is missing.
"""

import gc
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, cast

import numba
import numpy as np
from filelock import FileLock
from numba import types
from numba.core import event
from numba.core.errors import NumbaError

from stream.process.caches import INSTALL

KERNELS = Path(__file__).with_name("kernels.json")
MOST_PROCESSES = 3  # no more would help, as two kernels take most of the time

Kernel = dict[str, Any]  # its name, the seconds that it took, and its arguments


def compile_in_parallel() -> None:
    """Call it when Numba first misses a kernel. It returns at once if the large ones are there.

    This process only waits: the kernel that it has begun to compile could not be called from another.
    """
    process_count: int = min(numba.config.NUMBA_NUM_THREADS, MOST_PROCESSES)  # type: ignore[attr-defined]
    if process_count < 2 or not os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("NUMBA_CACHE_LOCATOR_CLASSES"):
        return
    cache = Path(os.environ["NUMBA_CACHE_DIR"])
    with suppress(OSError), FileLock(cache / "compiling.lock"), ExitStack() as stack:
        missing = [kernel for kernel in json.loads(KERNELS.read_text()) if not _is_cached(kernel, cache)]
        shares = list(filter(None, _shares(missing, process_count)))
        # Each has its own folder, as two processes that store one kernel at once can mix up its versions.
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory(dir=cache))) for _ in shares]
        helpers = [_start_helper(share, folder, stack) for share, folder in zip(shares, folders, strict=True)]
        for helper, folder in zip(helpers, folders, strict=True):
            if helper.wait() == 0:
                _move_kernels(folder, cache)


class _InnerKernels(event.Listener):
    """A kernel that only others call is copied into them. A way in from Python would take a seventh longer."""

    def __init__(self, listed: Sequence[Kernel]) -> None:
        self._listed = {kernel["name"] for kernel in listed}

    def on_start(self, started: Any) -> None:
        inner = started.data["dispatcher"]
        is_brief = not inner.targetoptions.keys() & {"nogil", "forceinline"}
        if not is_brief and f"{inner.py_func.__module__}:{inner.py_func.__name__}" not in self._listed:
            inner._cache.disable()
            inner.targetoptions["no_cpython_wrapper"] = True

    def on_end(self, _: Any) -> None:
        """Nothing to undo, as the process ends."""


def _compile(kernels: Sequence[Kernel]) -> None:
    for kernel in kernels:
        with suppress(ImportError, AttributeError, TypeError, NumbaError):  # the list is out of date
            resolve_name(kernel["name"]).compile(signature_of(kernel))


def signature_of(kernel: Kernel) -> tuple[Any, ...]:
    return tuple(map(_numba_type, kernel["arguments"]))


def _numba_type(described: str | list[Any]) -> Any:
    """`float64`; `monitor.x:ROW 2 C` for an array; or a named tuple's class and its fields."""
    if isinstance(described, list):
        return types.BaseTuple.from_types(list(map(_numba_type, described[1:])), resolve_name(described[0]))
    name, *shape = described.split()
    item = numba.from_dtype(np.dtype(resolve_name(name) if ":" in name else name))
    return types.Array(item, int(shape[0]), cast(Any, shape[1]), readonly="readonly" in shape) if shape else item


def _is_cached(kernel: Kernel, cache: Path) -> bool:
    module_and_function = kernel["name"].rpartition(".")[2].replace(":", ".")
    return any(cache.glob(f"*/{module_and_function}-*.nbi"))


def _shares(kernels: list[Kernel], count: int) -> list[list[Kernel]]:
    """A package's kernels call the same small ones, which each process would compile again."""
    packages = defaultdict(list)
    for kernel in kernels:
        packages[kernel["name"].split(".")[1]].append(kernel)
    shares: list[list[Kernel]] = [[] for _ in range(count)]
    for package in sorted(packages.values(), key=_seconds, reverse=True):
        min(shares, key=_seconds).extend(package)
    return shares


def _seconds(kernels: list[Kernel]) -> float:
    return sum(kernel["seconds"] for kernel in kernels)


def _start_helper(kernels: list[Kernel], folder: Path, stack: ExitStack) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", __name__, json.dumps(kernels)]
    environment, quiet = os.environ | {"NUMBA_CACHE_DIR": str(folder)}, subprocess.DEVNULL
    helper = subprocess.Popen(command, cwd=INSTALL, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    stack.enter_context(helper)
    stack.callback(helper.kill)
    return helper


def _move_kernels(folder: Path, cache: Path) -> None:
    for index in list(folder.glob("*/*.nbi")):
        target = cache / index.parent.name
        if not (target / index.name).exists():
            target.mkdir(exist_ok=True)
            for file in [*index.parent.glob(f"{index.stem}.*.nbc"), index]:
                file.replace(target / file.name)


if __name__ == "__main__":
    gc.disable()
    event.register("numba:compile", _InnerKernels(share := json.loads(sys.argv[1])))
    _compile(share)
