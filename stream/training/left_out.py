"""Reads the pairs that training must not see."""

from pathlib import Path

from schemas.errors import UserError
from schemas.readers import cells
from schemas.readers.formats.detect import UnknownFormat, tables_of
from schemas.readers.limits import MAX_NORAD_ID
from schemas.readers.rejections import Refused

FIRST, SECOND = COLUMNS = ("NORAD_ID", "OTHER_NORAD_ID")


def read_left_out(path: Path) -> set[int]:
    """Every object that the table names. A bad row is an error: skipping it would let its pair into training."""
    norad_ids: set[int] = set()
    try:
        with path.open("rb") as stream:
            for table in tables_of(stream, COLUMNS, COLUMNS):
                table.require(COLUMNS)
                norad_ids.update(cells.whole_numbers(table, FIRST, 1, MAX_NORAD_ID).tolist())
                norad_ids.update(cells.whole_numbers(table, SECOND, 0, MAX_NORAD_ID, default=0).tolist())
                if table.rejections:
                    raise UserError(table.rejections[0].describe(str(path)))
    except Refused as refusal:
        raise UserError(refusal.rejection.describe(str(path))) from None
    except UnknownFormat:
        raise UserError(f"{path} is not a table of pairs: expected the columns norad_id and other_norad_id.") from None
    return norad_ids - {0}
