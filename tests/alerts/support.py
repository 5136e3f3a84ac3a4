import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = 0


class Listener(ThreadingHTTPServer):
    """Answers with the statuses in `script`, then with what `judge` makes of the body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/secret-path"
        self.script, self.taken, self.headers = [], [], None
        self.judge = lambda body: 200

    def ids(self):
        return [body["id"].lstrip("0") for body in self.taken]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.script.pop(0) if self.server.script else self.server.judge(body)
        if status == 200:
            self.server.headers = self.headers
            self.server.taken.append(body)
        if status != HANG_UP:
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def listening():
    with Listener() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
