import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from repae.data.cohort import CohortRows
from repae.data.ising import lattice, sample_lattice
from repae.data.planted import plant, sample_cohort, write_csv
from repae.data.rows import MISSING
from repae.errors import UserError
from tests.rbm import exact


def spin_terms(rows, size):
    """Each state's sums over bonds and over signed triples, straight from the spins."""
    spins = (2.0 * rows - 1).reshape(-1, size, size)
    right, below = np.roll(spins, -1, axis=2), np.roll(spins, -1, axis=1)
    signs = (-1) ** np.add.outer(range(size), range(size))
    return (spins * (right + below)).sum(axis=(1, 2)), (signs * spins * right * below).sum(
        axis=(1, 2)
    )


@pytest.mark.parametrize(("temperature", "three_body"), [(1.8, 0), (2.6, 0), (3.0, 0.4)])
def test_lattice_states_match_enumeration(temperature, three_body):
    states = exact.states(16)
    bonds, triples = spin_terms(states, 4)
    log_weight = (bonds + three_body * triples) / temperature
    assert np.ptp(exact.polynomial(lattice(4, temperature, three_body), states) - log_weight) < 1e-9
    rows = sample_lattice(4, temperature, three_body, 16_000, np.random.default_rng(0))
    for statistic in (
        lambda v: spin_terms(v, 4)[0],
        lambda v: spin_terms(v, 4)[1],
        lambda v: v.sum(1),
    ):
        seen = statistic(rows)
        assert seen.mean() == pytest.approx(
            softmax(log_weight) @ statistic(states), abs=4 * seen.std() / 126
        )


def test_lattice_states_match_an_independent_sampler(real_data):
    real = pd.read_csv(real_data / "ising/magneto_L8_T1.8.csv.gz").to_numpy()
    ours = sample_lattice(8, 1.8, 0, 10_000, np.random.default_rng(0))
    assert np.abs(2 * ours.mean(1) - 1).mean() == pytest.approx(
        np.abs(2 * real.mean(1) - 1).mean(), abs=0.003
    )
    assert spin_terms(ours, 8)[0].mean() == pytest.approx(spin_terms(real, 8)[0].mean(), abs=0.5)


def test_planted_cohort_follows_its_model():
    random = np.random.default_rng(0)
    model = plant(7, 6, 2, random)
    rows = sample_cohort(model, 50_000, 0, random)
    assert exact.distance(rows, exact.polynomial(model, exact.states(7))) < 0.015
    assert rows.mean(axis=0) == pytest.approx([0.5, 0.5, 0.5, 0.25, 0.068, 0.018, 0.005], rel=0.2)
    averaged = model.averaged_pairs(rows.mean(axis=0))
    for pair in [(0, 1), *model.triples[:, :2]]:
        true = exact.coupling(lambda v: exact.polynomial(model, v), pair, rows)
        assert averaged[tuple(pair)] == pytest.approx(true)


def test_csv_leaves_missing_cells_empty(tmp_path):
    write_csv(tmp_path / "t.csv", np.array([[0, MISSING, 1], [MISSING, 1, MISSING]], np.uint8))
    assert (tmp_path / "t.csv").read_text() == "trait_1,trait_2,trait_3\n0,,1\n,1,\n"


def test_covariates_become_terms(caplog):
    frame = pd.DataFrame({"dose": [0, 0, 2, 0, np.nan], "site": pd.Categorical(list("bbacd"))})
    values = np.eye(5, 4, dtype=np.uint8)
    cohort = CohortRows.of(values, list("abcd"), frame)
    assert cohort.values.tolist() == values[:4].tolist()
    assert "skipped 1 rows that lack a covariate (dose: 1)" in caplog.text
    assert cohort.term_names == ["dose=percentile 100", "site=a", "site=c"]
    assert cohort.terms.T.tolist() == [[0, 0, 1, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    with pytest.raises(UserError, match=r"most rows lack a covariate \(dose: 1, x: 2\)"):
        CohortRows.of(values, list("abcd"), frame.assign(x=[np.nan, np.nan, 1, 2, 3]))


def test_no_term_is_named_for_one_persons_value():
    ages = pd.DataFrame({"age": [*[40.0] * 10, *[50.0] * 9, 107.25]})
    cohort = CohortRows.of(np.eye(20, 2, dtype=np.uint8), ["a", "b"], ages)
    assert cohort.term_names == ["age=50.0", "age=percentile 100"]


def test_cohorts_past_the_limits_are_refused():
    values, names = np.eye(401, dtype=np.uint8), [f"t{number}" for number in range(401)]
    with pytest.raises(UserError, match=r"401 traits .* at most 400"):
        CohortRows.of(values, names)
    with pytest.raises(UserError, match="t2 never varies"):
        CohortRows.of(values[:2, :3], names[:3])
