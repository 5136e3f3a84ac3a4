"""Serves the views over HTTP."""

import asyncio
import ipaddress
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from aiohttp import web

from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.alerts import links
from stream.archive.reader import NotInArchive, open_archive
from stream.metrics.server import METRICS
from stream.page.streaming import stream
from stream.page.visit import Reply, Visit
from stream.reports.html import compile_templates

READY_POLL_S = 0.1
EXPORTS_AT_ONCE = 2

_NUMBER = "[0-9]{1,9}"
_DOSSIER_PATHS = (
    links.EVENT_PATH.replace("{event_id}", "{event_id:[0-9a-f]{16}}"),
    links.OBJECT_PATH.replace("{norad_id}", f"{{subject:{_NUMBER}}}"),
    links.PAIR_PATH.replace("{subject}", f"{{subject:{_NUMBER}-{_NUMBER}}}"),
)
ROUTES = {  # to the functions of this package's modules, which are slow to import
    "/": "list_views.open_alerts",
    "/events": "list_views.history",
    links.RATES_PATH: "rate_view.rates",
    "/belt": "answer_views.belt_page",
    **dict.fromkeys(("/near", "/near/{object}"), "answer_views.near_page"),
    "/brief": "answer_views.brief_page",
    "/export": "answer_views.export_page",
    "/api/belt": "answer_views.belt_data",
    "/api/near/{object}": "answer_views.near_data",
    "/api/brief": "answer_views.brief_data",
    "/api/export/{table}.{format}": "answer_views.export_data",
    "/api/schemas/{name}": "answer_views.schema",
    "/search": "subject_views.search",
    **dict.fromkeys(_DOSSIER_PATHS, "subject_views.dossier"),
    **{f"{path}/{{ending}}": "subject_views.download" for path in _DOSSIER_PATHS},
    "/{anything:.*}": "subject_views.nothing",
}
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}


def add_page(app: web.Application, archive_path: Path, settings: Settings) -> None:
    """Add the page's routes, last. They read the archive on their own connection, and never block its writer."""
    # Matplotlib is not thread-safe, and one thread also bounds what readers can take from the monitor.
    drawing_thread = ThreadPoolExecutor(1, thread_name_prefix="page")
    export_threads = ThreadPoolExecutor(EXPORTS_AT_ONCE, thread_name_prefix="export")

    def answer(view: str, request: web.Request) -> Reply:
        path = request.rel_url.raw_path
        wants_data = path.startswith("/api/")
        try:
            with open_archive(archive_path) as archive:
                visit = Visit(archive, path, dict(request.match_info), request.query, settings.fleets)
                try:
                    return _view(view)(visit)
                except UserError as error:
                    status = 404 if isinstance(error, NotInArchive) else 400
                    if wants_data:
                        return Reply.json({"error": str(error)}, status)
                    return visit.page("problem.html", status=status, problem=str(error))
        except UserError as error:
            return (
                Reply.json({"error": str(error)}, 503)
                if wants_data
                else Reply(f"{error}\n".encode(), "text/plain", 503)
            )

    def handler(view: str) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
        async def handle(request: web.Request) -> web.StreamResponse:
            if not _is_own_name(request.host, settings):
                raise web.HTTPMisdirectedRequest(text="To reach the page by this name, put it in `public_url`.\n")
            reply = await asyncio.get_running_loop().run_in_executor(drawing_thread, answer, view, request)
            is_text = reply.content_type.startswith("text/")
            headers = {**HEADERS, **reply.headers, "Content-Type": reply.content_type + "; charset=utf-8" * is_text}
            if (write := reply.write) is None or request.method == "HEAD":
                return web.Response(body=reply.body, status=reply.status, headers=headers)

            def write_body(out: BinaryIO) -> None:
                with open_archive(archive_path) as archive:
                    write(archive, out)

            return await stream(request, web.StreamResponse(headers=headers), write_body, export_threads)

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
        export_threads.shutdown(wait=False, cancel_futures=True)  # they need this loop in order to end

    app.add_routes(web.get(path, handler(view)) for path, view in ROUTES.items())
    app.cleanup_ctx.append(lifetime)


def warm_up() -> None:
    """Do what the first request would otherwise wait for."""
    import numpy as np

    from monitor.orbits.belt import longitudes_and_drifts
    from monitor.orbits.mean import ORBIT
    from stream.reports.plots import new_plot, svg

    for view in ROUTES.values():
        _view(view)
    compile_templates()
    svg(new_plot(), "")
    longitudes_and_drifts(np.zeros(0, ORBIT))  # the first kernel starts Numba


def _view(name: str) -> Callable[[Visit], Reply]:
    module, _, function = name.partition(".")
    return getattr(import_module(f"stream.page.{module}"), function)


def _is_own_name(host_header: str, settings: Settings) -> bool:
    """Any web site can point its own name at this address, and would then read the page from the user's browser."""
    own_names = (settings.host.lower(), urlsplit(settings.public_url or "").hostname)
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        return "." not in name or name.endswith(".localhost") or name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
