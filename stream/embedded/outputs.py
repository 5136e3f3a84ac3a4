"""Where events and scores go: files of JSON lines, and readable alerts on standard output."""

import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
import orjson
from tqdm import tqdm

from monitor.output import Event, Score
from schemas.errors import UserError
from schemas.messages.encoding import encode
from schemas.settings.root import Settings
from stream.alerts.lines import alert_line
from stream.storage.folder import files_of

STANDARD_OUTPUT = Path("-")
LONGEST_LINE_BYTES = 1_000_000
MESSAGE_STARTS = (b'{"specversion"', b'{"type":"orbwatch.')


class LinesFile:
    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        self._is_on_disk = path != STANDARD_OUTPUT and stat.S_ISREG(os.fstat(file.fileno()).st_mode)

    def write(self, bodies: Iterable[bytes], durably: bool = False) -> None:
        data = memoryview(b"\n".join([*bodies, b""]))
        if not data:
            return
        try:
            while data:
                data = data[self._file.write(data) :]
            self._file.flush()
            if durably and self._is_on_disk:
                os.fsync(self._file.fileno())
        except OSError as error:
            error.filename = str(self._path)
            raise


@dataclass
class Outputs:
    events: LinesFile | None = None
    scores: LinesFile | None = None
    say: Callable[[str], None] = click.echo  # takes the lines that are meant for a person

    def send_events(self, events: Sequence[Event], durably: bool) -> None:
        if self.events:
            self.events.write((event.body for event in events), durably)
        if lines := [alert_line(event.message) for event in events if event.is_alert]:
            self.say("\n".join(lines))

    def send_scores(self, scores: Sequence[Score]) -> None:
        if self.scores:
            self.scores.write(encode(score.message) for score in scores if score.message is not None)


@dataclass(frozen=True)
class OutputPaths:
    events: Path | None = None
    scores: Path | None = None

    def check_against(self, settings: Settings, files: Iterable[Path] = ()) -> None:
        """Refuse to write over an input or the state, or two things into one file."""
        config = click.get_current_context().params["config"]
        inputs = (*files, config, settings.satcat, settings.missions, settings.weights)
        taken = {path.resolve() for path in (*inputs, *files_of(settings.state_folder)) if path}
        for path in (self.events, self.scores):
            if path and path != STANDARD_OUTPUT and not path.is_char_device():
                if path.resolve() in taken:
                    raise click.UsageError(f"{path} is an input, state or the other output. Name a file of its own.")
                if not path.parent.is_dir():
                    raise UserError(f"Cannot write {path}: the folder {path.parent} does not exist.")
                taken.add(path.resolve())

    @contextmanager
    def open(self, append: bool) -> Iterator[Outputs]:
        with ExitStack() as stack:

            def lines_file(path: Path) -> LinesFile:
                if path == STANDARD_OUTPUT:
                    return LinesFile(sys.stdout.buffer, path)
                if append and path.is_file():
                    _end_last_line(path)
                return LinesFile(stack.enter_context(path.open("ab" if append else "wb", buffering=0)), path)

            holds_json = STANDARD_OUTPUT in (self.events, self.scores)
            events, scores = (lines_file(path) if path else None for path in (self.events, self.scores))
            yield Outputs(events, scores, partial(_say, err=holds_json))


def _say(text: str, err: bool) -> None:
    with tqdm.external_write_mode():  # lifts a progress bar out of the way
        click.echo(text, err=err)


def _end_last_line(path: Path) -> None:
    """A kill or a full disk can cut a message short. It is dropped here, and written again from the journal."""
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - LONGEST_LINE_BYTES, 0))
        last_line = file.read().rpartition(b"\n")[2]
        if not last_line or _is_cut_message(last_line):
            file.truncate(size - len(last_line))
        else:
            file.write(b"\n")


def _is_cut_message(line: bytes) -> bool:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return any(start.startswith(line[: len(start)]) for start in MESSAGE_STARTS)
    return False
