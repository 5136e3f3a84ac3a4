"""A trained PairWatch on a GPU."""

import numpy as np
import torch

from monitor.arrays import Bools, Floats, State
from monitor.models.lanes import Float32s
from monitor.models.pair_scorer import BATCH_WINDOWS
from monitor.models.pairwatch import PairWatch, window_scores
from schemas.errors import UserError


def require_gpu(name: str) -> None:
    if (torch.device(name).index or 0) >= (count := torch.cuda.device_count()):
        raise UserError(
            f"The setting `device` names {name}, and PyTorch finds {count or 'no'} GPU{'s' * (count > 1)}. "
            "Check the driver and that PyTorch is a CUDA build, or set device=cpu."
        )


class TorchPairWatch:
    def __init__(self, device: str, parameters: State) -> None:
        self._device = device
        self._model = PairWatch(channels=parameters["embed.weight"].shape[1]).to(device)
        self._model.load_state_dict({name: torch.tensor(array) for name, array in parameters.items()})

    @torch.inference_mode()
    def __call__(self, windows: Float32s, known: Bools) -> Floats:
        # Every call has one shape, as the shape decides the order of sums, and so a window's last digits.
        rows = np.arange(BATCH_WINDOWS) % len(windows)
        inputs, hours = (torch.from_numpy(array[rows]).to(self._device) for array in (windows, known))
        error, discrepancy = self._model(inputs)
        return window_scores(error, discrepancy, hours)[: len(windows)].double().cpu().numpy()
