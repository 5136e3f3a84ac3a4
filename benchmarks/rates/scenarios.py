"""Simulated catalogs in which one owner's objects, the atmosphere or the feed changes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from monitor.arrays import Records
from monitor.engine import ALL_SHARDS, Monitor
from monitor.output import Json
from monitor.shards import Shards
from schemas.elsets import ElementSets
from schemas.messages.rates import RATE_EVENT
from schemas.settings.detection import DetectionSettings
from stream.simulation.catalog import GEO_ALTITUDE_KM, catalog_craft
from stream.simulation.craft import START_DAY, low_thrust, new_craft
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky, Storm
from stream.weights import load_weights

WATCHED_OWNER = "SIMW"
GROUP_SIZE = 50
RAMP_DAYS = 182
DESCENT_M_PER_S_PER_DAY = 1.0
ALTITUDES_KM = {"low": (480, 620), "high": (GEO_ALTITUDE_KM, GEO_ALTITUDE_KM)}

Change = Callable[
    [Records, Records, int], None
]  # edits the craft, given them as they began and the days since the onset


def burns_tripled(craft: Records, usual: Records, days: int) -> None:
    craft["keeping_burns_per_day"][:GROUP_SIZE] = 3 * usual["keeping_burns_per_day"][:GROUP_SIZE]


def burns_tripled_slowly(craft: Records, usual: Records, days: int) -> None:
    craft["keeping_burns_per_day"][:GROUP_SIZE] = 3 ** (days / RAMP_DAYS) * usual["keeping_burns_per_day"][:GROUP_SIZE]


def upkeep_stopped(craft: Records, usual: Records, days: int) -> None:
    craft["keeping_burns_per_day"][:GROUP_SIZE] = 0


def all_updates_tripled(craft: Records, usual: Records, days: int) -> None:
    craft["sets_per_day"] = 3 * usual["sets_per_day"]


def own_updates_tripled(craft: Records, usual: Records, days: int) -> None:
    craft["sets_per_day"][:GROUP_SIZE] = 3 * usual["sets_per_day"][:GROUP_SIZE]


def own_updates_cut(craft: Records, usual: Records, days: int) -> None:
    craft["sets_per_day"][:GROUP_SIZE] = usual["sets_per_day"][:GROUP_SIZE] / 3


def no_change(craft: Records, usual: Records, days: int) -> None:
    pass


@dataclass(frozen=True, slots=True)
class Scenario:
    change: Change = no_change
    days_before: int = 45
    days_after: int = 14
    burn_interval_days: float = 14
    height: str = "low"
    others: int = 250
    storm_factor: float = 1
    seed: int = 1
    fleet_size: int = 0  # the group's first so many are the user's fleet, and only they change
    descending: int = 0  # the group's first so many thrust downward from the onset

    @property
    def onset_day(self) -> int:
        return START_DAY + self.days_before

    def sky(self) -> Sky:
        rng = np.random.default_rng(self.seed)
        angles = {name: rng.uniform(0, 2 * np.pi, GROUP_SIZE) for name in ("raan_rad", "mean_anomaly_rad")}
        altitude_km = rng.uniform(*ALTITUDES_KM[self.height], GROUP_SIZE)
        tilt_rad, bstar = (1.0, 2e-4) if self.height == "low" else (0.05, 0.0)
        orbits = new_orbits(
            GROUP_SIZE, START_DAY, altitude_km, inclination_rad=tilt_rad, eccentricity=5e-4, bstar=bstar, **angles
        )
        group = new_craft(orbits)
        group["owner"], group["keeping_m_per_s"] = WATCHED_OWNER, 0.1
        group["keeping_burns_per_day"] = rng.uniform(0.7, 1.3, GROUP_SIZE) / self.burn_interval_days
        group["keeping_phase"] = rng.random(GROUP_SIZE)
        craft = np.concatenate([group, catalog_craft(self.others, self.seed)]) if self.others else group
        end_day = self.onset_day + self.days_after
        orders = [
            low_thrust(group[[row]], self.onset_day, end_day, -DESCENT_M_PER_S_PER_DAY)
            for row in range(self.descending)
        ]
        storm = Storm(self.onset_day, 3, self.storm_factor)
        return Sky(craft, self.seed, np.concatenate(orders) if orders else None, [storm])

    def catalog(self) -> tuple[Sky, ElementSets]:
        sky = self.sky()
        usual, days = sky.craft.copy(), list(sky.days(self.days_before))
        for day in range(self.days_after):
            self.change(sky.craft, usual, day)
            if self.fleet_size:
                sky.craft["keeping_burns_per_day"][self.fleet_size :] = usual["keeping_burns_per_day"][
                    self.fleet_size :
                ]
            days.append(sky.sets(1))
        return sky, np.concatenate(days)

    def rate_messages(self) -> list[Json]:
        sky, sets = self.catalog()
        fleets = {"mine": {"norad_ids": sky.craft["norad_id"][: self.fleet_size].tolist()}} if self.fleet_size else {}
        return rate_messages(started(sky, settings_with(fleets=fleets)), sets)

    @property
    def subject(self) -> str:
        return "fleet:mine" if self.fleet_size else f"owner:{WATCHED_OWNER}"


def settings_with(**sections: object) -> DetectionSettings:
    """The defaults, but with hardly any pairs: they cost the most time, and no rate depends on them."""
    return DetectionSettings.model_validate(
        {"pairs": {"gate_range_km": 1, "horizon_h": 0, "use_pairwatch": False}, **sections}
    )


def started(sky: Sky, settings: DetectionSettings | None = None, shards: Shards = ALL_SHARDS) -> Monitor:
    monitor = Monitor(settings or settings_with(), load_weights(), shards)
    monitor.describe(sky.satcat, sky.missions)
    return monitor


def rate_messages(monitor: Monitor, sets: ElementSets) -> list[Json]:
    events = monitor.process(sets, "simulated").events
    return [event.message for event in events if event.message["type"] == RATE_EVENT]


def first_warnings(messages: list[Json]) -> list[Json]:
    """The message with which each event became a warning."""
    loud = {m["data"]["event_id"]: m for m in reversed(messages) if m["data"]["severity"] != "info"}
    return sorted(loud.values(), key=lambda message: message["time"])
