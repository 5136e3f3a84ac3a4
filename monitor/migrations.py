"""Brings a stored state up to the present version. A field that was only added needs nothing here."""

from datetime import datetime

import numpy as np

from monitor.arrays import State, packed_json, unpacked_json
from monitor.burns.sizing import STEP
from monitor.burns.sums import SUMS
from monitor.catalog.records import BURN, KEPT_BURNS, TRACK, BurnStatus
from monitor.objects.silence import SILENCE
from monitor.restoring import by_field_name
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.objects import OBJECT_EVENT
from schemas.times import US_PER_DAY, us_from_datetime


def migrated(parts: dict[str, State], version: int) -> dict[str, State]:
    return _from_version_1(parts) if version == 1 else parts


def _from_version_1(parts: dict[str, State]) -> dict[str, State]:
    common = dict(parts["common"])
    tracks, trails, episodes = common["tracks/objects"], common.pop("tracks/trails"), common.pop("tracks/episodes")
    common["tracks/sums"] = sums = by_field_name(trails, SUMS)
    sums["slow_noise_km"] = trails["probe_noise_km"][:, [0, 2]]
    common["tracks/steps"] = steps = by_field_name(episodes, STEP)
    steps["before"], steps["before_day"] = episodes["anchor"], episodes["anchor_day"]

    common["tracks/objects"] = by_field_name(tracks, TRACK)
    common["tracks/objects"]["new_day"] = tracks["first_day"]

    old_burns = common["tracks/burns"]
    common["tracks/burns"] = burns = by_field_name(old_burns, BURN)
    burns["burn_day"] = (burns["start_day"] + burns["end_day"]) / 2
    burns["is_shown"] = burns["seconded"] | ~old_burns["looks_bad"]
    newest = tracks["burns"][:, None] - 1
    burns["number"] = newest - (newest - np.arange(KEPT_BURNS)) % KEPT_BURNS
    burns["wrapped_up"] |= burns["status"] == BurnStatus.EMPTY

    common["objects/silence"] = silence = by_field_name(tracks, SILENCE, {"usual_gap_days": 1, "longitude_deg": np.nan})
    latest = common["tracks/latest"]
    silence["heard_days"], silence["since_day"] = tracks["sets"], np.minimum(latest["epoch_day"], tracks["heard_day"])
    silence["altitude_km"] = latest["sma_km"] - EARTH_RADIUS_KM
    silence["inclination_deg"] = np.degrees(latest["inclination_rad"])

    shards = {name: {**part, "objects/followed": _followed(part)} for name, part in parts.items() if name != "common"}
    return {"common": common, **shards}


def _followed(shard: State) -> np.ndarray:
    """Each open maneuver goes on from what was told of it."""
    followed = [
        {
            "row": rows[0],
            "burns": [],
            "grounds": [] if message["data"]["severity"] == "info" else ["released"],
            "warned_day": us_from_datetime(datetime.fromisoformat(message["time"])) / US_PER_DAY,
            "told_m_per_s": message["data"]["delta_v_m_per_s"]["value"],
            "told_confirmed": message["data"]["confirmed"],
        }
        for (type, _, slot), message, _, rows in unpacked_json(shard["book/open"])
        if type == OBJECT_EVENT and not slot
    ]
    return packed_json(followed)
