import json
import os
import subprocess
import sys
from pkgutil import resolve_name

from stream.process import compiling
from tests.embedded.driving import orbwatch
from tests.support import ROOT

A_KERNEL_THAT_CALLS_THE_FIRST = """
import json, pathlib, sys
from monitor.orbits.belt import longitude_deg
from monitor.orbits.mean import wrapped_rad
from stream.embedded.progress import explain_compiling
from stream.process import compiling
compiling.KERNELS = pathlib.Path(sys.argv[1])
explain_compiling()
wrapped_rad(1.0)
longitude_deg.compile(compiling.signature_of(json.loads(compiling.KERNELS.read_text())[0]))
print(len(longitude_deg.stats.cache_hits), len(longitude_deg.stats.cache_misses))
"""


def test_the_list_names_what_the_monitor_calls():
    assert orbwatch("demo", "--once").exit_code == 0
    kernels = json.loads(compiling.KERNELS.read_text())
    wrong = [one["name"] for one in kernels if compiling.signature_of(one) not in resolve_name(one["name"]).signatures]
    assert kernels and wrong == [], "run: make kernels"


def test_what_another_process_compiled_is_loaded_and_a_wrong_entry_does_no_harm(tmp_path):
    kernels = [{"name": "monitor.orbits.belt:longitude_deg", "seconds": 9, "arguments": ["monitor.orbits.mean:ORBIT"]}]
    kernels += [{"name": "monitor.gone:kernel", "seconds": 1, "arguments": []}]
    (tmp_path / "list").write_text(json.dumps(kernels))
    environment = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_NUM_THREADS": "2", "NUMBA_CACHE_LOCATOR_CLASSES": ""}
    command = [sys.executable, "-c", A_KERNEL_THAT_CALLS_THE_FIRST, tmp_path / "list"]
    assert subprocess.check_output(command, cwd=ROOT, env=os.environ | environment).split() == [b"1", b"0"]
