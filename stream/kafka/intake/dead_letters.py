"""Makes dead letters."""

from hashlib import blake2b

from schemas.messages.dead_letters import MAX_TEXT_CHARACTERS, DeadLetter
from schemas.times import datetime_from_us
from stream.kafka.cluster.clients import Outgoing
from stream.kafka.cluster.topics import DEAD_LETTERS


def dead_letter(
    source: str, offset: int | None, received_us: int, reason: str, record: str = "", place: str = ""
) -> Outgoing:
    letter = DeadLetter(
        id=blake2b(
            f"{source} {received_us if offset is None else offset} {place} {reason} {record}".encode(), digest_size=8
        ).hexdigest(),
        reason=reason[:MAX_TEXT_CHARACTERS],
        source=source,
        offset=offset,
        place=place or None,
        received=datetime_from_us(received_us),
        record=record[:MAX_TEXT_CHARACTERS],
    )
    return Outgoing(DEAD_LETTERS, letter.model_dump_json().encode(), letter.id.encode())
