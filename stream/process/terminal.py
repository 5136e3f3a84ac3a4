"""Other people's text, made safe to show."""

from schemas.text import printable

__all__ = ["printable"]
