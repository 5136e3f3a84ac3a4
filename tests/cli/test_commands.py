import subprocess
import sys

from tests.embedded.driving import orbwatch
from tests.support import ROOT

HELP_OF_ALL = """
import sys
from stream.cli.main import orbwatch
for arguments in [[], *([name] for name in orbwatch.list_commands(None))]:
    orbwatch.main([*arguments, "--help"], standalone_mode=False)
print("loaded:", *sorted({"aiohttp", "numba", "numpy", "pydantic", "torch"} & set(sys.modules)))
"""


def test_help_loads_nothing_heavy():
    result = subprocess.run([sys.executable, "-c", HELP_OF_ALL], cwd=ROOT, capture_output=True, text=True, check=True)
    assert result.stdout.splitlines()[-1] == "loaded:"


def test_a_wrong_call_exits_with_2():
    assert orbwatch("nosuch").exit_code == 2
    result = orbwatch("demo", ORBWATCH_NO_SUCH="hunter2")
    assert (result.exit_code, "ORBWATCH_NO_SUCH" in result.stderr, "hunter2" in result.stderr) == (2, True, False)
