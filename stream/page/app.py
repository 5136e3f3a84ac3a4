"""Serves the views over HTTP."""

import asyncio
import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

from aiohttp import web

from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.alerts import links
from stream.archive.reader import NotInArchive, open_archive
from stream.metrics.server import METRICS
from stream.page.visit import BadRequest, Reply, Visit
from stream.reports.html import compile_templates

READY_POLL_S = 0.1

_NUMBER = "[0-9]{1,9}"
_DOSSIER_PATHS = (
    links.EVENT_PATH.replace("{event_id}", "{event_id:[0-9a-f]{16}}"),
    links.OBJECT_PATH.replace("{norad_id}", f"{{subject:{_NUMBER}}}"),
    links.PAIR_PATH.replace("{subject}", f"{{subject:{_NUMBER}-{_NUMBER}}}"),
)
ROUTES = {  # to the functions of stream.page.views
    "/": "open_alerts",
    "/events": "history",
    "/search": "search",
    links.RATES_PATH: "rates",
    **dict.fromkeys(_DOSSIER_PATHS, "dossier"),
    **{f"{path}/{{ending}}": "download" for path in _DOSSIER_PATHS},
    "/{anything:.*}": "nothing",
}
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}


def add_page(app: web.Application, archive_path: Path, settings: Settings) -> None:
    """Add the page's routes, last. They read the archive on their own connection, and never block its writer."""
    # Matplotlib is not thread-safe, and one thread also bounds what readers can take from the monitor.
    drawing_thread = ThreadPoolExecutor(1, thread_name_prefix="page")

    def answer(view: str, request: web.Request) -> Reply:
        try:
            with open_archive(archive_path) as archive:
                visit = Visit(archive, request.rel_url.raw_path, dict(request.match_info), request.query)
                try:
                    return getattr(_views(), view)(visit)
                except (BadRequest, NotInArchive) as error:
                    status = 400 if isinstance(error, BadRequest) else 404
                    return visit.page("problem.html", status=status, problem=str(error))
        except UserError as error:
            return Reply(f"{error}\n".encode(), "text/plain", 503)

    def handler(view: str) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            if not _is_own_name(request.host, settings):
                raise web.HTTPMisdirectedRequest(text="To reach the page by this name, put it in `public_url`.\n")
            reply = await asyncio.get_running_loop().run_in_executor(drawing_thread, answer, view, request)
            headers = {**HEADERS, **reply.headers}
            return web.Response(
                body=reply.body, status=reply.status, content_type=reply.content_type, charset="utf-8", headers=headers
            )

        return handle

    async def warm_up_once_ready() -> None:
        """Matplotlib is slow to load, and a restarting monitor comes first."""
        while app[METRICS].not_ready:
            await asyncio.sleep(READY_POLL_S)
        drawing_thread.submit(warm_up)

    async def lifetime(_: web.Application) -> AsyncIterator[None]:
        warming = asyncio.create_task(warm_up_once_ready())
        yield
        warming.cancel()
        drawing_thread.shutdown(cancel_futures=True)

    app.add_routes(web.get(path, handler(view)) for path, view in ROUTES.items())
    app.cleanup_ctx.append(lifetime)


def warm_up() -> None:
    """Do what the first request would otherwise wait for."""
    from stream.reports.plots import new_plot, svg

    _views()
    compile_templates()
    svg(new_plot(), "")


def _views() -> ModuleType:
    return import_module("stream.page.views")


def _is_own_name(host_header: str, settings: Settings) -> bool:
    """Any web site can point its own name at this address, and would then read the page from the user's browser."""
    own_names = (settings.host.lower(), urlsplit(settings.public_url or "").hostname)
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        return "." not in name or name.endswith(".localhost") or name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
