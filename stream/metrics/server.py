"""The one HTTP server of a process: /metrics, /healthz, /readyz, /runbook, and whatever else is mounted on it."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from schemas.errors import UserError
from stream.alerts.links import RUNBOOK_PATH
from stream.metrics.registry import Metrics

log = logging.getLogger(__name__)

Mount = Callable[[web.Application], None]
METRICS = web.AppKey("metrics", Metrics)


@dataclass(frozen=True)
class Server:
    url: str
    loop: asyncio.AbstractEventLoop

    def spawn(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        """Run a coroutine beside the server, from any thread."""
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop)


@asynccontextmanager
async def serve(metrics: Metrics, host: str, port: int, mount: Mount | None = None) -> AsyncIterator[Server]:
    async def health(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def readiness(_: web.Request) -> web.Response:
        reason = metrics.not_ready
        return web.Response(status=503, text=f"{reason}\n") if reason else web.Response(text="ready\n")

    async def runbook(_: web.Request) -> web.FileResponse:
        return web.FileResponse(Path(__file__).with_name("runbook.html"))

    app = web.Application()
    app[METRICS] = metrics
    app.router.add_get("/metrics", make_aiohttp_handler(metrics.registry))
    app.router.add_get("/healthz", health)
    app.router.add_get("/readyz", readiness)
    app.router.add_get(RUNBOOK_PATH, runbook)
    if mount:
        mount(app)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise UserError(
                f"Cannot serve on {host}:{port}: {cause}. Choose another --host or --port (0 picks a free one)."
            ) from error
        shown_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{shown_host}]' if ':' in shown_host else shown_host}:{runner.addresses[0][1]}"
        log.info("Serving %s on %s", "the page and /metrics" if mount else "/metrics", url)
        yield Server(url, asyncio.get_running_loop())
    finally:
        await runner.cleanup()


@contextmanager
def serve_in_thread(metrics: Metrics, host: str, port: int, mount: Mount | None = None) -> Iterator[Server]:
    """The same server for a caller that has no event loop. Coroutines that it spawned are canceled at the end."""
    started: Future[Server] = Future()
    finished = asyncio.Event()

    async def run() -> None:
        try:
            async with serve(metrics, host, port, mount) as server:
                started.set_result(server)
                await finished.wait()
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    thread = Thread(target=asyncio.run, args=(run(),), name="server", daemon=True)
    thread.start()
    server = started.result()
    try:
        yield server
    finally:
        server.loop.call_soon_threadsafe(finished.set)
        thread.join()
