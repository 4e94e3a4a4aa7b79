import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

from repae.autoencoder import memory
from repae.autoencoder.draws import Draws
from repae.autoencoder.recipe import Layers, recipe_for
from repae.autoencoder.stack import Run
from repae.autoencoder.trainer import train
from repae.autoencoder.vectors import offers
from repae.checkpoint import Checkpoint
from repae.errors import UserError
from tests.autoencoder.reference import train_plainly

CPU = torch.device("cpu")
RUNS = [Run(0.05, 3), Run(0.4, 3), Run(0.05, 4)]


def some_rows(kind):
    generator = np.random.default_rng(0)
    if kind == "protein":
        return generator.integers(0, 21, (6, 3), dtype=np.uint8)[generator.integers(0, 6, 70)]
    return generator.choice(np.array([0, 1, 255], np.uint8), (70, 48), p=[0.65, 0.3, 0.05])


def small(name, kind, **changes):
    """A short recipe whose pull grows to its cap, and whose bound cuts some steps but not all."""
    settings = {"steps": 60, "batch": 4, "precision": "float32", "learning_rate": 0.02}
    settings |= {"pull_start": 0.5, "pull_growth": 5.0, "step_bound": 0.05}
    return recipe_for(name, kind, **settings | changes)


def fit(kind, recipe, runs=RUNS, replicas=1, device=CPU, **options):
    values = some_rows(kind)
    return train(values, values[:9], kind, recipe, runs, replicas, device, **options)


def flat(model):
    return torch.cat([layer.flatten() for layer in model.network.layers])


CASES = {
    "paper-protein": ("protein", small("paper", "protein")),
    "paper-binary": ("binary", small("paper", "binary")),
    "tuned-binary": ("binary", small("tuned", "binary")),
    "log-protein": ("protein", small("tuned", "binary")),
    "deep-adam": ("binary", small("tuned", "binary", form=Layers(deep=True, penalty="log"))),
    "top": ("binary", small("tuned", "binary", form=Layers(top=3, from_data=True))),
}


@pytest.mark.parametrize("replicas", [1, 3])
@pytest.mark.parametrize("case", CASES)
def test_matches_plain_autograd(case, replicas, device):
    kind, recipe = CASES[case]
    trained = fit(kind, recipe, replicas=replicas, device=device)
    for run, model in zip(RUNS, trained.models, strict=True):
        expected = train_plainly(some_rows(kind), kind, recipe, run.gamma, run.seed, replicas, 60)
        for layer, wanted in zip(model.network.layers, expected, strict=True):
            torch.testing.assert_close(layer.double(), wanted, atol=2e-4, rtol=0)
    assert trained.model_steps == 60 * len(RUNS) * replicas


@pytest.mark.parametrize("kind", ["protein", "binary"])
def test_bfloat16_follows_float32(kind, device):
    if device == CPU and not offers("avx512bf16"):
        pytest.skip("this CPU's kernels multiply in float32 only")
    recipe = small("paper", kind, learning_rate=2e-3)
    start, exact, rough = (
        flat(fit(kind, replace(recipe, **change), RUNS[:1], 1, device).models[0])
        for change in ({"learning_rate": 0.0}, {}, {"precision": "bfloat16"})
    )
    assert 0 < (rough - exact).norm() < 0.1 * (exact - start).norm()


@pytest.mark.parametrize("name", ["paper", "tuned"])
def test_a_seed_repeats_exactly(name, device):
    recipe = small(name, "protein", precision="auto")
    first, again = (fit("protein", recipe, replicas=2, device=device) for _ in range(2))
    assert all(flat(a).equal(flat(b)) for a, b in zip(first.models, again.models, strict=True))
    assert not flat(first.models[0]).equal(flat(first.models[2]))


def test_chunks_give_the_models_of_one_stack(monkeypatch):
    kind, recipe = CASES["paper-binary"]
    together = fit(kind, recipe, replicas=2)
    monkeypatch.setattr(memory, "runs_per_stack", lambda *_: 2)
    apart = fit(kind, recipe, replicas=2)
    for a, b in zip(together.models, apart.models, strict=True):
        torch.testing.assert_close(flat(a), flat(b))
    np.testing.assert_allclose(together.curves, apart.curves, rtol=1e-4)


@pytest.mark.parametrize("replicas", [1, 2])
@pytest.mark.parametrize("name", ["paper", "tuned"])
def test_divergence_leaves_neighbours_alone(name, replicas, device):
    recipe = small(name, "protein")
    calm = fit("protein", recipe, RUNS, replicas, device).models
    wild = fit("protein", recipe, [RUNS[0], Run(np.inf, 3), RUNS[2]], replicas, device).models
    assert [model.diverged for model in wild] == [False, True, False]
    assert flat(wild[0]).equal(flat(calm[0])) and flat(wild[2]).equal(flat(calm[2]))


def test_a_finite_blow_up_counts_as_diverged():
    recipe = small("paper", "protein", learning_rate=1e3, step_bound=1e3)
    (model,) = fit("protein", recipe, RUNS[:1]).models
    assert flat(model).isfinite().all() and model.diverged


def test_curves_show_the_loss_falling_and_replicas_meeting():
    kind, recipe = CASES["paper-protein"]
    curves = fit(kind, recipe, RUNS[:1], 3).curves
    assert curves.step.tolist() == [0, 20, 40, 60] and set(curves.gamma) == {0.05}
    assert curves.train_loss.iloc[0] == pytest.approx(3 * np.log(21), rel=0.02)
    assert curves.train_loss.is_monotonic_decreasing
    starts = [
        np.concatenate([w.ravel() for w in Draws(3, r).layers(recipe.widths(63))]) for r in range(3)
    ]
    apart = np.linalg.norm(starts - np.mean(starts, 0), axis=1).mean()
    assert curves.distance.iloc[0] == pytest.approx(apart, rel=1e-4)
    assert curves.distance.iloc[-1] < 0.01 * apart


class Killed(Exception):
    pass


class KilledAfter(Checkpoint):
    def __init__(self, path, saves):
        super().__init__(path, seconds=0)
        self.saves = saves

    def save(self, run, arrays):
        super().save(run, arrays)
        self.saves -= 1
        if not self.saves:
            raise Killed


@pytest.mark.parametrize("saves", [1, 3, 5])
@pytest.mark.parametrize("name", ["paper", "tuned"])
def test_resumes_to_the_weights_of_an_unbroken_run(name, saves, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(memory, "runs_per_stack", lambda *_: 2)
    recipe, path = small(name, "protein", precision="auto"), tmp_path / "checkpoint.npz"
    unbroken = fit("protein", recipe, replicas=2)
    with pytest.raises(Killed):
        fit("protein", recipe, replicas=2, checkpoint=KilledAfter(path, saves))
    with caplog.at_level(logging.INFO, "repae"):
        resumed = fit("protein", recipe, replicas=2, checkpoint=Checkpoint(path, 1e9))
    assert "resuming" in caplog.text
    assert all(flat(a).equal(flat(b)) for a, b in zip(unbroken.models, resumed.models, strict=True))
    assert resumed.curves.equals(unbroken.curves)


def test_a_checkpoint_of_other_settings_is_not_used(tmp_path):
    recipe, path = small("paper", "protein"), tmp_path / "checkpoint.npz"
    with pytest.raises(Killed):
        fit("protein", replace(recipe, learning_rate=0.01), checkpoint=KilledAfter(path, 2))
    resumed = fit("protein", recipe, checkpoint=Checkpoint(path, 1e9))
    assert flat(resumed.models[0]).equal(flat(fit("protein", recipe).models[0]))


def test_each_epoch_visits_every_row_once():
    draws = Draws(0, 0)
    stream = np.concatenate([draws.rows(index, 7, 30, None).ravel() for index in range(3)])
    epochs = stream.reshape(-1, 30)
    assert (np.sort(epochs) == np.arange(30)).all()
    assert len(np.unique(epochs, axis=0)) == len(epochs)


def test_weights_set_how_often_a_row_is_drawn():
    drawn = Draws(0, 0).rows(0, 500, 100, np.repeat([3.0, 1.0], 50))
    assert (drawn < 50).mean() == pytest.approx(0.75, abs=0.02)


def test_too_wide_a_model_is_refused_with_the_estimate_and_the_remedy():
    recipe = recipe_for("paper", "protein")
    with pytest.raises(UserError, match=r"wide.sto: too wide.* about [\d,]+ GB.*`units`, `hidden`"):
        memory.check_fit(recipe, 21 * 20_000, CPU, "wide.sto")
    memory.check_fit(replace(recipe, units=10, hidden=10), 21 * 20_000, CPU, "wide.sto")
