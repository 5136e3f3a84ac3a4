"""Formats that are not read. Naming one tells its owner what to do."""

import re

from schemas.readers.rejections import Cause, Refused

_UNPACK, _AS_CSV = "unpack it first", "save it as CSV"
_GET_SETS, _GET_SATCAT = "get TLE or OMM instead", "use CelesTrak's satcat.csv or Space-Track's SATCAT"

# By the start of the text, in which each byte that is not UTF-8 has become U+FFFD.
_BINARY = {
    r"\ufffd\ufffd(?:.\0|\0.){2}|(?:[ -~\n]\0){4}|(?:\0[ -~\n]){4}": "UTF-16 text; save it as UTF-8",
    r"\(\ufffd/\ufffd": f"a Zstandard archive; {_UNPACK}",
    r"7z\ufffd\ufffd'": f"a 7-Zip archive; {_UNPACK}",
    r"Rar!\x1a": f"a RAR archive; {_UNPACK}",
    r"\x04\"M\x18": f"an LZ4 archive; {_UNPACK}",
    r"\x1f\ufffd|BZh\d1AY|\ufffd7zXZ|PK\x03\x04": f"a compressed archive; {_UNPACK}",
    r"PAR1": "Parquet, which is read from files only",
    r"\ufffd+\x11\u0871": f"an old Excel or Word file; {_AS_CSV}",
    r"SQLite format 3": f"an SQLite database; {_AS_CSV}",
    r"ARROW1|FEA1": f"an Arrow or Feather file; {_AS_CSV} or Parquet",
    r"\ufffdHDF|CDF[\x01\x02]": f"an HDF5 or NetCDF file; {_AS_CSV}",
    r"Obj\x01": f"an Avro file; {_AS_CSV} or Parquet",
    r"\ufffdNUMPY": f"a NumPy array; {_AS_CSV}",
    r"\ufffd[\x02-\x05]": f"a Python pickle; {_AS_CSV}",
    r"%PDF-": f"a PDF; {_GET_SETS}",
    r"\{\\rtf": "rich text (RTF); save it as plain text",
    r"\ufffdPNG|GIF8[79]a|\ufffd+\0.(?:JFIF|Exif)": f"an image; {_GET_SETS}",
}
_TEXT = {
    r"(?is:^ *epoch time:.{1,500}^ *RA of node:)": f"AMSAT's verbose format, which has no B*; {_GET_SETS}",
    r"\ACCSDS_(?!OMM)(?P<kind>[A-Z]{3})_VERS|\A(?:<\?[^>]*>)?\s*<(?P<tag>o[pec]m|cdm|tdm)\b": (
        f"a CCSDS {{}} message, which holds no mean elements; {_GET_SETS}"
    ),
    r"\A(?i:stk\.v\.)|\A#[a-d][PV]\d{4} ": f"an STK or SP3 ephemeris; {_GET_SETS}",
    r"^\*+ Week +\d+ almanac": f"a YUMA almanac; {_GET_SETS}",
    r"\A#?JCAT\t": f"the General Catalog (GCAT), whose owner codes are not SATCAT's; {_GET_SATCAT}",
    r"\A\d{4}-\d{3}[A-Z ]{3}  [\d ]{4}\d ": f"CelesTrak's old fixed-width SATCAT; {_GET_SATCAT}",
}


def refuse_other_binary(start: str) -> None:
    for pattern, name in _BINARY.items():
        if re.match(pattern, start, re.DOTALL):
            raise Refused(Cause.UNKNOWN_FORMAT, f"this is {name}")


def refuse_any_binary(start: str) -> None:
    """For input that nothing could read: its bytes would say nothing."""
    if re.search(r"[\0-\x08]", start) or start.count("\ufffd") > len(start) // 5:
        raise Refused(Cause.UNKNOWN_FORMAT, "this is binary data of no known format")


def refuse_other_text(start: str) -> None:
    for pattern, name in _TEXT.items():
        if match := re.search(pattern, start, re.MULTILINE):
            kind = (match[match.lastgroup] if match.lastgroup else "").upper()
            raise Refused(Cause.UNKNOWN_FORMAT, f"this is {name.format(kind)}", start)
