"""Fills the archive. Writing the same thing twice changes nothing, and the caller commits."""

import sqlite3
from collections.abc import Iterable, Sequence

import numpy as np

from monitor.arrays import Records, State, packed_json, unpacked_json
from monitor.catalog.records import Admission
from monitor.output import Event, Output, Score
from schemas.catalog import MissionRows, SatcatRows
from schemas.elsets import ELSET, ElementSets
from schemas.inputs import UNNAMED, Inputs
from schemas.messages.encoding import encode
from schemas.settings.archive import ArchiveSettings
from schemas.settings.detection import DetectionSettings
from schemas.times import US_PER_DAY
from stream import __version__
from stream.archive import day_rows, retention, tables
from stream.archive.messages import MessageWriter
from stream.archive.packing import LABEL, pack, unpack
from stream.archive.record import Record
from stream.archive.rows import EVIDENCE_SET, STORED_SET, VERDICT, Rows, converted, picked, raw
from stream.archive.upgrading import upgrade

_SET_AND_REST = np.dtype({"names": ["set"], "formats": [(np.void, ELSET.itemsize)], "itemsize": STORED_SET.itemsize})


def record_arrays(output: Output, mode: str, inputs: Inputs = UNNAMED) -> State | None:
    """What one call of the monitor adds to the record, in compact form, for `add_record`."""
    if not len(rows := _received_rows(output.sets, output.outcomes, inputs)):
        return None
    used, rows["input"] = np.unique(rows["input"], return_inverse=True)
    about = [mode, [inputs.names[index] for index in used], output.retired_ids, output.rewound_to_us]
    return {"record": np.frombuffer(pack(rows), np.uint8), "about": packed_json(about)}


def _received_rows(sets: ElementSets, outcomes: Records | None, inputs: Inputs) -> Rows:
    """All but the duplicates. Without outcomes, every set counts as admitted."""
    rows = np.zeros(len(sets), STORED_SET)
    rows.view(_SET_AND_REST)["set"] = raw(sets)
    rows["input"] = 0 if inputs.of_sets is None else inputs.of_sets
    if outcomes is None:
        rows["admitted"] = True
        return rows
    for name in VERDICT.names or ():
        rows[name] = outcomes[name]
    rows["admitted"] = outcomes["admission"] <= Admission.REISSUED
    return picked(rows, outcomes["admission"] != Admission.DUPLICATE)


class ArchiveWriter:
    """Remembers some of what it has written: after a rollback, make a new one."""

    def __init__(self, connection: sqlite3.Connection, settings: ArchiveSettings | None = None) -> None:
        self._db = connection
        self._settings = settings or ArchiveSettings()
        if (version := tables.stored_version(connection)) != tables.VERSION:
            (tables.create if version is None else upgrade)(connection)
        row = connection.execute("SELECT value FROM archive_meta WHERE key = 'stream_time_us'").fetchone()
        self._time_us: int | None = row[0] if row else None
        self._record, self._messages = Record(connection), MessageWriter(connection)
        self._labels: dict[int, bytes] = {}
        self._input_numbers: dict[str, int] = {}

    def write(self, sets: ElementSets, output: Output, mode: str, inputs: Inputs = UNNAMED) -> None:
        """Everything from one call of the monitor."""
        rows = _received_rows(sets, output.outcomes, inputs)
        self._add_rows(rows, mode, inputs.names, output.retired_ids, output.rewound_to_us)
        self.add_events(output.events)
        self.add_days(output.days)

    def add_record(self, arrays: State) -> None:
        self._add_rows(unpack(arrays["record"].tobytes()), *unpacked_json(arrays["about"]))

    def add_sets(self, sets: ElementSets, mode: str, outcomes: Records | None = None) -> None:
        self._add_rows(_received_rows(sets, outcomes, UNNAMED), mode, UNNAMED.names)

    def add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self._messages.add(event)
            if event.evidence is not None:
                self.add_evidence(event.event_id, event.evidence)

    def add_evidence(self, event_id: str, sets: Rows) -> None:
        """These outlast a limit on the record."""
        stored = converted(sets, EVIDENCE_SET)
        keys = stored[["norad_id", "epoch_us", "known_us"]].tolist()
        self._db.executemany(
            "INSERT OR IGNORE INTO archive_evidence VALUES (?, ?, ?, ?, ?)",
            [(event_id, *key, blob) for key, blob in zip(keys, raw(stored).tolist(), strict=True)],
        )

    def note_whole_since(self, time_us: int) -> None:
        """The record lacks some of the sets that came before then."""
        self._set_meta("whole_since_us", time_us)

    def note_end_of_past(self) -> int:
        """Receivers start after the messages so far. Returns the position of the last."""
        (position,) = self._db.execute("SELECT ifnull(max(position), 0) FROM archive_messages").fetchone()
        self._set_meta("news_after", position)
        return position

    def add_objects(self, rows: Iterable[tuple[int, str | None, str | None, int]]) -> None:
        """Each is a catalog number, with the name and designator that it had at a time."""
        rows = list(rows)
        self._db.executemany(
            """INSERT INTO archive_objects VALUES (?, ?, ?, ?) ON CONFLICT (norad_id) DO UPDATE SET
                name = coalesce(excluded.name, name), designator = coalesce(excluded.designator, designator),
                heard_us = excluded.heard_us""",
            rows,
        )
        self._db.executemany(
            """INSERT INTO archive_names VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET first_known_us = min(first_known_us, excluded.first_known_us)""",
            [(norad_id, name, known_us) for norad_id, name, _, known_us in rows if name],
        )

    def add_scores(self, scores: Sequence[Score]) -> None:
        latest = {score.subject: score.message for score in scores}
        self._db.executemany(
            "INSERT OR REPLACE INTO archive_scores VALUES (?, ?)",
            [(subject, encode(message)) for subject, message in latest.items() if message is not None],
        )
        self._db.executemany(
            "DELETE FROM archive_scores WHERE subject = ?",
            [(subject,) for subject, message in latest.items() if message is None],
        )

    def add_days(self, days: Iterable[Records]) -> None:
        for counts in days:
            if len(counts):
                row = int(counts["day"][0]), *day_rows.encoded(counts)
                self._db.execute("INSERT OR REPLACE INTO archive_days VALUES (?, ?, ?)", row)

    def describe(self, satcat: SatcatRows | None = None, missions: MissionRows | None = None) -> None:
        """The rows that the monitor's own `describe` was given."""
        if satcat is not None:
            self._db.executemany(
                """INSERT OR REPLACE INTO archive_satcat
                VALUES (?, ?, ?, CAST(? AS TEXT), CAST(? AS TEXT), CAST(? AS TEXT))""",
                satcat.tolist(),
            )
        if missions is not None:
            self._db.executemany(
                "INSERT OR REPLACE INTO archive_missions VALUES (?, CAST(? AS TEXT))", missions.tolist()
            )

    def note_versions(
        self, settings: DetectionSettings, weights_hash: str, *, since_us: int | None = None, code: str = __version__
    ) -> None:
        """Record what produces the events from `since_us` on; by default, those after the present stream time."""
        current = code, weights_hash, settings.model_dump_json().encode()
        if since_us is None:
            rows = self._db.execute(
                "SELECT code, weights, settings FROM archive_versions ORDER BY since_us DESC LIMIT 1"
            )
            if (last := rows.fetchone()) == current:
                return
            since_us = -(2**62) if last is None or self._time_us is None else self._time_us + 1
        self._db.execute("INSERT OR REPLACE INTO archive_versions VALUES (?, ?, ?, ?)", (since_us, *current))

    def _add_rows(
        self,
        rows: Rows,
        mode: str,
        input_names: Sequence[str],
        retired_ids: Sequence[int] = (),
        rewound_to_us: int | None = None,
    ) -> None:
        if not len(rows):
            return
        if rewound_to_us is not None:
            self._rewind(rewound_to_us)
        used, index = np.unique(rows["input"], return_inverse=True)
        rows["input"] = np.array([self._input_number(input_names[each]) for each in used])[index]
        self._record.add(rows, may_be_held=~rows["admitted"] | (rows["known_us"] <= (self._time_us or 0)))
        self._record.retire(retired_ids)
        if len(admitted := picked(rows, rows["admitted"])):
            self._advance(int(admitted["known_us"].max()))
            self._set_meta("mode", mode)
            self._name_objects(admitted)

    def _input_number(self, name: str) -> int:
        if name not in self._input_numbers:
            self._db.execute("INSERT OR IGNORE INTO archive_inputs (name) VALUES (?)", (name,))
            found = self._db.execute("SELECT input FROM archive_inputs WHERE name = ?", (name,))
            (self._input_numbers[name],) = found.fetchone()
        return self._input_numbers[name]

    def _rewind(self, time_us: int) -> None:
        self._time_us = time_us
        self._record.rewind(time_us)
        self._messages.rewind(time_us)
        self._db.execute("UPDATE OR REPLACE archive_versions SET since_us = ?1 WHERE since_us > ?1", (time_us,))

    def _advance(self, time_us: int) -> None:
        before_us = self._time_us
        if before_us is not None and time_us <= before_us:
            return
        self._time_us = time_us
        self._set_meta("stream_time_us", time_us)
        if before_us is not None and before_us // US_PER_DAY < time_us // US_PER_DAY:
            # By the earlier time, so that going live long after a history ends does not wipe it before it is seen.
            retention.expire(self._db, before_us, self._settings)
            if (days := self._settings.recent_days) and self._record.expire(before_us - days * US_PER_DAY):
                self.note_whole_since(before_us - days * US_PER_DAY)

    def _name_objects(self, rows: Rows) -> None:
        rows = rows.take(np.lexsort((rows["known_us"], rows["norad_id"])))
        labels = raw(converted(rows, LABEL))
        firsts = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
        changed = []
        for place, norad_id, label in zip(
            firsts.tolist(), rows["norad_id"][firsts].tolist(), labels[firsts].tolist(), strict=True
        ):
            if self._labels.get(norad_id) != label:
                self._labels[norad_id] = label
                changed.append(place)
        named = rows.take(changed)[["norad_id", "name", "designator", "known_us"]].tolist()
        self.add_objects(
            (norad_id, name.decode() or None, designator.decode() or None, known_us)
            for norad_id, name, designator, known_us in named
        )

    def _set_meta(self, key: str, value: object) -> None:
        self._db.execute("INSERT INTO archive_meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", (key, value))
