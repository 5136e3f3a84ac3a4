"""How often the rate rules would fire on a history, if it were live: each time that a verdict gauge turns to 1."""

import click
import numpy as np

from monitor.engine import Monitor
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY, datetime_from_us
from stream.cli import options
from stream.files.history import History
from stream.files.reading import load_missions, load_satcat
from stream.metrics.registry import Metrics
from stream.weights import load_weights


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--satcat", type=options.FILE_TO_READ)
@click.option("--missions", type=options.FILE_TO_READ)
def main(files: tuple[str, ...], satcat: str | None, missions: str | None) -> None:
    monitor, metrics = Monitor(DetectionSettings(), load_weights()), Metrics("replay")
    monitor.describe(load_satcat(satcat) if satcat else None, load_missions(missions) if missions else None)
    firing: set[tuple[str, ...]] = set()
    firings = 0
    days: list[int] = []
    with History(files) as history:
        for chunk in history.chunks():
            for sets in np.split(chunk, np.flatnonzero(np.diff(chunk["known_us"] // US_PER_DAY)) + 1):
                monitor.process(sets, "replay")
                if (day := int(sets["known_us"][0]) // US_PER_DAY) in days[-1:]:
                    continue  # verdicts change only when a day ends
                days.append(day)
                metrics.show_state(monitor)
                (family,) = (one for one in metrics.registry.collect() if one.name == "orbwatch_rate_warning")
                before, firing = firing, {tuple(one.labels.values()) for one in family.samples if one.value}
                for dimension, group, *_ in sorted(firing - before):
                    firings += 1
                    click.echo(f"{datetime_from_us(day * US_PER_DAY):%Y-%m-%d}  {dimension}: {group}")
    weeks = (days[-1] - days[0] + 1) / 7
    click.echo(f"{firings} firings in {weeks:.1f} weeks: {firings / weeks:.2f} a week")


if __name__ == "__main__":
    main()
