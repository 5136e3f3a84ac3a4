from importlib.resources import files

import numpy as np
import pytest
from sgp4.api import Satrec

from monitor.burns.residuals import residual_km
from monitor.orbits.propagation import orbits_from_sets, satellites, states, window_states
from schemas.elsets import ELSET
from schemas.times import US_PER_DAY
from stream.simulation.sky import Sky
from tests.scenes import scattered


def one_set(epoch_day, rev_per_day, eccentricity, angles_rad, bstar):
    sets = np.zeros(1, ELSET)
    sets["epoch_us"] = sets["known_us"] = round(epoch_day * US_PER_DAY)
    sets["mean_motion_rev_per_day"], sets["eccentricity"], sets["bstar"] = rev_per_day, eccentricity, bstar
    for name, angle_rad in zip(("inclination", "raan", "arg_perigee", "mean_anomaly"), angles_rad, strict=True):
        sets[f"{name}_deg"] = np.degrees(angle_rad)
    return orbits_from_sets(sets)


def vallado_cases():
    lines = [line for line in files("sgp4").joinpath("SGP4-VER.TLE").read_text().splitlines() if line[0] in "12"]
    tables = files("sgp4").joinpath("tcppver.out").read_text().split(" xx")[1:]
    for first, second, table in zip(lines[::2], lines[1::2], tables, strict=True):
        rows = [line.split()[:7] for line in table.splitlines() if len(line.split()) >= 7]
        yield Satrec.twoline2rv(first, second), np.array(rows, float)


def test_states_match_the_vallado_verification_output():
    compared = expected = 0
    for s, table in vallado_cases():
        if s.error:
            continue
        epoch_day = (s.jdsatepoch - 2_440_587.5) + s.jdsatepochF
        orbit = one_set(epoch_day, s.no_kozai * 720 / np.pi, s.ecco, (s.inclo, s.nodeo, s.argpo, s.mo), s.bstar)
        position_km, velocity_km_per_s = states(satellites(orbit)[0], orbit["epoch_day"] + table[:, 0] / 1440)
        has = ~np.isnan(position_km[:, 0])
        # A float day resolves 0.3 microseconds, or 3 mm. The Moon's pull depends on the epoch too.
        np.testing.assert_allclose(position_km[has], table[has, 1:4], rtol=0, atol=2e-5)
        np.testing.assert_allclose(velocity_km_per_s[has], table[has, 4:7], rtol=0, atol=2e-8)
        compared, expected = compared + has.sum(), expected + len(table)

    assert compared > 600
    assert expected - compared == 1  # the reference puts one broken set 14,000 km beyond its own apogee


def test_a_decayed_object_has_no_position():
    orbit = one_set(20_553.5, 15.2, 1e-4, np.radians([53, 100, 90, 270]), bstar=0.05)

    position_km, _ = states(satellites(orbit)[0], orbit["epoch_day"] + np.array([1.0, 30, 90]))

    assert np.isnan(position_km[:, 0]).tolist() == [False, True, True]


def test_each_hour_of_a_window_uses_the_newest_set_at_or_before_it():
    orbits = orbits_from_sets(Sky(scattered(), 1).sets(5))
    days = orbits["epoch_day"][0] - 1 + np.arange(168) / 24
    chosen = [max(np.count_nonzero(orbits["epoch_day"] <= day) - 1, 0) for day in days]
    plain = [states(satellites(orbits[[index]])[0], days[[hour]])[0][0] for hour, index in enumerate(chosen)]

    np.testing.assert_array_equal(window_states(orbits, days)[0], plain)


@pytest.mark.parametrize("inclination_rad", [1e-5, 0.9, 1.7, 2.5])
@pytest.mark.parametrize("rev_per_day", [15.0, 1.0027])
def test_residuals_predict_the_distance_that_sgp4_gives(inclination_rad, rev_per_day):
    """In Hill's equations the mean square distance of two near orbits follows from the six residuals."""
    earlier = one_set(20_500, rev_per_day, 1e-4, (inclination_rad, 1.0, 2.0, 3.0), 0)
    turned_rad = 1e-4 if inclination_rad > 0.1 else 0.5
    perigee_rad = 2.0 - np.cos(inclination_rad) * turned_rad + 1
    new = one_set(20_500, rev_per_day, 3e-4, (inclination_rad + 2e-4, 1 + turned_rad, perigee_rad, 2.0004), 0)
    residual = np.empty(6)
    residual_km(new[0], earlier[0], residual)
    days = 20_500 + np.arange(100) / 100 / rev_per_day

    apart_km = states(satellites(new)[0], days)[0] - states(satellites(earlier)[0], days)[0]

    predicted_km2 = residual**2 @ [1, 2.5, 2.5, 0.5, 0.5, 1]
    assert np.sqrt((apart_km**2).sum(axis=1).mean()) == pytest.approx(np.sqrt(predicted_km2), rel=0.1)
