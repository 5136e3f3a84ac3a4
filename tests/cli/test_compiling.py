import json
import os
import subprocess
import sys
from pkgutil import resolve_name

from stream.process import compiling
from tests.embedded.driving import orbwatch
from tests.support import ROOT

ONE_SMALL_KERNEL = """
import json, pathlib, sys
from monitor.orbits.mean import wrapped_rad
from stream.process import compiling
compiling.KERNELS = pathlib.Path(sys.argv[1])
compiling.compile_in_parallel()
wrapped_rad(1.0)
print(len(wrapped_rad.stats.cache_hits), len(wrapped_rad.stats.cache_misses))
"""


def test_the_list_names_what_the_monitor_calls():
    assert orbwatch("demo", "--once").exit_code == 0
    kernels = json.loads(compiling.KERNELS.read_text())
    wrong = [one["name"] for one in kernels if compiling.signature_of(one) not in resolve_name(one["name"]).signatures]
    assert kernels and wrong == [], "run: make kernels"


def test_what_another_process_compiled_is_loaded_and_a_wrong_entry_does_no_harm(tmp_path):
    kernels = [{"name": "monitor.gone:kernel", "seconds": 9, "arguments": []}]
    kernels += [{"name": "monitor.orbits.mean:wrapped_rad", "seconds": 1, "arguments": ["float64"]}]
    (tmp_path / "list").write_text(json.dumps(kernels))
    environment = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": "2", "NUMBA_CACHE_LOCATOR_CLASSES": ""}
    command = [sys.executable, "-c", ONE_SMALL_KERNEL, tmp_path / "list"]
    assert subprocess.check_output(command, cwd=ROOT, env=os.environ | environment).split() == [b"1", b"0"]
