"""Every constant of the burn detector. Tables are by regime: LEO, MEO, GEO, HEO."""

import numpy as np

# The `objects` settings, as a kernel reads them.
LIMITS = np.dtype(
    [("report_sigmas", "f8"), ("slow_report_sigmas", "f8"), ("confirm_sigmas", "f8"), ("smallest_scale", "f8")]
)

# Noise, by element. The floor is near the last digit of a TLE.
FLOOR_KM = np.array(
    [
        [0.0002, 0.005, 0.005, 0.015, 0.015, 0.03],
        [0.001, 0.02, 0.02, 0.05, 0.05, 0.1],
        [0.01, 0.1, 0.1, 0.1, 0.1, 0.5],
        [0.01, 0.1, 0.1, 0.1, 0.1, 0.5],
    ]
)
FIRST_GUESS_KM = np.array(  # also the most that nature adds to SGP4's forecast in a day
    [
        [0.02, 0.15, 0.15, 0.1, 0.1, 1.5],
        [0.02, 0.5, 0.5, 0.5, 0.5, 1.5],
        [0.1, 1.0, 1.0, 2.5, 2.5, 5.0],
        [0.5, 3.0, 3.0, 3.0, 3.0, 20.0],
    ]
)
MEMORY = 20.0  # of noise, in sets, and of drift, in days
CLIP_SIGMAS = 3.0  # a burn or a bad set teaches no more than a residual of this size
SHORTEST_GAP_DAYS = 0.5  # below this a residual is the noise of the two fits, whatever the gap

# Fits jump by less than this on their own: height, eccentricity vector and plane.
SMALLEST_CHANGE_KM = np.array([[0.0025, 2.0, 1.5], [0.25, 10.0, 12.0], [1.0, 15.0, 12.0], [1.0, 30.0, 30.0]])
WINDOW_DAYS = 6.0  # on each side of a slow change
FIT_SPANS_DAYS = np.array([0.01, 1.0, 2.0, 4.0, 8.0])  # how much tracking a set may have been fitted to
BEYOND_DOUBT = 10.0  # times `report_sigmas`: a change in height that stands even if it is no single step

AGREEING_SETS = 3  # the fewest that establish an orbit
REST_DAYS = 1.0  # after which a step is over
MINOR_SHARE = 0.3  # of a step: a further move below it is the fit settling, and a return to below it undoes it
LEAP_KM_PER_DAY = 100.0  # along the track, beyond where one burn could have put it
SAME_PLACE_KM = 3.0  # along the track, between two sets of one object
SWAP_M_PER_S = 1.0  # the smallest jump that is compared with the rest of its launch
LARGEST_BURN_M_PER_S = (400.0, 2000.0, 2000.0, 2000.0)  # between two sets

MODEL_ERROR_SHARE = 0.1  # of a delta-v, for a burn that was not the cheapest way to make its change
HABIT_HALF_LIFE_DAYS = 120.0
