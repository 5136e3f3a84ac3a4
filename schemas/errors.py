"""Errors that are not bugs."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and the next step; no traceback is shown."""
