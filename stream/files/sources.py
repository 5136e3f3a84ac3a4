"""Turns paths into streams of plain bytes: folders are walked, and archives are unpacked on the fly."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import stat
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from typing import IO, Any, TypeVar

from schemas.errors import UserError
from schemas.readers.formats.detect import PARQUET_MAGIC
from schemas.readers.rejections import Cause, Refused, Rejection
from schemas.text import printable

STANDARD_INPUT = "-"
MAX_ARCHIVE_DEPTH = 3
MAX_EXPANSION = 500  # element sets compress 3 to 40 times
FREE_EXPANSION_BYTES = 4 * 2**20
MAX_UNPACKED_BYTES = 64 * 2**30
READ_AHEAD_BYTES = 32 * 2**20

_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_ZIP_MAGICS, _TAR_MAGIC = (b"PK\x03\x04", b"PK\x05\x06"), re.compile(rb".{257}ustar[\0 ]", re.DOTALL)
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# What systems and the writers of partitioned tables leave beside the data.
_LITTER = re.compile(
    r"(\.(?!\.$)|~\$|_(started|committed)_).*|__MACOSX|Thumbs.db|desktop.ini|_SUCCESS|_(common_)?metadata"
)

PathLike = str | os.PathLike[str]
T = TypeVar("T")
Read = Callable[[IO[bytes], str], Iterable[T]]  # takes a stream and its name
Items = Iterator[tuple[str, T | Rejection]]


def expand(paths: Iterable[PathLike]) -> list[Path]:
    """Every file named, or under a folder named, once."""
    files: dict[Path, Path] = {}
    for given in paths:
        if not os.fspath(given):  # Path would make it the current folder
            raise UserError("A FILE is an empty string. Is a shell variable not set?")
        path = Path(given)
        if str(path) != STANDARD_INPUT and not os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
            raise UserError(f"{printable(str(path))}: no such file or folder")
        for file in files_under(path) if path.is_dir() else [path]:
            files.setdefault(file.absolute(), file)
    return list(files.values())


def _refuse(error: OSError) -> None:
    raise UserError(f"{printable(str(error.filename))}: {error.strerror}")


def files_under(folder: Path, on_error: Callable[[OSError], None] = _refuse) -> list[Path]:
    """Links are followed, but no folder is entered twice."""
    found, entered = [], set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        is_new = (real := os.path.realpath(parent)) not in entered
        entered.add(real)
        folders[:] = sorted(name for name in folders if is_new and not _is_hidden(name))
        for path in (Path(parent, name) for name in names if is_new and not _is_hidden(name)):
            try:
                found += [path] if stat.S_ISREG(path.stat().st_mode) else []
            except OSError as error:
                if os.path.islink(path) or not isinstance(error, FileNotFoundError):  # noqa: PTH114 (never raises)
                    on_error(error)
    return sorted(found)


def read_file(path: Path, read: Read[T]) -> Items[T]:
    """What `read` makes of each stream in the file, with the stream's name. Damage ends a stream with a rejection."""
    is_standard_input = str(path) == STANDARD_INPUT
    name = "standard input" if is_standard_input else str(path)
    try:
        with open(sys.stdin.fileno() if is_standard_input else path, "rb", closefd=not is_standard_input) as file:
            yield from read_packed(name, file, read)
    except OSError as error:
        yield name, Rejection(Cause.UNREADABLE, f"cannot be read: {error.strerror}")


def read_packed(name: str, file: IO[bytes], read: Read[T]) -> Items[T]:
    expansion = _Expansion()
    try:
        yield from _unpack(name, io.BufferedReader(_Packed(file, expansion)), read, expansion, depth=0)
    except _Overflow as error:
        yield name, Rejection(Cause.TOO_LARGE, str(error))


def _is_hidden(name: str) -> bool:
    return bool(_LITTER.fullmatch(name)) or name == "lost+found"


class _Overflow(Exception):
    """Ends the whole file, where damage ends only one member of it."""


class _Expansion:
    """Counts all levels of a file together, so that archives inside archives cannot multiply the limit."""

    def __init__(self) -> None:
        self.packed_bytes = self._unpacked_bytes = 0

    def add_unpacked(self, byte_count: int) -> None:
        self._unpacked_bytes += byte_count
        if self._unpacked_bytes > min(FREE_EXPANSION_BYTES + MAX_EXPANSION * self.packed_bytes, MAX_UNPACKED_BYTES):
            raise _Overflow(
                f"the archive unpacks past the limit of {MAX_EXPANSION} times its size or "
                f"{MAX_UNPACKED_BYTES >> 30} GiB; the rest was not read. If it is real data, unpack it first"
            )


class _Packed(io.RawIOBase):
    """The file itself, counted as it is read."""

    def __init__(self, file: IO[bytes], expansion: _Expansion) -> None:
        self._file, self._expansion = file, expansion

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._file.seekable()

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        self._expansion.packed_bytes += len(data)
        buffer[: len(data)] = data
        return len(data)


class _Unpacked(io.RawIOBase):
    """Unpacks well ahead of the reader, so that a bomb or a wrong checksum is found before time goes into parsing."""

    def __init__(self, stream: Any, expansion: _Expansion) -> None:
        self._stream, self._expansion = stream, expansion
        self.is_cut_off = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = bytearray()
        try:
            while not self.is_cut_off and (piece := self._stream.read1(min(len(buffer) - len(data), 2**16))):
                self._expansion.add_unpacked(len(piece))
                data += piece
        except EOFError:  # what came before the cut is sound, but for its last line
            self.is_cut_off = True
            del data[data.rfind(b"\n") + 1 or len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _inflate(name: str, packed: Any, read: Read[T], expansion: _Expansion, depth: int) -> Items[T]:
    unpacked = _Unpacked(packed, expansion)
    yield from _unpack(name, io.BufferedReader(unpacked, READ_AHEAD_BYTES), read, expansion, depth + 1)
    if unpacked.is_cut_off:
        yield name, Rejection(Cause.UNREADABLE, "the archive was cut off; download it again")


def _unpack(name: str, stream: io.BufferedReader, read: Read[T], expansion: _Expansion, depth: int) -> Items[T]:
    try:
        with ExitStack() as stack:
            start = stream.peek(512)[:512]
            magic = start[:4]
            opener = next((opener for pattern, opener in _COMPRESSIONS.items() if re.match(pattern, start)), None)
            is_zip, is_tar = magic in _ZIP_MAGICS, _TAR_MAGIC.match(start)
            if (opener or is_zip or is_tar) and depth == MAX_ARCHIVE_DEPTH:
                raise Refused(Cause.TOO_LARGE, f"archives are nested deeper than the limit of {MAX_ARCHIVE_DEPTH}")
            file: IO[bytes] = stream
            if (is_zip or magic == PARQUET_MAGIC) and not stream.seekable():  # both keep their index at the end
                file = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, file)
                file.seek(0)
            if is_tar:
                yield from _unpack_tar(name, file, read, expansion, depth)
            elif opener:
                yield from _inflate(name, opener(file), read, expansion, depth)
            elif is_zip:
                yield from _unpack_zip(name, file, read, expansion, depth)
            else:
                yield from ((name, item) for item in read(file, name))
    except Refused as refusal:
        yield name, refusal.rejection
    except _DAMAGE as error:
        yield name, _damaged(error)


def _unpack_tar(name: str, file: IO[bytes], read: Read[T], expansion: _Expansion, depth: int) -> Items[T]:
    with tarfile.open(fileobj=file, mode="r|", bufsize=tarfile.BLOCKSIZE * 128) as archive:
        for member in archive:
            if member.isfile() and not any(map(_is_hidden, PurePath(member.name).parts)):
                yield from _inflate(f"{name}:{member.name}", archive.extractfile(member), read, expansion, depth)
        # The library ends without a word at a damaged header, and at the end of the first of two joined archives.
        while archive.fileobj and (rest := archive.fileobj.read(2**16)):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("the tar archive has data past its last sound header")


def _unpack_zip(name: str, file: IO[bytes], read: Read[T], expansion: _Expansion, depth: int) -> Items[T]:
    try:
        archive = zipfile.ZipFile(file)
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from None
    if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
        raise Refused(Cause.UNKNOWN_FORMAT, "this is a spreadsheet or another office document; save it as CSV")
    for member in archive.infolist():
        if member.filename.endswith("/") or any(map(_is_hidden, PurePath(member.filename).parts)):
            continue
        member_name = f"{name}:{member.filename}"
        try:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # The other methods unpack any amount in one step, where no limit can stop them.
                raise NotImplementedError("its compression method is not deflate; unpack it first")
            opened = archive.open(member)
        except (*_DAMAGE, RuntimeError, ValueError) as error:  # RuntimeError: it is encrypted
            yield member_name, _damaged(error)
            continue
        yield from _inflate(member_name, opened, read, expansion, depth)


def _damaged(error: Exception) -> Rejection:
    return Rejection(Cause.UNREADABLE, f"cannot be read to its end: {printable(str(error)[:200])}")
