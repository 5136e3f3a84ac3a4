"""The record: every set that was received, with the time at which it became known and the input that it came from.

A row for each set would dirty a page for each object at every arrival. So an arrival adds one loose blob for each
bucket of objects, and a bucket's loose blobs are packed into a block once they hold enough sets. Two small tables
answer what would otherwise take all of the record: each object's newest set, and the belt on each day.
"""

import sqlite3
from collections.abc import Collection, Iterator

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray

from schemas.elsets import ORBIT_FIELDS
from schemas.times import US_PER_DAY
from stream.archive.packing import pack, unpack
from stream.archive.period import Period
from stream.archive.rows import ORBIT_SET, Rows, converted, grouped, joined, last_of_each_object, picked, raw

BUCKETS, NEWEST_BUCKETS = 128, 32
BLOCK_SETS = 3_072  # and up to twice as many, by bucket, so that not all are packed at one arrival
BELT_REV_PER_DAY = (0.9, 1.1)
SPAN_SETS = 250_000  # read at a time, roughly
USUAL_DELAY_US, HOUR_US = US_PER_DAY // 3, US_PER_DAY // 24
ALL_TIME = Period()

_SAME_SET = ["norad_id", "epoch_us", *ORBIT_FIELDS]
_OVERLAPS = "last_known_us >= ? AND first_known_us <= ? AND last_epoch_us >= ? AND first_epoch_us <= ?"


class Record:
    """A writer remembers how many sets are loose: after a rollback, make a new one."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = self._db = connection
        self._loose_counts: dict[int, int] = {}

    def add(self, rows: Rows, may_be_held: NDArray[np.bool_]) -> None:
        """Those that may be held already are looked for first."""
        if may_be_held.any():
            rows = joined([picked(rows, ~may_be_held), *self._not_held(picked(rows, may_be_held))])
        for bucket, part in grouped(rows, (rows["norad_id"] % BUCKETS).astype(np.uint8)):
            self._add_loose(bucket, part)
        admitted = rows if rows["admitted"].all() else picked(rows, rows["admitted"])
        for bucket, part in grouped(admitted, (admitted["norad_id"] % NEWEST_BUCKETS).astype(np.uint8)):
            self._keep_newest(bucket, last_of_each_object(joined([self._newest_in(bucket), part])))
        self._add_to_belt(admitted)

    def retire(self, norad_ids: Collection[int]) -> None:
        for bucket in {norad_id % NEWEST_BUCKETS for norad_id in norad_ids}:
            newest = self._newest_in(bucket)
            self._keep_newest(bucket, picked(newest, ~np.isin(newest["norad_id"], list(norad_ids))))

    def rewind(self, now_us: int) -> None:
        """Sets that a wrong clock dated after now are dated by their epochs instead."""

        def redated(rows: Rows) -> Rows:
            ahead = rows["known_us"] > now_us
            hours = (rows["epoch_us"][ahead] + USUAL_DELAY_US) // HOUR_US
            rows["known_us"][ahead] = np.minimum(hours * HOUR_US, now_us)
            return rows

        query = "SELECT block, bucket, is_packed FROM archive_record WHERE last_known_us > ?"
        for block, bucket, is_packed in self._db.execute(query, (now_us,)).fetchall():
            rows = redated(self._block(block, is_packed).copy())
            self._db.execute("DELETE FROM archive_record WHERE block = ?", (block,))
            self._insert(bucket, rows, is_packed)
        for bucket in range(NEWEST_BUCKETS):
            self._keep_newest(bucket, redated(self._newest_in(bucket)))

    def expire(self, before_us: int) -> bool:
        """Returns whether that dropped a set."""
        self._loose_counts.clear()
        self._db.execute("DELETE FROM archive_belt WHERE day < ?", (before_us // US_PER_DAY,))
        return self._db.execute("DELETE FROM archive_record WHERE last_known_us < ?", (before_us,)).rowcount > 0

    def rows(
        self, norad_ids: Collection[int] | None = None, known: Period = ALL_TIME, epochs: Period = ALL_TIME
    ) -> Iterator[Rows]:
        """A block at a time, in no order."""
        wanted = None if norad_ids is None else np.array(sorted(norad_ids), np.int64)
        query = f"SELECT block, is_packed FROM archive_record WHERE bucket = ? AND {_OVERLAPS}"
        limits = known.first_us, known.last_us, epochs.first_us, epochs.last_us
        for bucket in range(BUCKETS) if wanted is None else np.unique(wanted % BUCKETS).tolist():
            blocks = self._db.execute(query, (bucket, *limits)).fetchall()
            loose = joined(self._blob(block) for block, is_packed in blocks if not is_packed)
            if wanted is not None:
                loose = picked(loose, np.isin(loose["norad_id"], wanted))
            for rows in (*(unpack(self._blob(block), wanted) for block, is_packed in blocks if is_packed), loose):
                is_inside = _inside(rows["known_us"], known) & _inside(rows["epoch_us"], epochs)
                if is_inside.any():
                    yield rows if is_inside.all() else picked(rows, is_inside)

    def in_order(self, norad_ids: Collection[int] | None = None, epochs: Period = ALL_TIME) -> Iterator[Rows]:
        """By time known, then object and epoch, in spans of bounded size."""
        blocks = self._db.execute(
            f"SELECT (first_known_us + last_known_us) / 2, set_count FROM archive_record WHERE {_OVERLAPS} ORDER BY 1",
            (ALL_TIME.first_us, ALL_TIME.last_us, epochs.first_us, epochs.last_us),
        )
        share = 1 if norad_ids is None else min(len(norad_ids) / max(self.object_count(), 1), 1)
        ends_us, count = [], 0
        for middle_us, set_count in blocks:
            if (count := count + set_count) * share >= SPAN_SETS:
                ends_us.append(middle_us)
                count = 0
        first_us = ALL_TIME.first_us
        for last_us in (*ends_us, ALL_TIME.last_us):
            if len(rows := joined(self.rows(norad_ids, Period(first_us, last_us), epochs))):
                yield rows.take(np.lexsort((rows["epoch_us"], rows["norad_id"], rows["known_us"])))
            first_us = last_us + 1

    def newest(self) -> Rows:
        """The newest admitted set of each tracked object, by catalog number."""
        rows = joined(blob for (blob,) in self._db.execute("SELECT sets FROM archive_newest"))
        return rows.take(np.argsort(rows["norad_id"]))

    def object_count(self) -> int:
        return self._db.execute("SELECT coalesce(sum(object_count), 0) FROM archive_newest").fetchone()[0]

    def first_known_us(self) -> int | None:
        return self._db.execute("SELECT min(first_known_us) FROM archive_record").fetchone()[0]

    def belt(self, epochs: Period) -> Rows:  # of ORBIT_SET
        """The last set of each day of each object near the geosynchronous belt, by object and epoch."""
        days = epochs.first_us // US_PER_DAY, epochs.last_us // US_PER_DAY
        blobs = self._db.execute("SELECT sets FROM archive_belt WHERE day BETWEEN ? AND ? ORDER BY day", days)
        rows = joined((blob for (blob,) in blobs), ORBIT_SET)
        rows = picked(rows, _inside(rows["epoch_us"], epochs))
        return rows.take(np.argsort(rows["norad_id"], kind="stable"))

    def _not_held(self, rows: Rows) -> Iterator[Rows]:
        """A set that was not admitted is kept once, however often it comes."""
        for _, part in grouped(rows, rows["norad_id"] % BUCKETS):
            epochs = Period(int(part["epoch_us"].min()), int(part["epoch_us"].max()))
            held = joined(self.rows(np.unique(part["norad_id"]).tolist(), epochs=epochs))
            is_held = np.isin(_keys(part, _SAME_SET), _keys(held, _SAME_SET)) & ~part["admitted"]
            if part["admitted"].any():
                is_held |= np.isin(_keys(part, [*_SAME_SET, "known_us"]), _keys(held, [*_SAME_SET, "known_us"]))
            yield picked(part, ~is_held)

    def _add_loose(self, bucket: int, rows: Rows) -> None:
        loose = "FROM archive_record WHERE bucket = ? AND NOT is_packed"
        if bucket not in self._loose_counts:
            (self._loose_counts[bucket],) = self._db.execute(f"SELECT total(set_count) {loose}", (bucket,)).fetchone()
        self._loose_counts[bucket] += len(rows)
        is_full = self._loose_counts[bucket] >= BLOCK_SETS * (1 + bucket / BUCKETS)
        if is_full:
            rows = joined([*(blob for (blob,) in self._db.execute(f"SELECT sets {loose}", (bucket,))), rows])
            self._db.execute(f"DELETE {loose}", (bucket,))
            self._loose_counts[bucket] = 0
        self._insert(bucket, rows, is_full)

    def _insert(self, bucket: int, rows: Rows, is_packed: bool) -> None:
        limits = [int(limit(rows[field])) for field in ("known_us", "epoch_us") for limit in (np.min, np.max)]
        self._db.execute(
            "INSERT INTO archive_record VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (bucket, is_packed, len(rows), *limits, pack(rows) if is_packed else rows.tobytes()),
        )

    def _blob(self, block: int) -> bytes:
        return self._db.execute("SELECT sets FROM archive_record WHERE block = ?", (block,)).fetchone()[0]

    def _block(self, block: int, is_packed: bool) -> Rows:
        return unpack(self._blob(block)) if is_packed else joined([self._blob(block)])

    def _newest_in(self, bucket: int) -> Rows:
        return joined(self._db.execute("SELECT sets FROM archive_newest WHERE bucket = ?", (bucket,)).fetchone() or ())

    def _keep_newest(self, bucket: int, rows: Rows) -> None:
        self._db.execute("INSERT OR REPLACE INTO archive_newest VALUES (?, ?, ?)", (bucket, len(rows), rows.tobytes()))

    def _add_to_belt(self, rows: Rows) -> None:
        slowest, fastest = BELT_REV_PER_DAY
        rev_per_day = rows["mean_motion_rev_per_day"]
        near = converted(picked(rows, (slowest <= rev_per_day) & (rev_per_day <= fastest)), ORBIT_SET)
        for day, part in grouped(near, near["epoch_us"] // US_PER_DAY):
            held = self._db.execute("SELECT sets FROM archive_belt WHERE day = ?", (day,)).fetchone() or ()
            last = last_of_each_object(joined([*held, part], ORBIT_SET), by=("epoch_us", "known_us"))
            self._db.execute("INSERT OR REPLACE INTO archive_belt VALUES (?, ?)", (day, last.tobytes()))


def _inside(times_us: NDArray[np.int64], period: Period) -> NDArray[np.bool_]:
    return (period.first_us <= times_us) & (times_us <= period.last_us)


def _keys(rows: Rows, fields: list[str]) -> NDArray[np.bytes_]:
    keys = repack_fields(rows[fields])
    return raw(keys).view(f"S{keys.itemsize}")
