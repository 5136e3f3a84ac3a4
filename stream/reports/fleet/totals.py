"""One pass over the archived days, keeping only sums, so that years of a whole catalog fit in memory."""

from collections import defaultdict

import numpy as np

from monitor.arrays import Floats, Ints, Records
from monitor.rates import counts
from monitor.rates.counts import ANY, OBJECT_DAY
from monitor.rates.groups import SHELLS, Group, peer_weights, shells_of
from schemas.elsets import PROVIDER_NAMES
from stream.archive.reader import Archive
from stream.reports.fleet.periods import Span
from stream.reports.fleet.roster import Roster

BASELINE, RECENT = range(2)
ORBIT_FIELDS = ("altitude_km", "eccentricity", "inclination_deg")
# Columns of a sum, after those that rate events count. These include the days that rate events leave out.
ALL_DAYS, ALL_SETS, ALL_ANOMALOUS_SETS, DELTA_V, ORBIT = range(counts.COLUMNS, counts.COLUMNS + 5)
ELEMENT_SETS = ORBIT + len(ORBIT_FIELDS)
COLUMNS = ELEMENT_SETS + 6
LEAST_SHELL_SHARE = 0.05  # of the group's days, for the other objects of that shell to be its peers


def _counted(days: Records, codes: Ints, count: int) -> Floats:  # (count, counts.COLUMNS)
    """The days that do not count go to a spare code, which is quicker than to copy the rest."""
    return counts.summed(days, np.where(days["counted"], codes, count), count + 1)[:-1].astype(float)


def _summed(days: Records, codes: Ints, count: int) -> Floats:  # (count, COLUMNS)
    names = ("sets", "anomalous_sets", "delta_v_m_per_s", *ORBIT_FIELDS)
    columns = None, *(days[name] for name in names), *days["element_sets"].T
    return np.column_stack([_counted(days, codes, count), *(np.bincount(codes, column, count) for column in columns)])


class Totals:
    """Sums of COLUMNS for one group. The first axis of a `by_` array is BASELINE or RECENT."""

    def __init__(self, archive: Archive, roster: Roster, group: Group | None, periods: tuple[Span, Span]) -> None:
        self.roster, self.periods = roster, periods
        mission_names, mission_codes = roster.missions
        self.by_object = np.zeros((2, len(roster.objects), COLUMNS))
        self.daily: dict[int, Floats] = {}  # from the first day of either period to the last
        self.monthly: dict[str, Floats] = defaultdict(lambda: np.zeros((len(mission_names), COLUMNS)))
        others_by_shell, presence = np.zeros((2, SHELLS, counts.COLUMNS)), np.zeros(SHELLS)
        anomalies: list[list[Records]] = [[], []]
        providers = 0

        for days in archive.days(min(span.first for span in periods), max(span.last for span in periods)):
            day, places = int(days["day"][0]), roster.places(days)
            inside = roster.within(group, days, places)
            own = days[inside]
            by_mission = _summed(own, mission_codes[places[inside]], len(mission_names))
            self.daily[day] = by_mission.sum(axis=0)
            self.monthly[str(np.datetime64(day, "D"))[:7]] += by_mission
            providers |= int(np.bitwise_or.reduce(own["providers"]))
            for period in (period for period in (BASELINE, RECENT) if periods[period].holds(day)):
                members, codes = np.unique(places[inside], return_inverse=True)
                self.by_object[period, members] += _summed(own, codes, len(members))
                shells = shells_of(days["regime"], days["altitude_km"])
                presence += np.bincount(shells[inside], minlength=SHELLS)
                weights = peer_weights(roster.families[places], days["in_constellation"]) * ~inside
                weights, classes = np.unique(weights, return_inverse=True)
                by_weight = _counted(days, classes * SHELLS + shells, len(weights) * SHELLS)
                others_by_shell[period] += np.tensordot(weights, by_weight.reshape(len(weights), SHELLS, -1), 1)
                anomalies[period].append(own[own["anomalous_sets"] > 0])

        self.whole = self.by_object.sum(axis=1)
        self.by_mission = (mission_codes == np.arange(len(mission_names))[:, None]) @ self.by_object
        self.peers = others_by_shell[:, presence >= LEAST_SHELL_SHARE * presence.sum()].sum(axis=1)
        # The object-days that had an anomalous set.
        self.anomalies = [np.concatenate(parts) if parts else np.zeros(0, OBJECT_DAY) for parts in anomalies]
        self.providers = [name for provider, name in PROVIDER_NAMES.items() if providers >> provider & 1]

    @property
    def object_count(self) -> int:
        return int(self.by_object[..., ALL_DAYS].any(axis=0).sum())

    def busiest_missions(self) -> list[int]:
        """The classes that the group has, by anomalous days."""
        sums = self.by_mission.sum(axis=0)
        return [code for code in np.argsort(-sums[:, ANY], kind="stable").tolist() if sums[code, ALL_DAYS]]
