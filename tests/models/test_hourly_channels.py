import numpy as np
import pytest

from monitor.models.hourly_channels import DRIFT_KM_PER_DAY, PLANE_ANGLE_DEG, pair_window, window_days
from monitor.models.pair_scorer import HourlyScorer
from monitor.orbits.propagation import window_states
from stream.simulation.craft import START_DAY
from stream.simulation.motion import new_orbits
from stream.weights import load_weights
from tests.models.test_weights import RELEASED_WEIGHTS

SCORER = HourlyScorer(load_weights(RELEASED_WEIGHTS))
END_DAY = START_DAY + 14


def orbit(day=START_DAY, altitude_km=700, inclination_deg=60, **fields):
    return new_orbits(1, day, altitude_km, inclination_rad=np.radians(inclination_deg), eccentricity=1e-3, **fields)


def score(first, second, day):
    return SCORER.scores([pair_window(first, second, day)]).item()


def test_the_channels_are_what_their_names_say():
    first, second = orbit(), orbit(altitude_km=701, inclination_deg=60.2, mean_anomaly_rad=0.01)
    range_km, rate_m_per_s, speed_m_per_s, angle_deg, _ = pair_window(first, second, END_DAY).kinematics.T

    def offset_km(seconds):
        days = window_days(END_DAY) + seconds / 86_400
        return window_states(first, days)[0] - window_states(second, days)[0]

    before_km, now_km, after_km = (np.linalg.norm(offset_km(seconds), axis=1) for seconds in (-1, 0, 1))
    np.testing.assert_allclose(range_km, now_km)
    np.testing.assert_allclose(rate_m_per_s, 500 * (after_km - before_km), atol=0.05)
    np.testing.assert_allclose(speed_m_per_s, 500 * np.linalg.norm(offset_km(1) - offset_km(-1), axis=1), atol=0.05)
    assert angle_deg[0] == pytest.approx(0.2, abs=0.01)


def test_drift_is_how_fast_the_range_grows():
    kinematics = pair_window(orbit(), orbit(altitude_km=701), END_DAY).kinematics
    assert kinematics[:, DRIFT_KM_PER_DAY] == pytest.approx(kinematics[-1, 0] / 14, rel=0.02)


def test_each_hour_uses_the_newest_set_at_or_before_it_in_any_order():
    early, late = orbit(START_DAY + 2), orbit(START_DAY + 7.01, altitude_km=705, inclination_deg=61)
    expected = np.where(
        (window_days(END_DAY) > START_DAY + 7.01)[:, None],
        *(pair_window(orbit(), only, END_DAY).kinematics for only in (late, early)),
    )
    for sets in ([early, late], [late, early]):
        assert np.array_equal(pair_window(orbit(), np.concatenate(sets), END_DAY).kinematics, expected)


def test_hours_before_both_have_a_set_are_no_evidence():
    assert pair_window(orbit(), orbit(END_DAY - 2.01), END_DAY).known.tolist() == [False] * 287 + [True] * 49
    assert pair_window(orbit(), orbit(END_DAY + 3), END_DAY).known.sum() == 1


def test_a_decay_within_the_window_ends_the_evidence():
    falling = orbit(altitude_km=200, bstar=0.002)
    window = pair_window(orbit(altitude_km=250), falling, END_DAY)
    assert window.known[0] and not window.known[-1]
    assert np.ptp(window.kinematics[-24:, PLANE_ANGLE_DEG]) == 0
    assert 0 <= score(orbit(altitude_km=250), falling, END_DAY) <= 1


def test_nothing_to_judge_has_no_score():
    assert np.isnan(score(orbit(), orbit()[:0], END_DAY))
    assert np.isnan(score(orbit(), orbit(altitude_km=200, bstar=0.002), END_DAY + 60))


@pytest.mark.parametrize("other", [orbit(), orbit(altitude_km=35_786, inclination_deg=0), orbit(inclination_deg=179)])
def test_any_pair_has_one_score_in_either_order(other):
    assert 0 <= score(orbit(), other, END_DAY) == score(other, orbit(), END_DAY) <= 1
