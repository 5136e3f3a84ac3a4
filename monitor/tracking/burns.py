"""Burns, from the residuals of successive sets."""

import math

import numpy as np

from monitor.arrays import Record, Records, kernel
from monitor.orbits.mean import speed_m_per_s
from monitor.tracking.records import KEPT_BURNS, WINDOW_SETS, BurnStatus, Finding
from monitor.tracking.residuals import residual_km

FLOOR_KM = np.array(
    [
        [0.001, 0.02, 0.02, 0.02, 0.02, 0.1],
        [0.003, 0.05, 0.05, 0.05, 0.05, 0.3],
        [0.05, 0.3, 0.3, 0.3, 0.3, 1.0],
        [0.1, 1.0, 1.0, 1.0, 1.0, 3.0],
    ]
)


@kernel
def observe(track: Record, window: Records, burns: Records, now_day: float, outcome: Record) -> None:
    new, earlier = window[(track.sets - 1) % WINDOW_SETS], window[(track.sets - 2) % WINDOW_SETS]
    residual = np.empty(6)
    residual_km(new, earlier, residual)
    for e in range(6):
        if track.sets == 2:
            track.noise_km[e] = 10 * FLOOR_KM[track.regime, e]
        noise = max(track.noise_km[e], FLOOR_KM[track.regime, e])
        outcome.residual_km[e], outcome.scaled[e] = residual[e], residual[e] / noise
        track.noise_km[e] = noise + (min(1.3 * abs(residual[e]), 4 * noise) - noise) / min(track.sets, 20)
    burn = burns[(track.burns - 1) % KEPT_BURNS]
    if burn.status == BurnStatus.TENTATIVE.value:
        burn.status, outcome.finding = BurnStatus.CONFIRMED.value, Finding.CONFIRMED.value
    elif max(abs(outcome.scaled[0]), abs(outcome.scaled[3]), abs(outcome.scaled[4])) > 10:
        burn = burns[track.burns % KEPT_BURNS]
        track.burns += 1
        burn.start_day, burn.end_day, burn.found_day = earlier.epoch_day, new.epoch_day, now_day
        burn.change_km[:] = residual
        per_km = speed_m_per_s(new.sma_km) / new.sma_km
        burn.plane_m_per_s = per_km * math.hypot(residual[3], residual[4])
        burn.delta_v_m_per_s = math.hypot(per_km * residual[0] / 2, burn.plane_m_per_s)
        burn.surprise = 1.0
        burn.status, outcome.finding = BurnStatus.TENTATIVE.value, Finding.OPENED.value
