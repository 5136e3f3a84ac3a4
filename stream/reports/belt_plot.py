"""The belt as the field draws it: longitude across and time down, so that a held slot is a vertical line."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from monitor.arrays import Floats
from monitor.orbits.belt import GRAVEYARD_ABOVE_KM
from schemas.messages.answers import BeltObject
from schemas.text import printable
from schemas.times import SECONDS_PER_DAY, US_PER_DAY
from stream.archive.period import Period
from stream.archive.reader import Archive
from stream.reports.answers.belt import LOOK_BACK_DAYS, Belt, courses_of
from stream.reports.answers.slots import Course, wrapped_deg
from stream.reports.plots import BLUE, MUTED, ORANGE, PURPLE, RED, Key, Plot, date_ticks

DEFAULT_DAYS, MOST_DAYS = 180, 1100
LONGEST_LINE_DAYS = 21  # some catalogs give the belt once a week
WIDTH_PIXELS = 1000
NAME_SHARE = 1 / 95  # of the width, for one upright name
MOST_NAME_LETTERS = 18
COLORS = {"drifting": ORANGE, "adrift": RED, "moved": BLUE, "disposed": PURPLE}
LABELS = {
    "drifting": "drifting",
    "adrift": "adrift",
    "moved": "moved and stopped",
    "disposed": "left for the graveyard",
}


def belt_plot(archive: Archive, belt: Belt, asked: Period, edges_deg: tuple[float, float], root: str) -> Plot | None:
    period = asked.up_to(belt.time_us, DEFAULT_DAYS)
    last_day = period.last_us / US_PER_DAY
    first_day = max(period.first_us / US_PER_DAY, last_day - MOST_DAYS, (archive.first_known_us or 0) / US_PER_DAY)
    courses = belt.courses
    if first_day < last_day - LOOK_BACK_DAYS:
        courses = courses_of(archive.belt_sets(round(first_day * US_PER_DAY), period.last_us))
    if not belt.objects or first_day >= last_day:
        return None

    axes = Figure((11, 6.4)).add_axes((0.055, 0.2, 0.93, 0.755))
    marked: dict[str, list[BeltObject]] = {sort: [] for sort in COLORS}
    holding = []
    for each in belt.objects:
        if sort := _sort_of(each, courses[each.norad_id], first_day):
            marked[sort].append(each)
        elif each.status == "holding":
            holding.append(each)
    axes.plot(*_lines((courses[each.norad_id] for each in holding), edges_deg), color=MUTED, linewidth=0.5, alpha=0.45)
    for sort, some in marked.items():
        axes.plot(*_lines((courses[each.norad_id] for each in some), edges_deg), color=COLORS[sort], linewidth=1.1)
    axes.set(xlim=edges_deg, ylim=(last_day, first_day))
    _name(axes, [(each, COLORS[sort]) for sort, some in marked.items() for each in some], holding, root)

    axes.xaxis.tick_top()
    axes.tick_params(top=False)
    axes.xaxis.set_major_locator(MaxNLocator(12, steps=[1, 2, 3, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda east_deg, _: _tick_label(east_deg)))
    date_ticks(axes.yaxis, with_offset=False)
    keys = [Key("holding", MUTED), *(Key(LABELS[sort], COLORS[sort]) for sort, some in marked.items() if some)]
    note = f"the last {last_day - first_day:.0f} days" if not asked.has_last else f"{last_day - first_day:.0f} days"
    return Plot.of(axes, "Longitude against time", f"{note}, the newest at the bottom", keys)


def _sort_of(each: BeltObject, course: Course, first_day: float) -> str | None:
    """Those that only circle, as all do in the graveyard, would hatch the whole picture."""
    if each.status == "graveyard":
        return (
            "disposed" if not each.since_or_earlier and each.since.timestamp() / SECONDS_PER_DAY > first_day else None
        )
    if each.status != "holding":
        return (
            each.status if abs(each.above_belt_km) < GRAVEYARD_ABOVE_KM or each.from_longitude_deg is not None else None
        )
    shown_deg = course.east_deg[course.days >= first_day]
    return "moved" if len(shown_deg) and np.ptp(shown_deg) > 2 * course.box_deg else None


def _lines(courses: Iterable[Course], edges_deg: tuple[float, float]) -> tuple[Floats, Floats]:
    """Many objects as one line with breaks, which draws far faster than a line each."""
    west_deg, pixel_deg = sum(edges_deg) / 2 - 180, (edges_deg[1] - edges_deg[0]) / WIDTH_PIXELS
    parts, pen_up = [np.empty((2, 0))], np.full((2, 1), np.nan)
    for course in courses:
        east_deg = (course.east_deg - west_deg) % 360 + west_deg
        is_break = (np.diff(course.days) > LONGEST_LINE_DAYS) | (np.abs(np.diff(east_deg)) > 180)
        points = np.array([east_deg, course.days])
        if is_break.any():
            points = np.insert(points, np.flatnonzero(is_break) + 1, np.nan, axis=1)
        elif np.ptp(east_deg) < pixel_deg:
            points = points[:, [0, -1]]
        parts += [points, pen_up]
    east_deg, days = np.concatenate(parts, axis=1)
    return east_deg, days


def _name(axes: Axes, movers: list[tuple[BeltObject, str]], holding: list[BeltObject], root: str) -> None:
    """Below the picture, where each line ends. In a narrow view there is room for those that hold, too."""
    west_deg, east_deg = axes.get_xlim()

    def in_view(objects: Iterable[tuple[BeltObject, str]]) -> list[tuple[float, BeltObject, str]]:
        placed = (
            ((each.longitude_deg - west_deg) % 360 / (east_deg - west_deg), each, color) for each, color in objects
        )
        return [row for row in placed if row[0] <= 1]

    room = int(1 / NAME_SHARE)
    named = in_view(movers)[:room]
    if len(others := in_view((each, MUTED) for each in holding)) + len(named) <= 0.6 * room:
        named += others
    named.sort(key=lambda row: row[0])
    shares = np.array([share for share, *_ in named])
    # Pushed apart from the west and from the east: the mean of the two is still apart, and is centered.
    steps = NAME_SHARE * np.arange(len(named))
    eastward = np.minimum(np.maximum.accumulate(shares - steps), 1 - steps[-1:]) + steps
    westward = np.maximum(np.minimum.accumulate((shares - steps)[::-1])[::-1], 0) + steps
    places = (eastward + westward) / 2
    leaders = np.column_stack([shares, places, np.full(len(named), np.nan)]).ravel()
    axes.plot(
        leaders, [0, -0.03, np.nan] * len(named), transform=axes.transAxes, clip_on=False, color=MUTED, linewidth=0.4
    )
    for place, (_, each, color) in zip(places, named, strict=True):
        name = printable(each.name.partition(" (")[0])[:MOST_NAME_LETTERS] or str(each.norad_id)
        link = f"{root}objects/{each.norad_id}"
        style = {"rotation": 270, "rotation_mode": "anchor", "va": "center", "fontsize": 7}
        axes.text(place, -0.035, name, style, transform=axes.transAxes, color=color, url=link)


def _tick_label(east_deg: float) -> str:
    east_deg = round(wrapped_deg(east_deg), 3)
    return f"{abs(east_deg):g}°" + ("" if abs(east_deg) in (0, 180) else "E" if east_deg > 0 else "W")
