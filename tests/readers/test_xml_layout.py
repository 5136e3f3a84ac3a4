"""Messages that are read by their layout give what the parser gives."""

import random
from unittest.mock import patch

import pytest

from schemas.readers import blocks
from schemas.readers.elsets import read_bytes
from schemas.readers.formats import xml
from tests.readers.fuzzing import TOKENS
from tests.readers.samples import BASE_OMM, as_xml

PLAIN = as_xml([BASE_OMM | {"NORAD_CAT_ID": number, "OBJECT_NAME": f"SAT {number}"} for number in range(1, 9)])
SHARED_LAYOUTS = {
    "plain": PLAIN,
    "indented": PLAIN.replace(b"><", b">\n  <"),
    "prefixed": PLAIN.replace(b"<", b"<n:").replace(b"<n:/", b"</n:").replace(b"<n:?", b"<?"),
    "empty elements": PLAIN.replace(b"<header>", b"<header><CREATION_DATE/><ORIGINATOR></ORIGINATOR>"),
    "wrong unit": PLAIN.replace(b"<INCLINATION>", b'<INCLINATION units="rad">'),
    "bracket in an attribute": PLAIN.replace(b"<BSTAR>", b'<BSTAR note="a>b">'),
    "element given twice": PLAIN.replace(b"<BSTAR>", b"<BSTAR>5</BSTAR><BSTAR>"),
}
OTHERS = {
    "comment": PLAIN.replace(b"SAT", b"<!-- <a>b</a> -->SAT"),
    "CDATA": PLAIN.replace(b"SAT", b"<![CDATA[<a>b</a>]]>"),
    "entity": PLAIN.replace(b"SAT", b"A&amp;B"),
    "bracket in a value": PLAIN.replace(b"SAT", b"A>B"),
    "two spellings": PLAIN.replace(b"</BSTAR>", b"</BSTAR><bstar/>"),
}


@pytest.fixture(autouse=True)
def _small_blocks():
    with patch.multiple(blocks, PIECE_CHARS=2_000, BLOCK_CHARS=2_000):
        yield


def assert_same_as_parsed(data):
    sets, rejections = read_bytes(data)
    with patch.object(xml, "layout_of", return_value=None):
        parsed = read_bytes(data)
    assert (sets.tobytes(), rejections) == (parsed.sets.tobytes(), parsed.rejections), data


@pytest.mark.parametrize("case", SHARED_LAYOUTS)
def test_only_the_first_block_is_parsed(case):
    with patch.object(xml, "_parse", wraps=xml._parse) as parse:
        sets, rejections = read_bytes(SHARED_LAYOUTS[case])
    assert len(sets) + len(rejections) == 8 and parse.call_count <= 3


@pytest.mark.parametrize("case", SHARED_LAYOUTS | OTHERS)
def test_sound_or_damaged_messages_give_what_the_parser_gives(case):
    data, chance = (SHARED_LAYOUTS | OTHERS)[case], random.Random(1)
    assert_same_as_parsed(data)
    value_ends = [at for at in range(len(data)) if data.startswith(b"</", at)]
    for token in [*TOKENS, b"]]>", b"&lt;", "\uffff".encode()]:
        at = chance.choice(value_ends)
        assert_same_as_parsed(data[:at] + token + data[at:])
