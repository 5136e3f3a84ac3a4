"""Who shares an object's orbit, or nearly."""

from dataclasses import dataclass

import numpy as np

from monitor.arrays import Bools, Records
from monitor.orbits.mean import GEO, HIGH_ORBIT_KM, regime_of, speed_m_per_s
from monitor.orbits.propagation import orbits_from_sets
from monitor.pairs.motion.forecast import LEGS, Forecast
from monitor.pairs.motion.relative import Relative, match_m_per_s, relative_at
from schemas.messages.answers import NearObject
from schemas.times import US_PER_DAY, datetime_from_day
from stream.archive.reader import Archive, CatalogObject, NotInArchive
from stream.reports.answers.coverage import present_us
from stream.reports.answers.passes import HIGH_PASS_KM, LOW_PASS_KM, OLDEST_SET_DAYS, described_pass

NEAR_M_PER_S = 250.0  # the delta-v between two orbits that are near, and the speed of a pass that is slow


@dataclass(frozen=True, slots=True)
class Neighborhood:
    about: CatalogObject
    time_us: int
    is_present: bool  # if not, the object has gone silent, and the time is that of its last set
    is_in_belt: bool
    pass_km: float
    neighbors: list[NearObject]  # nearest first: by delta-v, or in the belt, where that says little, by distance
    most_m_per_s: float = NEAR_M_PER_S


def near(archive: Archive, norad_id: int) -> Neighborhood:
    about, now_us, latest = archive.catalog_object(norad_id), present_us(archive), archive.latest_sets()
    own = latest[latest["norad_id"] == norad_id]
    if not len(own):  # it is no longer tracked
        own = archive.sets(norad_id)[-1:]
    if about is None or not len(own):
        raise NotInArchive(f"The record has no element set of object {norad_id}.")
    is_present = own["epoch_us"][0] > now_us - OLDEST_SET_DAYS * US_PER_DAY
    if not is_present:
        now_us = int(own["epoch_us"][0])
        latest = archive.latest_sets(max(now_us, int(own["known_us"][0])))
    subject, now_day = orbits_from_sets(own), now_us / US_PER_DAY
    sma_km = subject["sma_km"][0]
    if not np.isfinite(sma_km):
        raise NotInArchive(f"The newest element set of {about.name or norad_id} gives no orbit: it has come down.")

    is_recent = np.abs(latest["epoch_us"] - now_us) < OLDEST_SET_DAYS * US_PER_DAY
    sets = latest[is_recent & (latest["norad_id"] != norad_id) & _may_be_near(latest, own, sma_km)]
    orbits = orbits_from_sets(sets)
    motions = {index: relative_at(subject[0], orbit, now_day) for index, orbit in enumerate(orbits)}
    costs = {index: cost for index, motion in motions.items() if (cost := match_m_per_s(motion)) <= NEAR_M_PER_S}

    pass_km = HIGH_PASS_KM if sma_km > HIGH_ORBIT_KM else LOW_PASS_KM
    forecast = Forecast(np.concatenate([subject, orbits[list(costs)]]), now_day)
    neighbors = []
    for place, (index, cost) in enumerate(costs.items(), start=1):
        other_id, motion = int(sets["norad_id"][index]), motions[index]
        other = archive.catalog_object(other_id) or CatalogObject(other_id)
        found = forecast.next_pass(0, place, _legs_within_reach(forecast, place, motion, pass_km), pass_km)
        neighbors.append(
            NearObject(
                norad_id=other_id,
                name=other.name,
                time=datetime_from_day(now_day),
                near_norad_id=norad_id,
                owner=other.owner or None,
                epoch=datetime_from_day(orbits["epoch_day"][index]),
                plane_angle_deg=round(np.degrees(motion.plane_rad), 4),
                height_difference_km=round(abs(motion.above_km), 2),
                is_above=motion.above_km > 0,
                ahead_km=round(motion.ahead_km, 1),
                match_delta_v_m_per_s=round(cost, 2),
                next_pass=described_pass(other, found) if found and found.speed_m_per_s <= NEAR_M_PER_S else None,
            )
        )
    is_in_belt = regime_of(sma_km, subject["eccentricity"][0]) == GEO
    neighbors.sort(key=lambda each: abs(each.ahead_km) if is_in_belt else each.match_delta_v_m_per_s)
    return Neighborhood(about, now_us, bool(is_present), is_in_belt, pass_km, neighbors)


def _may_be_near(sets: Records, own: Records, sma_km: float) -> Bools:
    """A cheap first cut, as a change of plane or period alone would cost more than is allowed."""
    share = 1.2 * NEAR_M_PER_S / speed_m_per_s(sma_km)
    tilt_rad = np.radians(np.abs(sets["inclination_deg"] - own["inclination_deg"]))
    return (tilt_rad <= share) & (
        np.abs(sets["mean_motion_rev_per_day"] / own["mean_motion_rev_per_day"] - 1) <= 3 * share
    )


def _legs_within_reach(forecast: Forecast, place: int, motion: Relative, pass_km: float) -> list[int]:
    """One that stays far above or below cannot pass near."""
    gap_km = np.abs(forecast.legs["sma_km"][place] - forecast.legs["sma_km"][0])
    reach_km = pass_km + 2 * motion.eccentricity * motion.sma_km
    return [leg for leg in range(LEGS) if gap_km[leg] <= reach_km]
