"""The report's tables. The terminal, the CSV file and the HTML page all show these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from monitor.arrays import Floats
from monitor.catalog.records import ELEMENTS
from monitor.orbits.mean import REGIMES
from monitor.rates.counts import ANY, MANEUVER, MEASURES, SEEN_DAYS, TRIALS, UPKEEP
from monitor.rates.groups import MOST_PEERS_OF_A_CONSTELLATION
from stream.reports.fleet.contrast import Contrast, percent
from stream.reports.fleet.totals import (
    ALL_ANOMALOUS_SETS,
    ALL_DAYS,
    ALL_SETS,
    BASELINE,
    DELTA_V,
    ELEMENT_SETS,
    ORBIT,
    RECENT,
    Totals,
)

Cell = str | int | float | None
LEAST_CORRELATED_DAYS = 10
TEST_FIGURES = (
    *("Baseline anomalous", "Baseline total", "Recent anomalous", "Recent total", "Baseline %", "Recent %"),
    *("Ratio", "Ratio, 95% low", "Ratio, 95% high", "Chi-square", "p", "Effect size, phi"),
)
ELEMENT_NAMES = [element.replace("_", " ") for element in ELEMENTS]


@dataclass(frozen=True, slots=True)
class Table:
    """The first column names each row."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    is_ranked: bool = False  # the first rows matter most, so a summary may stop early


def contrast_of(sums: Floats, measure: int) -> Contrast:
    return Contrast.of(sums, measure, TRIALS[measure])


def tests(totals: Totals) -> Table:
    contrasts = {
        "Object-days, any anomaly": contrast_of(totals.whole, ANY),
        "Object-days, maneuver": contrast_of(totals.whole, MANEUVER),
        "Element sets, any anomaly": Contrast.of(totals.whole, ALL_ANOMALOUS_SETS, ALL_SETS),
    }
    if totals.peers[:, SEEN_DAYS].all():
        contrasts["Peers' days, any anomaly"] = contrast_of(totals.peers, ANY)
        contrasts["Peers' days, maneuver"] = contrast_of(totals.peers, MANEUVER)
    columns = [
        (*c, *c.percents, c.ratio, *c.ratio_interval, c.chi_square, c.p_value, c.phi) for c in contrasts.values()
    ]
    return Table(
        "Chi-square tests",
        "With Yates' correction. The paper counts element sets, whose number follows the feed; object-days do not. "
        f"Peers are the other objects at similar heights; a constellation counts as {MOST_PEERS_OF_A_CONSTELLATION} "
        "at most. An object's days are not independent, so p-values and the ratio's 95% interval claim too much: go "
        "by the ratio, and by the peers'.",
        ("Figure", *contrasts),
        list(zip(TEST_FIGURES, *columns, strict=True)),
    )


def by_month(totals: Totals) -> Table:
    months = {month: sums.sum(axis=0) for month, sums in sorted(totals.monthly.items())}
    return Table(
        "Anomalies by month",
        "From the first day of either period to the last.",
        ("Month", "Object-days", "Anomalous days", "% of days", "Maneuvers", "Sets", "Anomalous sets", "% of sets"),
        [
            (
                *(
                    month,
                    int(sums[SEEN_DAYS]),
                    int(sums[ANY]),
                    percent(sums[ANY], sums[SEEN_DAYS]),
                    int(sums[MANEUVER]),
                ),
                *(
                    int(sums[ALL_SETS]),
                    int(sums[ALL_ANOMALOUS_SETS]),
                    percent(sums[ALL_ANOMALOUS_SETS], sums[ALL_SETS]),
                ),
            )
            for month, sums in months.items()
        ],
    )


def by_month_and_mission(totals: Totals) -> Table:
    months, names = sorted(totals.monthly), totals.roster.missions[0]
    return Table(
        "Anomalous days by mission class and month",
        "",
        ("Mission class", *months),
        [(names[code], *(int(totals.monthly[m][code, ANY]) for m in months)) for code in totals.busiest_missions()],
    )


def _split(title: str, kind: str, parts: Iterable[tuple[str, Contrast, Contrast]]) -> Table:
    return Table(
        title,
        "The ratio and its test are of object-days.",
        (
            *(kind, "Baseline anomalous days", "Recent anomalous days", "Baseline % of days", "Recent % of days"),
            *("Ratio", "Chi-square", "p", "Baseline % of sets", "Recent % of sets"),
        ),
        [
            (
                name,
                days.baseline_hits,
                days.recent_hits,
                *days.percents,
                days.ratio,
                days.chi_square,
                days.p_value,
                *sets.percents,
            )
            for name, days, sets in parts
        ],
        is_ranked=True,
    )


def by_mission(totals: Totals) -> Table:
    classes = ((totals.roster.missions[0][code], totals.by_mission[:, code]) for code in totals.busiest_missions())
    parts = ((name, contrast_of(sums, ANY), Contrast.of(sums, ALL_ANOMALOUS_SETS, ALL_SETS)) for name, sums in classes)
    return _split("Anomalies by mission class", "Mission class", parts)


def by_element(totals: Totals) -> Table:
    parts = (
        (name, contrast_of(totals.whole, element), Contrast.of(totals.whole, ELEMENT_SETS + element, ALL_SETS))
        for element, name in enumerate(ELEMENT_NAMES)
    )
    return _split("Anomalies by element", "Element", parts)


def by_activity(totals: Totals) -> Table:
    contrasts = {MEASURES[measure]: contrast_of(totals.whole, measure) for measure in range(UPKEEP, len(MEASURES))}
    return Table(
        "Activities",
        "Days with an upkeep burn, and days on which each other activity was under way.",
        ("Activity", "Baseline days", "Recent days", "Baseline % of days", "Recent % of days", "Ratio"),
        [
            (name.replace("_", " "), days.baseline_hits, days.recent_hits, *days.percents, days.ratio)
            for name, days in contrasts.items()
            if days.baseline_hits or days.recent_hits
        ],
    )


def orbit_changes(totals: Totals) -> Table:
    names, codes = totals.roster.missions
    in_both = totals.by_object[..., ALL_DAYS].all(axis=0) & (totals.roster.norad_ids != 0)
    sums = totals.by_object[:, in_both]
    means = sums[..., ORBIT:ELEMENT_SETS] / sums[..., [ALL_DAYS]]
    classes = [(names[code], codes[in_both] == code) for code in totals.busiest_missions()]
    rows = []
    for name, members in [("all", np.ones(in_both.sum(), bool)), *classes] if len(classes) > 1 else classes:
        if members.any():
            before, after = means[:, members].mean(axis=1)
            changes = ((float(new - old), percent(new - old, old)) for old, new in zip(before, after, strict=True))
            rows.append((name, int(members.sum()), *(cell for change in changes for cell in change)))
    return Table(
        "Change in the mean orbit",
        "Recent less baseline, over the objects seen in both. The node, perigee and mean anomaly go round and round, "
        "so they have no mean: see the set-to-set differences.",
        (
            *("Mission class", "Objects", "Altitude km", "Altitude %"),
            *("Eccentricity", "Eccentricity %", "Inclination deg", "Inclination %"),
        ),
        rows,
        is_ranked=True,
    )


def differences(totals: Totals) -> Table:
    def sizes(period: int, element: int) -> list[Cell]:
        size_km = np.abs(flagged_residuals_km(totals, period, element))
        return [len(size_km), *(np.percentile(size_km, [50, 90]).tolist() if len(size_km) else [None, None])]

    return Table(
        "Set-to-set differences",
        "How far each day's most anomalous set lay from the forecast of the sets before it, on days that were "
        "anomalous in the element.",
        (
            "Element",
            *(f"{p} {what}" for p in ("Baseline", "Recent") for what in ("days", "median km", "90th percentile km")),
        ),
        [(name, *sizes(BASELINE, element), *sizes(RECENT, element)) for element, name in enumerate(ELEMENT_NAMES)],
    )


def flagged_residuals_km(totals: Totals, period: int, element: int) -> Floats:
    days = totals.anomalies[period]
    return days["residual_km"][:, element][days["element_sets"][:, element] > 0]


def correlation_matrices(totals: Totals) -> dict[str, tuple[int, Floats]]:
    """For each regime, a count of days and Spearman's coefficients: a few huge burns would decide Pearson's."""
    days = totals.anomalies[RECENT]
    matrices: dict[str, tuple[int, Floats]] = {}
    for code, regime in enumerate(REGIMES):
        residuals_km = days["residual_km"][days["regime"] == code]
        if len(residuals_km) >= LEAST_CORRELATED_DAYS:
            with np.errstate(invalid="ignore", divide="ignore"):  # NaN for an element that never varied
                matrices[regime] = len(residuals_km), np.corrcoef([_ranks(column) for column in residuals_km.T])
    return matrices


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank. SciPy has this, but takes a second to import."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[places]


def correlations(matrices: dict[str, tuple[int, Floats]]) -> Table:
    def strongest(pair: tuple[int, int]) -> float:
        return max(np.nan_to_num(abs(matrix[pair])) for _, matrix in matrices.values())

    return Table(
        "Correlations by regime",
        "Spearman's, between the set-to-set differences of two elements, over the recent days with an anomalous set.",
        ("Elements", *matrices),
        [
            (
                f"{ELEMENT_NAMES[pair[0]]} and {ELEMENT_NAMES[pair[1]]}",
                *(
                    None if np.isnan(matrix[pair]) else round(float(matrix[pair]), 2) + 0
                    for _, matrix in matrices.values()
                ),
            )
            for pair in sorted(combinations(range(len(ELEMENTS)), 2) if matrices else (), key=strongest, reverse=True)
        ],
        is_ranked=True,
    )


def contributors(totals: Totals) -> Table:
    before, after = totals.by_object
    # An object with no baseline of its own is held to the group's.
    group_rate = totals.whole[BASELINE, ANY] / max(totals.whole[BASELINE, SEEN_DAYS], 1)
    rates = np.where(before[:, SEEN_DAYS] > 0, before[:, ANY] / np.maximum(before[:, SEEN_DAYS], 1), group_rate)
    expected = rates * after[:, SEEN_DAYS]
    places = np.flatnonzero(after[:, ANY] > expected)
    return Table(
        "Objects that contribute most",
        "By recent anomalous days beyond what the object's own baseline predicts.",
        ("Object", "Owner", "Mission class", "Recent days", "Anomalous", "Expected", "Maneuvers", "Delta-v m/s"),
        [
            (
                *(f"{about.name or 'unnamed'} ({about.norad_id})", about.owner, about.mission),
                *(int(sums[SEEN_DAYS]), int(sums[ANY]), round(float(expected[place]), 1)),
                *(int(sums[MANEUVER]), round(float(sums[DELTA_V]), 2)),
            )
            for place in places[np.argsort((expected - after[:, ANY])[places], kind="stable")]
            for about, sums in [(totals.roster.objects[place], after[place])]
        ],
        is_ranked=True,
    )
