"""The detection settings and the weights. They travel in the log, so every worker changes at the same arrival."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

import numpy as np
from pydantic import ValidationError

from monitor.arrays import State
from schemas.settings.detection import DetectionSettings
from stream.kafka.cluster.parcels import NewerFormat
from stream.weights import weights_hash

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
        return {"settings": settings, **{WEIGHTS + name: array for name, array in self.weights.items()}}

    @classmethod
    def from_arrays(cls, arrays: State) -> Self:
        try:
            settings = DetectionSettings.model_validate_json(arrays["settings"].tobytes())
        except ValidationError as error:
            raise NewerFormat(f"The setting {'.'.join(map(str, error.errors()[0]['loc']))} in the log") from error
        return cls(settings, {name.removeprefix(WEIGHTS): arrays[name] for name in arrays if name.startswith(WEIGHTS)})
