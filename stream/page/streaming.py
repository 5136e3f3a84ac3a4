"""Sends a body of any length while a thread writes it."""

import asyncio
import io
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, BinaryIO, cast

from aiohttp import web

PART_BYTES = 2**18
STALLED_S = 60  # a reader that takes nothing for this long is dropped: it holds an old view of the archive open


class _Sink(io.RawIOBase):
    def __init__(self, response: web.StreamResponse, loop: asyncio.AbstractEventLoop) -> None:
        self._response, self._loop = response, loop

    def writable(self) -> bool:
        return True

    def write(self, part: Any) -> int:
        asyncio.run_coroutine_threadsafe(self._response.write(bytes(part)), self._loop).result(STALLED_S)
        return len(part)


async def stream(
    request: web.Request, response: web.StreamResponse, write: Callable[[BinaryIO], object], threads: Executor
) -> web.StreamResponse:
    """After a fault the connection is cut, so that half a table cannot pass for a whole one."""
    loop = asyncio.get_running_loop()

    def send() -> None:
        sink = _Sink(response, loop)
        with sink:
            out = io.BufferedWriter(sink, PART_BYTES)
            write(cast(BinaryIO, out))
            out.flush()

    await response.prepare(request)
    with suppress(ConnectionError):  # the reader has left
        await loop.run_in_executor(threads, send)
    return response
