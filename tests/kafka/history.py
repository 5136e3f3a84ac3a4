"""Input for the Kafka tests, and what a monitor with no Kafka makes of it."""

from itertools import pairwise

import numpy as np

from monitor.engine import Monitor
from schemas.elsets import arrival_bounds
from schemas.messages.encoding import encode
from schemas.settings.detection import DetectionSettings
from stream.weights import load_weights


def batches(sets, count):
    """About this many runs of whole arrivals."""
    bounds = arrival_bounds(sets)
    cuts = np.unique(bounds[np.searchsorted(bounds, np.linspace(0, len(sets), count + 1))])
    return [sets[start:end] for start, end in pairwise(cuts)]


def replayed(sets, satcat=None, missions=None):
    """The bytes of each event message."""
    monitor = Monitor(DetectionSettings(), load_weights())
    monitor.describe(satcat, missions)
    return [encode(event.message) for event in monitor.process(sets, "replay").events]
