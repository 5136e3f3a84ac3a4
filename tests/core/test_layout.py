import ast
import re

import pytest

from tests.support import ROOT

PURE_STANDARD_MODULES = {
    *(
        "bisect",
        "collections",
        "concurrent",
        "dataclasses",
        "datetime",
        "enum",
        "fnmatch",
        "functools",
        "hashlib",
        "heapq",
        "itertools",
    ),
    *("math", "operator", "re", "statistics", "struct", "typing", "zlib"),
}
NUMERICAL_LIBRARIES = {"numba", "numpy", "onnxruntime", "orjson", "scipy", "sgp4", "torch"}


def imports(package, depth=1):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, ".".join(alias.name.split(".")[:depth])) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, ".".join(node.module.split(".")[:depth])


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [("schemas", {"monitor", "stream"}), ("monitor", {"stream"}), ("stream", set())],
)
def test_imports_run_one_way(package, forbidden):
    found = list(imports(package))

    assert found
    assert [(path, name) for path, name in found if name in forbidden | {"tests", "benchmarks", "tools"}] == []


def test_the_core_imports_no_input_output_clock_or_randomness():
    allowed = PURE_STANDARD_MODULES | NUMERICAL_LIBRARIES | {"monitor", "schemas"}

    assert [(path, name) for path, name in imports("monitor") if name not in allowed] == []
    sources = {path: path.read_text() for path in (ROOT / "monitor").rglob("*.py")}
    assert [path for path, text in sources.items() if re.search(r"\.(now|today|utcnow)\(", text)] == []


@pytest.mark.parametrize(
    ("package", "above"),
    [("archive", {"alerts", "cli", "kafka"}), ("feeds", {"cli"}), ("alerts", {"kafka"})],
)
def test_no_import_runs_upward_inside_stream(package, above):
    found = [(path, name) for path, name in imports(f"stream/{package}", depth=2) if name.startswith("stream.")]

    assert found
    assert [(path, name) for path, name in found if name.removeprefix("stream.") in above] == []
