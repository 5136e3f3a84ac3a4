import http.client
import re
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from schemas.settings.root import Settings
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page.app import add_page
from tests.support import require

OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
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
        reply.body = reply.read()
        reply.text = reply.body.decode(errors="replace")
        return reply


@contextmanager
def chromium():
    program = require("chromium", "Chromium (apt install chromium)")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", *OFFLINE])


@contextmanager
def tab(browser, allowed_prefix):
    """Fails if the page opens a dialog, throws, breaks its own policy or asks for anything from elsewhere."""
    page, faults = browser.new_page(), []
    page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda entry: "Content Security Policy" in entry.text and faults.append(entry.text))
    page.on("request", lambda request: request.url.startswith(allowed_prefix) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit_the_answers(page, url):
    """Of a monitor that has seen the last 45 days of `sky_sets`."""
    page.goto(f"{url}/belt")
    expect(page.locator("tr", has_text="+0.50")).to_contain_text(re.compile(r"MOVER 2589.*left.*HOLDER", re.DOTALL))
    page.locator("svg a", has_text="MOVER").click()
    expect(page.locator(".life")).to_contain_text(re.compile("°[EW] from .* to "))
    page.goto(f"{url}/near/imager-1")
    expect(page.locator("tbody tr")).to_contain_text(["IMAGER-2", "BELOW"])
    page.goto(f"{url}/brief")
    expect(page.locator("h1")).to_have_text("Brief")
    page.goto(f"{url}/?object=mover2589")
    expect(page.locator("#understood")).to_contain_text("is MOVER 2589")
    page.goto(f"{url}/export?table=sets&object=holder")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download sets.csv").click()
    assert download.value.path().read_text().count("HOLDER") >= 45
