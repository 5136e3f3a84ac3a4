"""One look for every plot. Plots are inline SVG, so a page needs no script and a report prints as it is."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import matplotlib
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import DAILY, AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from monitor.arrays import Floats

INK, MUTED, GRID = "#1c2530", "#66717e", "#e6e9ed"
BLUE, ORANGE, RED, GREEN, PURPLE, TEAL = "#2563a8", "#c96a00", "#c0262d", "#3a7d44", "#7a52a3", "#148a99"
WHITE = "#ffffff"
LONGEST_LINE_DAYS = 10  # between two sets; across a longer gap a line would make up data
WIDTH_INCHES = 4.9  # text stays legible from a phone's width to half a desktop's
LEFT_SHARE = 0.15

# A page draws with the style sheet's colors, which follow the reader's theme.
_THEMED = {INK: "ink", MUTED: "muted", GRID: "line", WHITE: "card", BLUE: "blue", ORANGE: "orange", RED: "red"}
_THEMED |= {GREEN: "green", PURPLE: "purple", TEAL: "teal"}
_STYLED_COLOR = re.compile(f"(?<=(?:fill|roke): )(?:{'|'.join(_THEMED)})")
_spare_axes: dict[str, Axes] = {}

matplotlib.rcParams.update(
    {
        "svg.fonttype": "none",
        "svg.hashsalt": "orbwatch",  # the same data gives the same file
        "text.parse_math": False,  # a `$` in a name is a dollar sign
        "font.family": "sans-serif",
        "font.sans-serif": ["DejaVu Sans"],
        "font.size": 8.5,
        "text.color": INK,
        "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PURPLE, TEAL, RED]),
        "axes.edgecolor": GRID,
        "axes.labelcolor": MUTED,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titley": 1.0,  # spares a measurement of every label
        "grid.color": GRID,
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "xtick.bottom": False,
        "ytick.left": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 3,
        "legend.frameon": False,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the browser draws the text, with its own fonts


@dataclass(frozen=True, slots=True)
class Key:
    """An entry of a legend. Legends are HTML, which wraps long names."""

    label: str
    color: str
    mark: Literal["line", "dot", "band", "cross"] = "line"

    @property
    def css_color(self) -> str:
        return _css_color(self.color)


@dataclass(frozen=True, slots=True)
class Plot:
    title: str
    note: str
    drawing: Markup
    keys: Sequence[Key]

    @classmethod
    def of(cls, axes: Axes, title: str, note: str, keys: Sequence[Key] = ()) -> Self:
        return cls(title, note, svg(axes, title), keys)


def new_plot(height_inches: float = 2.3, *, fit_labels: bool = False, left_share: float = LEFT_SHARE) -> Axes:
    """Fitting the margins to long labels doubles the time to draw."""
    if fit_labels:
        return Figure((WIDTH_INCHES, height_inches), layout="constrained").add_subplot()
    bottom, top = 0.42 / height_inches, 0.1 / height_inches
    axes = Figure((WIDTH_INCHES, height_inches)).add_axes((left_share, bottom, 0.97 - left_share, 1 - bottom - top))
    # Left to place these itself, Matplotlib lays out the ticks three times.
    axes.xaxis.set_label_coords(0.5, -0.24 / (height_inches - 0.52))
    axes.yaxis.set_label_coords((0.035 - left_share) / (0.97 - left_share), 0.5)
    return axes


def reused_plot(kind: str, left_share: float = LEFT_SHARE) -> Axes:
    """Like `new_plot`, for the page, where building the axes and ticks anew would take half the time.

    Only the data, limits and scale are wiped, so every plot of a kind must set the same other things.
    """
    axes = _spare_axes.pop(kind, None)
    if axes is None:
        axes = new_plot(left_share=left_share)
        axes.set_label(kind)
        return axes
    for artist in (*axes.lines, *axes.collections, *axes.patches):
        artist.remove()
    axes.containers.clear()
    axes.set_yscale("linear")
    axes.relim()
    axes.set(xlim=(0, 1), ylim=(0, 1), autoscale_on=True)
    return axes


def plot_sets(axes: Axes, days: Floats, values: Floats, color: str, most_dots: int = 250) -> None:
    """A line through a value of each element set, broken where sets are missing."""
    gaps = np.flatnonzero(np.diff(days) > LONGEST_LINE_DAYS) + 1
    days, values = np.insert(days, gaps, np.nan), np.insert(values, gaps, np.nan)
    is_alone = np.isnan(np.append(np.nan, days[:-1])) & np.isnan(np.append(days[1:], np.nan))
    dots = (is_alone | (len(days) <= most_dots)).tolist()
    axes.plot(days, values, color=color, marker="o", markevery=dots, markersize=2, linewidth=1)


def time_axis(axes: Axes) -> None:
    date_ticks(axes.xaxis)


def date_ticks(axis: Axis, with_offset: bool = True) -> None:
    """Label an axis whose values are days since 1970, as Matplotlib's own dates are."""
    locator = AutoDateLocator(minticks=3, maxticks=7, interval_multiples=False)
    locator.intervald[DAILY] = [1, 2, 3, 4, 5, 7, 10, 14, 21, 28]
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S"]
    zero_formats = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    offset_formats = ["", "%Y", "%Y, UTC", "%d %b %Y, UTC", "%d %b %Y, UTC", "%d %b %Y %H:%M UTC"]
    axis.set_major_locator(locator)
    axis.set_major_formatter(ConciseDateFormatter(locator, None, formats, offset_formats, zero_formats, with_offset))


def svg(axes: Axes, label: str) -> Markup:
    """The plot, to put in a page. The label is for screen readers."""
    buffer = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    axes.figure.savefig(buffer, format="svg", transparent=True, metadata=no_metadata)  # type: ignore[union-attr]
    if kind := axes.get_label():
        _spare_axes[str(kind)] = axes
    drawing = _STYLED_COLOR.sub(lambda color: _css_color(color[0]), buffer.getvalue().partition("<svg ")[2])
    drawing = drawing.replace(' target="_blank">', ">")  # a link in a plot is like any other
    return Markup('<svg role="img" aria-label="{}" ').format(label) + Markup(drawing)


def _css_color(color: str) -> str:
    return f"var(--{_THEMED[color]}, {color})" if color in _THEMED else color
