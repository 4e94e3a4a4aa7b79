"""Imports point one way."""

import ast
import subprocess
import sys

import pytest

from tests.running import ROOT

BELOW = {
    "data": set(),
    "sources": {"config", "data"},
    "autoencoder": {"data"},
    "rbm": {"data"},
    "config": {"autoencoder", "rbm", "data"},
    "evaluation": {"autoencoder", "rbm", "data"},
    "report": {"evaluation", "autoencoder", "rbm", "data"},
    "api": {"config", "evaluation", "autoencoder", "rbm", "data"},
}
BELOW["cli"] = set(BELOW)
MODULES = sorted((ROOT / "repae").rglob("*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_each_package_imports_only_from_below():
    wrong = []
    for path in MODULES:
        package = path.relative_to(ROOT / "repae").parts[0]
        if package in ("__init__.py", "__main__.py"):
            continue
        forbidden = set(BELOW) - BELOW.get(package, set()) - {package}
        names = [name for name in imported(path) if name.startswith("repae.")]
        wrong += [f"{path}: {name}" for name in names if name.split(".")[1] in forbidden]
    assert not wrong


def test_only_sources_touch_the_network():
    network = ("requests", "urllib3", "urllib.request", "http.client", "socket")
    users = {p.parent.name for p in MODULES if any(n.startswith(network) for n in imported(p))}
    assert users == {"sources"}


def test_training_code_never_sees_a_label():
    trainers = [path for path in MODULES if path.parent.name in ("autoencoder", "rbm")]
    names = {name for path in trainers for name in imported(path)}
    assert not [name for name in names if "label" in name.lower() or "taxon" in name]


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("repae.cli.main", "numpy pandas torch"),
        ("repae.config.schema, repae.config.plan", "numpy pandas torch"),
        ("repae.autoencoder.trainer", "pydantic sklearn matplotlib Bio pyhmmer xopen"),
    ],
)
def test_start_up_stays_light(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not set(unwanted.split()) & set(loaded.stdout.split())
