"""Where sets came from, so that a rebuild can leave an input out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Inputs(NamedTuple):
    names: Sequence[str] = ("unnamed",)  # of feeds and files
    of_sets: NDArray[np.int32] | None = None  # (sets,) indexes into the names; None if there is only one


UNNAMED = Inputs()
