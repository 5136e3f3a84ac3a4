import pytest

from schemas.names import names_object, owner_codes


@pytest.mark.parametrize(
    ("text", "name", "fits"),
    [
        ("starlink", "STARLINK-30253", True),
        ("starlink 30253", "STARLINK-30253", True),
        ("starlink 3025", "STARLINK-30253", False),
        ("star", "STARLINK-30253", False),
        ("cosmos2589", "COSMOS 2589", True),
        ("Luch-5X", "LUCH-5X (OLYMP-K 2)", True),
        ("olymp k2", "LUCH-5X (OLYMP-K 2)", True),
        ("one web 12", "ONEWEB-0012", True),
        ("yaogan 31", "YAOGAN-3 1", False),
        ("30253", "STARLINK-30253", False),
        ("025544", "ISS (ZARYA)", True),
        ("98067A", "ISS (ZARYA)", True),
        ("1998-067", "ISS (ZARYA)", True),
        ("1998-067B", "ISS (ZARYA)", False),
        ("(.*)", "ISS (ZARYA)", False),
    ],
)
def test_an_object_is_named_as_people_type_it(text, name, fits):
    assert names_object(text, 25544, name, "1998-067A") == fits


def test_an_owner_is_a_code_or_a_name():
    typed = ["China", "prc", "U.S.A.", "the UK", "korea", "Atlantis"]
    assert list(map(owner_codes, typed)) == [("PRC",), ("PRC",), ("US",), ("UK",), ("NKOR", "SKOR"), ()]
