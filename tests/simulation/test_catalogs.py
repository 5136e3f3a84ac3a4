import numpy as np
import pytest

from monitor.orbits.propagation import orbits_from_sets, window_states
from schemas.elsets import in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.catalog import catalog_craft
from stream.simulation.craft import START_DAY, low_thrust, new_craft
from stream.simulation.demo import demo_catalog
from stream.simulation.injection import CLOSE_KM, inject_rendezvous
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky, Storm


def orbits_of(sets, norad_id):
    return orbits_from_sets(sets[sets["norad_id"] == norad_id])


def ranges_km(sets, norad_ids, days):
    first, second = (window_states(orbits_of(sets, norad_id), np.asarray(days, float))[0] for norad_id in norad_ids)
    return np.linalg.norm(first - second, axis=1)


def one_low_craft():
    return new_craft(new_orbits(1, START_DAY, 480, inclination_rad=1.0, eccentricity=0.0005, bstar=3e-4))


def test_sets_come_in_arrival_order_and_do_not_depend_on_the_chunks():
    whole, chunked = (Sky(catalog_craft(200, seed=1), seed=2) for _ in range(2))
    sets = whole.sets(6)
    assert np.array_equal(sets, np.concatenate([chunked.sets(1), chunked.sets(5)]))
    assert np.array_equal(sets, in_arrival_order(sets))
    age_h = (sets["known_us"] - sets["epoch_us"]) / US_PER_DAY * 24
    assert 6 <= age_h.min() < age_h.max() <= 9
    assert not np.isnan(orbits_from_sets(sets)["sma_km"]).any()


def test_objects_are_launched_and_go_silent():
    sky = Sky(catalog_craft(300, seed=1, launches_over_days=30, turnover_per_year=3), seed=1)
    first, _, last = (set(sky.sets(days)["norad_id"]) for days in (5, 25, 5))
    assert len(last - first) > 30 and len(first - last) > 30


def test_a_storm_speeds_up_decay_and_station_keeping_undoes_it():
    def loss_km(craft, storms=()):
        sma_km = orbits_from_sets(Sky(craft, 1, storms=storms, bad_set_share=0).sets(20))["sma_km"]
        return sma_km[0] - sma_km[-1]

    craft = one_low_craft()
    calm_km = loss_km(craft)
    assert loss_km(craft, [Storm(START_DAY + 5, days=5, density_factor=5)]) == pytest.approx(2 * calm_km, rel=0.2)
    craft["keeping_burns_per_day"] = 1 / 3
    assert abs(loss_km(craft)) < calm_km / 5


def test_low_thrust_spirals_up_and_keeps_the_orbit_round():
    craft = one_low_craft()
    craft["orbit"]["bstar"] = 0
    orbits = orbits_from_sets(Sky(craft, 1, low_thrust(craft, START_DAY + 2, START_DAY + 12, 1.0)).sets(15))
    assert orbits["sma_km"][-1] - orbits["sma_km"][0] == pytest.approx(18.0, rel=0.03)
    assert orbits["eccentricity"][-1] == pytest.approx(0.0005, abs=0.0002)


def test_the_demos_sets_show_its_truth():
    demo = demo_catalog()
    assert np.median(ranges_km(demo.sets, demo.formation_ids, START_DAY + np.arange(1, 34))) == pytest.approx(15, abs=1)
    meeting = demo.rendezvous
    pair = meeting.chaser_id, meeting.target_id
    assert ranges_km(demo.sets, pair, np.arange(START_DAY + 1, meeting.approach.start_day)).min() > 2000
    assert ranges_km(demo.sets, pair, meeting.first_close_day + np.arange(1, 4)).max() < CLOSE_KM
    orbits = orbits_of(demo.sets, demo.plane_change["norad_id"].item())
    steps_rad = np.hypot(
        np.diff(orbits["inclination_rad"]),
        np.diff(np.unwrap(orbits["raan_rad"])) - orbits["raan_rad_per_day"][1:] * np.diff(orbits["epoch_day"]),
    )
    assert orbits["epoch_day"][steps_rad.argmax() + 1] == pytest.approx(demo.plane_change["day"].item(), abs=1.5)


def test_injected_chasers_reach_the_targets_asked_for():
    sky = Sky(catalog_craft(100, seed=3), seed=3, bad_set_share=0)
    catalog, targets = sky.sets(45), sky.craft["norad_id"][:30].tolist()
    injection = inject_rendezvous(catalog, 12, seed=1, satcat=sky.satcat, targets=targets)
    assert np.isin(injection.sets["known_us"], catalog["known_us"]).all()
    assert {truth.approach.ending for truth in injection.truth} == {"hold", "inspection", "flyby"}
    both = np.concatenate([catalog, injection.sets])
    for truth in injection.truth:
        assert truth.target_id in targets
        start_km, close_km = ranges_km(
            both, (truth.chaser_id, truth.target_id), [truth.approach.start_day, truth.first_close_day]
        )
        assert start_km > 250 and close_km < 2 * CLOSE_KM


def test_a_catalog_too_short_for_a_rendezvous_is_refused():
    with pytest.raises(ValueError, match="three weeks"):
        inject_rendezvous(Sky(catalog_craft(50, seed=1), seed=1).sets(5), 1, seed=1)
