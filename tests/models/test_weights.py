import numpy as np
import pytest
from safetensors.numpy import save

from schemas.errors import UserError
from stream.weights import load_weights, save_weights, weights_hash
from stream.weights.files import SHIPPED, VERSION, VERSION_KEY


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
