"""The server of `run` and `demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from schemas.settings.root import Settings
from stream.metrics.registry import Metrics

if TYPE_CHECKING:
    from stream.metrics.server import Server


def wants_server(settings: Settings, once: bool) -> bool:
    """A run that is about to end leaves the default port to one that lasts."""
    return not once or "port" in settings.model_fields_set


@contextmanager
def serve_state(settings: Settings, metrics: Metrics, state_file: Path) -> Iterator["Server"]:
    # Both are slow to import, and a run with --once needs neither.
    from stream.metrics.server import serve_in_thread
    from stream.page.app import add_page

    with serve_in_thread(
        metrics, settings.host, settings.port, lambda app: add_page(app, state_file, settings)
    ) as server:
        metrics.public_url = settings.public_url or server.url
        yield server
