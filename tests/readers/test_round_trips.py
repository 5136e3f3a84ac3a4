from datetime import datetime
from decimal import Decimal
from io import BytesIO
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sgp4.api import Satrec

from schemas.elsets import Provider
from schemas.readers import blocks
from schemas.readers.elsets import read_bytes, read_message
from schemas.readers.writer import omm_json_lines
from tests.readers.samples import BASE_OMM, OMM_WRITERS, TLE_TICK, as_csv, as_json, as_tle


def decimals(lowest, highest, places):
    return st.integers(round(lowest * 10**places), round(highest * 10**places)).map(lambda n: float(f"{n}e-{places}"))


exponentials = st.just(0.0) | st.builds(
    lambda sign, digits, exponent: float(f"{sign}.{digits}e{exponent}"),
    st.sampled_from("+-"),
    st.integers(10_000, 99_999),
    st.integers(-14, 1),
)
tle_records = st.fixed_dictionaries(
    {
        "OBJECT_NAME": st.from_regex(r"[A-Z1-9][A-Z0-9 ()/&,\[\]=<\"-]{0,20}[A-Z\]]", fullmatch=True),
        "OBJECT_ID": st.from_regex(r"(19[6-9]|20[0-4])[0-9]-[0-9]{3}[A-Z]{1,3}", fullmatch=True) | st.just(""),
        "EPOCH": st.integers(0, 36_500 * 10**8).map(
            lambda n: (datetime.fromisoformat("1957-01-01") + n * TLE_TICK).isoformat()
        ),
        "MEAN_MOTION": decimals(0.1, 12, 8),
        "ECCENTRICITY": decimals(0, 0.2, 7),
        "INCLINATION": decimals(0, 180, 4),
        "RA_OF_ASC_NODE": decimals(0, 360, 4),
        "ARG_OF_PERICENTER": decimals(0, 360, 4),
        "MEAN_ANOMALY": decimals(0, 360, 4),
        "EPHEMERIS_TYPE": st.just(0),
        "CLASSIFICATION_TYPE": st.sampled_from("UCS"),
        "NORAD_CAT_ID": st.integers(1, 339_999),
        "ELEMENT_SET_NO": st.integers(0, 9_999),
        "REV_AT_EPOCH": st.integers(0, 99_999),
        "BSTAR": exponentials,
        "MEAN_MOTION_DOT": decimals(-0.9, 0.9, 8),
        "MEAN_MOTION_DDOT": exponentials,
    }
)


@given(st.lists(tle_records, min_size=1, max_size=4))
def test_every_format_gives_the_same_bits(records):
    expected = read_bytes(as_json(records)).sets
    assert expected["mean_motion_rev_per_day"].tolist() == [record["MEAN_MOTION"] for record in records]
    assert expected["name"].tolist() == [record["OBJECT_NAME"].encode() for record in records]
    for write in (as_tle, *OMM_WRITERS):
        sets, rejections = read_bytes(write(records))
        assert (sets.tobytes(), rejections) == (expected.tobytes(), [])


@given(
    name=st.text(),
    motion=st.floats(0.1, 15),
    bstar=st.floats(-10, 10),
    times=st.lists(
        st.datetimes(datetime.fromisoformat("1957-01-01"), datetime.fromisoformat("2199-01-01")), min_size=2
    ),
    provider=st.sampled_from(Provider),
)
def test_what_is_written_reads_back_exactly(name, motion, bstar, times, provider):
    changes = {"OBJECT_NAME": name, "MEAN_MOTION": motion, "BSTAR": bstar}
    changes |= {"EPOCH": times[0].isoformat(), "CREATION_DATE": times[1].isoformat()}
    sets = read_bytes(as_json([BASE_OMM | changes]), provider).sets
    assert sets[["bstar", "provider"]].tolist() == [(bstar, provider)]
    assert read_message(b"".join(omm_json_lines(sets))).sets.tobytes() == sets.tobytes()


@given(st.lists(st.from_regex(r"-?[0-9]{0,2}\.[0-9]{1,30}(e-[0-9]{1,3})?", fullmatch=True), min_size=1, max_size=3))
def test_a_column_of_text_rounds_as_float_does(texts):
    sets = read_bytes(as_csv([BASE_OMM | {"BSTAR": text} for text in texts])).sets
    assert sets["bstar"].tolist() == list(map(float, texts))


@given(decimals(0.1, 15, 8), st.sampled_from([pa.decimal128(12, 8), pa.decimal128(38, 20), pa.decimal256(50, 8)]))
def test_parquet_decimals_round_as_their_text_does(motion, kind):
    columns = {key.lower(): [value] for key, value in BASE_OMM.items()}
    columns["mean_motion"] = pa.array([Decimal(f"{motion:.8f}")], kind)
    columns["epoch"] = pa.array([datetime.fromisoformat("2026-04-10T14:00+02:00")], pa.timestamp("ns", "+02:00"))
    file = BytesIO()
    pq.write_table(pa.table(columns), file)
    expected = read_bytes(as_json([BASE_OMM | {"MEAN_MOTION": motion}])).sets
    assert read_bytes(file.getvalue()).sets.tobytes() == expected.tobytes()


@pytest.mark.parametrize("write", [as_tle, *OMM_WRITERS[:-1]])
def test_the_size_of_a_block_changes_no_set_and_no_place(write):
    name = "TWO\nLINES" if write is as_csv else "A},{B"
    records = [
        BASE_OMM | {"NORAD_CAT_ID": number, "OBJECT_NAME": name, "EPHEMERIS_TYPE": 4 * (number % 7 == 0)}
        for number in range(1, 30)
    ]
    whole = read_bytes(write(records))
    assert (len(whole.sets), len(whole.rejections)) == (25, 4)
    for size in range(300, 440, 13):
        with patch.multiple(blocks, PIECE_CHARS=size, BLOCK_CHARS=size):
            sets, rejections = read_bytes(write(records))
        assert (sets.tobytes(), rejections) == (whole.sets.tobytes(), whole.rejections)


def test_real_tles_agree_with_the_sgp4_library(shared_data):
    for path in (shared_data / "maneuvers").glob("*.tle"):
        lines = path.read_text().splitlines()
        sets, rejections = read_bytes(path.read_bytes())
        theirs = [Satrec.twoline2rv(*pair) for pair in zip(lines[::2], lines[1::2], strict=True)]
        assert rejections == []
        epoch_days = [(one.jdsatepoch - 2440587.5) + one.jdsatepochF for one in theirs]
        np.testing.assert_allclose(sets["epoch_us"] / 86_400e6, epoch_days, rtol=0, atol=1e-10)
        ours = [sets["bstar"], sets["eccentricity"], sets["mean_motion_rev_per_day"] * np.pi / 720]
        ours += [np.radians(sets[f"{angle}_deg"]) for angle in ("inclination", "raan", "arg_perigee", "mean_anomaly")]
        expected = [(one.bstar, one.ecco, one.no_kozai, one.inclo, one.nodeo, one.argpo, one.mo) for one in theirs]
        np.testing.assert_allclose(np.transpose(ours), expected, rtol=1e-14)
