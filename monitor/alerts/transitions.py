"""The one life cycle of every type of event."""

from monitor.rules.finding import Status
from schemas.messages.common import State

# (whether an event is open for the finding's key, the finding's status) -> the message to send, if any
TRANSITIONS: dict[tuple[bool, Status], State | None] = {
    (False, Status.HOLDS): "opened",
    (False, Status.NEWS): "opened",
    (False, Status.OVER): None,
    (False, Status.WRONG): None,
    (True, Status.HOLDS): None,
    (True, Status.NEWS): "updated",
    (True, Status.OVER): "closed",
    (True, Status.WRONG): "retracted",
}
ENDINGS = ("closed", "retracted")
