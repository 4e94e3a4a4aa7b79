"""Running the real workflow from tests."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parent.parent


def snakemake(folder, config, *options, check=True):
    """Run the workflow in `folder` with this config; stdout holds all that it printed."""
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "1"]
    run = subprocess.run(
        [*command, *options, "--configfile", "config.yaml"],
        cwd=folder,
        env=os.environ | {"XDG_CACHE_HOME": str(folder / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert not check or run.returncode == 0, run.stdout
    return run
