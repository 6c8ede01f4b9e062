import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

import shapelab

ROOT = Path(shapelab.__file__).parent
# A package may import those in later tiers.
TIERS = [
    "__main__",
    "cli __init__",
    "experiments deploy starter loading",
    "config report",
    "explain",
    "tables baselines",
    "lattice selection",
    "core",
]
TIER = {package: at for at, tier in enumerate(TIERS) for package in tier.split()}
SOURCES = {path: path.relative_to(ROOT).with_suffix("").parts for path in ROOT.rglob("*.py")}


def imported_packages(source, package):
    """The parts of shapelab that a module of `package` imports. A public name is `__init__`'s."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{module}.{alias.name}" for alias in node.names]
    found = {name.split(".")[1] for name in names if name.startswith("shapelab.")}
    return {"__init__" if name in shapelab.__all__ else name for name in found} - {"__version__"}


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("import os, shapelab.cli.app as app", "cli"),
        ("def f():\n    from shapelab.cli import app", "cli"),
        ("from shapelab import __version__, cli", "cli"),
        ("from ..cli.app import app", "cli"),
        ("from shapelab import BoUTS", "__init__"),
    ],
)
def test_every_form_of_import_is_seen(source, found):
    assert imported_packages(source, "shapelab.core") == {found}


def test_every_package_has_a_tier():
    assert {parts[0] for parts in SOURCES.values()} == set(TIER)


def test_imports_run_one_way():
    backward = [
        (path, other)
        for path, parts in SOURCES.items()
        for other in imported_packages(path.read_bytes(), ".".join(["shapelab", *parts[:-1]]))
        if other != parts[0] and TIER[other] <= TIER[parts[0]]
    ]
    assert backward == []
