"""Writes the list of kernels that a first start compiles in parallel, by watching the demo compile."""

import inspect
import json
import os
import sys
import tempfile
import time
from typing import Any

LEAST_SECONDS = 0.05


def described(kind: Any) -> Any:
    """The inverse of `compiling._numba_type`. A record is named, so that a new field leaves the list as it is."""
    import numpy as np
    from numba import types
    from numba.np.numpy_support import as_dtype

    if isinstance(kind, types.BaseNamedTuple):
        return [f"{kind.instance_class.__module__}:{kind.instance_class.__name__}", *map(described, kind.types)]
    if isinstance(kind, types.Array):
        return f"{described(kind.dtype)} {kind.ndim} {kind.layout}" + " readonly" * (not kind.mutable)
    dtype = as_dtype(kind)
    if not dtype.names:
        return dtype.name
    modules = [module for name, module in sorted(sys.modules.items()) if name.startswith(("monitor.", "schemas."))]
    found = [
        (module, name)
        for module in modules
        for name, value in vars(module).items()
        if isinstance(value, np.dtype) and value == dtype
    ]
    module, name = min(found, key=lambda one: f"\n{one[1]} = " not in inspect.getsource(one[0]))  # where it is defined
    return f"{module.__name__}:{name}"


def watch_demo() -> list[dict[str, Any]]:
    from numba.core import event

    from stream.cli.main import orbwatch

    kernels, starts = [], []

    class Watcher(event.Listener):
        def on_start(self, _: Any) -> None:
            starts.append(time.process_time())

        def on_end(self, ended: Any) -> None:
            seconds, function = time.process_time() - starts.pop(), ended.data["dispatcher"].py_func
            if not starts and seconds >= LEAST_SECONDS:
                name, arguments = f"{function.__module__}:{function.__name__}", ended.data["args"]
                kernels.append(
                    {"name": name, "seconds": round(seconds, 1), "arguments": list(map(described, arguments))}
                )

    event.register("numba:compile", Watcher())
    orbwatch(["demo", "--once", "--port", "0", "--log-level", "error"], standalone_mode=False)
    return kernels


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        os.environ |= {"NUMBA_CACHE_DIR": empty, "NUMBA_NUM_THREADS": "1", "NUMBA_CACHE_LOCATOR_CLASSES": ""}
        lines = ",\n".join(map(json.dumps, watch_demo()))
    from stream.process.compiling import KERNELS

    KERNELS.write_text(f"[\n{lines}\n]\n")
