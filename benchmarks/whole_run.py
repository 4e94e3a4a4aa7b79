"""Time the whole workflow, with its defaults: `python benchmarks/whole_run.py ALIGNMENT DATA`.

DATA holds taxdump.tar.gz and speclist.txt.gz. A number in place of both simulates a family of so
many rows and 71 columns; `--config` times any config.
"""

import argparse
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml
from reading import simulate


def family_config(family: str, data: Path, folder: Path) -> Path:
    if family.isdigit():
        simulate(family, folder)
        files = [folder / name for name in ("family.sto.gz", "taxdump", "speclist")]
    else:
        files = [Path(family), data / "taxdump.tar.gz", data / "speclist.txt.gz"]
    alignment, taxdump, speclist = (str(file.resolve()) for file in files)
    taxonomy = {"taxdump": taxdump, "speclist": speclist, "online": False}
    config = {"families": [{"name": "family", "alignment": alignment}], "taxonomy": taxonomy}
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    return folder / "config.yaml"


def resident_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.Error):  # a job may end while it is counted
        for process in [root, *root.children(recursive=True)]:
            total += process.memory_info().rss
    return total


def measure(config: Path, folder: Path, cores: int) -> None:
    command = [sys.executable, "-m", "repae", "run", "--cores", str(cores), "--configfile", config]
    started, peak = time.monotonic(), 0
    run = psutil.Popen(command, cwd=folder)
    while run.poll() is None:
        peak = max(peak, resident_bytes(run))
        time.sleep(0.5)
    if run.returncode:
        sys.exit("the workflow failed")
    seconds = time.monotonic() - started
    for path in sorted(
        folder.glob("**/benchmarks/**/*.tsv"), key=lambda path: path.stat().st_mtime
    ):
        job = pd.read_csv(path, sep="\t", na_values="-").iloc[0]
        print(f"{path.parent.name + '/' + path.stem:32}{job.s:7.1f} s {job.max_rss / 1e3:5.2f} GB")
    print(f"{'all jobs together':32}{seconds:7.1f} s {peak / 1e9:5.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", nargs="?", default="110000")
    parser.add_argument("data", nargs="?", type=Path, default=Path())
    parser.add_argument("--config", type=Path, help="with absolute paths")
    parser.add_argument("--cores", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        config = given.config or family_config(given.family, given.data, Path(scratch))
        measure(config.resolve(), Path(scratch), given.cores)


if __name__ == "__main__":
    main()
