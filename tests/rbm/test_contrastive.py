import numpy as np
import pytest
from scipy.special import expit, logsumexp

from repae.data.ising import lattice
from repae.data.planted import sample_cohort
from repae.errors import UserError
from repae.rbm.compute import Compute
from repae.rbm.contrastive import Stack, train_stack
from repae.rbm.kernels import Units
from repae.rbm.recipes import Paper, Stage
from tests.rbm import exact

ROWS = np.random.default_rng(0).integers(2, size=(300, 6), dtype=np.uint8)


def test_kernel_gives_the_sigmoid_and_independent_tosses():
    field = np.tile(np.linspace(-30, 30, 41, dtype=np.float32), (2, 20_000, 1))
    true = expit(field + 0.5)
    units = Units([np.random.default_rng(seed) for seed in (0, 1)])
    chances, states = units(field, np.full((2, 1, 41), 0.5, np.float32))
    np.testing.assert_allclose(chances, true, rtol=1e-4, atol=1e-8)
    assert states.mean(axis=1) == pytest.approx(true[:, 0], abs=0.012)
    fair = [units(np.zeros_like(field), np.zeros((2, 1, 41), np.float32))[1] for _ in range(2)]
    columns = np.hstack([*fair[0], *fair[1], np.roll(fair[0][0], 1, axis=0)])
    assert np.abs(np.corrcoef(columns.T) - np.eye(columns.shape[1])).max() < 0.04


@pytest.mark.parametrize("persistent", [False, True])
def test_a_long_chain_steps_along_the_gradient_of_the_likelihood(persistent):
    machines, batch = exact.random_machines(1, 4, 3), np.tile(ROWS[:50, :4], (800, 1))

    def likelihood():
        log_z = logsumexp(exact.log_weights(machines, 0, exact.states(4)))
        return exact.log_weights(machines, 0, ROWS[:50, :4]).mean() - log_z

    start = machines.arrays()
    stack = Stack(*(a.copy() for a in start.values()), np.zeros((1, *batch.shape), np.float32))
    units = Units([np.random.default_rng(0)])
    stack.update(batch[None].astype(np.float32), Stage(1, 1.0, 25), persistent, units)
    assert stack.chains.any() == persistent
    for name, array in start.items():
        for place in np.ndindex(array.shape):
            before, value = likelihood(), array[place]
            array[place] += 1e-3
            slope = (likelihood() - before) / 1e-3
            array[place] = value
            assert getattr(stack, name)[place] - value == pytest.approx(slope, abs=0.01)


@pytest.mark.parametrize(("persistent", "missing"), [(False, 0), (True, 0), (False, 0.3)])
def test_every_machine_learns_the_distribution(compute, persistent, missing):
    random = np.random.default_rng(3)
    model = lattice(3, 5.0)
    values = sample_cohort(model, 8000, missing, random)
    stages = (Stage(1500, 0.5, 1), Stage(500, 0.1, 3))
    recipe = Paper(2, hidden=8, batch=100, persistent=persistent, stages=stages)
    history = train_stack(values, recipe, 0, compute)
    truth = exact.polynomial(model, exact.states(9))
    truth -= logsumexp(truth)

    def divergence(machines, place):
        fitted = exact.log_weights(machines, place, exact.states(9))
        return np.exp(truth) @ (truth - fitted + logsumexp(fitted))

    marginals = np.exp(truth) @ exact.states(9)
    independent = np.log(np.where(exact.states(9), marginals, 1 - marginals)).sum(axis=1)
    assert list(history)[-1] == 2000
    for place in range(2):
        assert divergence(history[2000], place) < np.exp(truth) @ (truth - independent) / 3
    assert not np.allclose(*history[2000].weights)


def test_resuming_and_threads_change_nothing(interrupted):
    recipe = Paper(3, batch=20, persistent=True, stages=(Stage(40, 0.1, 1), Stage(20, 0.01, 2)))
    whole = train_stack(ROWS, recipe, 0, Compute())
    resumed, kills = interrupted(lambda saved: train_stack(ROWS, recipe, 0, Compute(2), saved))
    assert kills > 3
    for step, machines in whole.items():
        np.testing.assert_equal(resumed[step].arrays(), machines.arrays())
    assert not np.array_equal(
        train_stack(ROWS, recipe, 1, Compute())[60].weights, whole[60].weights
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_divergence_is_an_error():
    with pytest.raises(UserError, match="diverged; lower the rate"):
        train_stack(ROWS, Paper(1, stages=(Stage(50, 1e45, 1),)), 0, Compute())
