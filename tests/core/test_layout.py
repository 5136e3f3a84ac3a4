import ast

import pytest

from tests.support import ROOT

PURE_STANDARD_MODULES = {
    *("bisect", "collections", "dataclasses", "enum", "fnmatch", "functools", "hashlib", "heapq", "itertools"),
    *("math", "operator", "re", "statistics", "typing", "zlib"),
}
NUMERICAL_LIBRARIES = {"llvmlite", "numba", "numpy", "onnxruntime", "orjson", "scipy", "sgp4", "torch"}


def imports(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name.split(".")[0]) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield path, node.module.split(".")[0]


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
