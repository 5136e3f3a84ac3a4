"""What pages when the feed or the clock goes wrong, on real sets and with the shipped timers. Takes 15 minutes.

Each case runs `orbwatch run` under a Prometheus and an Alertmanager of its own, on sets that are moved to end now.
"""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import click
import numpy as np

from benchmarks.state.crashes import ending_now
from benchmarks.support import data_option
from schemas.elsets import in_arrival_order
from schemas.readers.dates import parse_time_us
from schemas.times import US_PER_DAY
from stream.files.history import History
from tests.deploy.stack import store_history, watching
from tests.embedded.driving import free_port, service, write_sets

OBJECTS, LAST_DAY = 1_150, "2026-05-19"


def real_sets(data):
    """Those of the newest objects outside Starlink, among which warnings are most common."""
    with History([data / "catalog" / f"2026-0{month}.parquet" for month in (4, 5)]) as history:
        sets = np.concatenate([chunk[~np.char.startswith(chunk["name"], b"STARLINK")] for chunk in history.chunks()])
    sets = sets[sets["known_us"] < parse_time_us(LAST_DAY)]
    newest = sets[sets["known_us"] > sets["known_us"][-1] - 3 * US_PER_DAY]
    return ending_now(sets[np.isin(sets["norad_id"], np.unique(newest["norad_id"])[-OBJECTS:])])


def cases(sets):
    """For each: its history, the live sets that the state has taken since, and the files that come."""

    def split(sets, days_before_end):
        is_early = sets["known_us"] < sets["known_us"][-1] - days_before_end * US_PER_DAY
        return sets[is_early], sets[~is_early]

    history, rest = split(sets, 6)
    live, last = split(rest, 0.5)
    yield "nothing wrong", history, live, last
    yield "the monitor is killed", history, live, last
    for days in (12, 365):
        fast = live.copy()
        fast["known_us"][:5] += days * US_PER_DAY
        yield f"five sets under a clock {days} days fast", history, fast, last
    history, rest = split(sets, 15)
    yield "three objects update", history, *split(rest[np.isin(rest["norad_id"], rest["norad_id"][-3:])], 0.5)
    history, rest = split(split(sets, 8)[0], 6)
    rest["known_us"] += 8 * US_PER_DAY
    yield "a mirror eight days behind", history, *split(rest, 0.5)
    history, frozen = split(split(sets, 4)[0], 1)
    other_issue = frozen.copy()
    other_issue["mean_motion_rev_per_day"] += 1e-6
    yield "two frozen feeds", history, frozen, in_arrival_order(other_issue)


@click.command(help=__doc__)
@data_option
@click.option("--hurry", is_flag=True, help="Take seconds for the timers' minutes.")
def main(data, hurry):
    stop_after_s, then_watch_s = (25, 20) if hurry else (90, 630)
    with ExitStack() as running:
        root, sites = Path(running.enter_context(tempfile.TemporaryDirectory())), {}
        for name, history, live, last in cases(real_sets(data)):
            folder, port = Path(tempfile.mkdtemp(dir=root)), free_port()
            store_history(folder / "state", history, live=live)
            write_sets(folder / "in" / "last.jsonl", last)
            flags = ["--state", folder / "state", "--watch", folder / "in"]
            process, _ = running.enter_context(service(folder / "run.log", "run", *flags, port=port))
            sites[name] = process, running.enter_context(watching(folder, [port], is_hurried=hurry))
        click.echo("All cases are running.", err=True)
        time.sleep(stop_after_s)
        sites["the monitor is killed"][0].kill()
        time.sleep(then_watch_s)
        for name, (_, stack) in sites.items():
            alerts = {
                (a["fingerprint"], a["status"]): a["labels"] for body in stack.on_call.taken for a in body["alerts"]
            }
            orbit = [status for (_, status), labels in alerts.items() if "link" in labels]
            health = sorted(
                {f"{labels['alertname']} ({labels['severity']})" for labels in alerts.values() if "link" not in labels}
            )
            print(f"{name}: {orbit.count('firing')} warnings, {orbit.count('resolved')} resolved; {', '.join(health)}")


if __name__ == "__main__":
    main()
