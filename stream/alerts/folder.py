"""The outbox of a state folder. The archive is the queue, and one small file holds the receivers' places."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from schemas.errors import UserError
from schemas.settings.root import WEBHOOK
from schemas.times import US_PER_SECOND
from stream.alerts.drill import drill_messages
from stream.alerts.outbox import PLACE_VERSION, POLL_S, Held, Json, Place, Position, Queued
from stream.archive.reader import open_archive
from stream.process.clock import now_us
from stream.storage.folder import state_file, webhook_file

log = logging.getLogger(__name__)

BATCH = 1000
DRILL_KEPT_US = 3600 * US_PER_SECOND


class FolderPosition(NamedTuple):
    archive: str  # its identity, which a rebuild changes
    message: int
    drill: str  # the id of the last one


def start_of(folder: Path, first_us: int) -> FolderPosition:
    """Before the first message from this time on, and before a recent drill."""
    drill, end = _last_drill(folder), end_of(folder)
    is_recent = drill is not None and now_us() - drill["time_us"] < DRILL_KEPT_US
    with open_archive(state_file(folder)) as archive:
        found = archive.query(
            "SELECT position FROM archive_messages WHERE time_us >= ? ORDER BY position LIMIT 1", [first_us]
        )
        before = next((position - 1 for (position,) in found), end.message)
    return FolderPosition(end.archive, before, "" if is_recent else end.drill)


def end_of(folder: Path) -> FolderPosition:
    with open_archive(state_file(folder)) as archive:
        return FolderPosition(archive.identity, archive.last_position(), _drill_id(_last_drill(folder)))


def read_on(folder: Path, position: FolderPosition, lowest_peak: int) -> tuple[list[Queued], FolderPosition]:
    """The next messages, and after them a new drill."""
    with open_archive(state_file(folder)) as archive:
        if archive.identity != position.archive:
            position = position._replace(archive=archive.identity, message=archive.news_after)
        entries = archive.entries_after(position.message, lowest_peak, BATCH)
        end = entries[-1].position if len(entries) == BATCH else archive.last_position()
    batch = [Queued(orjson.loads(each.body), each.peak, position._replace(message=each.position)) for each in entries]
    position = position._replace(message=end)
    if not batch and (drill := _last_drill(folder)) and _drill_id(drill) != position.drill:
        position = position._replace(drill=_drill_id(drill))
        batch = [Queued(message, lowest_peak, position) for message in drill_messages(**drill)]
    return batch, position


def follow_state(
    folder: Path, lowest_peak: int, first_us: int, only_new: bool, once: bool
) -> Iterator[tuple[Json, int]]:
    """Each message, with its event's peak."""
    position = end_of(folder) if only_new else start_of(folder, first_us)
    while True:
        batch, position = read_on(folder, position, lowest_peak)
        yield from ((message, peak) for message, peak, _ in batch)
        if not batch:
            if once:
                return
            time.sleep(POLL_S)


def start_drill(folder: Path, drill_id: str, time_us: int, fleets: list[str]) -> None:
    _write(_drill_file(folder), {"drill_id": drill_id, "time_us": time_us, "fleets": fleets})


def read_places(folder: Path) -> dict[str, bytes]:
    """By receiver."""
    path = webhook_file(folder)
    if not path.exists():
        return {}
    try:
        stored = orjson.loads(path.read_bytes())
        if stored["version"] > PLACE_VERSION:
            raise UserError(f"{path} was written by a newer release. Upgrade orbwatch.")
        places = {WEBHOOK: _from_version_1(folder, stored)} if stored["version"] == 1 else stored["places"]
        return {receiver: orjson.dumps(place) for receiver, place in places.items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(f"{path} is damaged. Delete it to send new alerts only.") from None


class FolderOutbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._places = read_places(folder)
        self._writing = threading.Lock()

    async def resume(self, receiver: str, stored: Position | None) -> Position:
        end = end_of(self._folder)
        position = FolderPosition(*stored) if stored else end
        if position.archive == end.archive:  # the state may have come back from a backup
            position = position._replace(message=min(position.message, end.message))
        return position._replace(drill=end.drill)

    async def read(self, receiver: str, position: Position, lowest_peak: int) -> tuple[list[Queued], Position]:
        return await asyncio.to_thread(read_on, self._folder, position, lowest_peak)

    async def load_place(self, receiver: str) -> bytes | None:
        return self._places.get(receiver)

    async def save_place(self, receiver: str, place: bytes) -> None:
        self._places[receiver] = place
        await asyncio.to_thread(self._save)

    def _save(self) -> None:
        try:
            with self._writing:
                places = {receiver: orjson.Fragment(place) for receiver, place in list(self._places.items())}
                _write(webhook_file(self._folder), {"version": PLACE_VERSION, "places": places})
        except OSError as error:  # a full disk is no reason to stop alerting
            log.warning("Cannot save the receivers' places, so a restart will repeat alerts: %s", error)


def _from_version_1(folder: Path, stored: Json) -> Json:
    """It had one receiver, and kept the positions of refused messages, which later ones could overtake."""
    place, refused = Place(position=[stored["archive"], stored["position"], ""]), set(stored.get("refused", ()))
    with open_archive(state_file(folder)) as archive:
        is_needed = refused and archive.identity == stored["archive"]
        entries = archive.entries_after(min(refused) - 1, 0, stored["position"] - min(refused) + 1) if is_needed else []
    for entry in entries:
        message = orjson.loads(entry.body)
        if entry.position in refused:
            place.held.setdefault(message["data"]["event_id"], Held()).messages.append(message)
        elif entry.position <= stored["position"]:
            place.held.pop(message["data"]["event_id"], None)
    return place.model_dump(mode="json")


def _drill_file(folder: Path) -> Path:
    return folder / "drill.json"


def _last_drill(folder: Path) -> Json | None:
    try:
        return orjson.loads(_drill_file(folder).read_bytes())
    except (OSError, ValueError):
        return None


def _drill_id(drill: Json | None) -> str:
    return drill["drill_id"] if drill else ""


def _write(path: Path, content: Json) -> None:
    draft = path.with_suffix(".new")
    with draft.open("wb") as file:
        file.write(orjson.dumps(content))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
