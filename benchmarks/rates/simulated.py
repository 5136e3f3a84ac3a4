"""Whether rate warnings come when a simulated group changes, and only then. `real` uses the real catalog."""

from dataclasses import replace
from typing import Any

import click
import numpy as np

from benchmarks.rates.scenarios import (
    RAMP_DAYS,
    Scenario,
    all_updates_tripled,
    burns_tripled,
    burns_tripled_slowly,
    first_warnings,
    own_updates_cut,
    own_updates_tripled,
    upkeep_stopped,
)
from stream.reports.wording import day_of

STEP = Scenario(burns_tripled, others=150)
RAMP = Scenario(burns_tripled_slowly, days_after=RAMP_DAYS, others=50)
QUIET = Scenario(days_after=25, others=150)
STOP = Scenario(upkeep_stopped, others=50)


def stopped(interval_days: int, **changes: Any) -> tuple[Scenario, int]:
    days = {"days_before": max(45, 7 + 4 * interval_days), "days_after": 3 * interval_days + 1}
    return replace(STOP, burn_interval_days=interval_days, **days, **changes), 3 * interval_days


# With the days in which a warning is due.
CHANGES = {
    **{f"tripled, from a burn every {days} days": (replace(STEP, burn_interval_days=days), 7) for days in (4, 14, 30)},
    "tripled, from every 14 days, GEO": (replace(STEP, height="high"), 7),
    "tripled, from every 14 days, no other objects": (replace(STEP, others=0), 7),
    "tripled, from every 14 days, 25 days of history": (replace(STEP, days_before=25), 7),
    "tripled over six months, from every 14 days": (RAMP, RAMP_DAYS),
    **{f"upkeep stopped, from every {days} days": stopped(days) for days in (4, 14, 30)},
    "upkeep stopped, from every 14 days, GEO": stopped(14, height="high"),
    "15 begin to descend": (Scenario(descending=15, days_after=21, others=50), 14),
    "a fleet of 3: tripled, from every 7 days": (replace(STEP, burn_interval_days=7, days_after=29, fleet_size=3), 28),
    **{f"a fleet of 3: upkeep stopped, from every {days} days": stopped(days, fleet_size=3) for days in (7, 14)},
    "a fleet of 3: all begin to descend": (Scenario(descending=3, days_after=21, others=50, fleet_size=3), 14),
}
NON_EVENTS = {
    "nothing, for six months": replace(RAMP, change=QUIET.change),
    "nothing, for six months, a fleet of 3": replace(RAMP, change=QUIET.change, fleet_size=3),
    "storm, density x 2 for 3 days": replace(QUIET, storm_factor=2),
    "storm, density x 6 for 3 days": replace(QUIET, storm_factor=6),
    "storm, density x 6, no other objects": replace(QUIET, storm_factor=6, others=0),
    "all update rates tripled": replace(QUIET, change=all_updates_tripled),
    "the group's update rate tripled": replace(QUIET, change=own_updates_tripled),
    "the group's update rate cut to a third": replace(QUIET, change=own_updates_cut),
}


def outcome(scenario: Scenario) -> tuple[float, int]:
    """Days from the onset to the warning that names the group, and the count of all other warnings."""
    warnings = first_warnings(scenario.rate_messages())
    delays = [day_of(w["time"]) - scenario.onset_day for w in warnings if w["subject"] == scenario.subject]
    delay = next((days for days in delays if days > 0), np.inf)
    return delay, len(warnings) - int(np.isfinite(delay))


@click.command(help=__doc__)
@click.option("--runs", default=10, show_default=True, help="Seeds for each scenario.")
@click.option("--first-seed", default=101, show_default=True)
def main(runs: int, first_seed: int) -> None:
    seeds = range(first_seed, first_seed + runs)
    print(f"{'A group of 50':<58}{'in time':>9}{'median days':>13}{'worst':>7}{'other warnings':>16}")
    for name, (scenario, due_days) in CHANGES.items():
        delays, others = np.transpose([outcome(replace(scenario, seed=seed)) for seed in seeds])
        in_time = f"{np.sum(delays <= due_days)}/{len(seeds)}"
        print(f"{name:<58}{in_time:>9}{np.median(delays):>13.0f}{delays.max():>7.0f}{others.sum():>16.0f}", flush=True)
    print(f"\n{'No change in behavior':<58}{f'warnings in {len(seeds)} runs':>22}")
    for name, scenario in NON_EVENTS.items():
        count = sum(len(first_warnings(replace(scenario, seed=seed).rate_messages())) for seed in seeds)
        print(f"{name:<58}{count:>22}", flush=True)


if __name__ == "__main__":
    main()
