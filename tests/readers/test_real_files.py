from collections import Counter

import numpy as np

from schemas.readers.elsets import read_bytes

# Sets accepted, and the causes of the rejections. Any other file has one set and no rejection.
EXPECTED = {
    "LICENSE": (0, {"unknown_format": 1}),
    "NOTICE": (0, {"unknown_format": 1}),
    "alpha5-synthetic-letters.tle": (46, {}),
    "v05-omm-3.0-header-optional-keywords-omitted.kvn": (0, {"missing_field": 1}),  # it has no catalog number
    "celestrak_2026-04_stations.json": (28, {}),
    "celestrak_2026-04_stations.tle": (28, {}),
    "celestrak_2026-08_active_six_digit_rows.csv": (265, {}),
    "celestrak_2026-08_stations.csv": (22, {}),
    "alpha5.tle": (5, {}),
    "crlf.tle": (5, {}),
    "html-error-page.txt": (0, {"error_page": 1}),
    "invalid-query.txt": (0, {"error_page": 1}),
    "near-duplicate-epochs.tle": (6, {}),
    "omm-six-digit-ids.json": (5, {}),
    "spacetrack-3le-tail.txt": (2, {"malformed": 1}),
    "SGP4-VER.TLE": (29, {"impossible_orbit": 1, "checksum": 3}),  # one is suborbital, and three were edited
}


def test_every_sample_is_read_or_refused_with_its_cause(shared_data):
    paths = list((shared_data / "formats").glob("*/*"))
    assert set(EXPECTED) <= {path.name for path in paths}
    for path in paths:
        sets, rejections = read_bytes(path.read_bytes())
        assert (len(sets), Counter(one.cause for one in rejections)) == EXPECTED.get(path.name, (1, {})), path


def test_a_providers_tle_and_json_agree_to_the_digits_that_a_tle_has(shared_data):
    path = shared_data / "formats/provider/celestrak_2026-04_stations"
    from_tle, from_json = (read_bytes(path.with_suffix(suffix).read_bytes()).sets for suffix in (".tle", ".json"))
    np.testing.assert_allclose(from_tle["eccentricity"], from_json["eccentricity"], rtol=0, atol=1e-7)
    for field in ("bstar", "mean_motion_ddot"):
        np.testing.assert_allclose(from_tle[field], from_json[field], rtol=1e-4)
    exact = set(from_tle.dtype.names) - {"eccentricity", "bstar", "mean_motion_ddot", "name"}
    assert all((from_tle[field] == from_json[field]).all() for field in exact)
