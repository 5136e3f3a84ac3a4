"""The detection settings with the weights. They travel in the log or the journal, and so change at one arrival."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
from pydantic import ValidationError

from monitor.arrays import State
from monitor.engine import Monitor, NewerState
from schemas.settings.detection import DetectionSettings
from stream.weights.files import completed, trained_part, weights_hash

WEIGHTS = "weights/"


@dataclass(frozen=True)
class Configuration:
    settings: DetectionSettings
    weights: State

    @property
    def hash(self) -> str:
        return sha256((self.settings.model_dump_json() + weights_hash(self.weights)).encode()).hexdigest()

    def arrays(self) -> State:
        settings = np.frombuffer(self.settings.model_dump_json().encode(), np.uint8)
        return {"settings": settings, **{WEIGHTS + name: array for name, array in trained_part(self.weights).items()}}

    @classmethod
    def from_arrays(cls, arrays: State) -> Self:
        try:
            settings = DetectionSettings.model_validate_json(arrays["settings"].tobytes())
        except ValidationError as error:
            raise NewerState(
                f"The stored setting {'.'.join(map(str, error.errors()[0]['loc']))} was written by a newer orbwatch. "
                "Upgrade this one; it has overwritten nothing."
            ) from error
        weights = {name.removeprefix(WEIGHTS): arrays[name] for name in arrays if name.startswith(WEIGHTS)}
        return cls(settings, completed(weights))

    def applied_to(self, monitor: Monitor, earlier: Self) -> Monitor:
        """Objects keep the models that they have learned."""
        if weights_hash(self.weights) != weights_hash(earlier.weights):
            monitor = Monitor.restore(monitor.snapshot(), earlier.settings, self.weights, monitor.shards)
        monitor.configure(self.settings)
        return monitor
