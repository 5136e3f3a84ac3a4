import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from monitor.catalog.records import BURN
from stream.storage import snapshots
from stream.storage.snapshots import (
    DamagedSnapshot,
    NewerSnapshot,
    decode_chunks,
    decode_state,
    encode_chunks,
    encode_state,
)

SCALARS = st.sampled_from(["<i8", ">i2", "u1", "<f4", "?", "S5"])
DTYPES = SCALARS | st.lists(SCALARS | st.tuples(SCALARS, st.just(2)), min_size=1, max_size=3).map(
    lambda kinds: np.dtype([(f"f{place}", kind) for place, kind in enumerate(kinds)])
)
ARRAYS = npst.arrays(DTYPES, npst.array_shapes(min_dims=0, min_side=0, max_side=3))
NOISE = {"noise": np.random.default_rng(1).random(50_000)}


@given(st.dictionaries(st.text("abc/.", min_size=1), ARRAYS, max_size=3))
def test_any_state_comes_back_the_same(state):
    restored = decode_state(encode_state(state))
    assert restored.keys() == state.keys()
    for name, array in state.items():
        assert (restored[name].dtype, restored[name].shape) == (array.dtype, array.shape)
        assert restored[name].tobytes() == array.tobytes()
        assert restored[name].flags.writeable


def test_a_strided_view_of_aligned_records_stays_aligned():
    burns = np.zeros((4, 6), BURN)
    burns["change_km"] = np.arange(4 * 6 * 6).reshape(4, 6, 6)
    restored = decode_state(encode_state({"burns": burns[::2, 1:]}))["burns"]
    assert restored.dtype.isalignedstruct
    assert np.array_equal(restored, burns[::2, 1:])


def test_chunks_keep_to_their_size():
    chunks = list(encode_chunks(NOISE, 10_000))
    assert len(chunks) > 30
    assert max(map(len, chunks)) == 10_000
    assert np.array_equal(decode_chunks(chunks)["noise"], NOISE["noise"])


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-5000], lambda data: data[:9000] + b"\0\1\2" + data[9003:], lambda data: b"", bytes.swapcase],
)
def test_damage_is_noticed(damage):
    with pytest.raises(DamagedSnapshot):
        decode_state(damage(encode_state(NOISE)))


def test_a_newer_format_is_refused(monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr(snapshots, "FORMAT_VERSION", 2)
        data = encode_state(NOISE)
    with pytest.raises(NewerSnapshot, match="Upgrade"):
        decode_state(data)


def test_python_objects_are_refused():
    with pytest.raises(TypeError):
        encode_state({"objects": np.array([{}])})
