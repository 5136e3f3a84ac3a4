"""Starts a drill, and finds out how far it got."""

import asyncio
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from schemas.errors import UserError
from schemas.settings.root import Settings
from schemas.text import printable
from stream.alerts.drill import drill_messages, is_for
from stream.alerts.folder import read_places, start_drill
from stream.alerts.outbox import DRILLS, POLL_S, DrillSeen, read_place
from stream.alerts.receivers import check_receivers
from stream.process.clock import now_us
from stream.storage.folder import locked, state_file


class Outcome(NamedTuple):
    is_good: bool
    text: str


def run_drill(
    settings: Settings, start: Callable[[str, int], None], places: Callable[[], dict[str, bytes]], wait_s: float
) -> list[Outcome]:
    """Through the running monitor, whose stored places tell who has taken it."""
    drill_id, time_us = secrets.token_hex(8), now_us()
    ids = {message["id"] for message in drill_messages(drill_id, time_us)}
    start(drill_id, time_us)
    deadline_s = time.monotonic() + wait_s
    while True:
        outcomes = _outcomes(settings, drill_id, ids, places())
        if all(outcome.is_good for outcome in outcomes) or time.monotonic() >= deadline_s:
            return outcomes
        time.sleep(POLL_S)


def drill_folder(settings: Settings, wait_s: float) -> list[Outcome]:
    folder = settings.state_folder
    start = partial(start_drill, folder, fleets=list(settings.fleets))
    drill_id, time_us = secrets.token_hex(8), now_us()
    if state_file(folder).exists():
        try:
            with locked(folder):
                pass
        except UserError:
            return run_drill(settings, start, partial(read_places, folder), wait_s)
        start(drill_id, time_us)  # for `tail`
    if not settings.all_receivers:
        raise UserError(f"No monitor is running on {folder} and no receiver is set, so no alert can reach anybody.")
    note = f"No monitor is running on {folder}. The drill goes straight to the receivers, and tests no alert rule."
    return [Outcome(True, note), *asyncio.run(_send_directly(settings, drill_id, time_us))]


def _outcomes(settings: Settings, drill_id: str, ids: set[str], places: dict[str, bytes]) -> list[Outcome]:
    seen = DrillSeen.model_validate_json(places[DRILLS]) if DRILLS in places else None
    if seen is None or seen.drill_id != drill_id:
        return [Outcome(False, "The monitor did not take the drill. Check that it runs, and its /readyz.")]
    outcomes = [Outcome(True, "The monitor took it. Its alert rules fire OrbwatchDrill for five minutes.")]
    for name in sorted({*seen.receivers, *settings.all_receivers}):
        if name not in seen.receivers:
            problem = "it is in these settings, but the monitor was started without it"
        else:
            is_taken = name in places and not ids.isdisjoint(read_place(name, places[name]).taken)
            problem = "" if is_taken else "see the monitor's log, which keeps trying"
        outcomes.append(_of_receiver(name, problem))
    return outcomes


async def _send_directly(settings: Settings, drill_id: str, time_us: int) -> list[Outcome]:
    messages = drill_messages(drill_id, time_us, list(settings.fleets))
    channels = check_receivers(settings)
    failures = await asyncio.gather(
        *(
            channel.send(next(each for each in messages if is_for(each, settings.all_receivers[name].types)))
            for name, channel in channels.items()
        )
    )
    return [_of_receiver(name, each.reason if each else "") for name, each in zip(channels, failures, strict=True)]


def _of_receiver(name: str, problem: str) -> Outcome:
    result = f"did NOT take it: {problem}" if problem else "took it"
    return Outcome(not problem, printable(f"Receiver {name} {result}."))
