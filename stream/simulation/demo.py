"""The demo's catalog: mostly routine, with a steady formation, a plane change and a rendezvous."""

from dataclasses import dataclass

import numpy as np

from monitor.arrays import Records
from monitor.orbits.propagation import orbits_from_sets
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ElementSets, in_arrival_order
from stream.simulation.catalog import catalog_craft
from stream.simulation.craft import MISSIONS, OWNERS, START_DAY, impulses, mission_rows, new_craft, satcat_rows
from stream.simulation.guidance import Approach
from stream.simulation.injection import Rendezvous, flown, observed
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky

DEMO_DAYS = 35
FIRST_NORAD_ID = 90_001
TARGET, CHASER, LEADER, FOLLOWER, PLANE_CHANGER = range(5)  # rows: SIM-1 to SIM-5
FORMATION_GAP_KM = 15.0
PLANE_CHANGE_DAY, PLANE_CHANGE_M_PER_S = START_DAY + 22.4, 18.0
APPROACH = Approach(
    START_DAY + 25.3, 5.0, "hold", gap_km=-3000, parked_height_km=-0.5, plane_offset_deg=0.02, standoff_km=6
)


@dataclass(frozen=True, slots=True)
class Demo:
    sets: ElementSets
    satcat: SatcatRows
    missions: MissionRows
    formation_ids: tuple[int, int]
    plane_change: Records  # one IMPULSE
    rendezvous: Rendezvous


def _cast() -> Records:
    orbits = new_orbits(
        5,
        START_DAY,
        np.array([610.0, 610.0, 690.0, 690.0, 780.0]),
        inclination_rad=np.radians([97.8, 97.8, 98.2, 98.2, 66.0]),
        raan_rad=np.array([1.0, 1.0, 2.5, 2.5, 4.0]),
        eccentricity=0.0012,
        arg_perigee_rad=1.6,
        mean_anomaly_rad=np.array([0, 0, FORMATION_GAP_KM / 7068, 0, 0]),
        bstar=1.2e-4,
    )
    craft = new_craft(orbits, FIRST_NORAD_ID, launches=np.array([595, 596, 597, 597, 598]))
    craft["owner"] = [OWNERS[index] for index in (0, 1, 2, 2, 3)]
    craft["mission"] = [MISSIONS[index] for index in (1, 3, 1, 1, 0)]
    craft["sets_per_day"] = 3
    for row in (LEADER, FOLLOWER):
        craft["keeping_burns_per_day"][row], craft["keeping_phase"][row] = 1 / 12, 0.7
    return craft


def demo_catalog(seed: int = 1, object_count: int = 300) -> Demo:
    cast = _cast()
    craft = np.concatenate(
        [cast, catalog_craft(object_count - len(cast), seed, first_norad_id=FIRST_NORAD_ID + len(cast))]
    )
    craft["name"] = [f"SIM-{row + 1}" for row in range(len(craft))]
    norad_ids = craft["norad_id"].tolist()
    plane_change = impulses(norad_ids[PLANE_CHANGER], PLANE_CHANGE_DAY, cross_m_per_s=PLANE_CHANGE_M_PER_S)

    sky = Sky(np.delete(craft, CHASER), seed, plane_change, bad_set_share=0.0003)
    sets = sky.sets(DEMO_DAYS)

    target = orbits_from_sets(sets[sets["norad_id"] == norad_ids[TARGET]])
    path, rendezvous = flown(target, APPROACH, norad_ids[CHASER], norad_ids[TARGET], (START_DAY, START_DAY + DEMO_DAYS))
    chaser_sets = observed(np.random.default_rng(seed), path, craft[[CHASER]])
    return Demo(
        sets=in_arrival_order(np.concatenate([sets, chaser_sets])),
        satcat=satcat_rows(craft),
        missions=mission_rows(craft),
        formation_ids=(norad_ids[LEADER], norad_ids[FOLLOWER]),
        plane_change=plane_change,
        rendezvous=rendezvous,
    )
