"""Time the steps from an alignment to its labels: `python benchmarks/reading.py [ROWS ...]`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

SIMULATE = """
import sys
from pathlib import Path
from repae.data import family_simulator as simulator
family = simulator.simulate_family(int(sys.argv[1]), 71, 429, branching=(3, 8, 6, 8, 20))
simulator.write_stockholm(family, Path("family.sto.gz"))
simulator.write_speclist(family, Path("speclist"))
simulator.write_taxdump(family, Path("taxdump"))
"""
STEPS = (
    "build_taxonomy --taxdump taxdump --database taxa",
    "prepare --alignment family.sto.gz --rows rows --names names",
    "split --rows rows --method clusters --seed 0 --split split",
    "split --rows rows --method distinct --seed 0 --split split",
    "label --rows rows --names names --split split --database taxa --speclist speclist"
    " --labels labels --table table --sequences sequences --dataset dataset",
)


def measure(step: str, folder: Path) -> str:
    command = [sys.executable, "-m", "repae", "step", *step.split()]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {step}")
    return f"{usage.ru_utime + usage.ru_stime:6.1f} CPU s {usage.ru_maxrss / 2**20:5.2f} GB"


def simulate(rows: str, folder: Path) -> None:
    """In its own process, or its memory would count towards each step's peak."""
    subprocess.run([sys.executable, "-c", SIMULATE, rows], cwd=folder, check=True)


def main() -> None:
    for rows in sys.argv[1:] or ["110000", "1100000"]:
        with tempfile.TemporaryDirectory() as scratch:
            simulate(rows, Path(scratch))
            for step in STEPS:
                name = step.split()[0] + (" (clusters)" if "clusters" in step else "")
                print(f"{rows:>8} rows  {name:18}{measure(step, Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
