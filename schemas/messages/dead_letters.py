"""A record that was rejected."""

from typing import Literal

from pydantic import AwareDatetime, Field

from schemas.messages.common import Message

MAX_TEXT_CHARACTERS = 2_000


class DeadLetter(Message):
    version: Literal[1] = 1
    id: str = Field(description="A function of the record and its place, so a letter sent twice has the same id.")
    reason: str = Field(max_length=MAX_TEXT_CHARACTERS)
    source: str = Field(description="The input topic, or the feed that `publish --poll` read.")
    offset: int | None = Field(
        ge=0, description="Of the message that held the record. Null for a feed, or a whole topic."
    )
    place: str | None = Field(None, description="Where in that message or reply, such as `line 3`. Null for all of it.")
    received: AwareDatetime
    record: str = Field(max_length=MAX_TEXT_CHARACTERS, description="The start of what was rejected.")
