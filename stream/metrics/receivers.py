"""Whether alerts get through to the receivers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from prometheus_client.core import CounterMetricFamily, Metric
from prometheus_client.registry import Collector

from monitor.arrays import Ints, Records
from schemas.names import names_object, owner_codes
from schemas.settings.root import WEBHOOK
from schemas.text import printable
from stream.metrics.families import gauge

if TYPE_CHECKING:
    from stream.alerts.receivers import Receiver


class ReceiverGauges(Collector):
    def __init__(self) -> None:
        self._receivers: Sequence[Receiver] = ()
        self._objects: tuple[Ints, Records] | None = None

    @contextmanager
    def showing(self, receivers: Sequence["Receiver"]) -> Iterator[None]:
        self._receivers = receivers
        try:
            yield
        finally:
            self._receivers = ()

    def note_objects(self, norad_ids: Ints, entries: Records) -> None:
        self._objects = (norad_ids, entries) if len(entries) else None

    def collect(self) -> Iterator[Metric]:
        if not (receivers := self._receivers):
            return
        failing = [((each.name,), each.is_failing) for each in receivers]
        yield gauge("receiver_failing", "1 while the receiver has not taken an alert.", ("receiver",), failing)
        of_webhook = [((), each.is_failing) for each in receivers if each.name == WEBHOOK]
        yield gauge("webhook_failing", "The same, for the receiver of the section `webhook`.", (), of_webhook)
        unmatched = [((each.name, entry), 1) for each in receivers for entry in self._unmatched(each)]
        text = "1 for each object or owner in a receiver's filter that matches no object."
        yield gauge("receiver_unmatched", text, ("receiver", "entry"), unmatched)
        sent = CounterMetricFamily("orbwatch_receiver_sent", "Messages that the receiver took.", labels=["receiver"])
        for each in receivers:
            sent.add_metric([printable(each.name)], each.sent_count)
        yield sent

    def _unmatched(self, receiver: "Receiver") -> set[str]:
        wanted = receiver.settings
        if self._objects is None or not (wanted.objects or wanted.owners):
            return set()
        norad_ids, entries = self._objects
        owners = {owner.decode() for owner in set(entries["owner"].tolist())}
        names, designators = ([text.decode() for text in entries[field].tolist()] for field in ("name", "designator"))
        objects = list(zip(norad_ids.tolist(), names, designators, strict=True))
        return {
            *(f"object {text}" for text in wanted.objects if not any(names_object(text, *each) for each in objects)),
            *(f"owner {text}" for text in wanted.owners if owners.isdisjoint(owner_codes(text) or [text])),
        }
