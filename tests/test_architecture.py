import ast
from pathlib import Path

import pytest

import shapelab

# A package may import those in later tiers.
TIERS = [
    "cli",
    "experiments deploy starter",
    "config report",
    "explain",
    "tables baselines",
    "lattice selection",
    "core",
]
TIER = {package: at for at, tier in enumerate(TIERS) for package in tier.split()}


@pytest.mark.parametrize("package", TIER)
def test_imports_run_one_way(package):
    imported = {
        node.module.split(".")[1]
        for path in (Path(shapelab.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("shapelab.")
    }
    assert [other for other in imported - {package} if TIER[other] <= TIER[package]] == []
