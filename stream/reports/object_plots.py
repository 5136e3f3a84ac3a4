"""An object's elements over time, with its burns and the Anchor AE's verdicts."""

import numpy as np
from matplotlib.axes import Axes

from monitor.arrays import Bools, Floats
from monitor.catalog.records import ECC_X, ECC_Y, ELEMENTS, INCLINATION, NODE, SMA
from schemas.earth import EARTH_RADIUS_KM
from schemas.times import US_PER_DAY
from stream.reports.answers.slots import is_geosynchronous, longitudes_deg, wrapped_deg
from stream.reports.dossier import Dossier, Member
from stream.reports.plots import (
    BLUE,
    GRID,
    LONGEST_LINE_DAYS,
    MUTED,
    ORANGE,
    Key,
    Plot,
    plot_sets,
    reused_plot,
    time_axis,
)
from stream.reports.wording import day_of, words


def object_plots(dossier: Dossier) -> list[Plot]:
    member = dossier.members[0]
    orbits = member.orbits
    if len(orbits) < 2:
        return []
    plots = [
        _element_plot(dossier, "Mean altitude", "km", orbits["sma_km"] - EARTH_RADIUS_KM, [SMA]),
        _element_plot(dossier, "Inclination", "degrees", np.degrees(orbits["inclination_rad"]), [INCLINATION]),
        _element_plot(dossier, "Eccentricity", "", orbits["eccentricity"], [ECC_X, ECC_Y]),
    ]
    if is_geosynchronous(member.sets[-1:])[0]:
        plots.insert(0, _element_plot(dossier, "Mean longitude", "degrees east", _longitude_deg(member), []))
    else:
        turn_deg = _node_turn_deg(member)
        plots.insert(2, _element_plot(dossier, "Node", "degrees, natural drift taken out", turn_deg, [NODE]))
    if member.sets["scored"].any():
        plots.append(_verdict_plot(dossier))
    return plots


def shade_burns(axes: Axes, member: Member, color: str) -> None:
    """Each burn's bracket, with an edge so that a short one still shows."""
    brackets = [(day_of(burn["start_time"]), day_of(burn["end_time"])) for burn in member.burns]
    if brackets:
        limits = axes.get_xlim(), axes.get_ylim()
        spans = [(start, end - start) for start, end in brackets]
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=color, alpha=0.16, zorder=0.5)
        axes.set(xlim=limits[0], ylim=limits[1])


def _element_plot(dossier: Dossier, title: str, unit: str, values: Floats, elements: list[int]) -> Plot:
    member = dossier.members[0]
    days = member.orbits["epoch_day"]
    axes = reused_plot(title)
    plot_sets(axes, days, values, BLUE)
    flagged = np.isin(days, member.sets["epoch_us"][_anomalous(member, elements)] / US_PER_DAY)
    axes.plot(days[flagged], values[flagged], "o", color=ORANGE, markersize=3)
    axes.locator_params(axis="y", nbins=5)
    shade_burns(axes, member, BLUE)
    _span_axis(axes, dossier)
    keys = [Key("anomalous set", ORANGE, "dot")] * bool(flagged.any()) + [Key("burn", BLUE, "band")] * bool(
        member.burns
    )
    return Plot.of(axes, title, unit, keys)


def _verdict_plot(dossier: Dossier) -> Plot:
    member = dossier.members[0]
    days = member.sets["epoch_us"] / US_PER_DAY
    axes = reused_plot("verdicts", left_share=0.26)
    scored_days = days[member.sets["scored"]]
    runs = np.split(scored_days, np.flatnonzero(np.diff(scored_days) > LONGEST_LINE_DAYS) + 1)
    lines = [(row, run[0], run[-1]) for row in range(len(ELEMENTS)) for run in runs]
    axes.hlines(*np.transpose(lines), color=GRID, linewidth=5)
    for row in range(len(ELEMENTS)):
        flagged = _anomalous(member, [row])
        axes.plot(days[flagged], np.full(flagged.sum(), row), "o", color=ORANGE, markersize=4)
    axes.set_yticks(range(len(ELEMENTS)), [words(element) for element in ELEMENTS], color=MUTED)
    axes.set_ylim(len(ELEMENTS) - 0.5, -0.5)
    axes.grid(axis="y", visible=False)
    _span_axis(axes, dossier)
    note = f"in {np.count_nonzero(member.sets['anomalous'])} of {len(scored_days)} sets"
    return Plot.of(
        axes, "Anomalous elements", note, [Key("unusual for this object, says its Anchor AE", ORANGE, "dot")]
    )


def _span_axis(axes: Axes, dossier: Dossier) -> None:
    days = dossier.members[0].orbits["epoch_day"]
    first_day, last_day = min(days[0], dossier.first_day), max(days[-1], dossier.last_day)
    margin_days = (last_day - first_day) / 50
    axes.set_xlim(first_day - margin_days, last_day + margin_days)
    time_axis(axes)


def _anomalous(member: Member, elements: list[int]) -> Bools:
    return member.sets["anomalous"] & sum(1 << element for element in elements) != 0


def _node_turn_deg(member: Member) -> Floats:
    orbits = member.orbits
    drift_rad = (orbits["raan_rad_per_day"][1:] + orbits["raan_rad_per_day"][:-1]) / 2 * np.diff(orbits["epoch_day"])
    turns_deg = wrapped_deg(np.degrees(np.diff(orbits["raan_rad"]) - drift_rad))
    # SGP4's rate is a little off for each object, and that would hide a small turn.
    gaps_days = np.diff(orbits["epoch_day"])
    return np.append(0, np.cumsum(turns_deg - gaps_days * np.median(turns_deg / gaps_days)))


def _longitude_deg(member: Member) -> Floats:
    """Unwrapped backward, so that the newest value lies between -180 and 180. Blank while it was in another orbit."""
    is_in_belt = is_geosynchronous(member.sets)
    east_deg = np.full(len(member.sets), np.nan)
    east_deg[is_in_belt] = np.unwrap(longitudes_deg(member.sets[is_in_belt])[::-1], period=360)[::-1]
    return east_deg
