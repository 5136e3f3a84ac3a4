"""Every constant that says what a change of orbit amounts to."""

# A run of changes in height or inclination. Lengths are for a low orbit, and grow in proportion to a higher one.
LOW_ORBIT_KM = 7000.0
UPKEEP_KM = 10.0  # the largest reboost
TRANSFER_KM = 150.0  # more than a first set is ever wrong by
RUN_KM = 2.5  # from here on, a change may be the first part of a larger one
PROGRESS_KM = 1.0
NATURAL_KM_PER_DAY = 0.03  # that height and inclination wander by
PAUSE_DAYS = 10.0  # without progress, after which a run is over

UPKEEP_TURN_DEG = 0.4  # from the sun-synchronous inclination or a constellation's; twice this in GEO
NORTH_SOUTH_KEEPING_M_PER_S = 60.0  # a little more than a year's worth, which some spend at once

# The belt
BOX_DEG = 0.25  # the half-width within which most satellites hold their longitude
OUT_DEG = 0.6
HOLDING_DEG_PER_DAY = 0.05  # more than keeping a box takes, and more than nature adds in a month
MOVING_DEG_PER_DAY = 0.15
FASTEST_DEG_PER_DAY = 10.0
STOPPED_DAYS = 3.0
HELD_DAYS = 30.0  # how long it takes to know a slot

# New objects
TRACE_BACK_DAYS = 14.0
TRACE_KM = 10.0
RELEASE_M_PER_S = 15.0  # springs give less
FRAGMENT_M_PER_S = 300.0
FEWEST_FRAGMENTS = 5
MOST_RELEASED = 15  # at once
CROWD_OBJECTS = 200  # more than any launch brings

TELL_AGAIN_DAYS = 7.0  # an open event's figures are no older than this, and a warning calms down after it
