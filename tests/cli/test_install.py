import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OWN_PACKAGES = ("schemas", "monitor", "stream")


def requirements(lines):
    return {canonicalize_name(requirement.name): requirement for requirement in map(Requirement, lines)}


def imported_distributions():
    trees = [ast.parse(path.read_text()) for package in OWN_PACKAGES for path in (ROOT / package).rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    outside = {module.split(".")[0] for module in modules} - sys.stdlib_module_names - set(OWN_PACKAGES)
    by_module = packages_distributions()
    return {canonicalize_name(by_module.get(module, [module])[0]) for module in outside}


def test_every_import_is_a_declared_dependency():
    optional = [line for name, lines in PROJECT["optional-dependencies"].items() if name != "dev" for line in lines]
    assert imported_distributions() - set(requirements(PROJECT["dependencies"] + optional)) == set()


def test_the_image_locks_every_dependency_and_no_heavy_one():
    locked = dict(line.split("==") for line in (ROOT / "deploy/requirements.txt").read_text().split())
    needed = requirements(PROJECT["dependencies"])
    assert [name for name, one in needed.items() if locked.get(name, "0") not in one.specifier] == [], "run: make lock"
    assert not {"torch", "pytest"} & set(locked)
