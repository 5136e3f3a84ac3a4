"""Which key a column's heading, or a field's name, stands for."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

# Other names of a key, the likeliest first. Letter case and separators never matter, so `meanMotion` needs no entry.
SPELLINGS = {
    "NORAD_CAT_ID": "NORAD_NUMBER NORAD_ID NORAD OBJECT_NUMBER CATALOG_NUMBER SAT_NO NORAD_CATALOG_NUMBER "
    "NORAD_CATALOG_ID NORAD_CAT_NO NORAD_NO NORAD_NUM SAT_NUM SAT_NUMBER SATELLITE_NUMBER SATELLITE_CATALOG_NUMBER "
    "CATALOGUE_NUMBER CATALOG_NO CATALOG_ID CAT_NR CAT_NUM CAT_NO CAT_ID SCC_NUM SCC SAT_ID SATELLITE_ID",
    "OBJECT_NAME": "SAT_NAME SATELLITE_NAME NAME TLE_LINE0 TLE0 LINE0 TLE_NAME SATELLITE HEADER",
    "OBJECT_ID": "INTLDES INTL_DESIGNATOR INTERNATIONAL_DESIGNATOR INT_DESIGNATOR INTL_DESG INT_DES COSPAR_ID COSPAR "
    "DESIGNATOR",
    "EPOCH": "EPOCH_TIME EPOCH_DATETIME EPOCH_TIMESTAMP EPOCH_ISO TLE_EPOCH EPOCH_DATE",
    "EPOCH_MILLISECONDS": "EPOCH_MILLISECOND EPOCH_MILLIS EPOCH_MSEC EPOCH_MS",
    "EPOCH_MICROSECONDS": "EPOCH_MICROSECOND EPOCH_MICROS EPOCH_MICRO EPOCH_USEC EPOCH_US",
    "EPOCH_NANOSECONDS": "EPOCH_NANOSECOND EPOCH_NANOS EPOCH_NSEC EPOCH_NS",
    "EPOCH_FRACTION": "EPOCH_FRACTIONAL_SECONDS EPOCH_SUBSECONDS EPOCH_FRAC",
    "ECCENTRICITY": "ECC",
    "INCLINATION": "INCL INC",
    "RA_OF_ASC_NODE": "RAAN RA_ASC_NODE RA_OF_ASCENDING_NODE RIGHT_ASCENSION_OF_ASCENDING_NODE RA_OF_NODE "
    "RIGHT_ASCENSION_OF_THE_ASCENDING_NODE RIGHT_ASCENSION_ASCENDING_NODE ASCENDING_NODE RIGHT_ASCENSION",
    "ARG_OF_PERICENTER": "ARG_OF_PERIGEE ARG_PERIGEE ARGUMENT_OF_PERIGEE ARGUMENT_PERIGEE ARG_PERICENTER "
    "ARGUMENT_OF_PERICENTER ARG_OF_PERICENTRE ARG_OF_PERIAPSIS ARG_PERIAPSIS ARGUMENT_OF_PERIAPSIS ARG_PE ARGP AOP",
    "MEAN_ANOMALY": "MEAN_ANOM",
    "BSTAR": "BSTAR_DRAG BSTAR_DRAG_TERM B* DRAG_TERM",
    "MEAN_MOTION_DOT": "MEAN_MOTION_FIRST_DERIVATIVE FIRST_DERIVATIVE_MEAN_MOTION NDOT",
    "MEAN_MOTION_DDOT": "MEAN_MOTION_SECOND_DERIVATIVE SECOND_DERIVATIVE_MEAN_MOTION MEAN_MOTION_DOT_DOT NDDOT",
    "ELEMENT_SET_NO": "ELEMENT_SET_NUMBER ELSET_NO ELSET_NUM",
    "REV_AT_EPOCH": "REV_NO REV_NUM REV_NUMBER REVOLUTION_NUMBER",
    "EPHEMERIS_TYPE": "EPHEM_TYPE EPH_TYPE",
    "OWNER": "COUNTRY COUNTRY_CODE",
    "LAUNCH_DATE": "LAUNCH",
    "MISSION": "MISSION_CLASS PURPOSE CLASS CATEGORY MISSION_TYPE",
}
# Any other unit stays part of the name, so that a column in radians is never taken for degrees.
_UNIT = r"DEG(REES?)?|°|REVS?[/_ ]*(PER[_ ]*)?DAY((\*\*|\^)?[23])?|1/ER|UTC"
_STANDARD_UNIT = re.compile(rf"[(\[]\s*({_UNIT})\s*[)\]]|({_UNIT})\s*$")
LONGEST_HEADING = 100


@lru_cache(maxsize=1024)
def key_of(heading: str) -> str:
    """`Mean Motion (rev/day)`, `meanMotion` and `MEAN_MOTION` are one key."""
    return re.sub(r"[\W_]+", "", _STANDARD_UNIT.sub("", heading.partition("\0")[0].upper().replace("B*", "BSTAR")))


@lru_cache
def _by_spelling(keys: tuple[str, ...]) -> dict[str, tuple[int, str]]:
    """The rank and the key of each spelling."""
    others = {key_of(name): (rank, key) for key in keys for rank, name in enumerate(SPELLINGS.get(key, "").split(), 1)}
    return others | {key_of(key): (0, key) for key in keys}


def places_of(headings: Sequence[str], keys: Collection[str]) -> dict[str, list[int]]:
    """Where each key's likeliest spelling stands among the headings. More than one place means it is given twice."""
    by_spelling = _by_spelling(tuple(keys))
    found = [
        (match, at) for at, name in enumerate(headings) if (match := by_spelling.get(key_of(name[:LONGEST_HEADING])))
    ]
    ranks: dict[str, int] = {}
    places: dict[str, list[int]] = {}
    for (rank, key), place in sorted(found):
        if ranks.setdefault(key, rank) == rank:
            places.setdefault(key, []).append(place)
    return places
