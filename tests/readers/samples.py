"""A made-up element set, and writers of every format that share no code with the readers."""

import csv
import io
import json
from xml.sax.saxutils import escape

import pyarrow as pa
import pyarrow.parquet as pq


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
    def message(record):
        elements = "".join(f"<{key}>{escape(str(value))}</{key}>" for key, value in record.items())
        return f'<omm id="CCSDS_OMM_VERS" version="2.0"><body><segment><data>{elements}</data></segment></body></omm>\n'

    return f'<?xml version="1.0" encoding="UTF-8"?>\n<ndm>\n{"".join(map(message, records))}</ndm>\n'.encode()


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
