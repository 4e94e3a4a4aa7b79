"""Write what a run was made from: the config (read from stdin), the versions and the inputs."""

import json
import platform
import sys
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from repae.files import read_json, write_json
from repae.sources.cache import now, sha256

_PACKAGES = (
    *("torch", "numpy", "scipy", "pandas", "numba", "scikit-learn", "pyarrow"),
    *("biopython", "pyhmmer", "ete3", "matplotlib"),
)


def main(
    record: Annotated[Path, Option()],
    launcher: Annotated[list[str], Option(help="PACKAGE=VERSION, where Snakemake runs.")],
    file: Annotated[list[Path] | None, Option(help="A file of the user's.")] = None,
    source: Annotated[list[Path] | None, Option(help="A download's FILE.source.json.")] = None,
) -> None:
    versions = dict(pair.split("=") for pair in launcher) | {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    inputs = _checksums(file or [], record.with_name(".checksums.json"))
    inputs += map(_download, source or [])
    content = {"config": json.load(sys.stdin), "versions": versions, "inputs": inputs}
    write_json(record, {"date": now(), **content})


def _checksums(files: list[Path], store: Path) -> list[dict[str, Any]]:
    """A file is read again only if it was written to since `store` was."""
    known, kept, entries = {}, {}, []
    with suppress(FileNotFoundError, ValueError):
        known = read_json(store)
    for path in files:
        status = path.stat()
        state = f"{status.st_size} {status.st_ctime_ns} {path.resolve()}"
        kept[state] = known.get(state) or sha256(path)
        entries.append({"path": str(path), "sha256": kept[state], "bytes": status.st_size})
    write_json(store, kept)
    return entries


def _download(record: Path) -> dict[str, Any]:
    path = record.with_name(record.name.removesuffix(".source.json"))
    facts = {key: value for key, value in read_json(record).items() if key != "headers"}
    if releases := facts.pop("releases", None):  # taxids may have been looked up over several
        facts["release"] = ", ".join(releases)
    return {"path": str(path), "bytes": path.stat().st_size, **facts}
