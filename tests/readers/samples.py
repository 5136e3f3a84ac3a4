"""A made-up element set, and writers of every format that share no code with the readers."""

import csv
import io
import json
from datetime import datetime, timedelta
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq
from sgp4.alpha5 import to_alpha5

ANGLE_KEYS = ("INCLINATION", "RA_OF_ASC_NODE", "ARG_OF_PERICENTER", "MEAN_ANOMALY")
TLE_TICK = timedelta(microseconds=864)


def with_checksum(line):
    return line + str(sum(int(char) if char.isdigit() else char == "-" for char in line) % 10)


def tle(
    number="90001", epoch="26100.50000000", tail=" 00000+0  10000-3 0", eccentricity="0010000", motion="15.20000000"
):
    first = with_checksum(f"1 {number}U 26001A   {epoch}  .00001000 {tail}  999")
    second = with_checksum(f"2 {number}  53.0000 100.0000 {eccentricity}  90.0000 270.0000 {motion}  100")
    return f"{first}\n{second}\n".encode()


BASE_TLE = b"BASE\n" + tle()
BASE_OMM = {
    "OBJECT_NAME": "BASE",
    "OBJECT_ID": "2026-001A",
    "EPOCH": "2026-04-10T12:00:00.000000",
    "MEAN_MOTION": 15.2,
    "ECCENTRICITY": 0.001,
    "INCLINATION": 53.0,
    "RA_OF_ASC_NODE": 100.0,
    "ARG_OF_PERICENTER": 90.0,
    "MEAN_ANOMALY": 270.0,
    "EPHEMERIS_TYPE": 0,
    "CLASSIFICATION_TYPE": "U",
    "NORAD_CAT_ID": 90001,
    "ELEMENT_SET_NO": 999,
    "REV_AT_EPOCH": 100,
    "BSTAR": 0.0001,
    "MEAN_MOTION_DOT": 0.00001,
    "MEAN_MOTION_DDOT": 0.0,
}


def as_json(records):
    return json.dumps(records).encode()


def as_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_csv(records, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(key for record in records for key in record), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue().encode()


def as_kvn(records):
    lines = [f"{key:19} = {value}\n" for one in records for key, value in ({"CCSDS_OMM_VERS": 2.0} | one).items()]
    return "".join(lines).encode()


def as_xml(records):
    def elements(record, keys):
        return "".join(f"<{key}>{escape(str(record[key]))}</{key}>" for key in keys if key in record)

    def message(record):
        header = ["CREATION_DATE", "ORIGINATOR"]
        metadata = ["OBJECT_NAME", "OBJECT_ID", "CENTER_NAME", "REF_FRAME", "TIME_SYSTEM", "MEAN_ELEMENT_THEORY"]
        mean = ["EPOCH", "MEAN_MOTION", "ECCENTRICITY", *ANGLE_KEYS]
        others = [key for key in record if key not in header + metadata + mean]
        return (
            f'<omm id="CCSDS_OMM_VERS" version="2.0"><header>{elements(record, header)}</header><body><segment>'
            f"<metadata>{elements(record, metadata)}</metadata><data><meanElements>{elements(record, mean)}"
            f"</meanElements><tleParameters>{elements(record, others)}</tleParameters></data></segment></body></omm>\n"
        )

    return f'<?xml version="1.0" encoding="UTF-8"?>\n<ndm>\n{"".join(map(message, records))}</ndm>\n'.encode()


def as_tle(records):
    return "".join(map(_three_lines, records)).encode()


def _three_lines(record):
    def exponential(value):
        mantissa, exponent = f"{abs(value):.4e}".replace(".", "").split("e")
        return f"{'-' if value < 0 else ' '}{mantissa}{int(exponent) + 1 if value else 0:+d}"

    epoch = datetime.fromisoformat(record["EPOCH"])
    day_e8 = (epoch - epoch.replace(month=1, day=1, hour=0, minute=0, second=0, microsecond=0)) // TLE_TICK + 10**8
    number, designator = to_alpha5(record["NORAD_CAT_ID"]), record["OBJECT_ID"][2:].replace("-", "")
    inclination, node, perigee, anomaly = (f"{record[key]:8.4f}" for key in ANGLE_KEYS)
    first = (
        f"1 {number}{record['CLASSIFICATION_TYPE']} {designator:8} {epoch:%y}{day_e8 // 10**8:03}.{day_e8 % 10**8:08} "
        f"{format(record['MEAN_MOTION_DOT'], ' .8f').replace('0.', '.')} {exponential(record['MEAN_MOTION_DDOT'])} "
        f"{exponential(record['BSTAR'])} {record['EPHEMERIS_TYPE']} {record['ELEMENT_SET_NO']:4}"
    )
    second = (
        f"2 {number} {inclination} {node} {format(record['ECCENTRICITY'], '.7f')[2:]} {perigee} {anomaly} "
        f"{record['MEAN_MOTION']:11.8f}{record['REV_AT_EPOCH']:5}"
    )
    return f"0 {record['OBJECT_NAME']}\n{with_checksum(first)}\n{with_checksum(second)}\n"


def as_parquet(records):
    keys = dict.fromkeys(key for record in records for key in record)
    columns = {key: [record.get(key) for record in records] for key in keys}
    for key, cells in columns.items():
        if any(isinstance(cell, str) for cell in cells):
            columns[key] = [None if cell is None else str(cell) for cell in cells]
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


OMM_WRITERS = (as_json, as_json_lines, as_csv, as_kvn, as_xml, as_parquet)
