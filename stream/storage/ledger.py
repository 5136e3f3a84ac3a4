"""The poller's ledger, in a file of its own so that `orbwatch feeds` can write to it while `run` holds the state."""

from pathlib import Path
from typing import Any

import orjson

from stream.storage.folder import Database, ledger_file

FORMAT_VERSION = 1


class SqliteLedger(Database):
    def __init__(self, folder: Path) -> None:
        super().__init__(ledger_file(folder), FORMAT_VERSION, ("ledger (key TEXT PRIMARY KEY, value BLOB)",))

    def get(self, key: str) -> dict[str, Any] | None:
        with self.explaining_errors():
            row = self.connection.execute("SELECT value FROM ledger WHERE key = ?", (key,)).fetchone()
        return row and orjson.loads(row[0])

    def put(self, key: str, value: dict[str, Any]) -> None:
        with self.transaction():
            self.connection.execute("INSERT OR REPLACE INTO ledger VALUES (?, ?)", (key, orjson.dumps(value)))
