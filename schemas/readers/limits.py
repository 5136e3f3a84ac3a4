"""Limits on input, each well above real use."""

MAX_MESSAGE_BYTES = 8 * 2**20
MAX_MESSAGE_LINES = 500_000
MAX_MESSAGE_RECORDS = 50_000
MAX_RECORD_CHARS = 64 * 2**10  # one line, or one XML or KVN message
MAX_DOCUMENT_CHARS = 128 * 2**20  # JSON or XML that wraps its records, and so is read whole
MAX_NESTING = 32
MAX_NORAD_ID = 999_999_999
