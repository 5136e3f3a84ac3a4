"""Where the objects of an open event are now, which may be far from what its last message said."""

from collections.abc import Iterable

import numpy as np

from monitor.arrays import Records
from monitor.orbits.belt import longitudes_and_drifts
from monitor.orbits.propagation import window_states
from schemas.times import US_PER_DAY
from stream.archive.reader import Archive
from stream.reports.answers.slots import is_geosynchronous
from stream.reports.geometry import MAX_SET_AGE_DAYS, usable
from stream.reports.stories import Story
from stream.reports.wording import date, longitude, number, short_minute


def present_states(archive: Archive, stories: Iterable[Story]) -> dict[str, str]:
    """A sentence, by event id."""
    latest, now_us = archive.latest_sets(), archive.stream_time_us or 0
    found = {}
    for story in stories:
        data = story.latest["data"]
        if story.state == "open" and data["objects"] and data["kind"] != "stale":
            norad_ids = [named["norad_id"] for named in data["objects"]]
            sets = latest[np.isin(latest["norad_id"], norad_ids)]
            if len(sets) == len(norad_ids) and (words := _in_words(sets, now_us)):
                found[story.id] = words
    return found


def _in_words(sets: Records, now_us: int) -> str | None:
    if (oldest_us := int(sets["epoch_us"].min())) < now_us - MAX_SET_AGE_DAYS * US_PER_DAY:
        return f"unknown, as no element set has come since {date(oldest_us)}"
    _, orbits = usable(sets)
    if len(orbits) == 2:
        first, second = (window_states(orbits[[index]], np.array([now_us / US_PER_DAY]))[0] for index in range(2))
        range_km = float(np.linalg.norm(first - second))
        return f"{number(range_km, 2)} km apart, at {short_minute(now_us)} UTC" if np.isfinite(range_km) else None
    if len(sets) == len(orbits) == 1 and is_geosynchronous(sets)[0]:
        east_deg, drift_deg_per_day = longitudes_and_drifts(orbits)[0]
        way = "east" if drift_deg_per_day > 0 else "west"
        return f"at {longitude(east_deg)}, drifting {way} by {abs(drift_deg_per_day):.2f}° a day"
    return None
