"""Running the workflow on the Slurm that the shell points at, as a user would."""

import shutil
import subprocess
import sys
from io import StringIO
from pathlib import Path

import pandas as pd
import yaml

from tests.running import ROOT

SNAKEMAKE = Path(sys.executable).with_name("snakemake")
_MOST_SECONDS = 1800  # so that a stuck queue fails the test


def project(folder, config=None):
    """Lay out what a fresh clone gives Snakemake; `config` becomes mine.yaml."""
    for name in ("workflow", "config", "envs", "slurm"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    if config:
        (folder / "mine.yaml").write_text(yaml.safe_dump(config))
    return folder


def run(folder, options, succeeds=True):
    """Gives all that `snakemake OPTIONS` printed."""
    done = subprocess.run(
        [SNAKEMAKE, *options.split()],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=_MOST_SECONDS,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def jobs(folder, rule=""):
    """Slurm's own record of the jobs from this folder, oldest first.

    A job's comment names its rule, or its group and the rules in it.
    """
    fields = "JobID,Comment,Partition,StateCompact,tres-alloc,MinMemory,TimeLimit,WorkDir"
    layout = ",".join(f"{field}:|" for field in fields.split(","))
    command = ["squeue", "--me", "--states=all", "--noheader", "--sort=i", f"--Format={layout}"]
    names = ["id", "comment", "partition", "state", "granted", "memory", "limit", "folder", "end"]
    listed = subprocess.check_output(command, text=True)
    table = pd.read_csv(StringIO(listed), sep="|", names=names, dtype=str)
    return table[(table.folder == str(folder)) & table.comment.str.contains(rule)]
