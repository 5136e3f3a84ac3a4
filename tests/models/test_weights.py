from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from monitor.engine import Monitor
from monitor.models.hourly_channels import pair_window
from monitor.models.pair_scorer import HourlyScorer
from schemas.errors import UserError
from schemas.settings.detection import DetectionSettings
from stream.simulation.craft import START_DAY
from stream.simulation.motion import new_orbits
from stream.weights import load_weights, save_weights, weights_hash
from stream.weights.configuration import Configuration
from stream.weights.files import SHIPPED, VERSION, VERSION_KEY
from tests.pairs.scenes import pair_messages, rendezvous, steps

# Written by `orbwatch train` of release 0.1.0, from forty days of thirty simulated pairs.
RELEASED_WEIGHTS = Path(__file__).with_name("released") / "weights.safetensors"


def test_weights_survive_a_round_trip_and_any_change_shows_in_their_hash(tmp_path):
    weights = load_weights()
    save_weights(weights, tmp_path / "copy")
    assert weights_hash(load_weights(tmp_path / "copy")) == weights_hash(dict(reversed(weights.items())))
    changed = {**weights, "anchor.parameters": np.nextafter(weights["anchor.parameters"], 9)}
    assert weights_hash(changed) != weights_hash(weights)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "Cannot read"),
        (lambda: b"\x80\x04a pickle", "Cannot read"),
        (lambda: SHIPPED.read_bytes()[:-100], "Cannot read"),
        (lambda: SHIPPED.read_bytes()[:-100] + b"\xfe" * 100, "damaged"),
        (lambda: save({"a": np.zeros(1)}), "does not hold orbwatch weights"),
        (lambda: save({"a": np.zeros(1)}, {VERSION_KEY: str(VERSION + 1)}), "Upgrade"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "weights").write_bytes(content())
    with pytest.raises(UserError, match=cause):
        load_weights(tmp_path / "weights")


@pytest.mark.parametrize(("gap_rad", "released_score"), [(5e-4, 1551.7765), (2e-3, 7.444548), (3e-3, 122.05711)])
def test_a_released_file_gives_the_scores_that_its_release_gave(gap_rad, released_score):
    shape = {"inclination_rad": 1.2, "eccentricity": 1e-3, "mean_anomaly_rad": np.array([0, gap_rad])}
    orbits = new_orbits(2, START_DAY, 700.0, **shape)
    window = pair_window(orbits[:1], orbits[1:], START_DAY + 14)

    assert HourlyScorer(load_weights(RELEASED_WEIGHTS)).raw_scores([window]) == pytest.approx(released_score, rel=1e-3)


def test_a_released_file_supplies_both_its_models_and_the_shipped_head_gives_the_verdict(caplog):
    sets = rendezvous()[0]
    released, shipped = ([DetectionSettings(), load_weights(path)] for path in (RELEASED_WEIGHTS, None))
    told, usual = (pair_messages(sets, Monitor(*setup)) for setup in (released, shipped))
    errors, usual_errors = (
        Monitor(*setup).process(sets, "replay").outcomes["error_sigmas"] for setup in (released, shipped)
    )

    assert "judged with the shipped one" in caplog.text
    assert steps(told) == steps(usual) and told[0]["verdict_log_odds"] == usual[0]["verdict_log_odds"]
    assert told[0]["pairwatch_score"] not in (None, usual[0]["pairwatch_score"])
    assert not np.array_equal(errors, usual_errors)


def test_released_weights_in_a_state_or_a_log_are_completed_alike():
    stored = Configuration(DetectionSettings(), load_file(RELEASED_WEIGHTS)).arrays()

    assert weights_hash(Configuration.from_arrays(stored).weights) == weights_hash(load_weights(RELEASED_WEIGHTS))
