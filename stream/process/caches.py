"""Where Numba keeps compiled kernels and Matplotlib its fonts. Call `use_caches` before either is imported."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from schemas.errors import UserError

INSTALL = Path(__file__).resolve().parents[2]
KERNEL_SOURCES = ("monitor/**/*.py", "schemas/*.py", "stream/simulation/*.py")
SHARED_MEMORY = "/dev/shm"  # a container with a read-only root can still write here


def use_caches() -> None:
    """Takes the first folder that can be written. What was compiled into a read-only one is still used."""
    _ensure_temporary_folder()
    name, read_only = f"kernels-{_source_digest()}", []
    for place in _places():
        folder = place if place.name == name else place / name  # a child process inherits the choice
        if _is_writable(folder):
            break
        read_only.append(folder)
    for compiled in read_only:
        _link_kernels(compiled, folder)
    os.environ["NUMBA_CACHE_DIR"] = str(folder)
    if not (os.environ.get("MPLCONFIGDIR") and _is_writable(Path(os.environ["MPLCONFIGDIR"]))):
        os.environ["MPLCONFIGDIR"] = str(folder / "matplotlib")


def _source_digest() -> str:
    """Numba misses a change in a kernel that another file calls, so each state of the source gets its own folder."""
    files = sorted(file for pattern in KERNEL_SOURCES for file in INSTALL.glob(pattern))
    return hashlib.blake2b(b"".join(map(Path.read_bytes, files)), digest_size=6).hexdigest()


def _places() -> Iterator[Path]:
    yield Path(os.environ.get("NUMBA_CACHE_DIR") or INSTALL / "monitor" / "__pycache__").absolute()
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    if user_cache.is_absolute():
        yield user_cache / "orbwatch"
    yield _private_folder()


def _private_folder() -> Path:
    """Compiled code is run as it is found, so a folder that another user could have filled is never taken."""
    folder = Path(tempfile.gettempdir(), f".orbwatch-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and stat.S_IMODE(found.st_mode) & 0o777 == 0o700:
        return folder
    _until_exit.append(tempfile.TemporaryDirectory(prefix=".orbwatch-"))
    return Path(_until_exit[-1].name)


_until_exit: list[tempfile.TemporaryDirectory[str]] = []


def _ensure_temporary_folder() -> None:
    try:
        tempfile.gettempdir()
    except FileNotFoundError:
        if not os.access(SHARED_MEMORY, os.W_OK):
            raise UserError("There is no temporary folder that can be written. Name one in TMPDIR.") from None
        os.environ["TMPDIR"] = SHARED_MEMORY


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return os.access(folder, os.W_OK | os.X_OK)


def _link_kernels(compiled: Path, folder: Path) -> None:
    """Numba reads only a folder that it can also write. It replaces a file whole, so it never writes through a link."""
    with suppress(OSError):  # the kernels are then compiled again
        for file in compiled.glob("*/*.nb[ic]"):
            link = folder / file.relative_to(compiled)
            link.parent.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                link.symlink_to(file)
