"""Serves the views over HTTP."""

import asyncio
import ipaddress
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from schemas.errors import UserError
from schemas.settings.root import Settings
from stream.alerts import links
from stream.archive.reader import open_archive
from stream.page import views
from stream.page.visit import BadRequest, Reply, Visit
from stream.reports.dossier import NotInArchive

View = Callable[[Visit], Reply]

_NUMBER = "[0-9]{1,9}"
_DOSSIER_PATHS = (
    links.EVENT_PATH.replace("{event_id}", "{event_id:[0-9a-f]{16}}"),
    links.OBJECT_PATH.replace("{norad_id}", f"{{subject:{_NUMBER}}}"),
    links.PAIR_PATH.replace("{subject}", f"{{subject:{_NUMBER}-{_NUMBER}}}"),
)
ROUTES: dict[str, View] = {
    "/": views.open_alerts,
    "/events": views.history,
    "/search": views.search,
    links.RATES_PATH: views.rates,
    **dict.fromkeys(_DOSSIER_PATHS, views.dossier),
    **{f"{path}/{{ending}}": views.download for path in _DOSSIER_PATHS},
    "/{anything:.*}": views.nothing,
}
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}


def add_page(app: web.Application, archive_path: Path, settings: Settings) -> None:
    """Add the page's routes, last. They read the archive on their own connection, and never block its writer."""
    # Matplotlib is not thread-safe, and one thread also bounds what readers can take from the monitor.
    drawing_thread = ThreadPoolExecutor(1, thread_name_prefix="page")

    def answer(view: View, request: web.Request) -> Reply:
        try:
            with open_archive(archive_path) as archive:
                visit = Visit(archive, request.rel_url.raw_path, dict(request.match_info), request.query)
                try:
                    return view(visit)
                except (BadRequest, NotInArchive) as error:
                    status = 400 if isinstance(error, BadRequest) else 404
                    return visit.page("problem.html", status=status, problem=str(error))
        except UserError as error:
            return Reply(f"{error}\n".encode(), "text/plain", 503)

    def handler(view: View) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            if not _is_own_name(request.host, settings):
                raise web.HTTPMisdirectedRequest(text="To reach the page by this name, put it in `public_url`.\n")
            reply = await asyncio.get_running_loop().run_in_executor(drawing_thread, answer, view, request)
            headers = {**HEADERS, **reply.headers}
            return web.Response(
                body=reply.body, status=reply.status, content_type=reply.content_type, charset="utf-8", headers=headers
            )

        return handle

    async def stop(_: web.Application) -> None:
        drawing_thread.shutdown(cancel_futures=True)

    app.add_routes(web.get(path, handler(view)) for path, view in ROUTES.items())
    app.on_cleanup.append(stop)


def _is_own_name(host_header: str, settings: Settings) -> bool:
    """Any web site can point its own name at this address, and would then read the page from the user's browser."""
    own_names = (settings.host.lower(), urlsplit(settings.public_url or "").hostname)
    try:
        name = urlsplit(f"//{host_header}").hostname or ""
        return "." not in name or name.endswith(".localhost") or name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
