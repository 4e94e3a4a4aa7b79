"""What clusters do to jobs: time limits, GPUs that cannot be used, and one bad input among many."""

import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from repae.files import read_json
from tests.cluster.slurm import jobs, project, run

ON_SLURM = "--profile slurm --configfile mine.yaml"
SYNTHETIC = {"name": "s", "features": 8, "columns": 64, "rows": 500, "feature_rate": 0.2}
WEIGHTS = {
    "train_grid": "results/synthetic/s/paper/data/r-ae.grid0.safetensors",
    "train_ising": "results/ising/l/paper/T3.0_n500/rbm.safetensors",
}


def stall_at_first_checkpoint(folder, workflow):
    """Freeze each training job part-way and cut its limit, so that any machine runs out of time."""
    waiting = dict(WEIGHTS)
    while waiting and not workflow.done():
        for rule, weights in list(waiting.items()):
            if list((folder / weights).parent.glob("[!.]*.npz")):
                (job,) = jobs(folder, rule).id
                subprocess.run(["scancel", "--signal=STOP", job], check=True)
                subprocess.run(["scontrol", "update", f"JobId={job}", "TimeLimit=1"], check=True)
                del waiting[rule]
        time.sleep(0.1)


def test_training_cut_by_the_time_limit_resumes_to_the_same_weights(tmp_path):
    stages = [{"updates": 60_000, "rate": 0.1, "gibbs_steps": 1}]
    config = {
        "device": "cpu",
        "checkpoint_seconds": 1,
        "synthetic": [SYNTHETIC],
        "autoencoder": {"paper": {"steps": 6000, "gammas": [0.01], "replicas": 2}},
        "ising": [{"name": "l", "size": 4, "temperatures": 3.0, "samples": 500}],
        "rbm": {"paper": {"machines": 2, "batch": 20, "stages": stages, "annealing_steps": 5}},
    }
    cut, unbroken = (project(tmp_path / name, config) for name in ("cut", "unbroken"))
    targets = " ".join(WEIGHTS.values())
    with ThreadPoolExecutor() as pool:
        workflow = pool.submit(run, cut, f"{targets} {ON_SLURM}")
        stall_at_first_checkpoint(cut, workflow)
        run(unbroken, f"{targets} --cores 1 --configfile mine.yaml")
        workflow.result()

    for rule, weights in WEIGHTS.items():
        attempts = jobs(cut, rule)
        assert list(attempts.state) == ["TO", "CD"]
        first, second = attempts.memory.str.removesuffix("M").astype(int)
        assert second == 2 * first
        assert (cut / weights).read_bytes() == (unbroken / weights).read_bytes()
    assert sum("resuming" in log.read_text() for log in cut.glob("results/logs/**/*.log")) == 2


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that torch cannot use")
def test_a_job_that_cannot_use_its_gpu_fails_once_and_says_why(tmp_path):
    project(tmp_path, {"synthetic": [SYNTHETIC]})
    printed = run(tmp_path, f"{WEIGHTS['train_grid']} {ON_SLURM}", succeeds=False)
    assert re.search("^repae: error: Slurm gave this job a GPU.*device: cpu", printed, re.MULTILINE)
    assert list(jobs(tmp_path).query("partition == 'gpu'").state) == ["F"]


def test_a_bad_family_does_not_stop_another(tmp_path):
    letters = np.random.default_rng(0).choice(list("ACDEFG"), (100, 10))
    good = "".join(f">s{i}\n{''.join(row)}\n" for i, row in enumerate(letters))
    (tmp_path / "good.fasta").write_text(good)
    (tmp_path / "bad.fasta").write_text(good + ">unaligned\nACD\n")
    config = {
        "device": "cpu",
        "taxonomy": {"online": False},
        "families": [{"name": name, "alignment": f"{name}.fasta"} for name in ("bad", "good")],
        "autoencoder": {"baselines": [], "tuned": {"steps": 20, "replicas": 2, "units": 8}},
    }
    # Locally, since the queue would add minutes and nothing else.
    options = "--cores 1 --keep-going --retries 2 --configfile mine.yaml"
    printed = run(project(tmp_path, config), options, succeeds=False)
    assert re.search(r"^repae: error: bad.fasta.*unaligned.*prepare.log", printed, re.MULTILINE)
    assert "r-ae" in set(pd.read_csv(tmp_path / "results/families/good/scores.tsv", sep="\t").model)
    assert len(read_json(tmp_path / "results/run.json")["inputs"]) == 2
    assert not (tmp_path / "results/report.html").exists()

    del config["families"][0]
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(config))
    rerun = set(re.findall(r"^localrule (\w+):", run(tmp_path, options), re.MULTILINE))
    assert rerun == {"plot_families", "record_run", "page", "all"}
    assert (tmp_path / "results/report.html").exists()
