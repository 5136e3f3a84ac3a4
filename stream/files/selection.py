"""Which sets of the input to keep, and the command-line options that say so."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import click

from schemas.readers.dates import parse_time_us
from schemas.times import US_PER_DAY

if TYPE_CHECKING:
    from schemas.elsets import ElementSets


@dataclass(frozen=True, slots=True)
class Selection:
    norad_id_ranges: tuple[tuple[int, int], ...] = ()  # both ends included; none means all objects
    since_us: int | None = None  # of the epoch
    before_us: int | None = None
    ignores_checksums: bool = False

    def apply(self, sets: "ElementSets") -> "ElementSets":
        import numpy as np  # --help must not wait for it

        if self == EVERYTHING:
            return sets
        keep = np.ones(len(sets), bool)
        if self.norad_id_ranges:
            firsts, lasts = np.sort(self.norad_id_ranges, axis=0).T
            keep = np.searchsorted(firsts, sets["norad_id"], "right") > np.searchsorted(lasts, sets["norad_id"], "left")
        if self.since_us is not None:
            keep &= sets["epoch_us"] >= self.since_us
        if self.before_us is not None:
            keep &= sets["epoch_us"] < self.before_us
        return sets[keep]


EVERYTHING = Selection()


def selection_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --objects, --since and --until to a command, which receives them as `selection`."""

    @click.option("--objects", multiple=True, metavar="LIST", help="Keep these catalog numbers: 25544,43000-43999.")
    @click.option("--since", metavar="DATE", help="Keep sets with an epoch from this UTC date or time on.")
    @click.option("--until", metavar="DATE", help="Keep sets with an epoch up to this UTC time, or through this date.")
    @functools.wraps(command)
    def with_selection(
        *args: Any, objects: tuple[str, ...], since: str | None, until: str | None, **kwargs: Any
    ) -> Any:
        since_us = _time_us(since, "--since") if since else None
        before_us = _time_us(until, "--until") + (1 if ":" in until else US_PER_DAY) if until else None
        if since_us is not None and before_us is not None and since_us >= before_us:
            raise click.UsageError("--since is later than --until")
        ranges = tuple(_range(item) for text in objects for item in re.split(r"[,;\s]+", text.strip(",; ")))
        return command(*args, selection=Selection(ranges, since_us, before_us), **kwargs)

    return with_selection


def input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """For a command that reads files: the same, and --ignore-checksums."""

    @selection_options
    @click.option("--ignore-checksums", is_flag=True, help="Take TLEs whose checksum is wrong, as after an edit.")
    @functools.wraps(command)
    def with_input(*args: Any, selection: Selection, ignore_checksums: bool, **kwargs: Any) -> Any:
        return command(*args, selection=replace(selection, ignores_checksums=ignore_checksums), **kwargs)

    return with_input


def _time_us(text: str, option: str) -> int:
    try:
        return parse_time_us(text.strip())
    except ValueError as error:
        raise click.BadParameter(f"{text!r} {error}", param_hint=option) from None


def _range(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    if match is None or int(match[1]) > int(match[2] or match[1]):
        raise click.BadParameter(
            f"{text!r} is not a catalog number or a range such as 43000-43999", param_hint="--objects"
        )
    return int(match[1]), int(match[2] or match[1])
