"""The two shortcuts past Numba's and NumPy's own safety."""

import ast
import re

import numpy as np
import pytest

from monitor.activity.facts import COURSE
from monitor.catalog.directory import ENTRY
from monitor.catalog.records import BURN, TRACK
from monitor.orbits.mean import ORBIT
from monitor.restoring import row_reader
from tests.support import ROOT

UNCOUNTED = {"kernel", "inner_kernel", "stage"}
ARRAY_OR_LIST = re.compile(r"\b(Ints|Floats|Bools|Records|Float32s|Sums|NDArray|Found|list)\b")


def test_no_kernel_that_counts_no_references_returns_an_array_or_is_returned_one():
    """It would leak the array, or free it twice."""
    compiled = [
        (node, {decorator.id for decorator in node.decorator_list if isinstance(decorator, ast.Name)})
        for package in ("monitor", "stream")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.FunctionDef)
        and re.search("kernel|stage", "".join(map(ast.unparse, node.decorator_list)))
    ]
    return_arrays = {node.name for node, _ in compiled if ARRAY_OR_LIST.search(ast.unparse(node.returns))}
    uncounted = [node for node, decorators in compiled if decorators & UNCOUNTED]
    calls = [
        (node.name, call.func.id)
        for node in uncounted
        for call in ast.walk(node)
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name)
    ]

    assert "scan" in return_arrays and ("absorb", "take_sets") in calls
    assert [node.name for node in uncounted if node.name in return_arrays] == []
    assert [call for call in calls if call[1] in return_arrays] == []


@pytest.mark.parametrize("dtype", [BURN, COURSE, ENTRY, ORBIT, TRACK])
def test_a_row_reader_gives_what_numpy_does(dtype):
    rng, rows = np.random.default_rng(0), np.zeros(3, dtype)
    for name in dtype.names:
        rows[name] = rng.integers(0, 2 if dtype[name].kind == "b" else 200, rows[name].shape)
    names = rng.permutation(dtype.names).tolist()[2:]

    for name, value in zip(names, row_reader(dtype, names)(rows, 2), strict=True):
        assert np.array_equal(value.rstrip(b"\0") if isinstance(value, bytes) else value, rows[name][2])
