"""What a person means by the text that they typed in the search box or on the command line."""

import re

from stream.archive.reader import Archive, NotInArchive

SUGGESTIONS = 5


def event_id_in(text: str) -> str | None:
    """An event's id, or that of one of its messages."""
    found = re.fullmatch(r"([0-9a-f]{16})(\.[0-9]+)?", text.strip().lower())
    return found[1] if found else None


def pair_in(archive: Archive, text: str) -> list[int] | None:
    """Two catalog numbers, unless the text is the start of a designator, as 1998-067 is."""
    found = re.fullmatch(r"([0-9]{1,9})[-, ]+([0-9]{1,9})", text.strip())
    return [int(found[1]), int(found[2])] if found and not archive.search(found[0], 1) else None


def find_object(archive: Archive, text: str) -> int:
    text = text.strip()
    if re.fullmatch("[0-9]{1,9}", text):
        return int(text)
    matches = archive.search(text, SUGGESTIONS + 1) if text else []
    exact = [about for about in matches if text.casefold() in (about.name.casefold(), about.designator.casefold())]
    if len(exact or matches) == 1:
        return (exact or matches)[0].norad_id
    if not matches:
        raise NotInArchive(f"The archive has no object or event that matches {text!r}.")
    choices = ", ".join(f"{about.name} ({about.norad_id})" for about in (exact or matches)[:SUGGESTIONS])
    raise NotInArchive(f"Several objects match {text!r}, such as {choices}. Give the catalog number.")
