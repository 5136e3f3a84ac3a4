"""Loads the kernels while a worker joins its group, so that the first input does not wait for them."""

import numpy as np

from monitor.engine import Monitor
from schemas.settings.detection import DetectionSettings
from stream.simulation.craft import START_DAY, new_craft
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky
from stream.weights import load_weights


def warm_up() -> None:
    """A monitor of its own watches two simulated neighbors for a few days."""
    neighbors = new_craft(new_orbits(2, START_DAY, 700.0, mean_anomaly_rad=np.array([0, 0.001])))
    monitor = Monitor(DetectionSettings(), load_weights())
    monitor.process(Sky(neighbors, seed=0).sets(3), "simulated")
    monitor.take_scores()
