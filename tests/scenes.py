"""Small simulated skies, and the monitor run over them."""

import numpy as np

from monitor.catalog.records import BurnStatus
from monitor.engine import Monitor
from monitor.shards import Shards
from schemas.messages.objects import OBJECT_EVENT
from schemas.settings.detection import DetectionSettings
from stream.simulation.craft import START_DAY, new_craft
from stream.simulation.motion import new_orbits
from stream.weights import load_weights

WEIGHTS = load_weights()
ORBITS = {
    "LEO": {"altitude_km": 700.0, "inclination_rad": 1.7, "eccentricity": 0.001, "bstar": 1e-4},
    "MEO": {"altitude_km": 20_200.0, "inclination_rad": 0.96, "eccentricity": 0.005},
    "GEO": {"altitude_km": 35_786.0, "inclination_rad": 0.001, "eccentricity": 0.0002},
    "HEO": {"altitude_km": 20_180.0, "inclination_rad": 1.106, "eccentricity": 0.7, "arg_perigee_rad": 4.7},
}


def scattered(count=1, regime="LEO", **fields):
    """Drifting objects, far from each other, with names that make no constellation."""
    spread = np.arange(count) * 2.399
    angles = {"raan_rad": spread % (2 * np.pi), "mean_anomaly_rad": spread * 1.7 % (2 * np.pi)}
    craft = new_craft(new_orbits(count, START_DAY, **(angles | ORBITS[regime] | fields)))
    craft["name"] = [f"SIM{chr(65 + row // 26)}{chr(65 + row % 26)}" for row in range(count)]
    return craft


def new_monitor(shards=None, **settings):
    return Monitor(DetectionSettings(**settings), WEIGHTS, Shards(frozenset(shards)) if shards else Shards())


def row_of(monitor, norad_id):
    return np.flatnonzero(monitor.tracks.objects["norad_id"] == norad_id).item()


def standing_burns(monitor, row):
    burns = monitor.tracks.burns[row]
    return np.sort(burns[np.isin(burns["status"], (BurnStatus.TENTATIVE, BurnStatus.CONFIRMED))], order="start_day")


def messages(monitor, sets, mode="simulated"):
    return [event.message for event in monitor.process(sets, mode).events]


def object_stories(sets, mode="simulated", **settings):
    """The data of each object event's messages, in order."""
    stories = {}
    for message in messages(new_monitor(**settings), sets, mode):
        if message["type"] == OBJECT_EVENT:
            stories.setdefault(message["data"]["event_id"], []).append(message["data"])
    return list(stories.values())


def standing_maneuvers(stories):
    return [story for story in stories if story[-1]["kind"] == "maneuver" and story[-1]["state"] != "retracted"]


def warned(stories):
    return [story for story in stories if any(data["severity"] != "info" for data in story)]
