"""SIGTERM and Ctrl-C: stop at once while waiting, and after the step at hand while working."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopSignals:
    """Inside its `with` block, both signals raise KeyboardInterrupt."""

    def __init__(self) -> None:
        self._is_working = False
        self._is_asked = False

    def __enter__(self) -> "StopSignals":
        self._earlier = [signal.signal(number, self._on_signal) for number in STOP_SIGNALS]
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in zip(STOP_SIGNALS, self._earlier, strict=True):
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """A first signal waits for the end of the block. A second does not."""
        was_asked, self._is_working = self._is_asked, True
        try:
            yield
        finally:
            self._is_working = False
        if self._is_asked and not was_asked:
            raise KeyboardInterrupt

    def check(self) -> None:
        """Python drops an exception that is raised inside a finalizer, so a loop that never ends must also ask."""
        if self._is_asked:
            raise KeyboardInterrupt

    def _on_signal(self, *_: Any) -> None:
        was_asked, self._is_asked = self._is_asked, True
        if was_asked or not self._is_working:
            raise KeyboardInterrupt
