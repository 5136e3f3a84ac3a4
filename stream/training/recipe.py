"""From history to a whole set of weights."""

import logging
from collections.abc import Collection

import numpy as np

from monitor.arrays import State
from schemas.errors import UserError
from schemas.settings.training import TrainingSettings
from stream.training.anchor_ae import sampled_outcomes, train_anchor_ae
from stream.training.approaches import approach_samples
from stream.training.encounters import Sample, natural_samples
from stream.training.natural import natural_pairs
from stream.training.past import Past

FEWEST_PAIRS = 20

log = logging.getLogger(__name__)


def new_anchor_ae(past: Past, present: State, settings: TrainingSettings) -> State:
    log.info("Taking residuals for the Anchor AE")
    outcomes, regimes = sampled_outcomes(past, present, settings.anchor_objects, np.random.default_rng(settings.seed))
    log.info("Training the Anchor AE", extra={"objects": len(regimes), "sets": len(outcomes)})
    return train_anchor_ae(outcomes, regimes, settings)


def training_windows(
    past: Past, left_out: Collection[int], settings: TrainingSettings
) -> tuple[list[Sample], list[Sample]]:
    """The natural windows and the simulated approaches."""
    random = np.random.default_rng(settings.seed)
    natural = list(natural_samples(past, settings.pairs, settings.pair_windows, left_out, random))
    _require_pairs(len({sample.pair for sample in natural}))
    return natural, list(approach_samples(past, settings.approaches, left_out, random))


def new_pairwatch(past: Past, present: State, left_out: Collection[int], settings: TrainingSettings) -> State:
    """The present weights with a new verdict, which then gives the scores too, or with a new hourly form."""
    kept = {name: array for name, array in present.items() if not name.startswith("pairwatch.")}
    if settings.channels != "course":
        return kept | new_hourly_form(past, left_out, settings)
    log.info("Replaying the history for PairWatch", extra={"objects_left_out": len(left_out)})
    natural = natural_pairs(past.sets, present, left_out, np.random.default_rng(settings.seed))
    _require_pairs(len(np.unique(natural.norad_ids, axis=0)))
    log.info("Training PairWatch's verdict", extra={"natural_windows": len(natural.courses)})
    from stream.training.verdict import train_verdict  # only this step needs PyTorch, which is slow to load

    return kept | train_verdict(natural, settings)


def _require_pairs(pairs: int) -> None:
    if pairs < FEWEST_PAIRS:
        raise UserError(
            f"PairWatch needs at least {FEWEST_PAIRS} pairs to learn from, and found {pairs}. "
            "Give a few weeks of the whole catalog, or keep the present PairWatch with --only anchor-ae."
        )


def new_hourly_form(past: Past, left_out: Collection[int], settings: TrainingSettings) -> State:
    log.info("Drawing windows for PairWatch", extra={"objects_left_out": len(left_out)})
    natural, approaches = training_windows(past, left_out, settings)
    log.info("Training PairWatch", extra={"natural_windows": len(natural), "simulated_windows": len(approaches)})
    from stream.training.hourly import train_hourly

    return train_hourly(natural, approaches, settings)
