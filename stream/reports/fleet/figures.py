"""The fleet report's plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from monitor.arrays import Floats
from monitor.rates.counts import ANY, MANEUVER, TRIALS, share
from stream.reports.fleet.findings import ELEMENT_NAMES, Table, flagged_residuals_km
from stream.reports.fleet.totals import ALL_ANOMALOUS_SETS, ALL_SETS, BASELINE, COLUMNS, RECENT, Totals
from stream.reports.group_rates import weekly
from stream.reports.plots import BLUE, GREEN, INK, MUTED, ORANGE, PURPLE, RED, TEAL, Key, Plot, new_plot, time_axis

PERIOD_KEYS = (Key("Baseline", MUTED, "dot"), Key("Recent", BLUE, "dot"))
MISSION_COLORS = (BLUE, ORANGE, GREEN, PURPLE, TEAL)
MOST_BARS, LONGEST_LABEL, MOST_MONTH_LABELS = 8, 26, 6
SHORT_ELEMENT_NAMES = ("sma", "ecc x", "ecc y", "incl", "node", "along")


def daily_rates(totals: Totals) -> Plot:
    days = np.arange(min(totals.daily), max(totals.daily) + 1)
    sums = weekly(np.array([totals.daily.get(day, np.zeros(COLUMNS)) for day in days.tolist()]))
    lines = {
        Key("Any anomaly", BLUE): (ANY, TRIALS[ANY]),
        Key("Maneuver", ORANGE): (MANEUVER, TRIALS[MANEUVER]),
        Key("Element sets", GREEN): (ALL_ANOMALOUS_SETS, ALL_SETS),
    }
    axes = new_plot()
    for key, (hits, trials) in lines.items():
        axes.plot(days + 1, 100 * share(sums[:, hits], sums[:, trials], np.nan), color=key.color)
    bands = Key("Baseline", MUTED, "band"), Key("Recent", RED, "band")
    for span, key in zip(totals.periods, bands, strict=True):
        axes.axvspan(span.first, span.last + 1, color=key.color, alpha=0.08, linewidth=0)
    axes.set_ylim(bottom=0)
    axes.set_ylabel("% anomalous")
    time_axis(axes)
    return Plot.of(axes, "Anomaly rate", "Share of object-days, or of sets, over the trailing week", [*lines, *bands])


def monthly_anomalies(totals: Totals) -> Plot:
    months, codes = sorted(totals.monthly), totals.busiest_missions()
    counts = np.array([totals.monthly[month][:, ANY] for month in months])
    names = totals.roster.missions[0]
    stacks = {
        Key(names[code], color, "dot"): counts[:, code] for code, color in zip(codes, MISSION_COLORS, strict=False)
    }
    if rest := codes[len(MISSION_COLORS) :]:
        stacks[Key("all others", MUTED, "dot")] = counts[:, rest].sum(axis=1)
    axes, bottom = new_plot(), np.zeros(len(months))
    for key, heights in stacks.items():
        axes.bar(range(len(months)), heights, 0.6, bottom, color=key.color)
        bottom = bottom + heights
    step = -(-len(months) // MOST_MONTH_LABELS)
    axes.set_xticks(range(0, len(months), step), months[::step])
    axes.set_ylim(0, max(1.05 * bottom.max(), 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_ylabel("anomalous object-days")
    axes.grid(axis="x", visible=False)
    return Plot.of(axes, "Anomalies by month", "The first and last may be partial", list(stacks))


def rate_bars(table: Table) -> Plot:
    rows, first_column = table.rows[:MOST_BARS], table.header.index("Baseline % of days")
    axes = new_plot(2.6, fit_labels=True)
    for period, key in enumerate(PERIOD_KEYS):
        percents = [row[first_column + period] or 0 for row in rows]
        axes.barh(np.arange(len(rows)) + 0.36 * period - 0.18, percents, 0.36, color=key.color)
    axes.set_yticks(range(len(rows)), [_shortened(str(row[0])) for row in rows])
    axes.set_ylim(max(len(rows), 3) - 0.5, -0.5)
    axes.set_xlim(left=0)
    axes.set_xlabel("% of object-days")
    axes.grid(axis="y", visible=False)
    return Plot.of(axes, table.title, "Share of object-days that were anomalous", PERIOD_KEYS)


def difference_ranges(totals: Totals) -> Plot:
    axes = new_plot(2.6, fit_labels=True)
    for period, key in zip((BASELINE, RECENT), PERIOD_KEYS, strict=True):
        for element in range(len(ELEMENT_NAMES)):
            size_km = np.abs(flagged_residuals_km(totals, period, element))
            if size_km.any():
                low, q1, median, q3, high = np.percentile(size_km[size_km > 0], [5, 25, 50, 75, 95])
                level = element + 0.36 * period - 0.18
                axes.hlines([level, level], [low, q1], [high, q3], color=key.color, linewidth=[1, 5])
                axes.plot(median, level, "|", color=INK, markersize=8)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda km, _: f"{km:,g}"))
    axes.minorticks_off()
    axes.set_yticks(range(len(ELEMENT_NAMES)), ELEMENT_NAMES)
    axes.set_ylim(len(ELEMENT_NAMES) - 0.5, -0.5)
    axes.set_xlabel("km")
    axes.grid(axis="y", visible=False)
    return Plot.of(axes, "Size of the anomalies", "Median, quartiles, and 5th to 95th percentile", PERIOD_KEYS)


def correlation_maps(matrices: dict[str, tuple[int, Floats]]) -> Sequence[Plot]:
    plots = []
    for regime, (count, matrix) in matrices.items():
        axes = new_plot(2.3)
        shown = np.where(np.tri(len(matrix), k=-1, dtype=bool), matrix, np.nan)[1:, :-1]
        for row, column in np.argwhere(np.isfinite(shown)):
            value = shown[row, column]
            tint = {"color": BLUE if value > 0 else RED, "alpha": 0.6 * abs(value), "linewidth": 0}
            axes.add_patch(Rectangle((column + 0.02, row + 0.02), 0.96, 0.96, **tint))
            axes.text(column + 0.5, row + 0.5, f"{value:z.2f}", ha="center", va="center", color=INK)
        axes.set_xticks(np.arange(len(shown)) + 0.5, SHORT_ELEMENT_NAMES[:-1])
        axes.set_yticks(np.arange(len(shown)) + 0.5, SHORT_ELEMENT_NAMES[1:])
        axes.set(xlim=(0, len(shown)), ylim=(len(shown), 0))
        axes.grid(visible=False)
        plots.append(Plot.of(axes, f"Correlations in {regime}", f"Over {count:,} recent object-days"))
    return plots


def _shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else label[: LONGEST_LABEL - 1] + "…"
