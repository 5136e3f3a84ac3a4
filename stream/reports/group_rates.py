"""Every group's daily rates, counted as rate events count them. Quick enough for a page, unlike the fleet report."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Floats, Ints, Records
from monitor.orbits.mean import REGIMES
from monitor.rates.days import MEASURES
from monitor.rates.groups import Group
from schemas.messages.rates import Measure
from stream.archive.reader import Archive
from stream.reports.fleet.roster import Roster
from stream.reports.plots import BLUE, MUTED, ORANGE, Key, Plot, new_plot, time_axis
from stream.reports.wording import words

WEEK = 7
HEADLINE_MEASURES: tuple[Measure, ...] = ("any", "maneuver")
HITS, TRIALS = range(2)
_TITLES = {"any": "Anomalies", "maneuver": "Maneuvers"}


@dataclass(frozen=True, slots=True)
class GroupRow:
    group: Group
    objects: int  # seen in the last week
    percents: list[tuple[float, float]]  # for each measure: the last week, and the days before it; NaN with no data


class GroupRates:
    def __init__(
        self, archive: Archive, first_day: int, last_day: int, measures: Sequence[Measure] = HEADLINE_MEASURES
    ) -> None:
        self.roster = roster = Roster(archive)
        self.groups, self.measures = roster.groups(), measures
        self.days = np.arange(first_day, last_day + 1)
        fleets = [group for group in self.groups if group.dimension == "fleet"]
        # The last group is the whole catalog.
        self._counts = np.zeros((len(self.days), len(self.groups) + 1, len(measures), 2))

        def by_group(verdicts: Records, places: Ints, weights: Sequence[Floats]) -> Floats:
            """Sums of each of the weights, in the order of `groups`."""
            codings = [(roster.within(fleet, verdicts, places).astype(np.intp) ^ 1, 1) for fleet in fleets]
            codings += [(codes[places], len(names)) for names, codes in (roster.owners, roster.missions)]
            codings += [(verdicts["regime"].astype(np.intp), len(REGIMES))]
            codings += [(np.zeros(len(verdicts), np.intp), 1)]
            sums = [
                np.concatenate([np.bincount(codes, each, size)[:size] for codes, size in codings]) for each in weights
            ]
            return np.column_stack(sums).astype(float)

        last_week = []
        for day, verdicts in archive.day_verdicts(first_day, last_day):
            weights = []
            for measure in measures:
                # A burn can fall on any of the days since its object's last set.
                trials = verdicts["covered_days"] if measure == "maneuver" else np.ones(len(verdicts))
                weights += [(verdicts["anomalous"] >> MEASURES.index(measure) & 1).astype(float), trials.astype(float)]
            sums = by_group(verdicts, roster.places(verdicts), weights)
            self._counts[day - first_day] = sums.reshape(self._counts.shape[1:])
            last_week += [verdicts] * (day > last_day - WEEK)

        self._objects = np.zeros(len(self.groups) + 1, int)
        if last_week:
            seen = np.concatenate(last_week[::-1])
            seen = seen[np.unique(seen["norad_id"], return_index=True)[1]]
            self._objects = by_group(seen, roster.places(seen), [np.ones(len(seen))])[:, 0].astype(int)

    def rows(self) -> list[GroupRow]:
        """The groups that have any counts, largest first."""
        recent, before = _percent(self._counts[-WEEK:].sum(axis=0)), _percent(self._counts[:-WEEK].sum(axis=0))
        rows = [
            GroupRow(group, int(self._objects[index]), list(zip(recent[index], before[index], strict=True)))
            for index, group in enumerate(self.groups)
            if group.dimension == "fleet" or self._counts[:, index].any()
        ]
        return sorted(rows, key=lambda row: -row.objects)

    def plots(self, group: Group | None, rise_from_day: float | None = None) -> list[Plot]:
        """A group against all other objects; with None, the whole catalog."""
        if group and group not in self.groups:
            return []
        own = self._counts[:, self.groups.index(group) if group else -1]
        if not own.any():
            return []
        lines = {Key(group.name if group else "the whole catalog", BLUE): own}
        if (others := self._counts[:, -1] - own).any():
            lines = {Key("all other objects", MUTED): others, **lines}
        plots = []
        for index, measure in enumerate(self.measures):
            axes, keys = new_plot(), list(reversed(lines))
            for key, counts in lines.items():
                axes.plot(self.days + 1, _weekly_percent(counts[:, index]), "o-", color=key.color, markersize=1.5)
            if rise_from_day is not None:
                axes.axvspan(rise_from_day, self.days[-1] + 1, color=ORANGE, alpha=0.14, linewidth=0)
                keys.append(Key("the event", ORANGE, "band"))
            axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 0.1))
            axes.locator_params(axis="y", nbins=5)
            time_axis(axes)
            title = _TITLES.get(measure, f"Anomalies in {words(measure)}")
            plots.append(Plot.of(axes, title, "% of object-days, over the trailing week", keys))
        return plots


def _percent(counts: Floats) -> Floats:
    return 100 * counts[..., HITS] / np.where(counts[..., TRIALS] > 0, counts[..., TRIALS], np.nan)


def _weekly_percent(daily: Floats) -> Floats:
    """A week with a small part of the usual data, as at a start, would set the plot's scale by chance."""
    weekly = np.column_stack([np.convolve(column, np.ones(WEEK))[: len(daily)] for column in daily.T])
    return np.where(weekly[:, TRIALS] >= np.median(weekly[:, TRIALS]) / 4, _percent(weekly), np.nan)
