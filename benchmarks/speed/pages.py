"""How long each page and reading command takes: `python -m benchmarks.speed.pages [STATE]`, or on the demo."""

import gc
import http.client
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.support import orbwatch_cost
from schemas.readers.writer import omm_json_lines
from schemas.settings.alerts import FilterSettings
from schemas.settings.root import Settings
from stream.archive.listing import Listing
from stream.archive.reader import open_archive
from stream.archive.selection import Selection
from stream.cli.main import GC_EVERY_OBJECTS, orbwatch
from stream.metrics.registry import Metrics
from stream.metrics.server import serve_in_thread
from stream.page.app import add_page, warm_up
from stream.reports.fleet.roster import Roster
from stream.reports.wording import date
from stream.simulation.demo import demo_catalog
from stream.storage.folder import state_file

SAMPLE = 12


def addresses(path: Path) -> dict[str, list[str]]:
    """A seeded sample of each kind of page."""
    chance = random.Random(1)

    def some(items: list[str]) -> list[str]:
        return chance.sample(items, min(SAMPLE, len(items)))

    with open_archive(path) as archive:
        alerts = {
            kind: archive.newest_messages(Listing(archive, Selection(FilterSettings(types=(kind,)))).history(10_000))
            for kind in ("object", "pair", "rate")
        }
        numbers = [str(about.norad_id) for about in archive.objects()]
        tracked = [str(number) for number in archive.latest_sets()["norad_id"].tolist()]
        busiest = archive.query(
            "SELECT norad_id FROM archive_events WHERE norad_id GROUP BY 1 ORDER BY count(*) DESC LIMIT 3"
        )
        first_day = date(archive.first_known_us or 0)
        owners = Counter(about.owner for about in archive.objects() if about.owner)
        groups = [urlencode({"group": group.subject}) for group in Roster(archive).groups()]
        events = Listing(archive, Selection(FilterSettings(severity="info"))).count()
    print(f"{len(numbers):,} objects, {events:,} events, {path.stat().st_size / 1e6:,.0f} MB\n")
    event_paths = {kind: some([f"/events/{each['data']['event_id']}" for each in alerts[kind]]) for kind in alerts}
    pairs = some([f"/pairs/{each['subject']}" for each in alerts["pair"]])
    lists = ["", "?severity=info", "?severity=info&type=pair&page=20"]
    lists += [f"?severity=info&owner={owner}" for owner, _ in owners.most_common(1) + owners.most_common()[-1:]]
    return {
        "Open alerts": [f"/{query}" for query in lists],
        "History": [f"/events{query}" for query in lists],
        "Search": [f"/search?q={text}" for text in ("s", "cosmos", "2024-0", "cosmso+2589", "no+such+name")],
        **{f"{kind.capitalize()} event": paths for kind, paths in event_paths.items()},
        "Object": [f"/objects/{number}" for number in some(numbers) + [number for (number,) in busiest]],
        "Belt": ["/belt", "/belt?west=60&east=120", "/api/belt"],
        "Near": [f"/near/{number}" for number in some(tracked)],
        "Brief": ["/brief", "/api/brief"],
        "Brief of the whole record": [f"/brief?since={first_day}"],
        "Pair": pairs,
        "Pair, 365 days": [f"{pair}?days=365" for pair in pairs],
        "Rates": ["/rates", *(f"/rates?{group}" for group in some(groups))],
        "Report of a pair event": [f"{event}/report.html" for event in event_paths["pair"]],
    }


def timed_ms(url: str, address: str) -> tuple[float, float]:
    """Wall and processor time."""
    start = time.perf_counter(), time.process_time()
    with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", address)
        reply = connection.getresponse()
        reply.read()
    assert reply.status < 400, (address, reply.status)
    return 1000 * (time.perf_counter() - start[0]), 1000 * (time.process_time() - start[1])


def measure(path: Path) -> None:
    pages = addresses(path)
    warm_up()  # as `view` does before it serves
    with serve_in_thread(Metrics("view"), "127.0.0.1", 0, lambda app: add_page(app, path, Settings())) as server:
        print("| Page | Requests | Median ms | Slowest ms | Median processor ms | Slowest processor ms |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        for name, some in pages.items():
            if some:
                clocks = zip(*(timed_ms(server.url, address) for address in some), strict=True)
                cells = [f"{figure(times):.0f}" for times in clocks for figure in (statistics.median, max)]
                print(f"| {name} | {len(some)} | {' | '.join(cells)} |")

    number, event_id = (pages[name][0].rpartition("/")[2] for name in ("Near", "Pair event"))
    print("\n| Command | Seconds | Processor seconds |\n| --- | ---: | ---: |")
    with tempfile.TemporaryDirectory() as out:
        reports = [["report", *subject, "--out", out] for subject in ([number], [event_id], [])]
        for command in (["belt"], ["near", number], ["brief"], *reports):
            cost = min(orbwatch_cost(*command, "--state", path.parent) for _ in range(3))
            print(f"| {' '.join(command).partition(' --')[0]} | {cost.wall_s:.2f} | {cost.cpu_s:.2f} |")


def main() -> None:
    gc.set_threshold(GC_EVERY_OBJECTS)  # as the command does
    if len(sys.argv) > 1:
        return measure(state_file(Path(sys.argv[1])))
    with tempfile.TemporaryDirectory() as folder:
        history = Path(folder, "demo.jsonl")
        history.write_bytes(b"".join(omm_json_lines(demo_catalog().sets)))
        orbwatch(["replay", str(history), "--state", folder], standalone_mode=False)
        return measure(state_file(Path(folder)))


if __name__ == "__main__":
    main()
