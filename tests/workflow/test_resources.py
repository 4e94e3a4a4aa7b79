"""What jobs ask for, what a retry changes, and what a failure leaves."""

import json
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest
import yaml

from repae.config.plan import Plan
from repae.config.schema import parse_config
from repae.data.rows import Rows
from tests.running import ROOT, snakemake

# Rules that report on the setting which the workflow gives to every job.
PROBES = """
include: "ROOT/workflow/Snakefile"

rule threaded:
    output: "threads{n}"
    threads: lambda w: int(w.n)
    shell:
        "python -c 'import numba, torch; print(torch.get_num_threads(), numba.get_num_threads())'"
        " > {output}"

rule killed:
    output: "killed"
    log: "results/logs/killed.log"
    resources: **asking(little)
    shell: "echo {resources.mem_mb} {resources.runtime} >> asked; echo Killed > {log}; false"

rule refused:
    output: "refused"
    log: "results/logs/refused.log"
    shell: "echo once >> refusals; echo 'repae: error: mend it' > {log}; false"

rule training:
    output: touch("trained{n}")
    resources: **TURNS
    shell: "mkdir gpu; sleep 0.3; rmdir gpu"
"""
SMALL = {"synthetic": [{"name": "s", "features": 4}]}


def probe(folder, config, *options):
    (folder / "probes.smk").write_text(PROBES.replace("ROOT", str(ROOT)))
    return snakemake(folder, config, *options, "--snakefile=probes.smk", check=False)


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("probes")
    (folder / "results/logs").mkdir(parents=True)
    (folder / "results/logs/old.log").write_text("repae: error: of an earlier run\n")
    options = ["--cores=4", "--retries=2", "--keep-going"]
    targets = ["threads1", "killed", "refused", "trained1", "trained2"]
    return folder, probe(folder, SMALL | {"device": "cuda"}, *options, *targets).stdout


def test_torch_and_numba_keep_to_the_jobs_threads(probed):
    assert (probed[0] / "threads1").read_text() == "1 1\n"


def test_each_retry_doubles_memory_and_time(probed):
    assert np.loadtxt(probed[0] / "asked").tolist() == [[1500, 15], [3000, 30], [6000, 60]]


def test_a_refused_job_is_not_retried_and_is_named_at_the_end(probed):
    folder, printed = probed
    assert (folder / "refusals").read_text() == "once\n"
    assert "repae: error: mend it (in results/logs/refused.log)" in printed
    assert "earlier run" not in printed


def test_local_training_jobs_take_turns_on_the_gpu(probed):
    assert "Error in rule training" not in probed[1] and len(list(probed[0].glob("trained?"))) == 2


def test_the_workflow_loads_where_snakemake_lacks_the_private_property(tmp_path):
    code = "from snakemake import cli, jobs; del jobs.Job.restart_times; cli.main()"
    options = [f"--snakefile={ROOT}/Snakefile", f"--configfile={ROOT}/config/demo.yaml", "-nq"]
    subprocess.run([sys.executable, "-c", code, *options], cwd=tmp_path, check=True)


def test_memory_time_and_threads_follow_the_input(tmp_path):
    shapes = {"small": (100, 10), "long": (200_000, 10), "wide": (100, 200)}
    for name, (rows, columns) in shapes.items():
        data = tmp_path / f"results/families/{name}/data"
        values = np.zeros((rows, columns), np.uint8)
        Rows(values, "protein", list(map(str, range(columns))), name).save(
            data / "rows.safetensors"
        )
        (data / "split.safetensors").touch()
    config = {
        "device": "cpu",
        "taxonomy": {"online": False},
        "families": [{"name": name, "alignment": "absent.sto"} for name in shapes],
    }
    targets = [f"results/families/{name}/paper/data/r-ae.grid0.json" for name in shapes]
    printed = snakemake(tmp_path, config, "--cores=8", "--dry-run", *targets).stdout
    jobs = {re.search(r"name=(\w+)", job)[1]: job for job in printed.split("rule train_grid:")[1:]}

    def asked(name, resource):
        return int(re.search(rf"\b{resource}=(\d+)", jobs[name])[1])

    assert asked("long", "runtime") > 5 * asked("small", "runtime")
    assert asked("long", "mem_mb") > asked("small", "mem_mb") + 50
    assert asked("wide", "mem_mb") > asked("small", "mem_mb") + 5000
    assert "threads: 8" in jobs["long"] and "threads:" not in jobs["small"]


def test_a_large_grid_is_sharded_without_loss():
    gammas = [step / 100 for step in range(1, 31)]
    config = parse_config(SMALL | {"autoencoder": {"paper": {"gammas": gammas}}}, "config")
    plan = Plan(config.autoencoder, "synthetic", config.synthetic[0])
    assert plan.shards("paper", "s-ae") == [tuple(gammas)]
    shards = plan.shards("paper", "r-ae")  # 64 networks a job hold 12 models of 5 replicas
    assert list(map(len, shards)) == [12, 12, 6] and list(sum(shards, ())) == gammas
    assert json.loads(plan.job_json("paper", "r-ae", 2))["gammas"] == gammas[24:]


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_conda_environments_hold_every_dependency_at_its_tested_version(name):
    *conda, pip = yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"]
    held = {*pip["pip"], *(e.replace("pytorch-cpu", "torch").replace("=", "==") for e in conda)}
    pins = {pin.split("==")[0]: pin for pin in (ROOT / "constraints.txt").read_text().splitlines()}
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = [re.match(r"[\w-]+", entry)[0] for entry in needed if "python_version" not in entry]
    assert {pins.get(name, name) for name in names if not name.startswith("snakemake")} <= held
