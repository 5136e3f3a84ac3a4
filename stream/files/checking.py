"""The work of `orbwatch check`. Each check prints its rejections, and returns a summary and whether all was well."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from schemas.readers.writer import omm_json_lines
from schemas.text import counted, printable
from stream.files.reading import RejectionPrinter, load_missions, load_satcat, read_sets, without_sets
from stream.files.selection import Selection
from stream.files.shared_numbers import SharedNumbers

SHOWN_KINDS = 3


def check_sets(paths: Sequence[str], selection: Selection, print_json: bool) -> tuple[str, bool]:
    rejections, files, norad_ids = RejectionPrinter(most_shown=None), set(), set()
    set_count = unselected_count = 0
    epoch_span_us: list[int] = []
    shared_numbers = SharedNumbers()
    for file, read in read_sets(paths, rejections, selection.ignores_checksums):
        files.add(file)
        sets = selection.apply(read)
        set_count, unselected_count = set_count + len(sets), unselected_count + len(read) - len(sets)
        if len(sets):
            shared_numbers.see(sets)
            norad_ids.update(sets["norad_id"].tolist())
            ends_us = [*epoch_span_us, sets["epoch_us"].min(), sets["epoch_us"].max()]
            epoch_span_us = [min(ends_us), max(ends_us)]
        if print_json:
            sys.stdout.buffer.write(b"".join(omm_json_lines(sets)))
    shared_numbers.report()
    for path in (unusable := without_sets(paths, files)):
        print(f"{printable(path)} has no usable element set.", file=sys.stderr)

    summary = f"Accepted {counted(set_count, 'element set')}"
    if set_count:
        first, last = np.datetime_as_string(np.array(epoch_span_us, "datetime64[us]"), unit="D")
        summary += f" of {counted(len(norad_ids), 'object')}, with epochs from {first} to {last}"
    if unselected_count:
        summary += f", leaving out {unselected_count:,} not selected"
    return f"{summary}. {_rejected(rejections)}", bool(set_count) and not (unusable or rejections.counts)


def check_satcat(path: Path) -> tuple[str, bool]:
    rejections = RejectionPrinter(most_shown=None)
    owners = load_satcat(path, rejections)["owner"].tolist()
    return f"SATCAT: {_kinds(owners, 'owner')}. {_rejected(rejections)}", not rejections.counts


def check_missions(path: Path) -> tuple[str, bool]:
    rejections = RejectionPrinter(most_shown=None)
    missions = load_missions(path, rejections)["mission"].tolist()
    return f"Missions: {_kinds(missions, 'mission')}. {_rejected(rejections)}", not rejections.counts


def _kinds(values: list[bytes], noun: str) -> str:
    counts = Counter(filter(None, values))
    commonest = ", ".join(f"{value.decode()} {count:,}" for value, count in counts.most_common(SHOWN_KINDS))
    return f"{counted(len(values), 'object')} with {counted(len(counts), noun)} (most common: {commonest or 'none'})"


def _rejected(rejections: RejectionPrinter) -> str:
    causes = ", ".join(f"{count:,} {cause.replace('_', ' ')}" for cause, count in rejections.counts.most_common())
    return f"Rejected {rejections.counts.total():,}" + (f": {causes}." if causes else ".")
