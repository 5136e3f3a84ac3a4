"""Text in blocks, so that memory does not grow with the input."""

import io
from collections.abc import Iterable, Iterator
from typing import IO

from schemas.readers.limits import MAX_DOCUMENT_CHARS, MAX_RECORD_CHARS
from schemas.readers.rejections import Cause, Refused

PIECE_CHARS = 32 * 2**10
BLOCK_CHARS = 256 * 2**10
BLOCK_RECORDS = 16_000  # tiny records cost far more for each character


def text_blocks(stream: IO[bytes]) -> Iterator[str]:
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
    pieces, record_count = [], 0
    while piece := text.read(PIECE_CHARS):
        pieces.append(piece)
        record_count += piece.count("\n") + piece.count("{")
        if len(pieces) * PIECE_CHARS >= BLOCK_CHARS or record_count >= BLOCK_RECORDS:
            yield "".join(pieces)
            pieces, record_count = [], 0
    if pieces:
        yield "".join(pieces)


def whole_document(blocks: Iterable[str]) -> str:
    text = io.StringIO()
    for block in blocks:
        if text.write(block) and text.tell() > MAX_DOCUMENT_CHARS:
            reason = f"a document that wraps its records is longer than the limit of {MAX_DOCUMENT_CHARS:,} characters"
            raise Refused(Cause.TOO_LARGE, f"{reason}; give them as a JSON array, one a line, or as CSV")
    return text.getvalue()


def whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The same text, cut at line ends only. Each block ends with one."""
    rest, line_count = "", 0
    for block in blocks:
        # Files that were joined keep their byte order marks.
        lines, line_end, rest = (rest + block.replace("\ufeff", "")).rpartition("\n")
        if line_end:
            yield lines + line_end
            line_count += lines.count("\n") + 1
        if len(rest) > MAX_RECORD_CHARS:
            reason = f"a line is longer than the limit of {MAX_RECORD_CHARS:,} characters; the rest was not read"
            raise Refused(Cause.TOO_LARGE, reason, rest, line_count + 1)
    if rest:
        yield rest + "\n"
