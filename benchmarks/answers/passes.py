"""The passes of `belt` and `near` in a state folder, against a plain SGP4 search of every pair."""

import random
import sys
from pathlib import Path

import numpy as np

from monitor.arrays import Floats, Records
from schemas.elsets import ELSET
from schemas.messages.answers import Pass
from schemas.times import SECONDS_PER_DAY, US_PER_DAY
from stream.archive.period import Period
from stream.archive.reader import open_archive
from stream.archive.rows import converted
from stream.reports.answers.belt import belt
from stream.reports.answers.near import near
from stream.reports.answers.passes import HIGH_PASS_KM, OLDEST_SET_DAYS
from stream.storage.folder import state_file
from tests.page.scenes import ranges_km, states

SUBJECTS, NEIGHBORS = 30, 15
CLEARLY = 0.9  # a pass counts as missed if it is within this share of the limits


def least(first: tuple[Floats, Floats], second: tuple[Floats, Floats], step_s: float) -> tuple[Floats, Floats]:
    """Range and speed at the closest point around each sample."""
    offset, drift = second[0] - first[0], second[1] - first[1]
    seconds = np.clip(-np.vecdot(offset, drift) / np.maximum(np.vecdot(drift, drift), 1e-18), -step_s / 2, step_s / 2)
    return np.linalg.norm(offset + drift * seconds[:, None], axis=1), 1000 * np.linalg.norm(drift, axis=1)


def show(name: str, sets: Records, found: dict[tuple[int, int], Pass], truth_km: dict[tuple[int, int], float]) -> None:
    at_time = [
        abs(ranges_km(sets, *pair, [each.time.timestamp() / SECONDS_PER_DAY])[0] - each.range_km)
        for pair, each in found.items()
    ]
    above = [each.range_km - truth_km[pair] for pair, each in found.items() if pair in truth_km]
    print(f"{name}: {len(found):,} passes; {len(truth_km.keys() - found.keys())} of {len(truth_km):,} missed")
    print(f"  range at the stated time is off by at most {max(at_time):.2f} km")
    print(f"  above the least in 30 days, km: median {np.median(above):.2f}, 9 in 10 {np.quantile(above, 0.9):.2f}")


def main() -> None:
    with open_archive(state_file(Path(sys.argv[1]))) as archive:
        sets, answer = converted(archive.latest_sets(), ELSET), belt(archive, Period())
        now_day, step_s = answer.time_us / US_PER_DAY, 300
        days = now_day + np.arange(0, 30, step_s / SECONDS_PER_DAY)
        objects = [e for e in answer.objects if e.status != "graveyard" and (e.time - e.epoch).days < OLDEST_SET_DAYS]
        paths = {each.norad_id: states(sets, each.norad_id, days) for each in objects}
        movers = [each for each in objects if each.status != "holding"]
        truth_km = {
            (mover.norad_id, other): km
            for mover in movers
            for other, path in paths.items()
            if other != mover.norad_id
            and (km := least(paths[mover.norad_id], path, step_s)[0].min()) < CLEARLY * HIGH_PASS_KM
        }
        show("belt", sets, {(each.norad_id, met.norad_id): met for each in movers for met in each.passes}, truth_km)

        step_s, found, truth_km = 60, {}, {}
        days = now_day + np.arange(0, 30, step_s / SECONDS_PER_DAY)
        fresh = sets["norad_id"][sets["epoch_us"] > answer.time_us - 3 * US_PER_DAY].tolist()
        for subject in random.Random(1).sample(fresh, SUBJECTS):
            around, path = near(archive, subject), states(sets, subject, days)
            for each in around.neighbors[:NEIGHBORS]:
                range_km, m_per_s = least(path, states(sets, each.norad_id, days), step_s)
                closest = np.argmin(np.nan_to_num(range_km, nan=np.inf))
                is_clear = (
                    range_km[closest] < CLEARLY * around.pass_km and m_per_s[closest] < CLEARLY * around.most_m_per_s
                )
                if is_clear and days[closest] > now_day + 0.1:
                    truth_km[subject, each.norad_id] = range_km[closest]
                if each.next_pass:
                    found[subject, each.norad_id] = each.next_pass
        show("near", sets, found, truth_km)


if __name__ == "__main__":
    main()
