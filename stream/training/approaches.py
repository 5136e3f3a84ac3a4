"""Windows of simulated chasers closing on the objects of a real catalog."""

from collections.abc import Collection, Iterator

import numpy as np

from monitor.models.hourly_channels import pair_window
from schemas.errors import UserError
from stream.simulation.injection import inject_rendezvous
from stream.training.encounters import Sample
from stream.training.past import Past

WINDOWS_FOR_EACH = 3
SCORED_DAYS = (-1.5, 5.0)  # from first coming close


def approach_samples(
    past: Past, approaches: int, left_out: Collection[int], random: np.random.Generator
) -> Iterator[Sample]:
    if not approaches:
        return
    targets = np.setdiff1d(past.norad_ids, list(left_out)).tolist()
    try:
        injection = inject_rendezvous(past.sets, approaches, int(random.integers(2**32)), targets=targets)
    except ValueError as error:
        raise UserError(
            f"Cannot simulate approaches in this history: {error}. "
            "Give a longer one, or train without them: --set training.approaches=0"
        ) from error
    chasers = Past(injection.sets)
    for truth in injection.truth:
        for day in np.minimum(truth.first_close_day + random.uniform(*SCORED_DAYS, WINDOWS_FOR_EACH), truth.end_day):
            if window := pair_window(chasers.orbits(truth.chaser_id, day), past.orbits(truth.target_id, day), day):
                yield Sample((truth.chaser_id, truth.target_id), window)
