"""Seeded mutation of valid inputs. For a longer run: python -m tests.readers.fuzzing COUNT [SEED]."""

import gzip
import io
import random
import sys
import warnings
import zipfile

import orjson

from schemas.readers.catalog import read_missions, read_satcat
from schemas.readers.elsets import read_bytes, read_message, read_stream
from schemas.readers.writer import omm_json_lines
from stream.files.sources import read_packed
from tests.readers.samples import BASE_OMM, OMM_WRITERS, as_csv, as_json, as_tle, tle

TOKENS = [bytes([code]) for code in b"\0\n\r\t \"',;:.-+=<>[]{}/\\&#019eEZ\x80\xff"] + [
    *(b"\xef\xbb\xbf", b"\\ud800", "\u0663".encode(), "\xb2".encode(), b"null", b"NaN", b"1e999", b"9" * 5000),
    *(
        b"<!--",
        b"</omm>",
        b"<omm>",
        b"```",
        b"CCSDS_OMM_VERS=",
        b"error",
        b"[rad]",
        b"12/12/2026",
        b"\n1 00001",
        b":60",
    ),
]


def _zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a"), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _seeds():
    records = [BASE_OMM | {"NORAD_CAT_ID": number, "CREATION_DATE": "2026-04-11T00:00:00Z"} for number in (1, 100_002)]
    satcat = [{"NORAD_CAT_ID": 1, "OWNER": "FR", "OBJECT_TYPE": "PAY", "LAUNCH_DATE": "20/1/2026", "MISSION": "a"}] * 2
    texts = [write(records) for write in (as_tle, *OMM_WRITERS)] + [tle(tail=" 00000+0 -66000-10 0")]
    return [*texts, as_csv(satcat), as_json(satcat), b"1,a\n2,b\n", gzip.compress(texts[0], mtime=0), _zipped(texts[0])]


def _mutated(data, seeds, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, donor = chance.randrange(len(data) + 1), chance.choice(seeds)
        piece = chance.choice(
            [b"", chance.choice(TOKENS), chance.randbytes(1), donor[chance.randrange(len(donor)) :][:90]]
        )
        data[at : at + chance.choice([0, 1, len(piece), len(piece), 20, len(data)])] = piece
    return bytes(data)


def check(data):
    """Nothing raises, what is accepted survives a round trip, and what is rejected can be shown and sent."""
    sets, rejections = read_bytes(data)
    if len(sets):
        assert read_message(b"".join(omm_json_lines(sets))).sets.tobytes() == sets.tobytes()
    rejections += read_satcat(io.BytesIO(data)).rejections + read_missions(io.BytesIO(data)).rejections
    if data.startswith((b"PK", b"\x1f")):
        list(read_packed("archive", io.BytesIO(data), lambda stream, _: read_stream(stream)))
    for rejection in rejections:
        assert rejection.describe("input").replace("\n", "").isprintable()
        orjson.dumps([rejection.reason, rejection.text])
    return len(sets)


def fuzz(count, seed):
    """How many of the inputs still held a set."""
    chance, seeds, with_sets = random.Random(seed), _seeds(), 0
    with warnings.catch_warnings(action="error"):
        for _ in range(count):
            data = _mutated(chance.choice(seeds), seeds, chance)
            try:
                with_sets += check(data) > 0
            except Exception as error:
                raise AssertionError(f"failed on {data!r}") from error
    return with_sets


if __name__ == "__main__":
    print(f"No failure; {fuzz(int(sys.argv[1]), seed=sys.argv[2:][0] if sys.argv[2:] else 0):,} inputs held a set.")
