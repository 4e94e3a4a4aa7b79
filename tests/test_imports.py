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
SHARED = {path.stem for path in (ROOT / "repae").glob("[!_]*.py")}
MODULES = sorted((ROOT / "repae").rglob("*.py"))


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def upward(package, path):
    """What the file may not import. `from repae import RBM` reaches the API."""
    allowed = {package, *BELOW.get(package, ()), *SHARED}
    own = [name for name in imported(path) if name.startswith("repae.")]
    return [name for name in own if name.split(".")[1] not in allowed]


def test_each_package_imports_only_from_below():
    assert len(MODULES) > 100
    for path in MODULES:
        package = path.relative_to(ROOT / "repae").parts[0]
        if package not in ("__init__.py", "__main__.py"):
            assert not upward(package, path), path


@pytest.mark.parametrize(
    ("package", "source"),
    [
        ("data", "import repae.cli.main"),
        ("rbm", "from repae import report"),
        ("rbm", "from repae.autoencoder.adam import Adam"),
        ("evaluation", "def late():\n    from repae import RBM"),
        ("report", "from repae.sources.cache import now"),
        ("files.py", "from repae.data import rows"),
        ("data", "from repae.unlisted import anything"),
    ],
)
def test_an_upward_import_is_caught(package, source, tmp_path):
    (tmp_path / "module.py").write_text(source)
    assert len(upward(package, tmp_path / "module.py")) == 1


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
