"""Turns what tracking found into object events."""

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.arrays import Records
from monitor.orbits.mean import EARTH_RADIUS_KM
from monitor.tracking.directory import Directory
from monitor.tracking.records import Finding
from monitor.tracking.tracks import Tracks
from schemas.messages.objects import OBJECT_EVENT
from schemas.times import datetime_from_day


class ObjectEvents:
    def __init__(self, tracks: Tracks, directory: Directory, book: EventBook) -> None:
        self._tracks, self._directory, self._book = tracks, directory, book

    def report(self, outcomes: Records) -> None:
        for outcome in outcomes[np.flatnonzero((outcomes["finding"] != 0) & outcomes["owned"])]:
            row = int(outcome["row"])
            burn = self._tracks.recent_burns(row)[-1]
            delta_v = float(burn["delta_v_m_per_s"])
            data = {
                "severity": "warning" if delta_v > 50 else "info",
                "kind": "maneuver",
                "summary": f"{self._directory.name_of(row)} burned about {delta_v:.2g} m/s",
                "start_time": datetime_from_day(burn["start_day"]),
                "end_time": datetime_from_day(burn["end_day"]),
                "altitude_km": round(float(self._tracks.latest["sma_km"][row]) - EARTH_RADIUS_KM, 1),
            }
            subject = str(self._tracks.objects["norad_id"][row])
            ends = outcome["finding"] == Finding.CONFIRMED
            self._book.send(OBJECT_EVENT, subject, data, [row], "closed" if ends else None)
