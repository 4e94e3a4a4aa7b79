from functools import partial

import numpy as np
import pytest
from scipy.special import logsumexp

from repae.data.planted import plant
from repae.data.rows import MISSING
from repae.rbm.couplings import all_sets, averaged_couplings, couplings
from repae.rbm.likelihood import generate, likelihoods, log_partition
from repae.rbm.machines import Machines
from repae.rbm.wiring import wire
from tests.rbm import exact


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_couplings_match_enumeration(order):
    machines, sets = exact.random_machines(2, 6, 4), all_sets(6, order)
    rows = np.random.default_rng(0).integers(2, size=(7, 6))
    found = couplings(machines, sets), averaged_couplings(machines, sets, rows)
    for values, background in zip(found, (np.zeros((1, 6)), rows), strict=True):
        for place in range(2):
            weigh = partial(exact.log_weights, machines, place)
            true = np.array([exact.coupling(weigh, members, background) for members in sets])
            if order == 1:
                true -= machines.visible_bias[place, 0]
            assert values[place] == pytest.approx(true, abs=2e-5)


def test_ais_matches_enumeration():
    machines = exact.random_machines(3, 9, 7)
    true = [logsumexp(exact.log_weights(machines, place, exact.states(9))) for place in range(3)]
    found, error = log_partition(machines, np.linspace(-2, 1, 9, dtype=np.float32), 200, 0, 400)
    assert found == pytest.approx(true, abs=0.05)
    assert (np.abs(found - true) < 4 * error).all()


def test_kl_divergence_counts_duplicates_and_skips_incomplete_rows():
    machines = exact.random_machines(1, 3, 2)
    values = np.array([[0, 0, 1]] * 3 + [[1, 1, 0], [1, MISSING, 0]], np.uint8)
    weights = exact.log_weights(machines, 0, exact.states(3))
    log_p, shares = (weights - logsumexp(weights))[[1, 6]], np.array([0.75, 0.25])
    (row,) = likelihoods({5: machines}, values, 300, 0).itertuples()
    assert row.log_likelihood == pytest.approx(shares @ log_p, abs=0.03)
    assert row.kl == pytest.approx(shares @ (np.log(shares) - log_p), abs=0.03)
    assert likelihoods({5: machines}, values[-1:], 2, 0).kl.isna().all()


def test_generated_rows_follow_the_machine():
    machines = exact.random_machines(1, 5, 4)
    rows = generate(machines, np.zeros(5, np.float32), 40_000, 30, 0)
    assert exact.distance(rows, exact.log_weights(machines, 0, exact.states(5))) < 0.015


def test_wired_machine_is_the_same_distribution(tmp_path):
    model, rows = plant(5, 4, 4, np.random.default_rng(1)), exact.states(5)
    assert model.strengths.min() < 0 < model.strengths.max()
    wire(model, np.ones((2, 5))).save(tmp_path / "rbm", {"traits": list("abcde")})
    machines, info = Machines.load(tmp_path / "rbm")
    difference = exact.log_weights(machines, 0, rows) - exact.polynomial(model, rows)
    assert np.ptp(difference) < 1e-7
    assert machines.covariate_weights.shape == (1, 2, 5)
    assert info == {"traits": list("abcde")}
