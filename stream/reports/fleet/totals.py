"""One pass over the archived days, keeping only sums, so that years of a whole catalog fit in memory."""

from collections import defaultdict

import numpy as np

from monitor.arrays import Floats, Ints, Records
from monitor.rates.days import ANY, MANEUVER, MEASURES, OBJECT_DAY
from monitor.rates.groups import SHELLS, Group, shells_of
from stream.archive.reader import Archive
from stream.reports.fleet.periods import Span
from stream.reports.fleet.roster import Roster

BASELINE, RECENT = range(2)
ORBIT_FIELDS = ("altitude_km", "eccentricity", "inclination_deg")
# Columns of a sum, after the anomalous days of each measure. The first two leave out the days that rate events do.
SEEN_DAYS, COVERED_DAYS, ALL_DAYS, SETS, ANOMALOUS_SETS, DELTA_V, ORBIT = range(len(MEASURES), len(MEASURES) + 7)
ELEMENT_SETS = ORBIT + len(ORBIT_FIELDS)
COLUMNS = ELEMENT_SETS + 6
LEAST_SHELL_SHARE = 0.05  # of the group's days, for the other objects of that shell to be its peers


def trials_column(measure: int) -> int:
    return COVERED_DAYS if measure == MANEUVER else SEEN_DAYS


def _columns(days: Records) -> Floats:  # (COLUMNS, object-days), since each column is summed by itself
    counted = days["counted"]
    return np.vstack(
        [
            np.unpackbits((days["anomalous"] * counted)[None], axis=0, bitorder="little"),
            *(counted, days["covered_days"] * counted, np.ones(len(days))),
            *(days[name].T for name in ("sets", "anomalous_sets", "delta_v_m_per_s", *ORBIT_FIELDS, "element_sets")),
        ]
    )


def _summed(codes: Ints, columns: Floats, count: int) -> Floats:  # (count, COLUMNS)
    return np.column_stack([np.bincount(codes, column, count) for column in columns])


class Totals:
    """Sums of COLUMNS for one group. The first axis of a `by_` array is BASELINE or RECENT."""

    def __init__(self, archive: Archive, roster: Roster, group: Group | None, periods: tuple[Span, Span]) -> None:
        self.roster, self.periods = roster, periods
        mission_names, mission_codes = roster.missions
        self.by_object = np.zeros((2, len(roster.objects), COLUMNS))
        self.daily: dict[int, Floats] = {}  # from the first day of either period to the last
        self.monthly: dict[str, Floats] = defaultdict(lambda: np.zeros((len(mission_names), COLUMNS)))
        by_shell = np.zeros((2, 2, SHELLS, COLUMNS))  # period, others or members
        anomalies: list[list[Records]] = [[], []]

        for days in archive.days(min(span.first for span in periods), max(span.last for span in periods)):
            day, places, columns = int(days["day"][0]), roster.places(days), _columns(days)
            inside = roster.within(group, days, places)
            own_places, own_columns = places[inside], columns.compress(inside, axis=1)
            by_mission = _summed(mission_codes[own_places], own_columns, len(mission_names))
            self.daily[day] = by_mission.sum(axis=0)
            self.monthly[str(np.datetime64(day, "D"))[:7]] += by_mission
            for period in (BASELINE, RECENT):
                if periods[period].holds(day):
                    self.by_object[period] += _summed(own_places, own_columns, len(roster.objects))
                    cells = inside * SHELLS + shells_of(days["regime"], days["altitude_km"])
                    weighted = columns * np.where(inside, 1, roster.peer_weights[places])
                    by_shell[period] += _summed(cells, weighted, 2 * SHELLS).reshape(2, SHELLS, COLUMNS)
                    anomalies[period].append(days[inside & (days["anomalous_sets"] > 0)])

        self.whole = self.by_object.sum(axis=1)
        self.by_mission = np.array([_summed(mission_codes, sums.T, len(mission_names)) for sums in self.by_object])
        presence = by_shell[:, 1, :, ALL_DAYS].sum(axis=0)
        self.peers = by_shell[:, 0, presence >= LEAST_SHELL_SHARE * presence.sum()].sum(axis=1)
        # The object-days that had an anomalous set.
        self.anomalies = [np.concatenate(parts) if parts else np.zeros(0, OBJECT_DAY) for parts in anomalies]

    @property
    def object_count(self) -> int:
        return int(self.by_object[..., ALL_DAYS].any(axis=0).sum())

    def busiest_missions(self) -> list[int]:
        """The classes that the group has, by anomalous days."""
        sums = self.by_mission.sum(axis=0)
        return [code for code in np.argsort(-sums[:, ANY], kind="stable").tolist() if sums[code, ALL_DAYS]]
