"""Each reader's speed, beside the readers that ship with sgp4, and the time to refuse input past each limit.

With paths as arguments, it times reading those and putting them in arrival order.
"""

import gzip
import io
import json
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sgp4 import omm
from sgp4.api import Satrec

from schemas.readers.elsets import read_bytes, read_message, read_stream
from schemas.readers.limits import MAX_MESSAGE_BYTES, MAX_MESSAGE_RECORDS
from schemas.readers.rejections import Rejection
from schemas.readers.writer import omm_json_lines
from stream.files.history import History
from stream.files.sources import read_packed
from tests.readers import samples
from tests.support import SHARED_DATA

SET_COUNT = 20_000
REPEATS = 3
CHECK = ("-m", "stream", "check", "-")


def cpu_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def snapshot() -> list[dict[str, Any]]:
    """Every set is of another object, with its own name, as in a provider's reply."""
    random = np.random.default_rng(1)
    epochs = np.datetime64("2026-04-10", "us") + 864 * random.integers(0, 10**8, SET_COUNT)
    return [
        samples.BASE_OMM
        | {"NORAD_CAT_ID": index + 1, "OBJECT_NAME": f"SAT-{index}", "EPOCH": str(epoch)}
        | {"OBJECT_ID": f"{2000 + index // 999}-{index % 999 + 1:03}A", "BSTAR": round(random.uniform(1e-4, 9e-4), 8)}
        | {"MEAN_MOTION": round(random.uniform(12, 15), 8), "ECCENTRICITY": round(random.uniform(0, 0.01), 7)}
        | {key: round(random.uniform(0, 180), 4) for key in samples.ANGLE_KEYS}
        for index, epoch in enumerate(epochs)
    ]


def sgp4_tle(data: bytes) -> None:
    lines = data.decode().splitlines()
    for first, second in zip(lines[1::3], lines[2::3], strict=True):
        Satrec.twoline2rv(first, second)


def sgp4_omm(parse: Callable[[io.StringIO], Any], data: bytes) -> None:
    for fields in parse(io.StringIO(data.decode())):
        omm.initialize(Satrec(), fields)


def print_speeds() -> None:
    records = snapshot()
    formats = {
        "TLE": (samples.as_tle, sgp4_tle),
        "CSV": (samples.as_csv, partial(sgp4_omm, omm.parse_csv)),
        "JSON": (samples.as_json, partial(sgp4_omm, json.load)),
        "JSON Lines": (samples.as_json_lines, None),
        "KVN": (samples.as_kvn, None),
        "XML": (samples.as_xml, partial(sgp4_omm, omm.parse_xml)),
        "Parquet": (samples.as_parquet, None),
    }
    print(f"{'format':12}{'sets/s':>12}{'sgp4 sets/s':>14}{'ratio':>8}{'one set, us':>14}")
    for name, (write, peer) in formats.items():
        data, small = write(records), write(records[:1])
        assert len(read_bytes(data).sets) == SET_COUNT
        seconds = cpu_seconds(partial(read_bytes, data))
        peer_seconds = cpu_seconds(partial(peer, data)) if peer else None
        compared = f"{SET_COUNT / peer_seconds:14,.0f}{peer_seconds / seconds:7.1f}x" if peer_seconds else " " * 22
        small_us = cpu_seconds(lambda small=small: [read_bytes(small) for _ in range(100)]) * 1e4
        print(f"{name:12}{SET_COUNT / seconds:12,.0f}{compared}{small_us:14,.0f}")
    sets = read_bytes(samples.as_json(records)).sets
    print(f"{'JSON writer':12}{SET_COUNT / cpu_seconds(partial(omm_json_lines, sets)):12,.0f}")


def unpacked(data: bytes) -> list[Rejection]:
    items = [item for _, item in read_packed("archive", io.BytesIO(data), lambda stream, _: read_stream(stream))]
    return [one for item in items for one in ([item] if isinstance(item, Rejection) else item.rejections)]


def print_refusals() -> None:
    def message(data: bytes) -> list[Rejection]:
        return read_message(data).rejections

    def filled(start: bytes, unit: bytes) -> bytes:
        return start + unit * ((MAX_MESSAGE_BYTES - len(start)) // len(unit))

    header = samples.as_csv([samples.BASE_OMM]).splitlines(keepends=True)[0]
    cases = {
        "message size": (message, b" " * (MAX_MESSAGE_BYTES + 1)),
        "message lines": (message, filled(samples.tle(), b"a\n")),
        "records: sets": (message, samples.tle() * (MAX_MESSAGE_RECORDS + 1)),
        "records: empty objects": (message, filled(b"[", b"{},")),
        "records: damaged objects": (message, filled(b"[", b"{x")),
        "records: short rows": (message, header + b"1\n" * 400_000),
        "records: XML": (message, filled(b"<ndm>", b"<omm></omm>")),
        "records: KVN": (message, b"CCSDS_OMM_VERS=\n" * 400_000),
        "nesting: arrays": (message, filled(b"", b"[")),
        "nesting: objects": (message, filled(b"", b'{"a":')),
        "nesting: XML": (message, filled(b"<omm>", b"<a>")),
        "gzip of 1 GiB: line ends": (unpacked, gzip.compress(samples.tle()) + gzip.compress(b"\n" * 2**24) * 64),
        "gzip of 1 GiB: one line": (unpacked, gzip.compress(samples.tle()) + gzip.compress(b"1" * 2**24) * 64),
        "gzip of 1 GiB: objects": (unpacked, gzip.compress(b"{}" * 2**23) * 64),
    }
    print(f"\n{'past a limit':28}{'seconds':>8}{'peak MB':>9}  cause")
    for name, (read, data) in cases.items():
        seconds = cpu_seconds(partial(read, data))
        tracemalloc.start()
        cause = read(data)[-1].cause
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{name:28}{seconds:8.3f}{peak_mb:9.0f}  {cause}")


def print_start_up() -> None:
    def seconds(*arguments: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], input=samples.BASE_TLE, capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    check, floor = (min(seconds(*call) for _ in range(REPEATS)) for call in (CHECK, ("-c", "import numpy")))
    print(f"\ncheck on one set: {check:.2f} s, {check / floor:.1f}x the import of NumPy")


def print_catalog() -> None:
    """In a process of its own, so that the peak memory is that of this job."""
    if (folder := SHARED_DATA / "catalog").is_dir():
        subprocess.run([sys.executable, "-m", "benchmarks.speed.readers", str(folder)], check=True)


def print_ordering(paths: list[str]) -> None:
    start = time.process_time()
    with History(paths) as history:
        set_count = sum(map(len, history.chunks()))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{set_count:,} sets read and put in arrival order: {time.process_time() - start:.1f} s, {peak_mb:.0f} MB")


if __name__ == "__main__" and sys.argv[1:]:
    print_ordering(sys.argv[1:])
elif __name__ == "__main__":
    print_catalog()
    print_speeds()
    print_start_up()
    print_refusals()
