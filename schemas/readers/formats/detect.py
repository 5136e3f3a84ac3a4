"""Tells the format from the content, as names of files and messages say little."""

import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import IO

from schemas.readers.blocks import text_blocks
from schemas.readers.formats.csv import assume_header, csv_tables, find_header
from schemas.readers.formats.json import json_tables
from schemas.readers.formats.kvn import kvn_tables
from schemas.readers.formats.others import refuse_any_binary, refuse_other_binary, refuse_other_text
from schemas.readers.formats.tle import tle_tables
from schemas.readers.formats.xml import other_xml_tables, xml_tables
from schemas.readers.rejections import Cause, Refused
from schemas.readers.table import Table

PARQUET_MAGIC = b"PAR1"

_PREAMBLE = re.compile(r"(?:\s++|(?:```|//|#)[^\n]*+)*+")
_JSON = re.compile(r"\[\s*+(?:[\[\]{\"\d]|//|\Z)|\{")
_XML = re.compile(r"<(?:\w{1,20}+:)?(?:ndm|omm)[\s>]")
_KVN = re.compile(r"^[ \t]*+(?:CCSDS_OMM_VERS|MEAN_MOTION)[ \t]*+=|^\w++ *+= *+1 \w{5}", re.MULTILINE | re.IGNORECASE)
_TLE = re.compile(r"^[^\S\n]*+[12]\s[\w \xa0]{4}\d", re.MULTILINE)
_WEB_PAGE = re.compile(r"<(?:!doctype html|html|head|body|title|h1)\b", re.IGNORECASE)
_PROVIDER_ERROR = re.compile(r"Invalid query|No (?:GP|SupGP) data found|No SATCAT records|GP data has not updated")


class UnknownFormat(Exception):
    """The caller knows what it expected. The argument is the start of the text."""


def tables_of(stream: IO[bytes], keys: Collection[str], plain_columns: Sequence[str] = ()) -> Iterator[Table]:
    """Raises Refused or UnknownFormat. Parquet needs a stream that can seek.

    A CSV with other headings, or none, is taken to have the plain columns if it has that many and starts with a number.
    """
    if stream.seekable():
        magic = stream.read(len(PARQUET_MAGIC))
        stream.seek(-len(magic), io.SEEK_CUR)
        if magic == PARQUET_MAGIC:
            from schemas.readers.formats.parquet import parquet_tables  # Arrow is slow to import

            return parquet_tables(stream, keys)
    return text_tables(stream, keys, plain_columns)


def text_tables(stream: IO[bytes], keys: Collection[str], plain_columns: Sequence[str] = ()) -> Iterator[Table]:
    rest = text_blocks(stream)
    head = next(rest, "")
    refuse_other_binary(head[:1_000])
    blocks = chain([head], rest)
    content = _PREAMBLE.sub("", head, count=1)
    if not content and not next(rest, ""):
        raise Refused(Cause.EMPTY, "the input is empty")
    if _JSON.match(content):
        return json_tables(blocks, keys)
    if content.startswith("<") and _XML.search(content):
        return xml_tables(blocks, keys)
    if content.startswith("<") and _WEB_PAGE.search(content):
        words = " ".join(re.sub(r"<[^<>]*+>", " ", content[:10_000]).split())
        raise Refused(Cause.ERROR_PAGE, "this is a web page, not data; download the file again", words)
    if _PROVIDER_ERROR.match(content):
        raise Refused(Cause.ERROR_PAGE, "this is a provider's error message, not data", content)
    refuse_other_text(head[:5_000].lstrip())
    if content.startswith("<") and content.lstrip("<?!")[:1].isalpha():
        return other_xml_tables(blocks, keys)
    if header := find_header(head, keys) or assume_header(head, plain_columns):
        return csv_tables(blocks, header, keys)
    if _KVN.search(content, 0, 10_000):
        return kvn_tables(blocks, keys)
    if _TLE.search(content):
        return tle_tables(blocks)
    refuse_any_binary(head[:1_000])
    raise UnknownFormat(content)
