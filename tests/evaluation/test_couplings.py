import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from repae.data.cohort import CohortRows
from repae.data.ising import lattice, sample_lattice, site_names
from repae.data.rows import MISSING
from repae.evaluation.cohort_summaries import correlations, first_moments, most_telling_trait
from repae.evaluation.coupling_recovery import calibration, lattice_recovery
from repae.evaluation.pairwise_peers import best_threshold, pseudolikelihood
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets, pair_matrix
from repae.rbm.fitting import AVERAGED, member_names


def test_the_peer_is_plain_pseudolikelihood():
    values = sample_lattice(3, 3.0, 0, 3000, np.random.default_rng(0))[:, :4]

    def loss(theta):
        odds = values @ pair_matrix(theta[:6], 4) + theta[6:]
        return (np.logaddexp(0, odds) - values * odds).mean()

    found = pseudolikelihood(CohortRows.of(values, list("abcd")), Compute())
    assert found.coupling.tolist() == pytest.approx(minimize(loss, np.zeros(10)).x[:6], abs=0.02)


def test_the_best_threshold_is_one_cut():
    kept = best_threshold(np.array([0.1, -0.5, 0.2, 2.0]), np.array([0, 0, 0.2, 2.0]))
    assert kept.tolist() == [0, 0, 0, 2]


def test_lattice_errors_by_hand():
    sets, names = all_sets(16, 2), site_names(4)
    true = lattice(4, 2.0).pairs[tuple(sets.T)]
    columns = {"coupling": np.where(true, 2.2, 0.1), "convention": AVERAGED}
    table = pd.DataFrame(member_names(names, sets) | columns).iloc[::-1]
    found = lattice_recovery({2: table}, names, np.full(16, 0.5), 2.0, 0)
    overall = np.sqrt((32 * 0.04 + 88 * 0.01) / 120)
    assert found == pytest.approx({"bias": 0.1, "bond_error": 0.1, "all_pairs_error": overall})


def test_calibration_by_hand():
    rows = [(1, 0.5, np.inf, 0.01), (1, 0.5, 1.5, 0.01), (0, -1, 0, 0.5), (0, np.nan, np.nan, 1)]
    table = pd.DataFrame(rows, columns=["coupling", "low", "high", "q_value"])
    counts = calibration(table, np.array([1, 0, 1, 1]))
    assert list(counts.values()) == [4, 3, 1, 3, 2, 1, 1, 2, 1, np.sqrt(0.75)]


def test_correlations_use_the_rows_that_hold_both():
    values = np.random.default_rng(0).choice(np.uint8([0, 1, 1, MISSING]), (200, 4))
    true = pd.DataFrame(values).mask(values == MISSING).corr()
    np.testing.assert_allclose(correlations(values), true, atol=1e-12)


def test_first_moments_hide_small_groups():
    real = np.uint8([[1, 1, 1]] * 10 + [[0, 0, 0]] * 9 + [[1, 0, 0]])
    assert most_telling_trait(real) == 1
    moments = first_moments(real, real[-1:], 0, 0).query("share > 0")
    assert moments.to_numpy().tolist() == [
        ["real", 0, 0, 0.45],
        ["real", 1, 3, 0.5],
        ["generated", 1, 1, 1],
    ]
