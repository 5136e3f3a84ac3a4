"""The page's addresses, below `public_url`. Alert rules and receivers link to them, so they are stable."""

EVENT_PATH = "/events/{event_id}"
OBJECT_PATH = "/objects/{norad_id}"
PAIR_PATH = "/pairs/{subject}"
RATES_PATH = "/rates"
RUNBOOK_PATH = "/runbook"


def event_link(public_url: str, event_id: str) -> str:
    return public_url.rstrip("/") + EVENT_PATH.format(event_id=event_id)
