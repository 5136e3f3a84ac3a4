"""Wrote the files beside it. It runs only on release 0.1.0 (commit 7482070): `python write_state.py FOLDER`.

`scene.npz` holds the simulated sets, so that they outlast changes to the simulator. `state.tar.xz` is a state folder
that replayed the first of them, went live, and was killed with one journal entry done and one not.
"""

import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from stream.alerts.webhook import Webhook

from monitor.orbits.propagation import orbits_from_sets
from schemas.elsets import arrival_bounds, in_arrival_order
from schemas.settings.root import Settings
from schemas.times import US_PER_DAY
from stream.embedded.outputs import Outputs
from stream.embedded.stored import StoredRunner
from stream.metrics.registry import Metrics
from stream.simulation.craft import START_DAY, impulses, mission_rows, new_craft, satcat_rows
from stream.simulation.guidance import Approach
from stream.simulation.injection import flown, observed
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky
from stream.storage.ledger import SqliteLedger
from stream.storage.store import open_store
from stream.weights import load_weights

TARGET, CHASER, TURNER, SILENT, FIRST_OF_GROUP = range(5)
COUNT, SURGE_DAY, DAYS = 26, 36, 62
LIVE_DAY, CHECKPOINT_DAY, DONE_DAY, KILLED_DAY = 42, 46, 47, 48
SETTINGS = {"fleets": {"ours": {"norad_ids": [90_001 + TARGET, 90_001 + SILENT], "protected": True}}}


def scene():
    rng = np.random.default_rng(1)
    altitude_km, raan_rad, anomaly_rad = rng.uniform(520, 640, COUNT), *rng.uniform(0, 2 * np.pi, (2, COUNT))
    orbits = new_orbits(
        COUNT, START_DAY, altitude_km, inclination_rad=1.0, eccentricity=1e-3, raan_rad=raan_rad, bstar=1e-4
    )
    orbits["mean_anomaly_rad"] = anomaly_rad
    craft = new_craft(orbits)
    craft["sets_per_day"] = 1.2
    craft["sets_per_day"][:SILENT], craft["silent_day"][SILENT] = 2, START_DAY + 34
    group = craft[FIRST_OF_GROUP:]
    group["owner"], group["keeping_m_per_s"], group["keeping_phase"] = b"SIMW", 0.1, rng.random(len(group))
    group["keeping_burns_per_day"] = 1 / 20
    # One warning opens before the checkpoint, one in the entry that is done, and one in the entry that is not.
    turners = np.array([TURNER, FIRST_OF_GROUP, FIRST_OF_GROUP + 1])
    craft["sets_per_day"][turners] = 3
    turn = impulses(90_001 + turners, START_DAY - 1.2 + np.array([CHECKPOINT_DAY, DONE_DAY, KILLED_DAY]), 0, 25)
    sky = Sky(np.delete(craft, CHASER), 1, turn, bad_set_share=0)
    early = sky.sets(SURGE_DAY)
    sky.craft["keeping_burns_per_day"] *= 5
    sets = np.concatenate([early, sky.sets(DAYS - SURGE_DAY)])
    approach = Approach(
        START_DAY + 39.3, 5.0, "hold", gap_km=-3000, parked_height_km=-0.5, plane_offset_deg=0.02, standoff_km=6
    )
    target = orbits_from_sets(sets[sets["norad_id"] == 90_001 + TARGET])
    path, _ = flown(target, approach, 90_001 + CHASER, 90_001 + TARGET, (START_DAY, START_DAY + DAYS))
    sets = in_arrival_order(np.concatenate([sets, observed(rng, path, craft[[CHASER]])]))
    return sets, satcat_rows(craft), mission_rows(craft)


def write_state(folder, sets, satcat, missions):
    days = START_DAY + np.array([LIVE_DAY, CHECKPOINT_DAY, DONE_DAY, KILLED_DAY])
    history, live, done, unfinished, _ = np.split(sets, np.searchsorted(sets["known_us"], days * US_PER_DAY))
    settings = Settings(**SETTINGS, webhook={"url": "http://127.0.0.1:9/never-called"})
    with open_store(folder) as store:
        SqliteLedger(folder).close()
        runner = StoredRunner(store, settings, load_weights(), Metrics("run"))
        runner.start(Outputs(), satcat, missions)
        runner.process(history, "replay")
        Webhook(settings.webhook, None, store.path)
        for arrival in np.split(live, arrival_bounds(live)[1:-1]):
            runner.process(arrival, "live")
        runner.save_if_due(0)
        print("Open at the checkpoint:", [message["data"]["summary"] for message in runner.monitor.open_alerts()])
        runner.process(done, "live")
        print("Open at the kill:", [message["data"]["summary"] for message in runner.monitor.open_alerts()])
        store.append({"sets": unfinished, "mode": np.array("live")})
        store.connection.execute("VACUUM")


if __name__ == "__main__":
    out, (sets, satcat, missions) = Path(sys.argv[1]), scene()
    np.savez_compressed(out / "scene.npz", sets=sets, satcat=satcat, missions=missions)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(out / "state.tar.xz", "w:xz", preset=9) as tar:
        write_state(Path(folder), sets, satcat, missions)
        for name in ("state.sqlite", "feeds.sqlite", "webhook.json"):
            tar.add(Path(folder, name), name)
