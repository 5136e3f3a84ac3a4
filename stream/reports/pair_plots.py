"""How a pair came together: range, relative track, who moved, and what PairWatch made of it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from monitor.arrays import Floats
from schemas.earth import EARTH_RADIUS_KM
from stream.reports.dossier import Dossier
from stream.reports.geometry import RelativeMotion
from stream.reports.object_plots import shade_burns
from stream.reports.plots import BLUE, GREEN, INK, MUTED, ORANGE, PURPLE, Key, Plot, plot_sets, reused_plot, time_axis
from stream.reports.wording import day_of, minute_of_day, number

BINS = 240
FLOOR = 0.01  # of a log axis: element sets resolve nothing smaller, in km or in m/s
TRACK_KM, FARTHEST_TRACK_KM = 30, 15_000
MEMBER_COLORS = (PURPLE, GREEN)


def pair_plots(dossier: Dossier) -> list[Plot]:
    motion = dossier.motion
    if motion is None:
        return []
    plots = [
        _range_plot(dossier, motion),
        _track_plot(dossier, motion),
        _altitude_plot(dossier, motion),
        _plane_plot(dossier, motion),
        _speed_plot(dossier, motion),
        _score_plot(dossier, motion),
    ]
    return [plot for plot in plots if plot]


def _range_plot(dossier: Dossier, motion: RelativeMotion) -> Plot:
    axes = _envelope("range", dossier, motion.days, *np.maximum((motion.least_range_km, motion.range_km), FLOOR))
    keys = [
        Key("least", BLUE),
        Key("up to the greatest", BLUE, "band"),
        Key("forecast if neither burns", ORANGE, "line"),
    ]
    latest = dossier.timeline[-1]["data"] if dossier.timeline else {}
    forecast = latest.get("closest_forecast")
    if (
        forecast
        and latest["state"] in ("opened", "updated")
        and dossier.last_day <= day_of(forecast["time"]) <= motion.days[-1]
    ):
        low, value, high = (max(forecast["range_km"][end], FLOOR) for end in ("low", "value", "high"))
        spread = [[value - low], [high - value]]
        axes.errorbar(
            day_of(forecast["time"]), value, spread, fmt="o", color=INK, capsize=3, linewidth=1, clip_on=False
        )
        keys.append(Key("the event's forecast, with its 90% interval", INK, "dot"))
    _log_axis(axes)
    keys += _shade_members_burns(axes, dossier)
    return Plot.of(axes, "Range", "km", keys)


def _speed_plot(dossier: Dossier, motion: RelativeMotion) -> Plot:
    speed_m_per_s = np.maximum(motion.speed_m_per_s, FLOOR)
    axes = _envelope("speed", dossier, motion.days, speed_m_per_s, speed_m_per_s)
    _log_axis(axes)
    return Plot.of(
        axes,
        "Relative speed",
        "m/s",
        [Key("least", BLUE), Key("up to the greatest", BLUE, "band"), Key("forecast", ORANGE)],
    )


def _plane_plot(dossier: Dossier, motion: RelativeMotion) -> Plot:
    axes = _envelope("plane", dossier, motion.days, motion.plane_angle_deg, motion.plane_angle_deg)
    axes.set_ylim(0, max(1.15 * axes.dataLim.y1, 0.01))
    axes.locator_params(axis="y", nbins=5)
    return Plot.of(axes, "Angle between the orbit planes", "degrees", [Key("so far", BLUE), Key("forecast", ORANGE)])


def _track_plot(dossier: Dossier, motion: RelativeMotion) -> Plot | None:
    """Over the days around the closest approach so far. Over the whole span that part would be a dot."""
    began_day = day_of(dossier.focus.latest["data"]["start_time"]) if dossier.focus else dossier.first_day
    closest = motion.closest(began_day, dossier.last_day) or motion.closest(dossier.first_day, dossier.last_day)
    if closest is None or closest.range_km > FARTHEST_TRACK_KM:
        return None
    lately = motion.closest(dossier.last_day - 0.5, dossier.last_day)
    is_still_close = lately is not None and lately.range_km <= 3 * closest.range_km
    period_days = 1 / dossier.members[1].orbits["mean_motion_rev_per_day"][-1]
    center = lately if lately and is_still_close else closest
    offset_days = motion.days - center.day
    # Stop where they are far apart, or that part would set the scale.
    far_days = offset_days[motion.least_range_km > max(TRACK_KM, 10 * center.range_km)]
    reach_days = max(1.0, 4 * period_days)
    before_days, after_days = (
        max(side.min(initial=reach_days), period_days) for side in (-far_days[far_days < 0], far_days[far_days > 0])
    )
    near = motion.where((offset_days > -before_days) & (offset_days < after_days))
    if not np.any(near.range_km > 10 * FLOOR):  # docked
        return None
    # No line across the jump to a new set, or from one side of the orbit to the other.
    sets_passed = sum(np.searchsorted(member.orbits["epoch_day"], near.days, "right") for member in dossier.members)
    jumps = (np.diff(sets_passed) != 0) | (np.abs(np.diff(near.along_track_km)) > np.pi * EARTH_RADIUS_KM)
    along_km = np.where(np.append(False, jumps), np.nan, near.along_track_km)

    axes = reused_plot("track")
    past, ahead = near.days <= dossier.last_day, near.days >= dossier.last_day
    axes.plot(along_km[ahead], near.radial_km[ahead], color=ORANGE, linewidth=0.7, alpha=0.8)
    axes.plot(along_km[past], near.radial_km[past], color=BLUE, linewidth=0.7)
    axes.plot(
        near.along_track_km[past][-1:],
        near.radial_km[past][-1:],
        "o",
        color=BLUE,
        markersize=6,
        markeredgecolor="white",
    )
    axes.plot(0, 0, "+", color=INK, markersize=10, markeredgewidth=1.6)
    axes.locator_params(nbins=5)
    axes.set_xlabel("km ahead along the orbit", labelpad=2)
    axes.set_ylabel("km above")
    mover, reference = dossier.members
    keys = [
        Key(reference.name, INK, "cross"),
        Key(f"{mover.name} at {minute_of_day(near.days[past][-1])}", BLUE, "dot"),
    ]
    keys += [Key("forecast", ORANGE)] * bool(ahead.sum() > 1)
    return Plot.of(
        axes,
        "Relative track",
        f"from {minute_of_day(near.days[0])}" + ", around the closest approach" * (not is_still_close),
        keys,
    )


def _altitude_plot(dossier: Dossier, motion: RelativeMotion) -> Plot:
    axes = reused_plot("altitudes")
    for member, color in zip(dossier.members, MEMBER_COLORS, strict=True):
        altitude_km = member.orbits["sma_km"] - EARTH_RADIUS_KM
        plot_sets(axes, member.orbits["epoch_day"], altitude_km, color)
    axes.locator_params(axis="y", nbins=5)
    _span_axis(axes, dossier, motion.days)
    keys = [Key(member.name, color) for member, color in zip(dossier.members, MEMBER_COLORS, strict=True)]
    return Plot.of(axes, "Mean altitude", "km, at each element set", keys + _shade_members_burns(axes, dossier))


def _score_plot(dossier: Dossier, motion: RelativeMotion) -> Plot | None:
    records = [(message["time"], message["data"]) for message in dossier.timeline]
    records += [(dossier.score["time"], dossier.score)] if dossier.score else []
    scores = [
        (day_of(time), each["pairwatch_score"]) for time, each in records if each.get("pairwatch_score") is not None
    ]
    scores = sorted(score for score in scores if dossier.first_day <= score[0] <= dossier.last_day + 1)
    if not scores:
        return None
    days, values = zip(*scores, strict=True)
    axes = reused_plot("score")
    plot_sets(axes, np.array(days), np.array(values), BLUE)
    axes.plot(days, values, "o", color=BLUE)
    axes.set_ylim(-0.04, 1.04)
    _span_axis(axes, dossier, motion.days)
    return Plot.of(axes, "PairWatch score", "how much the motion looks steered, from 0 to 1")


def _envelope(kind: str, dossier: Dossier, days: Floats, lows: Floats, highs: Floats) -> Axes:
    """A band for the swing within each revolution, which a line through every sample would blur."""
    axes = reused_plot(kind)
    bin_days = (days[-1] - days[0]) / BINS
    # Too many revolutions to draw one by one.
    period_days = 1 / dossier.members[1].orbits["mean_motion_rev_per_day"][-1]
    if bin_days < period_days and days[-1] - days[0] > 15 * period_days:
        bin_days = period_days
    for part, color in ((days <= dossier.last_day, BLUE), (days >= dossier.last_day, ORANGE)):
        if part.sum() > 1:
            part_days = days[part]
            bins = max(round((part_days[-1] - part_days[0]) / bin_days), 1)
            starts = np.unique(np.linspace(0, len(part_days), bins, endpoint=False).astype(int))
            bin_centers = np.linspace(part_days[0], part_days[-1], len(starts))
            low, high = np.fmin.reduceat(lows[part], starts), np.fmax.reduceat(highs[part], starts)
            axes.fill_between(bin_centers, low, high, color=color, alpha=0.25, linewidth=0)
            axes.plot(bin_centers, low, color=color)
    _span_axis(axes, dossier, days)
    return axes


def _span_axis(axes: Axes, dossier: Dossier, days: Floats) -> None:
    """The same for every plot, with a dotted line where the forecast begins."""
    axes.axvline(dossier.last_day, color=MUTED, linewidth=0.8, linestyle=":")
    axes.set_xlim(days[0], days[-1])
    time_axis(axes)


def _log_axis(axes: Axes) -> None:
    low, high = np.maximum(axes.dataLim.intervaly, FLOOR)
    if high < 8 * low:
        axes.set_ylim(0, 1.15 * high)
        axes.locator_params(axis="y", nbins=5)
        return
    axes.set_ylim(low / 1.4, high * 1.4)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if high < 1000 * low else (1,), numticks=12))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: number(value)))


def _shade_members_burns(axes: Axes, dossier: Dossier) -> list[Key]:
    keys = []
    for member, color in zip(dossier.members, MEMBER_COLORS, strict=True):
        shade_burns(axes, member, color)
        keys += [Key(f"{member.name} burned", color, "band")] * bool(member.burns)
    return keys
