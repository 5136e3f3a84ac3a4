"""What the plots show, against the sgp4 library called directly and against plain geometry."""

import numpy as np
import pytest
from sgp4 import omm
from sgp4.api import Satrec
from sgp4.propagation import gstime

from schemas.elsets import ELSET
from schemas.readers.writer import omm_records
from schemas.times import US_PER_DAY
from stream.reports.answers.slots import longitudes_deg
from stream.reports.geometry import MAX_SET_AGE_DAYS, closest_moment, relative_motion, sample_days, usable

DAY = 20_500.0
RADIUS_KM = 6945


def element_set(**fields):
    sets = np.zeros(1, ELSET)
    defaults = {"epoch_us": DAY * US_PER_DAY, "mean_motion_rev_per_day": 15, "inclination_deg": 60, "norad_id": 1}
    for name, value in {**defaults, "eccentricity": 1e-4, **fields}.items():
        sets[name] = value
    return sets


def positions_km(sets, days):
    satellite = Satrec()
    omm.initialize(satellite, {**omm_records(sets)[0], "OBJECT_ID": "", "CLASSIFICATION_TYPE": "U"})
    return satellite.sgp4_array(np.full(len(days), 2_440_587.5), days)[1]


def motion_of(sets, reference, days):
    return relative_motion(usable(sets)[1], usable(reference)[1], days)


def test_the_closest_approach_is_found_between_samples():
    first, second = element_set(), element_set(inclination_deg=80, mean_anomaly_deg=0.1)
    fine_days = DAY + 0.01 + np.arange(40_000) * 1e-6
    truth_km = np.linalg.norm(positions_km(first, fine_days) - positions_km(second, fine_days), axis=1)
    motion = motion_of(first, second, sample_days(fine_days[0], fine_days[-1]))
    assert motion.range_km[0] == pytest.approx(truth_km[0], abs=0.01)
    assert motion.closest(DAY, DAY + 1).range_km == pytest.approx(truth_km.min(), abs=0.3)
    assert motion.range_km.min() > truth_km.min() + 3
    assert motion.plane_angle_deg == pytest.approx(20, abs=0.01)


def test_the_closest_approach_of_a_long_span_is_found_to_the_second():
    first, second = element_set(), element_set(inclination_deg=61, mean_motion_rev_per_day=15.01, mean_anomaly_deg=-20)
    coarse = motion_of(first, second, np.linspace(DAY, DAY + 9, 500))
    found = closest_moment(usable(first)[1], usable(second)[1], coarse)
    fine_days = DAY + 4 + np.arange(3 * 86_400) / 86_400
    truth_km = np.linalg.norm(positions_km(first, fine_days) - positions_km(second, fine_days), axis=1)
    assert found.range_km == pytest.approx(truth_km.min(), abs=0.1)
    assert found.day == pytest.approx(fine_days[truth_km.argmin()], abs=2 / 86_400)
    assert coarse.range_km.min() > truth_km.min() + 3


def test_an_object_ahead_in_the_same_orbit_is_ahead_and_not_below():
    motion = motion_of(element_set(mean_anomaly_deg=20), element_set(), sample_days(DAY, DAY + 0.1))
    assert motion.along_track_km == pytest.approx(np.radians(20) * RADIUS_KM, rel=0.01)
    assert np.abs(motion.radial_km).max() < 5
    higher = motion_of(element_set(mean_motion_rev_per_day=14.9), element_set(), sample_days(DAY, DAY + 0.1))
    assert higher.radial_km.min() > 25
    assert higher.along_track_km[-1] < -400


def test_nothing_is_drawn_before_the_first_set_or_long_after_the_last():
    days = DAY + np.array([-1, 1, MAX_SET_AGE_DAYS + 1])
    assert np.isfinite(motion_of(element_set(), element_set(), days).range_km).tolist() == [False, True, False]


def test_a_longitude_agrees_with_sgp4s_sidereal_time():
    sets = element_set(mean_motion_rev_per_day=1.0027, inclination_deg=0.05, raan_deg=80, mean_anomaly_deg=200)
    x_km, y_km, _ = positions_km(sets, np.array([DAY]))[0]
    expected_deg = (np.degrees(np.arctan2(y_km, x_km) - gstime(2_440_587.5 + DAY)) + 180) % 360 - 180
    assert longitudes_deg(sets)[0] == pytest.approx(expected_deg, abs=0.05)
