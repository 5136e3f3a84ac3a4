"""An object's elements over time, with its burns and the Anchor AE's verdicts."""

import numpy as np
from matplotlib.axes import Axes

from monitor.arrays import Bools, Floats
from monitor.catalog.records import ECC_X, ECC_Y, ELEMENTS, INCLINATION, NODE, SMA
from monitor.orbits.mean import GEO_RADIUS_KM
from schemas.earth import EARTH_RADIUS_KM
from schemas.times import US_PER_DAY
from stream.reports.dossier import Dossier, Member
from stream.reports.plots import BLUE, GRID, MUTED, ORANGE, Key, Plot, reused_plot, time_axis
from stream.reports.wording import day_of, words

MAX_MARKERS = 250
SIDEREAL_DEG_AT_1970, SIDEREAL_DEG_PER_DAY = 100.2296, 360.98564736629


def object_plots(dossier: Dossier) -> list[Plot]:
    member = dossier.members[0]
    orbits = member.orbits
    if len(orbits) < 2:
        return []
    plots = [
        _element_plot(member, "Mean altitude", "km", orbits["sma_km"] - EARTH_RADIUS_KM, [SMA]),
        _element_plot(member, "Inclination", "degrees", np.degrees(orbits["inclination_rad"]), [INCLINATION]),
        _element_plot(member, "Eccentricity", "", orbits["eccentricity"], [ECC_X, ECC_Y]),
    ]
    if np.all(np.abs(orbits["sma_km"] - GEO_RADIUS_KM) < 1000):
        plots.insert(2, _element_plot(member, "Mean longitude", "degrees east", longitude_deg(member), []))
    else:
        plots.insert(
            2, _element_plot(member, "Node", "degrees, natural drift taken out", _node_turn_deg(member), [NODE])
        )
    if member.sets["scored"].any():
        plots.append(_verdict_plot(member))
    return plots


def shade_burns(axes: Axes, member: Member, color: str) -> None:
    """Each burn's bracket, with an edge so that a short one still shows."""
    brackets = [(day_of(burn["start_time"]), day_of(burn["end_time"])) for burn in member.burns]
    if brackets:
        limits = axes.get_xlim(), axes.get_ylim()
        spans = [(start, end - start) for start, end in brackets]
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), color=color, alpha=0.16, zorder=0.5)
        axes.set(xlim=limits[0], ylim=limits[1])


def _element_plot(member: Member, title: str, unit: str, values: Floats, elements: list[int]) -> Plot:
    days = member.orbits["epoch_day"]
    axes = reused_plot(title)
    axes.plot(days, values, color=BLUE, marker="o" if len(days) <= MAX_MARKERS else "", markersize=2, linewidth=1)
    flagged = np.isin(days, member.sets["epoch_us"][_anomalous(member, elements)] / US_PER_DAY)
    axes.plot(days[flagged], values[flagged], "o", color=ORANGE, markersize=4)
    axes.locator_params(axis="y", nbins=5)
    shade_burns(axes, member, BLUE)
    time_axis(axes)
    keys = [Key("anomalous set", ORANGE, "dot")] * bool(flagged.any()) + [Key("burn", BLUE, "band")] * bool(
        member.burns
    )
    return Plot.of(axes, title, unit, keys)


def _verdict_plot(member: Member) -> Plot:
    days = member.sets["epoch_us"] / US_PER_DAY
    axes = reused_plot("verdicts", left_share=0.26)
    scored_days = days[member.sets["scored"]]
    axes.hlines(range(len(ELEMENTS)), scored_days[0], scored_days[-1], color=GRID, linewidth=5)
    for row in range(len(ELEMENTS)):
        flagged = _anomalous(member, [row])
        axes.plot(days[flagged], np.full(flagged.sum(), row), "o", color=ORANGE, markersize=4)
    axes.set_yticks(range(len(ELEMENTS)), [words(element) for element in ELEMENTS], color=MUTED)
    axes.set_ylim(len(ELEMENTS) - 0.5, -0.5)
    axes.update_datalim([(days[0], 0)])
    axes.grid(axis="y", visible=False)
    time_axis(axes)
    note = f"in {np.count_nonzero(member.sets['anomalous'])} of {len(scored_days)} sets"
    return Plot.of(
        axes, "Anomalous elements", note, [Key("unusual for this object, says its Anchor AE", ORANGE, "dot")]
    )


def _anomalous(member: Member, elements: list[int]) -> Bools:
    return member.sets["anomalous"] & sum(1 << element for element in elements) != 0


def _node_turn_deg(member: Member) -> Floats:
    orbits = member.orbits
    drift_rad = (orbits["raan_rad_per_day"][1:] + orbits["raan_rad_per_day"][:-1]) / 2 * np.diff(orbits["epoch_day"])
    turns_deg = (np.degrees(np.diff(orbits["raan_rad"]) - drift_rad) + 180) % 360 - 180
    # SGP4's rate is a little off for each object, and that would hide a small turn.
    gaps_days = np.diff(orbits["epoch_day"])
    return np.append(0, np.cumsum(turns_deg - gaps_days * np.median(turns_deg / gaps_days)))


def longitude_deg(member: Member) -> Floats:
    orbits = member.orbits
    inertial_deg = np.degrees(orbits["raan_rad"] + orbits["arg_perigee_rad"] + orbits["mean_anomaly_rad"])
    east_deg = inertial_deg - SIDEREAL_DEG_AT_1970 - SIDEREAL_DEG_PER_DAY * orbits["epoch_day"]
    # Unwrapped backward, so that the newest value lies between -180 and 180.
    return np.unwrap((east_deg[::-1] + 180) % 360 - 180, period=360)[::-1]
