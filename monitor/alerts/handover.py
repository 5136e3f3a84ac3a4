"""After an upgrade or a rebuild, the open events are not quite those that readers were told of. This joins the two."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from hashlib import blake2b

from monitor.alerts.lifecycle import EventBook, event_of
from monitor.alerts.transitions import ENDINGS
from monitor.output import Event, Json
from monitor.rules.finding import Key

NO_LONGER_FOUND = "no longer followed since the state was computed again"


def take_over(book: EventBook, heard: Sequence[Event], owns: Callable[[str], bool], is_rebuilt: bool) -> None:
    """Continue or end each event that readers believe to be open. `heard` holds the last message of each event.

    A rebuilt state has written its own past, as a replay. Otherwise `heard` is all that anybody was told.
    """
    own_events = {key: event for key, event in book.open_events().items() if owns(key.subject)}
    heard_by_id = {event.event_id: event for event in heard if owns(event.subject)}
    waiting = {id: event for id, event in sorted(heard_by_id.items()) if event.state not in ENDINGS}
    matches = _matches(own_events, waiting)
    for key, own in own_events.items():
        last = matches.get(key)
        if last and is_rebuilt:
            _continue_rebuilt(book, key, own, last)
        elif last and last.body != own.body:
            is_news = (own.kind, own.severity) != (last.kind, last.severity)
            book.go_on_from(key, last, "updated" if is_news else None)
        elif not last and not is_rebuilt:
            new_id = blake2b(f"{own.event_id} {book.now_day}".encode(), digest_size=8).hexdigest()
            book.go_on_from(key, _changed(own, event_id=new_id, sequence=0), "opened")
    for id in sorted(waiting.keys() - {event.event_id for event in matches.values()}):
        book.outbox.append(_ending(book, waiting[id], NO_LONGER_FOUND, state="closed", mode=book.mode))


def _matches(own_events: dict[Key, Event], waiting: dict[str, Event]) -> dict[Key, Event]:
    """By id, then by subject and kind. A pair or a group keeps its event when its kind changes."""
    matches = {key: waiting[own.event_id] for key, own in own_events.items() if own.event_id in waiting}
    taken, others = {event.event_id for event in matches.values()}, defaultdict(list)
    for id, event in waiting.items():
        if id not in taken:
            others[_topic(event)].append(event)
    for key, own in own_events.items():
        if key not in matches and (alike := others[_topic(own)]):
            matches[key] = alike.pop()
    return matches


def _continue_rebuilt(book: EventBook, key: Key, own: Event, last: Event) -> None:
    if own.event_id == last.event_id:
        last = _changed(last, sequence=max(own.sequence, last.sequence))
    else:
        book.outbox.append(_ending(book, own, f"this is told as event {last.event_id}", state="retracted"))
    book.go_on_from(key, last, "updated")


def _ending(book: EventBook, last: Event, remark: str, **changes: str) -> Event:
    data = _data(last)
    data = {**data, "sequence": data["sequence"] + 1, "summary": f"{data['summary']}; {remark}", **changes}
    return event_of(last.type, last.subject, book.now_day, data, last.is_alert)


def _changed(event: Event, **changes: object) -> Event:
    return Event.of({**event.message, "data": {**_data(event), **changes}}, event.is_alert)


def _topic(event: Event) -> tuple[str, str, str]:
    return event.type, event.subject, event.kind if len(_data(event)["objects"]) == 1 else ""


def _data(event: Event) -> Json:
    return event.message["data"]
