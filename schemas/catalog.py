"""What SATCAT and a missions file say about objects. Not decay or status, which a replay would know early."""

import numpy as np
from numpy.typing import NDArray

from schemas.elsets import DESIGNATOR_BYTES, NAME_BYTES

OBJECT_TYPES = ("unknown", "payload", "rocket_body", "debris")
UNIDENTIFIED = "unidentified"

SATCAT_ROW = np.dtype(
    [
        ("norad_id", "<i4"),
        ("object_type", "u1"),  # index into OBJECT_TYPES
        ("launch_day", "<f8"),  # days since 1970, or NaN
        ("owner", "S12"),  # upper case, or empty
        ("designator", f"S{DESIGNATOR_BYTES}"),
        ("name", f"S{NAME_BYTES}"),
    ]
)
MISSION_ROW = np.dtype([("norad_id", "<i4"), ("mission", "S64")])  # lower case UTF-8

SatcatRows = NDArray[np.void]  # (objects,) of SATCAT_ROW
MissionRows = NDArray[np.void]  # (objects,) of MISSION_ROW
