"""Training steps that are killed, run out of disk or find their checkpoint damaged."""

import json
import logging
import shutil
import subprocess
from functools import partial

import numpy as np
import pytest

from repae.autoencoder.recipe import recipe_for
from repae.checkpoint import Checkpoint
from repae.config.plan import RECIPE_JSON
from repae.data.cohort import CohortRows
from repae.data.family_simulator import simulate_family
from repae.data.ising import sample_lattice, site_names
from repae.data.rows import Rows
from tests.killing import kill

RBM = {
    "paper": {
        **{"machines": 2, "batch": 20, "annealing_steps": 5, "generated": 20},
        "stages": [{"updates": 10_000, "rate": 0.1, "gibbs_steps": 1}],
    },
    "tuned": {"generated": 2000},
}
AUTOENCODER = {"steps": 400, "batch": 16, "units": 12, "replicas": 2, "gammas": [0.01, 0.02]}
NEVER = 10**6


class Job:
    """One training step, on small simulated rows, that can be run into any folder."""

    def __init__(self, repae, folder, kind, recipe, seed=0, data_seed=0, **changes):
        self.repae, rows, split = repae, folder / f"rows{data_seed}", folder / "split"
        values = sample_lattice(4, 3.0, 0.4, 2000, np.random.default_rng(data_seed))
        if kind == "rbm":
            CohortRows.of(values, site_names(4), source="lattice").save(rows)
            own = ["train_rbm", "--threads=1", "--recipe", recipe]
            own += ["--settings", json.dumps(RBM[recipe] | changes)]
            self.outputs = {"--machines": "rbm.safetensors"}
        else:
            values = simulate_family(rows=300, columns=8).values if kind == "protein" else values
            Rows(values, kind, list(map(str, range(values.shape[1]))), "rows").save(rows)
            repae("step", "split", "--rows", rows, "--method=random", "--seed=0", "--split", split)
            settings = recipe_for(recipe, kind, repeats=1, **AUTOENCODER | changes)
            own = ["train", "--split", split, "--recipe", RECIPE_JSON.dump_json(settings).decode()]
            self.outputs = {"--models": "models.safetensors", "--record": "record.json"}
        self.arguments = [*map(str, ["step", *own, "--rows", rows, "--seed", seed, "--device=cpu"])]

    def command(self, folder, checkpoint_seconds=0):
        outputs = [f"{option}={folder / name}" for option, name in self.outputs.items()]
        return [*self.arguments, *outputs, f"--checkpoint-seconds={checkpoint_seconds}"]

    def finish(self, folder):
        """Train to the end; gives the bytes of the weights."""
        status, _, errors = self.repae(*self.command(folder, NEVER))
        assert status == 0, errors
        assert not list(folder.glob("*checkpoint*"))
        return next(folder.glob("*.safetensors")).read_bytes()


@pytest.fixture
def job(repae, tmp_path, caplog):
    caplog.set_level(logging.INFO, "repae")
    return partial(Job, repae, tmp_path)


@pytest.mark.parametrize(
    ("kind", "recipe", "kills", "most_saves"),
    [
        ("protein", "paper", 3, 3),
        ("protein", "tuned", 3, 3),
        ("binary", "tuned", 3, 3),
        ("rbm", "paper", 3, 2),
        ("rbm", "tuned", 2, 1),  # it has few rounds
    ],
)
def test_kills_change_no_weight(job, tmp_path, caplog, kind, recipe, kills, most_saves):
    training, killed, random = job(kind, recipe), tmp_path / "killed", np.random.default_rng(0)
    unbroken = training.finish(tmp_path / "unbroken")
    for _ in range(kills):
        kill(training.command(killed), random.integers(most_saves) + 1, random.uniform(0, 0.005))
        assert not list(killed.glob("*.safetensors"))
    assert training.finish(killed) == unbroken
    assert "resuming" in caplog.text


@pytest.mark.parametrize(
    ("kind", "recipe", "setting"),
    [
        ("binary", "paper", {"learning_rate": 0.01}),
        ("rbm", "paper", {"batch": 21}),
        ("rbm", "tuned", {"false_discovery_rate": 0.01}),
    ],
)
def test_a_checkpoint_of_other_data_or_settings_is_never_used(
    job, tmp_path, caplog, kind, recipe, setting
):
    kill(job(kind, recipe).command(tmp_path / "begun"), 1, 0)
    for at, change in enumerate([{"data_seed": 1}, {"seed": 1}, setting]):
        training = job(kind, recipe, **change)
        weights = training.finish(shutil.copytree(tmp_path / "begun", tmp_path / f"stale{at}"))
    assert weights == training.finish(tmp_path / "fresh")
    assert caplog.text.count("other data or settings") == 3 and "resuming" not in caplog.text


@pytest.mark.parametrize("kind", ["binary", "rbm"])
def test_a_damaged_checkpoint_gives_the_weights_of_a_fresh_run(job, tmp_path, caplog, kind):
    training, damaged = job(kind, "paper"), tmp_path / "damaged"
    kill(training.command(damaged), 2, 0)
    (checkpoint,) = damaged.glob("[!.]*.npz")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    assert training.finish(damaged) == training.finish(tmp_path / "fresh")
    assert "damaged checkpoint" in caplog.text and "resuming" not in caplog.text


def test_damage_that_shortens_an_array_is_seen(tmp_path):
    checkpoint = Checkpoint(tmp_path / "state.npz", 0)
    checkpoint.save("job", {"weights": np.arange(9000.0)})
    checkpoint.path.write_bytes(checkpoint.path.read_bytes().replace(b"(9000,)", b"(1000,)"))
    assert checkpoint.load("job") is None


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize(("kind", "recipe"), [("binary", "paper"), ("rbm", "tuned")])
def test_a_full_disk_loses_neither_results_nor_progress(
    job, repae, small_disk, caplog, kind, recipe
):
    def files():
        return {path: path.read_bytes() for path in small_disk.glob("*/[!.]*")}

    training, done, begun = job(kind, recipe), small_disk / "done", small_disk / "begun"
    weights = training.finish(done)
    kill(training.command(begun), 1, 0)
    for scratch in begun.glob(".*"):  # which the next start would free
        scratch.unlink()
    before = files()
    (small_disk / "filler").write_bytes(bytes(shutil.disk_usage(small_disk).free))
    for folder in (begun, done):
        status, _, errors = repae(*training.command(folder))
        assert status == 2 and "No space left on device" in errors.splitlines()[-1]
    assert "checkpoint not written" in caplog.text
    assert files() == before and not list(small_disk.glob("*/.*"))

    (small_disk / "filler").unlink()
    caplog.clear()
    assert training.finish(begun) == weights and "resuming" in caplog.text


def test_going_on_with_other_threads_is_said(tmp_path, monkeypatch, caplog):
    checkpoint = Checkpoint(tmp_path / "state.npz", 0)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    checkpoint.save("job", {"step": 7})
    assert checkpoint.load("job") == {"step": 7} and "threads" not in caplog.text.split("npz")[-1]
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert checkpoint.load("job") == {"step": 7} and "begun with 4 threads, now 2" in caplog.text
