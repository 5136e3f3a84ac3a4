"""A day's OBJECT_DAY rows as the archive stores them. They are read by field name, whichever release wrote them."""

import io
import zlib

import numpy as np

from monitor.arrays import Records
from monitor.rates.counts import OBJECT_DAY
from monitor.restoring import by_field_name

# What the page needs of each object-day that counts, so that it need not unpack months of whole rows.
_BARE_FIELDS = ("norad_id", "anomalous", "covered_days", "regime")  # as release 0.1 stored them, with no header
_BARE_VERDICT = np.dtype([(name, OBJECT_DAY[name]) for name in _BARE_FIELDS])
_VERDICT = np.dtype([(name, OBJECT_DAY[name]) for name in (*_BARE_FIELDS, "activities")])
# Release 0.1 took every satellite with a name to be in that name's constellation.
_DEFAULTS = {"in_constellation": True}


def encoded(days: Records) -> tuple[bytes, bytes]:
    """The verdicts, and the whole rows."""
    return _saved(by_field_name(days, _VERDICT)[days["counted"]]), zlib.compress(_saved(days), level=1)


def decoded_days(blob: bytes) -> Records:
    return by_field_name(np.load(io.BytesIO(zlib.decompress(blob))), OBJECT_DAY, _DEFAULTS)


def decoded_verdicts(blob: bytes) -> Records:
    has_header = blob.startswith(np.lib.format.MAGIC_PREFIX)  # as a catalog number, that would be over a billion
    return np.load(io.BytesIO(blob)) if has_header else np.frombuffer(blob, _BARE_VERDICT)


def _saved(rows: Records) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, rows, allow_pickle=False)
    return buffer.getvalue()
