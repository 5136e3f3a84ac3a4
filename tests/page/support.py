import http.client
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from schemas.settings.root import Settings
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page.app import add_page

TARGET, CHASER, PLANE_CHANGER = 90001, 90002, 90005
SCRIPT_NAME, FORMULA_NAME = "<script>alert($1$)</script>", "=1+1"


@contextmanager
def serving(store, **settings):
    def mount(app):
        add_page(app, store.path, Settings(**settings))

    with serve_in_thread(Metrics("view"), "127.0.0.1", 0, mount) as server:
        yield server.url


def fetch(url, path, method="GET", **headers):
    with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        return reply
