"""Tells of each burn once, again when the reader would act differently, and at its end."""

from collections.abc import Callable

import numpy as np

from monitor.alerts.lifecycle import EventBook
from monitor.alerts.wording import period_text
from monitor.arrays import Ints, Records, kernel
from monitor.catalog.directory import Directory
from monitor.catalog.records import BURN, KEPT_BURNS, BurnNews, BurnStatus, Doubt
from monitor.catalog.tracks import Tracks
from monitor.objects.evidence import RETRACTIONS, burn_fields
from monitor.objects.scores import ELEMENTS_OF_MASK
from monitor.objects.severity import BurnJudge
from monitor.output import Json
from schemas.earth import EARTH_RADIUS_KM
from schemas.messages.objects import OBJECT_EVENT
from schemas.times import datetime_from_day

GROWTH_WORTH_TELLING = 3.0


@kernel
def _owned_news(outcomes: Records, objects: Records, burns: Records) -> Ints:  # (burns, 2): row and place in its ring
    """Keep the Anchor AE's verdicts with the burns, and list the owned ones that changed, oldest first."""
    changed = [i for i in range(len(outcomes)) if outcomes[i].burn_news]
    for i in changed:
        outcome = outcomes[i]
        if outcome.burn_news == BurnNews.OPENED.value or outcome.burn_news == BurnNews.GREW.value:
            burn = burns[outcome.row, (objects[outcome.row].burns - 1) % KEPT_BURNS]
            burn.anomalous |= outcome.anomalous
            burn.anomaly_sigmas = max(burn.anomaly_sigmas, outcome.error_sigmas.max())
    news, count, last_row = np.empty((len(changed) * KEPT_BURNS, 2), np.int64), 0, -1
    for i in changed:
        row = outcomes[i].row
        if row == last_row:  # an object's sets lie side by side
            continue
        last_row = row
        for number in range(max(objects[row].burns - KEPT_BURNS, 0), objects[row].burns):
            burn = burns[row, number % KEPT_BURNS]
            if outcomes[i].owned and not burn.wrapped_up:
                news[count, 0], news[count, 1] = row, number % KEPT_BURNS
                count += 1
            burn.wrapped_up = burn.status != BurnStatus.TENTATIVE.value
    return news[:count]


def altitude_km(tracks: Tracks, row: int) -> float:
    return round(float(tracks.latest["sma_km"][row]) - EARTH_RADIUS_KM, 1)


class ManeuverEvents:
    def __init__(self, tracks: Tracks, directory: Directory, book: EventBook, judge: BurnJudge) -> None:
        self._tracks, self._directory, self._book, self._judge = tracks, directory, book, judge

    def report(self, outcomes: Records, stack_row: Callable[[int], int]) -> None:
        tracks = self._tracks
        for row, slot in _owned_news(outcomes, tracks.objects, tracks.burns).tolist():
            subject = str(tracks.objects["norad_id"][row])
            told = self._book.current(OBJECT_EVENT, subject)
            burn = dict(zip(BURN.names or (), tracks.burns.item(row, slot), strict=True))
            if stack_row(row) != row:
                self._hand_to_stack(row, subject, told, stack_row(row))
            elif burn["status"] != BurnStatus.RETRACTED:
                self._tell(row, subject, burn, told)
            elif told or burn["doubt"] == Doubt.CROSS_TAG:
                self._retract(row, subject, burn, told)

    def abandon(self, row: int) -> None:
        """End the event of an object whose sets have stopped."""
        subject = str(self._tracks.objects["norad_id"][row])
        if told := self._book.current(OBJECT_EVENT, subject):
            self._book.send(OBJECT_EVENT, subject, {"summary": f"{told['summary']}; no set since"}, [row], "closed")

    def _hand_to_stack(self, row: int, subject: str, told: Json | None, host: int) -> None:
        if told:
            summary = f"{told['summary']}; it is now docked with {self._directory.name_of(host)}"
            self._book.send(OBJECT_EVENT, subject, {"summary": summary}, [row], "closed")

    def _tell(self, row: int, subject: str, burn: Json, told: Json | None) -> None:
        ends = burn["status"] == BurnStatus.CONFIRMED
        is_seconded = bool(ends or burn["seconded"])
        if burn["looks_bad"] and not is_seconded:
            return
        verdict = self._judge.verdict(row, burn, is_seconded)
        was_warning = told is not None and told["severity"] == "warning"
        growth = burn["delta_v_m_per_s"] / max(told["delta_v_m_per_s"]["value"], 1e-9) if told else 1.0
        if was_warning and not verdict.is_warning and growth < 1 / GROWTH_WORTH_TELLING:
            # The warning rested on a bad set that came during a smaller burn. That burn gets an event of its own.
            self._retract(row, subject, burn | {"doubt": Doubt.BAD_SET}, told)
            told, was_warning = None, False
        elif told and not ends and verdict.is_warning <= was_warning:
            size_changed = not 1 / GROWTH_WORTH_TELLING < growth < GROWTH_WORTH_TELLING
            if not (was_warning and (size_changed or is_seconded > told["confirmed"])):
                return
        data = burn_fields(self._directory.name_of(row), burn, float(self._tracks.latest["sma_km"][row]), is_seconded)
        data["altitude_km"] = altitude_km(self._tracks, row)
        data["anomalous_elements"] = ELEMENTS_OF_MASK[burn["anomalous"]]
        data["anomaly_sigmas"] = round(float(burn["anomaly_sigmas"]), 1)
        if not was_warning:
            data.update(severity="warning" if verdict.is_warning else "info", reasons=[verdict.reason])
        if not (told and ends):
            self._book.send(OBJECT_EVENT, subject, data, [row])
        if ends:
            self._book.send(OBJECT_EVENT, subject, data, [row], "closed")

    def _retract(self, row: int, subject: str, burn: Json, told: Json | None) -> None:
        kind, reason = RETRACTIONS[Doubt(burn["doubt"])]
        name, period = self._directory.name_of(row), period_text(burn["start_day"], burn["end_day"])
        data: Json = {"kind": kind, "reasons": [reason], "altitude_km": altitude_km(self._tracks, row)}
        if told:
            data.update(summary=f"{name} did not burn {period}: {reason}", confirmed=False)
            self._book.send(OBJECT_EVENT, subject, data, [row], "retracted")
        else:
            data.update(summary=f"{name} jumped {period}: {reason}", severity="info")
            data.update(start_time=datetime_from_day(burn["start_day"]), end_time=datetime_from_day(burn["end_day"]))
            self._book.send(OBJECT_EVENT, subject, data, [row])
            self._book.send(OBJECT_EVENT, subject, {}, [row], "closed")
