"""What a rate event says."""

import numpy as np

from monitor.arrays import Ints
from monitor.catalog.directory import Directory
from monitor.output import Json
from monitor.rates.days import MEASURES
from monitor.rates.groups import Group
from monitor.rates.history import BAND_EDGES_DAYS, PERIODS
from monitor.rates.judging import Judge, Rise
from schemas.times import datetime_from_day

LISTED_CONTRIBUTORS = 10


def title(group: Group) -> str:
    return f"{'mission class' if group.dimension == 'mission' else group.dimension} {group.name}"


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _activity(measure: str) -> str:
    return {"maneuver": "maneuvers", "any": "anomalies"}.get(measure, f"{measure.replace('_', ' ')} anomalies")


def _contributors(rise: Rise, directory: Directory, norad_ids: Ints) -> list[Json]:
    leaders = np.lexsort((norad_ids[rise.rows], rise.expected - rise.found))
    return [
        {
            "norad_id": int(norad_ids[rise.rows[index]]),
            "name": directory.name_of(rise.rows[index]),
            "anomalous_days": int(rise.found[index]),
            "expected_days": round(float(rise.expected[index]), 1),
        }
        for index in leaders[: min(LISTED_CONTRIBUTORS, rise.rising_objects)]
    ]


def rise_data(rise: Rise, judge: Judge, days_by_age: Ints, directory: Directory, norad_ids: Ints) -> Json:
    comparison, place = judge.comparison, rise.place
    period, measure, of_group = PERIODS[place[0]], MEASURES[place[2]], place[:2]
    period_days = BAND_EDGES_DAYS[period.recent_end]
    baseline_days = days_by_age[BAND_EDGES_DAYS[period.baseline_start] : BAND_EDGES_DAYS[period.baseline_end]]
    found, expected, ratio = int(comparison.found[place]), comparison.expected[place], comparison.ratio[place]
    tested_objects, statistic = int(comparison.tested_objects[of_group]), comparison.chi_square_over_peers[place]
    peer_ratio = _rounded(comparison.peer_ratio[place]) if comparison.has_peers[of_group] else None
    p_value = _rounded(judge.p_value(place))
    also_raised = " and ".join(title(group) for group in rise.explained if group.dimension != "regime")
    reasons = [
        f"{ratio:.1f} times the baseline" + (f", against {peer_ratio:.1f} at similar heights" if peer_ratio else ""),
        f"{rise.rising_objects:,} distinct objects rose",
        f"chi-square {statistic:,.0f} is significant after correction for {judge.tests:,} tests",
    ]
    return {
        "kind": "rate_rise",
        "summary": (
            f"The objects of {title(rise.group)} had {_activity(measure)} on {found:,} object-days "
            f"in the last {period_days} days, where about {expected:,.0f} are usual: "
            f"{rise.rising_objects:,} of {tested_objects:,} rose" + (f"; so did {also_raised}" if also_raised else "")
        ),
        "fleets": [rise.group.name] if rise.group.dimension == "fleet" else [],
        "reasons": rise.doubts or reasons,
        "start_time": datetime_from_day(int(days_by_age[:period_days][-1])),
        "end_time": datetime_from_day(int(days_by_age[0]) + 1),
        "dimension": rise.group.dimension,
        "group": rise.group.name,
        "measure": measure,
        "also_raised_groups": [group.subject for group in rise.explained],
        "raised_measures": rise.raised_measures,
        "period_days": period_days,
        "baseline_start_time": datetime_from_day(int(baseline_days[-1])),
        "baseline_end_time": datetime_from_day(int(baseline_days[0]) + 1),
        "tested_objects": tested_objects,
        "rising_objects": rise.rising_objects,
        "object_days": int(comparison.object_days[place]),
        "anomalous_days": found,
        "rate": _rounded(comparison.rate[place]),
        "baseline_rate": _rounded(comparison.baseline_rate[place]),
        "peer_ratio": peer_ratio,
        "chi_square": round(float(statistic), 1),
        "p_value": p_value,
        "tests": judge.tests,
        "set_rate": _rounded(comparison.set_rate[of_group]),
        "baseline_set_rate": _rounded(comparison.baseline_set_rate[of_group]),
        "contributors": _contributors(rise, directory, norad_ids),
    }


def closing_summary(group: Group, measure: int, is_tested: bool) -> str:
    if not is_tested:
        return f"Too few objects of {title(group)} have recent sets for it to be tested"
    return f"The {_activity(MEASURES[measure])} of {title(group)} are back in line with its baseline or its peers"
