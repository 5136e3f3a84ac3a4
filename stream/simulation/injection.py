"""Rendezvous by simulated chasers with the objects of any catalog."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from monitor.arrays import Records
from monitor.orbits.mean import GEO, LEO, MEO, REGIMES, regime_of
from monitor.orbits.propagation import orbits_from_sets
from schemas.catalog import SatcatRows
from schemas.earth import EARTH_RADIUS_KM
from schemas.elsets import ElementSets, in_arrival_order
from schemas.times import US_PER_DAY
from stream.simulation.craft import OWNERS, PIECE_LETTERS, new_craft, satcat_rows
from stream.simulation.guidance import Approach, Chaser, Ending
from stream.simulation.motion import coasted
from stream.simulation.observing import LONGEST_FIT_LAG_DAYS, draw_epochs, published, signed

CLOSE_KM = 25.0
REGIME_SHARES = {LEO: 0.65, GEO: 0.3, MEO: 0.05}
ENDING_SHARES = (0.5, 0.25, 0.25)  # of Ending
SAME_OWNER_SHARE = 0.4
HISTORY_DAYS, AFTERMATH_DAYS = (7, 20), 5
LOWEST_TARGET_KM, MOST_TARGET_ECCENTRICITY = 380, 0.02
LONGEST_TARGET_GAP_DAYS = 4
MOST_TARGET_WANDER_KM = {LEO: 3, GEO: 30, MEO: 3}  # in height: one that is changing orbit cannot be met
ATTEMPTS_FOR_EACH = 60


@dataclass(frozen=True, slots=True)
class Rendezvous:
    """The truth of one approach. Times are days since 1970."""

    chaser_id: int
    target_id: int
    regime: str
    approach: Approach
    first_close_day: float  # first within CLOSE_KM
    closest_km: float
    end_day: float  # the chaser has no sets after this


@dataclass(frozen=True, slots=True)
class Injection:
    sets: ElementSets  # the chasers' alone, in arrival order
    satcat: SatcatRows
    truth: list[Rendezvous]


def observed(rng: np.random.Generator, anchors: Records, craft: Records) -> ElementSets:
    """The sets of one object over the whole of its true path."""
    first_day, last_day = anchors["epoch_day"][[0, -1]]
    days = range(int(np.ceil(first_day)), int(last_day))
    epochs = np.concatenate([draw_epochs(rng, day, craft["sets_per_day"])[1] for day in days])
    fitted_until = epochs - rng.uniform(0, LONGEST_FIT_LAG_DAYS, len(epochs))
    seen = anchors[np.maximum(np.searchsorted(anchors["epoch_day"], fitted_until, "right") - 1, 0)]
    return signed(published(rng, coasted(seen, epochs), craft["noise_factor"].item()), craft)


def flown(
    target: Records, approach: Approach, chaser_id: int, target_id: int, days: tuple[float, float]
) -> tuple[Records, Rendezvous]:
    """The chaser's true path between two days, and what came of it. `first_close_day` is NaN if it missed."""
    chaser = Chaser(target, approach, *days)
    times, ranges_km = chaser.ranges_km(*days)
    close_days = times[ranges_km < CLOSE_KM]
    regime = REGIMES[regime_of(target["sma_km"][0], target["eccentricity"][0])]
    first_close_day = float(close_days[0]) if len(close_days) else np.nan
    return chaser.anchors, Rendezvous(
        chaser_id, target_id, regime, approach, first_close_day, float(np.nanmin(ranges_km)), days[1]
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _draw_approach(rng: np.random.Generator, regime: int, start_day: float) -> Approach:
    ending: Ending = get_args(Ending)[rng.choice(len(ENDING_SHARES), p=ENDING_SHARES)]
    is_low = regime == LEO
    transfer_days = rng.uniform(2, 8) if is_low else rng.uniform(5, 12)
    # A flyby passes at the height of its drift, so that must be small.
    widest_km = 6000 if is_low else 120 * transfer_days if ending == "flyby" else 4000
    side, height_side, plane_side = rng.choice([-1, 1], 3).tolist()
    return Approach(
        start_day=start_day,
        transfer_days=transfer_days,
        ending=ending,
        gap_km=side * _log_uniform(rng, 300, widest_km),
        parked_height_km=height_side * _log_uniform(rng, 0.5, 30 if is_low else 100),
        plane_offset_deg=plane_side * _log_uniform(rng, 0.005, 0.6),
        standoff_km=_log_uniform(rng, 1, 18),
    )


class _Targets:
    """The sets of a catalog by object, and the objects in each regime that a chaser could meet."""

    def __init__(self, catalog: ElementSets, wanted: Sequence[int] | None) -> None:
        self._catalog = catalog
        norad_ids = np.ascontiguousarray(catalog["norad_id"])
        self._order = np.argsort(norad_ids, kind="stable")
        self._ids, starts = np.unique(norad_ids[self._order], return_index=True)
        self._bounds = np.append(starts, len(catalog))
        first_sets = catalog[self._order[starts]]
        first = orbits_from_sets(first_sets)
        usable = (first["sma_km"] > EARTH_RADIUS_KM + LOWEST_TARGET_KM) & (
            first["eccentricity"] < MOST_TARGET_ECCENTRICITY
        )
        if wanted is not None:
            usable &= np.isin(self._ids, wanted)
        # Without a weight, nearly every low target would be a member of the largest constellation.
        stems = np.char.partition(np.char.replace(first_sets["name"], b"-", b" "), b" ")[:, 0]
        _, family, family_sizes = np.unique(stems, return_inverse=True, return_counts=True)
        self.regimes = np.array([regime_of(*row) for row in zip(first["sma_km"], first["eccentricity"], strict=True)])
        self._weights = usable / np.sqrt(family_sizes[family])
        for regime in range(len(REGIMES)):
            within = self.regimes == regime
            self._weights[within] *= REGIME_SHARES.get(regime, 0) / max(self._weights[within].sum(), 1e-9)
        if not self._weights.any():
            raise ValueError("no target is in a round orbit that a chaser could match")

    def draw(self, rng: np.random.Generator) -> tuple[int, int, ElementSets]:
        """A target's catalog number, regime and sets, in order of epoch."""
        index = rng.choice(len(self._ids), p=self._weights / self._weights.sum())
        sets = self._catalog[self._order[self._bounds[index] : self._bounds[index + 1]]]
        return int(self._ids[index]), int(self.regimes[index]), sets[np.argsort(sets["epoch_us"], kind="stable")]


def _steady_orbits(sets: ElementSets, regime: int, first_day: float, last_day: float) -> Records | None:
    """The target's orbits over these days, if it is tracked throughout and stays about where it is."""
    epoch_days = sets["epoch_us"] / US_PER_DAY
    orbits = orbits_from_sets(sets[(epoch_days > first_day - 1) & (epoch_days < last_day)])
    if np.diff([first_day - 1, *orbits["epoch_day"], last_day]).max() > LONGEST_TARGET_GAP_DAYS:
        return None
    return orbits if np.ptp(orbits["sma_km"]) < MOST_TARGET_WANDER_KM[regime] else None


def _chaser_craft(
    rng: np.random.Generator, anchors: Records, truth: Rendezvous, number: int, satcat: SatcatRows | None
) -> Records:
    craft = new_craft(anchors[:1], truth.chaser_id, np.array([number]))
    craft["name"] = "SIM" + "".join(rng.choice(PIECE_LETTERS, 4)) + f"-{number + 1}"
    craft["sets_per_day"], craft["noise_factor"] = _log_uniform(rng, 0.8, 4), _log_uniform(rng, 0.7, 3)
    craft["owner"] = rng.choice(OWNERS)
    if satcat is not None and rng.random() < SAME_OWNER_SHARE:
        craft["owner"] = next(iter(satcat["owner"][satcat["norad_id"] == truth.target_id]), b"")
    return craft


def inject_rendezvous(
    catalog: ElementSets,
    count: int,
    seed: int,
    satcat: SatcatRows | None = None,
    targets: Sequence[int] | None = None,
    first_norad_id: int = 800_001,
) -> Injection:
    """Chasers that each come within CLOSE_KM of an object of the catalog, which must be in arrival order.

    Their sets join the catalog's own arrivals. `satcat` lets some share their target's owner.
    """
    rng = np.random.default_rng(seed)
    pool = _Targets(catalog, targets)
    arrivals_us = np.unique(catalog["known_us"])
    catalog_start_day, catalog_end_day = arrivals_us[[0, -1]] / US_PER_DAY
    all_sets, all_craft = [], []
    truths: list[Rendezvous] = []
    for _ in range(count * ATTEMPTS_FOR_EACH):
        target_id, regime, target_sets = pool.draw(rng)
        approach = _draw_approach(rng, regime, rng.uniform(catalog_start_day, catalog_end_day))
        first_day = max(approach.start_day - rng.uniform(*HISTORY_DAYS), catalog_start_day)
        last_day = approach.start_day + approach.transfer_days + AFTERMATH_DAYS
        is_busy = targets is None and any(truth.target_id == target_id for truth in truths)
        if is_busy or approach.start_day - first_day < HISTORY_DAYS[0] or last_day > catalog_end_day:
            continue
        if (target := _steady_orbits(target_sets, regime, first_day, last_day)) is None:
            continue
        anchors, truth = flown(target, approach, first_norad_id + len(truths), target_id, (first_day, last_day))
        # Drop a miss, and a chance pass that came before the burns could have caused it.
        if not truth.first_close_day > approach.start_day + approach.transfer_days / 2:
            continue
        all_craft.append(_chaser_craft(rng, anchors, truth, len(truths), satcat))
        all_sets.append(observed(rng, anchors, all_craft[-1]))
        truths.append(truth)
        if len(truths) == count:
            sets = np.concatenate(all_sets)
            next_arrival = np.searchsorted(arrivals_us, sets["known_us"])
            sets["known_us"] = arrivals_us[np.minimum(next_arrival, len(arrivals_us) - 1)]
            in_time = next_arrival < len(arrivals_us)
            return Injection(in_arrival_order(sets[in_time]), satcat_rows(np.concatenate(all_craft)), truths)
    raise ValueError(f"only {len(truths)} of {count} rendezvous fit: the targets need three weeks of steady sets")
