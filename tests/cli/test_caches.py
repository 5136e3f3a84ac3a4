import os
import subprocess
import sys
import tempfile

import pytest

from stream.process import caches
from tests.readers.samples import tle
from tests.support import ROOT

# In a mount namespace of its own, as a container with a read-only root.
READ_ONLY = """
findmnt --list --noheadings --output TARGET | grep -v '^/dev\\|^/proc\\|^/sys' | while read -r place; do
  mount -o remount,bind,ro "$place"
done
mount -t tmpfs tmpfs /dev/shm
cd "$PWD" && ! touch written && exec "$@"
"""


@pytest.fixture
def unwritable(tmp_path, monkeypatch):
    """A path below a file, which not even root can make, stands for each of the usual folders."""
    (tmp_path / "file").touch()
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "file"), "NUMBA_CACHE_DIR": str(tmp_path / "file")})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f".orbwatch-{os.getuid()}"


def test_under_a_read_only_root_it_starts_and_uses_the_kernels_compiled_before():
    namespace = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run(["sh", "-c", '"$@" true', "sh", *namespace], capture_output=True).returncode:
        pytest.skip("this user cannot make a mount namespace")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "MPL", "XDG"))}
    script = "from stream.cli.main import orbwatch as o; o(standalone_mode=False); import stream.reports.plots"
    command = [sys.executable, "-c", script, "replay", "-"]
    for wrapper in ([], [*namespace, "sh", "-c", READ_ONLY, "sh"]):
        done = subprocess.run([*wrapper, *command], input=tle(), capture_output=True, cwd=ROOT, env=environment)
        assert done.returncode == 0 and b"1 new" in done.stdout, done.stderr.decode()
    assert b"Read-only file system" in done.stderr  # of `touch`
    assert b"Compiling" not in done.stderr and b"atplotlib" not in done.stderr


def test_with_no_usual_folder_the_caches_are_private_and_found_again(unwritable):
    caches.use_caches()
    chosen = dict(os.environ)
    assert all(chosen[name].startswith(f"{unwritable}/") for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR"))
    assert unwritable.stat().st_mode & 0o077 == 0
    caches.use_caches()
    assert os.environ == chosen


@pytest.mark.parametrize("trap", ["open to all", "link"])
def test_a_folder_that_another_user_could_have_filled_is_not_used(unwritable, tmp_path, trap):
    if trap == "link":
        unwritable.symlink_to(tempfile.mkdtemp())
    else:
        unwritable.mkdir()
        unwritable.chmod(0o777)
    caches.use_caches()
    assert list(unwritable.iterdir()) == [] and os.access(os.environ["NUMBA_CACHE_DIR"], os.W_OK)


def test_a_change_in_any_kernels_source_leaves_the_compiled_code_behind(unwritable, tmp_path, monkeypatch):
    monkeypatch.setattr(caches, "INSTALL", tmp_path)
    (tmp_path / "monitor").mkdir()
    folders = []
    for text in ("old", "new", "old"):
        (tmp_path / "monitor" / "callee.py").write_text(text)
        os.environ.pop("NUMBA_CACHE_DIR")
        caches.use_caches()
        folders.append(os.environ["NUMBA_CACHE_DIR"])
    assert folders[0] == folders[2] != folders[1]
