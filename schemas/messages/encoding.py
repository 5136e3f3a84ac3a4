"""The one spelling of a message as bytes."""

from typing import Any

import orjson


def encode(message: Any) -> bytes:
    return orjson.dumps(message, option=orjson.OPT_UTC_Z | orjson.OPT_SERIALIZE_NUMPY)
