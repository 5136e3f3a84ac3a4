"""Runs the readers under gpconf: gpconf run --adapter tests.readers.gpconf_adapter:Parser

`Parser` stops before the checks of what the monitor can use. `Reader` includes them, and so fails the one valid OMM
that has no catalog number.
"""

import io
from datetime import datetime

import numpy as np

from schemas.elsets import Provider
from schemas.readers.elsets import read_bytes
from schemas.readers.formats.detect import tables_of
from schemas.readers.omm import KEYS, decode
from schemas.readers.rejections import Refused
from schemas.readers.writer import omm_records
from tests.readers.samples import BASE_OMM, as_kvn, tle


def _only_record(data):
    sets, rejections = read_bytes(data)
    if rejections:
        raise ValueError(rejections[0].reason)
    return omm_records(sets)[0]


class Reader:
    def read(self, raw):
        sets, rejections = read_bytes(raw)
        return omm_records(sets), rejections

    def parse(self, raw, fmt):
        records, rejections = self.read(raw)
        found = [{"_adapter": {"refusals": True}}]
        for record in records:
            found.append({key.lower(): None if value == "" else value for key, value in record.items()})
        for rejection in rejections:
            number = rejection.text[2:7] if fmt in ("tle", "2le") else None
            number = rejection.text.split(",")[11] if fmt == "csv" else number
            found.append({"_refused": rejection.reason, "_field": number, "_input": rejection.text})
        return found

    def alpha5_decode(self, field):
        return _only_record(tle(number=field))["NORAD_CAT_ID"]

    def two_digit_year(self, digits):
        return int(_only_record(tle(epoch=f"{int(digits):02}100.50000000"))["EPOCH"][:4])

    def parse_catalog_id(self, text):
        return _only_record(as_kvn([BASE_OMM | {"NORAD_CAT_ID": text}]))["NORAD_CAT_ID"]

    def parse_epoch(self, text):
        return datetime.fromisoformat(_only_record(as_kvn([BASE_OMM | {"EPOCH": text}]))["EPOCH"])


class Parser(Reader):
    def read(self, raw):
        records, rejections = [], []
        try:
            for table in tables_of(io.BytesIO(raw), KEYS):
                sets = np.delete(decode(table, Provider.UNKNOWN), list(table.rejected_rows))
                absent = dict.fromkeys(key for key in KEYS if key not in table.columns)  # rows hold defaults for these
                records += [record | absent for record in omm_records(sets)]
                rejections += table.rejections
        except Refused as refusal:
            rejections.append(refusal.rejection)
        return records, rejections
