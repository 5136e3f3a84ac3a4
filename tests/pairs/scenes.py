"""Two or three objects flown by script, and what the monitor says of them."""

import numpy as np

from monitor.orbits.propagation import orbits_from_sets
from schemas.elsets import in_arrival_order
from schemas.messages.pairs import PAIR_EVENT, PairEvent
from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY, impulses, new_craft
from stream.simulation.guidance import Approach
from stream.simulation.injection import flown, observed
from stream.simulation.motion import new_orbits
from stream.simulation.sky import Sky
from tests.scenes import ORBITS, messages, new_monitor

TARGET, CHASER = 90_001, 90_002
LEO_KM = 7078.0
DRIFT_KM_PER_DAY_PER_M_PER_S = 259.2  # three times the burn, backward


def in_line(*ahead_km, regime="LEO", **fields):
    """Unrelated objects in one orbit, each this far along it."""
    fields = ORBITS[regime] | fields
    along_rad = np.array(ahead_km) / (6378.135 + np.mean(fields["altitude_km"]))
    craft = new_craft(new_orbits(len(ahead_km), START_DAY, mean_anomaly_rad=1 + along_rad, **fields))
    craft["name"] = [f"SIM{chr(65 + row // 26)}{chr(65 + row % 26)}" for row in range(len(craft))]
    craft["sets_per_day"] = 3
    return craft


def hop(norad_id, day, ahead_km, days):
    """Two pairs of burns that move an object this far along its orbit and stop it there."""
    m_per_s = -ahead_km / days / DRIFT_KM_PER_DAY_PER_M_PER_S
    times = START_DAY + day + np.array([0, 0.0343, days, days + 0.0343])
    return impulses(norad_id, times, np.array([1, 1, -1, -1]) * m_per_s / 2)


def fly(craft, days, *orders):
    return Sky(craft, 1, np.concatenate(orders) if orders else None, bad_set_share=0).sets(days)


def rendezvous(regime="LEO", ending="hold", days=30, **changes):
    """A guided chaser's sets with its target's, and the truth."""
    craft = in_line(0, 0, regime=regime)
    target = fly(craft[:1], days)
    plan = {"gap_km": -1500, "parked_height_km": 0.5, "plane_offset_deg": 0.02, "standoff_km": 5} | changes
    approach = Approach(START_DAY + 10, 5 if regime == "LEO" else 9, ending, **plan)
    path, truth = flown(orbits_from_sets(target), approach, CHASER, TARGET, (START_DAY, START_DAY + days))
    return in_arrival_order(np.concatenate([target, observed(np.random.default_rng(1), path, craft[1:])])), truth


def days_of(sets):
    return sets["epoch_us"] / US_PER_DAY - START_DAY


def with_sets_of(sets, norad_id, host_id, first_day, last_day):
    """In this span, one object is given the other's sets in place of its own."""
    in_span = (days_of(sets) >= first_day) & (days_of(sets) < last_day)
    own, copies = sets[sets["norad_id"] == norad_id], sets[(sets["norad_id"] == host_id) & in_span]
    for field in ("norad_id", "name", "designator"):
        copies[field] = own[field][0]
    return in_arrival_order(np.concatenate([sets[(sets["norad_id"] != norad_id) | ~in_span], copies]))


def pair_messages(sets, monitor=None, **settings):
    """The data of each pair message, with its time in days from the start. Each must fit the schema."""
    sent = [m for m in messages(monitor or new_monitor(**settings), sets) if m["type"] == PAIR_EVENT]
    events = [PairEvent.model_validate(message, extra="forbid") for message in sent]
    days = [event.time.timestamp() / 86_400 - START_DAY for event in events]
    return [{**m["data"], "subject": m["subject"], "day": day} for m, day in zip(sent, days, strict=True)]


def steps(told):
    return [(data["state"], data["severity"], data["kind"]) for data in told]


def loud(told):
    return [data for data in told if data["severity"] != "info"]
