from tests.readers.fuzzing import fuzz


def test_damaged_input_never_crashes_a_reader():
    assert 200 < fuzz(1_500, seed=1) < 1_300
