import sqlite3

from monitor.output import Event
from schemas.times import datetime_from_day
from stream.archive.writer import ArchiveWriter
from stream.simulation.craft import START_DAY
from stream.storage.folder import state_file


class Store:
    """A state folder with only an archive in it."""

    def __init__(self, folder, settings=None):
        self.folder, self.path = folder, state_file(folder)
        self.connection = sqlite3.connect(self.path)
        self.connection.execute("PRAGMA journal_mode = WAL")
        self.connection.execute("PRAGMA synchronous = OFF")
        self.writer = ArchiveWriter(self.connection, settings)
        self.connection.commit()

    def add(self, *messages, evidence=None):
        self.writer.add_events([Event.of(each, each["data"]["severity"] != "info", evidence) for each in messages])
        self.connection.commit()


def named(norad_id, name=None, owner="US", designator=None):
    return {
        "norad_id": norad_id,
        "name": name or f"SAT-{norad_id}",
        "designator": designator,
        "owner": owner,
        "regime": "LEO",
        "provider": "simulated",
        "set_age_h": 7.0,
        "history_sets": 30,
        "history_days": 10.0,
    }


def message(event=1, sequence=1, objects=(90001,), day=0.0, **data):
    objects = [each if isinstance(each, dict) else named(each) for each in objects]
    time = f"{datetime_from_day(START_DAY + day):%Y-%m-%dT%H:%M:%SZ}"
    return {
        "specversion": "1.0",
        "id": f"{event:016x}.{sequence}",
        "source": "orbwatch",
        "type": f"orbwatch.{'pair' if len(objects) == 2 else 'object'}.v1",
        "subject": "-".join(str(norad_id) for norad_id in sorted(each["norad_id"] for each in objects)),
        "time": time,
        "datacontenttype": "application/json",
        "data": {
            "event_id": f"{event:016x}",
            "sequence": sequence,
            "state": "opened" if sequence == 1 else "updated",
            "severity": "warning",
            "kind": "approach" if len(objects) == 2 else "maneuver",
            "mode": "live",
            "summary": " and ".join(each["name"] for each in objects) + " moved",
            "objects": objects,
            "fleets": [],
            "reasons": [],
            "start_time": time,
            "end_time": time,
            **data,
        },
    }
