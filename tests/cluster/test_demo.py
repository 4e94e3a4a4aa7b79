"""The demo on a real Slurm, beside the same demo run locally."""

import pandas as pd
import pytest

from tests.cluster.slurm import jobs, project, run

DEMO = "--configfile config/demo.yaml"


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("local"))
    run(folder, f"--cores 4 {DEMO}")  # as many threads as the profile allows, for the same rounding
    return folder / "results/demo"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("clone"))
    run(folder, f"--profile slurm {DEMO}")
    return folder


def test_results_agree_with_the_local_runs(local, clone):
    there = clone / "results/demo"
    assert (there / "report.html").exists()
    names = ("scores.tsv", "recovery.tsv", "pairs.tsv")
    tables = [path.relative_to(local) for name in names for path in local.rglob(name)]
    assert {table.parts[0] for table in tables} == {"families", "synthetic", "ising", "cohorts"}
    for table in tables:
        ours, theirs = (pd.read_csv(folder / table, sep="\t") for folder in (local, there))
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-6, obj=str(table))


def test_training_and_only_training_gets_a_gpu(clone):
    listed = jobs(clone)
    rules = listed.comment.str.extract(r"^rule_(train_[a-z]+)")[0]
    assert set(rules.dropna()) == {"train_grid", "train_final", "train_cohort", "train_ising"}
    training, others = listed[rules.notna()], listed[rules.isna()]
    assert set(training.partition) == {"gpu"} and training.granted.str.contains("gpu=1").all()
    assert set(others.partition) == {"cpu"} and not others.granted.str.contains("gpu").any()


def test_every_job_has_a_time_limit_and_none_needs_a_retry(clone):
    listed = jobs(clone)
    assert set(listed.state) == {"CD"} and "UNLIMITED" not in set(listed.limit)


def test_tiny_jobs_are_grouped_or_stay_on_the_login_node(clone):
    comments = jobs(clone).comment
    assert comments.str.contains("read_prepare_split").sum() == 1
    assert comments.str.contains("simulate_ising").sum() == 1  # for two lattices
    assert not comments.str.contains("^rule_(?:split|prepare|knee|collect_scores)").any()
