import numpy as np
import pytest

from monitor.orbits.propagation import satellites, states
from stream.simulation.catalog import GEO_ALTITUDE_KM
from stream.simulation.craft import START_DAY
from stream.simulation.motion import anchored, burned, coasted, new_orbits, normals, speed_m_per_s

ORBITS = {
    "low with drag": {"altitude_km": 450, "inclination_rad": 0.9, "eccentricity": 0.001, "bstar": 3e-4},
    "sun-synchronous": {"altitude_km": 800, "inclination_rad": 1.72, "eccentricity": 0.0001, "bstar": 1e-4},
    "navigation": {"altitude_km": 20_200, "inclination_rad": 0.96, "eccentricity": 0.005},
    "geostationary": {"altitude_km": GEO_ALTITUDE_KM, "inclination_rad": 0.05, "eccentricity": 0.0002},
    "eccentric": {"altitude_km": 20_000, "inclination_rad": 1.1, "eccentricity": 0.65},
}


@pytest.fixture(params=ORBITS)
def orbit(request):
    return new_orbits(1, START_DAY, raan_rad=2.0, arg_perigee_rad=1.0, mean_anomaly_rad=4.0, **ORBITS[request.param])


def state(orbit, day):
    position_km, velocity_km_per_s = states(satellites(orbit)[0], np.array([day], float))
    return position_km[0], velocity_km_per_s[0]


def test_three_days_of_coasting_agree_with_sgp4(orbit):
    later = orbit
    for day in (1, 2, 3):
        later = anchored(coasted(later, START_DAY + day))
    assert np.linalg.norm(state(later, START_DAY + 3)[0] - state(orbit, START_DAY + 3)[0]) < 5e-5 * orbit["sma_km"]


@pytest.mark.parametrize(("along", "cross"), [(2.0, 0.0), (0.0, -2.0), (-1.2, 1.6)])
def test_a_burn_changes_sgp4s_velocity_and_not_its_position(orbit, along, cross):
    (position, velocity), (new_position, new_velocity) = (
        state(o, START_DAY) for o in (orbit, burned(orbit, along, cross))
    )
    expected = along * velocity / np.linalg.norm(velocity) + cross * normals(orbit)[0]
    assert np.linalg.norm(new_position - position) < 2e-5 * orbit["sma_km"]
    assert 1000 * (new_velocity - velocity) == pytest.approx(expected, abs=0.05)


def test_a_forward_burn_raises_a_round_orbit_as_gauss_says():
    orbit = new_orbits(1, START_DAY, 700, inclination_rad=1.0)
    raised_km = burned(orbit, 1.0)["sma_km"] - orbit["sma_km"]
    assert raised_km == pytest.approx(2 * orbit["sma_km"] / speed_m_per_s(orbit), rel=0.002)
