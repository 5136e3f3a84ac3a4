import numpy as np

from schemas.times import US_PER_DAY
from stream.simulation.craft import START_DAY
from stream.simulation.sky import Sky

BURN_DAY = START_DAY + 25.4
FIRST = 90_001


def flown(craft, orders=None, days=40, seed=3, **options):
    return Sky(craft, seed, orders, bad_set_share=0, **options).sets(days)


def without(sets, first_day, last_day, norad_ids=FIRST):
    day = sets["known_us"] / US_PER_DAY - START_DAY
    return sets[~((first_day < day) & (day < last_day) & np.isin(sets["norad_id"], norad_ids))]


def of_kind(stories, kind):
    return [story for story in stories if story[0]["kind"] == kind]


def activities(stories):
    return [story[-1].get("activity") for story in stories if story[-1]["state"] != "retracted"]
