"""The log, on standard error. Whatever a call passes as `extra` becomes a field. Secrets are masked."""

import logging
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, quote_plus

import orjson
from pydantic import BaseModel, SecretStr

from schemas.settings.root import Settings
from schemas.text import printable

MASK = "********"
STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime"}
OWN_PACKAGES = ("stream", "schemas")


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(LogFormatter(settings.log_format == "json", list(secrets_in(settings))))
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Libraries log requests and credentials at their lower levels, so they stay at warning.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for package in OWN_PACKAGES:
        logging.getLogger(package).setLevel(level)


def secrets_in(value: Any) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | dict):
        for inner in dict(value).values():
            yield from secrets_in(inner)
    elif isinstance(value, tuple | list):
        for inner in value:
            yield from secrets_in(inner)


class LogFormatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: list[str]) -> None:
        super().__init__()
        self._as_json = as_json
        spellings = {spell(secret) for secret in secrets if secret for spell in (str, quote, quote_plus)}
        self._secrets = sorted(spellings, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
        message = self._masked(record.getMessage())
        fields = {name: self._masked(value) for name, value in vars(record).items() if name not in STANDARD_ATTRIBUTES}
        trace = self._masked(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            entry = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            return orjson.dumps({**fields, **entry, **({"exception": trace} if trace else {})}).decode()
        first, *rest = f"{message}\n{trace}".splitlines()
        first = " ".join([time, record.levelname, first, *(f"{name}={value}" for name, value in fields.items())])
        # Later lines are indented, so that none can pass for an entry of its own.
        return "\n  ".join(map(printable, [first, *rest]))

    def _masked(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float):
            return value
        text = str(value).encode(errors="backslashreplace").decode()
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text
