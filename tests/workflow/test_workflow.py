"""The workflow as a whole, through Snakemake."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

from tests.running import ROOT, snakemake

RESULTS = "my results/matrices/genes"
TRAINED = [
    f"{RESULTS}/tuned/{name}" for name in ("knee.json", "s-ae.safetensors", "r-ae.safetensors")
]


def config(**changes):
    tuned = {"steps": 200, "batch": 32, "gammas": [0.5, 1], "replicas": 2, "repeats": 1}
    return {
        "outdir": "my results",
        "device": "cpu",
        "taxonomy": {"online": False},
        "matrices": [{"name": "genes", "table": "my genes; 1.csv", "labels": "it's hosts.csv"}],
        "autoencoder": {"baselines": ["pca"], "tuned": tuned | changes},
    }


def planned(folder, settings, *targets):
    """How many jobs of each rule a dry run lists."""
    printed = snakemake(folder, settings, "--dry-run", *targets).stdout
    return {rule: int(jobs) for rule, jobs in re.findall(r"^(\w+) +(\d+)$", printed, re.MULTILINE)}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A whole run on a gene matrix in which each of three hosts has its own block of genes."""
    folder, generator = tmp_path_factory.mktemp("a run"), np.random.default_rng(0)
    host = generator.integers(0, 3, 400)
    genes = np.eye(3, dtype=bool)[host].repeat(10, 1) ^ (generator.random((400, 30)) < 0.1)
    ids = pd.Index([f"strain{i}" for i in range(400)], name="id")
    pd.DataFrame(genes.astype(int), ids).add_prefix("gene").to_csv(folder / "my genes; 1.csv")
    hosts = pd.DataFrame({"host": np.array(["cow", "=pig", "<hen>"])[host]}, ids)
    hosts.to_csv(folder / "it's hosts.csv")
    snakemake(folder, config())
    return folder


def test_a_matrix_goes_to_scores_and_only_it_runs(finished):
    scores = pd.read_csv(finished / RESULTS / "scores.tsv", sep="\t").set_index("model")
    assert scores.q["r-ae"] > scores.q["raw"] > 0.7 and scores.centroid_accuracy["r-ae"] == 1
    assert not {"families", "synthetic", "cohorts"} & {
        p.name for p in (finished / "my results").iterdir()
    }


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in snakemake(finished, config()).stdout


def test_changing_a_gamma_reruns_only_what_depends_on_it(finished):
    jobs = planned(finished, config(gammas=[0.5, 2]))
    assert (jobs["train_grid"], jobs["knee"], jobs["train_final"], jobs["score"]) == (2, 1, 2, 1)
    assert not {"prepare_matrix", "split", "label", "baselines"} & set(jobs)


def test_changing_the_replicas_leaves_the_s_ae_and_gamma_alone(finished):
    jobs = planned(finished, config(replicas=3))
    assert (jobs["train_grid"], jobs["train_final"]) == (1, 1) and "knee" not in jobs


def test_shuffled_labels_change_neither_the_weights_nor_gamma(finished, tmp_path):
    shutil.copy(finished / "my genes; 1.csv", tmp_path)
    hosts = pd.read_csv(finished / "it's hosts.csv")
    hosts["host"] = np.random.default_rng(1).permutation(hosts.host)
    hosts.to_csv(tmp_path / "it's hosts.csv", index=False)
    snakemake(tmp_path, config(), f"{RESULTS}/tuned/scores.tsv")
    for name in TRAINED:
        assert (tmp_path / name).read_bytes() == (finished / name).read_bytes()
    assert pd.read_csv(tmp_path / RESULTS / "tuned" / "scores.tsv", sep="\t").q.max() < 0.4


def test_a_misspelt_key_is_one_line_and_status_two(tmp_path):
    run = snakemake(tmp_path, config(gamas=[1]), "--dry-run", check=False)
    assert run.returncode == 2
    (line,) = run.stdout.splitlines()
    assert "config.yaml: autoencoder.tuned: unknown key 'gamas'; did you mean 'gammas'?" in line


def test_a_bad_alignment_shows_on_the_terminal_before_any_training(tmp_path):
    (tmp_path / "a.fasta").write_text("".join(f">s{i}\nMKVLWYHE{'F' * i}\n" for i in range(40)))
    settings = {"taxonomy": {"online": False}, "families": [{"name": "a", "alignment": "a.fasta"}]}
    run = snakemake(tmp_path, settings, check=False)
    assert run.returncode and re.search(r"^repae: error: a.fasta.*s1", run.stdout, re.MULTILINE)
    assert "Traceback" not in run.stdout and not list(tmp_path.rglob("*-ae*"))


@pytest.mark.parametrize(("name", "families"), [("config", 18), ("paper", 18), ("demo", 1)])
def test_shipped_configs_dry_run_offline(name, families, tmp_path):
    shipped = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
    assert planned(tmp_path, shipped)["prepare"] == families


def test_lint_is_clean():
    command = [sys.executable, "-m", "snakemake", "--lint"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
