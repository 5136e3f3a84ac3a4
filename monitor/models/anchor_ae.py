"""An Anchor AE for each object: scores each set's scaled residual by element, and learns from the normal ones."""

import numpy as np

from monitor.arrays import Int, Ints, Record, Records, State, grown, kernel
from monitor.models.anchor_network import BATCH, FEATURES, FIRST_OUTPUT, NETWORK, PARAMETERS, WORKSPACE, forward, learn

LARGEST_INPUT = 1e6  # keeps LayerNorm's squares finite
NOISE_VARIANCE = 1.0  # of a scaled residual: an error smaller than the object's own noise means nothing
BASELINE_SETS = 128
BASELINE_CLIP_SIGMAS = 2.0  # an anomaly moves the baseline no more than an ordinary set can
# Whose sets to score: those of the objects with news of a burn are needed first.
WITHOUT_NEWS, WITH_NEWS, EVERY_OBJECT = np.arange(3, dtype=np.int64)

MODEL = np.dtype(
    [
        ("network", NETWORK),
        ("batch", "f4", (FEATURES, BATCH)),  # normal sets waiting for the next step
        ("error_variance", "f4", FEATURES),
        ("threshold_sigmas", "f4"),
        ("waiting", "i4"),
    ]
)


class AnchorAEs:
    """One row for each row of the tracks."""

    def __init__(self, weights: State) -> None:
        self._shipped = np.zeros(len(weights["anchor.parameters"]), MODEL)  # one for each regime
        self._shipped["network"]["parameters"][:, :PARAMETERS] = weights["anchor.parameters"]
        self._shipped["error_variance"] = weights["anchor.error_variance"]
        self._shipped["threshold_sigmas"] = weights["anchor.threshold_sigmas"]
        self._models = np.zeros(0, MODEL)
        self._row_count = 0
        self._workspace = np.zeros(1, WORKSPACE)

    @property
    def tables(self) -> tuple[Records, Records]:
        return self._models, self._workspace

    def start(self, rows: Ints, regimes: Ints) -> None:
        """Give these rows the shipped weights of their regimes."""
        self._row_count = max(self._row_count, int(np.max(rows, initial=-1)) + 1)
        self._models = grown(self._models, self._row_count)
        for regime in set(regimes.tolist()):
            self._models[rows[regimes == regime]] = self._shipped[regime]

    def score_and_learn(self, outcomes: Records) -> None:  # (sets,) of OUTCOME, in order of arrival
        score_and_learn(*self.tables, outcomes, EVERY_OBJECT)

    def snapshot(self) -> State:
        return {"models": self._models[: self._row_count]}

    def restore(self, state: State) -> None:
        self._models = np.array(state["models"], MODEL)
        self._row_count = len(self._models)


@kernel
def _judge(model: Record, outcome: Record, work: Record) -> None:
    """Score the set in the batch's first free place."""
    outcome.anomalous = 0
    for element in range(FEATURES):
        value = work.values[model.waiting, element]
        # A burn in one element spoils the reconstruction of all. One that is where SGP4 put it takes no blame.
        error = min(abs(work.values[model.waiting, FIRST_OUTPUT + element] - value), abs(value))
        variance = model.error_variance[element] + NOISE_VARIANCE
        outcome.error_sigmas[element] = error / np.sqrt(variance)
        if outcome.error_sigmas[element] > model.threshold_sigmas:
            outcome.anomalous |= 1 << element
        # Anomalous sets count too, clipped: else a lasting change would stop all learning for good.
        if not outcome.burn_news:
            clipped_square = min(error * error, BASELINE_CLIP_SIGMAS**2 * variance)
            model.error_variance[element] += (clipped_square - model.error_variance[element]) / BASELINE_SETS


@kernel
def _has_news(outcomes: Records, first: int) -> bool:
    """An object's sets lie side by side."""
    index = first
    while index < len(outcomes) and outcomes[index].row == outcomes[first].row:
        if outcomes[index].burn_news:
            return True
        index += 1
    return False


@kernel
def score_and_learn(models: Records, workspace: Records, outcomes: Records, whose: Int) -> None:
    work, is_chosen = workspace[0], True
    for index in range(len(outcomes)):
        outcome = outcomes[index]
        if whose != EVERY_OBJECT and (index == 0 or outcome.row != outcomes[index - 1].row):
            is_chosen = _has_news(outcomes, index) == (whose == WITH_NEWS)
        if not (outcome.scored and is_chosen):
            continue
        model = models[outcome.row]
        for element in range(FEATURES):
            value = outcome.scaled[element]
            model.batch[element, model.waiting] = max(-LARGEST_INPUT, value) if value < LARGEST_INPUT else LARGEST_INPUT
        forward(model.network, work, model.batch, np.int64(model.waiting))
        _judge(model, outcome, work)
        if outcome.burn_news or outcome.anomalous:
            continue
        model.waiting += 1
        if model.waiting == BATCH:
            learn(model.network, work, model.batch, np.bool_(True))
            model.waiting = 0
