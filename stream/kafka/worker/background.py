"""Work that goes on while the monitor takes the next entry."""

import asyncio
from collections.abc import Awaitable, Callable


class Background:
    """One job at a time, in order. A job's failure is raised by every later call but `cancel`."""

    def __init__(self) -> None:
        self._job: asyncio.Future[None] | None = None

    async def start(self, job: Callable[[], Awaitable[None]]) -> None:
        await self.finish()
        self._job = asyncio.ensure_future(job())

    def check(self) -> None:
        if self._job and self._job.done():
            self._job.result()

    async def finish(self) -> None:
        if self._job:
            await self._job

    async def cancel(self) -> None:
        if self._job:
            self._job.cancel()
            await asyncio.gather(self._job, return_exceptions=True)
