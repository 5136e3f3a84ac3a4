"""The receivers, under the name that `run` still uses."""

import asyncio
from pathlib import Path
from typing import Any

from schemas.settings.alerts import ReceiverSettings
from schemas.settings.root import Settings
from stream.alerts.folder import FolderOutbox
from stream.alerts.receivers import Receivers


class Webhook:
    def __init__(self, settings: ReceiverSettings, public_url: str | None, archive_path: Path) -> None:
        self._settings = Settings().model_copy(update={"webhook": settings, "public_url": public_url})
        self._folder = archive_path.parent

    def start(self, metrics: Any) -> None:
        receivers = Receivers(self._settings, FolderOutbox(self._folder), metrics)
        asyncio.run(receivers.prepare())
        self.run, self.drain = receivers.run, receivers.drain
