"""What each object rule gains and costs on the test catalog.

One replay with no excuse and every optional ground finds the objects that could ever warn. The rest take only those.
"""

from pathlib import Path

import click
import numpy as np

from benchmarks.scoring import replayed, score
from benchmarks.support import data_option
from monitor.rules.objects import EXCUSES, GROUNDS
from stream.files.history import History
from stream.files.reading import load_satcat

OPTIONAL = {"large_burn": {"large_burn_m_per_s": 5}, "first_burn": {"first_burn_after_days": 90}}
NO_PAIRS = {"use_pairwatch": False, "top_k": 1}


@click.command(help=__doc__)
@data_option
def main(data: Path) -> None:
    satcat = load_satcat(data / "satcat/satcat.csv")
    loudest = {"disabled_rules": [*EXCUSES]} | {name: value for one in OPTIONAL.values() for name, value in one.items()}
    with History([data / "catalog"]) as history:
        messages = replayed(history.chunks(), satcat, objects=loudest, pairs=NO_PAIRS)
        loud = {int(m["subject"]) for m in messages if "object" in m["type"] and m["data"]["severity"] != "info"}
        chunks = [sets[np.isin(sets["norad_id"], [*loud])] for sets in history.chunks()]

    def print_row(name: str, **settings: object) -> None:
        messages = replayed(chunks, satcat, objects=settings, pairs=NO_PAIRS)
        result = score(messages, data, "catalog", "catalog-cases.csv")
        names = ("warning_passed", "precision", "other_warnings_per_day", "quiet_passed")
        click.echo(f"| {name} | " + " | ".join(str(result[f"object_{name}"]) for name in names) + " |")

    click.echo("| Rules | Cases warned of | Precision | Other warnings a day | Quiet cases kept quiet |")
    print_row("default")
    for rule in (*GROUNDS, *EXCUSES):
        if rule in OPTIONAL:
            print_row(f"with `{rule}`", **OPTIONAL[rule])
        else:
            print_row(f"without `{rule}`", disabled_rules=[rule])


if __name__ == "__main__":
    main()
