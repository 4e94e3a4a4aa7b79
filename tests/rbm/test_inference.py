"""The parts of `tuned`, each against a slow and obvious version."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest, false_discovery_control, poisson

from repae.data.planted import plant, sample_cohort
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets
from repae.rbm.intervals import Evidence, judge, q_values
from repae.rbm.pseudolikelihood import WIDE, Regressions
from repae.rbm.sample import Sample
from repae.rbm.scores import Scores, triple_places

TRIPLES = np.array([[0, 1, 2], [0, 2, 4]])


def regressions_of(compute, terms=0):
    random = np.random.default_rng(0)
    values = sample_cohort(plant(6, 12, 2, random), 6000, 0, random)[:, :5]
    return Regressions(Sample(values, random.random((6000, terms), np.float32), compute), TRIPLES)


def design(regressions, trait):
    """One trait's regressors, spelt out, and its row weights."""
    sample = regressions.sample
    centred = sample.values - sample.mean
    products = [centred[:, t[t != trait]].prod(axis=1) for t in regressions.triples if trait in t]
    others = np.delete(sample.values, trait, axis=1)
    return np.column_stack([others, sample.terms, np.ones(len(others)), *products])


def test_derivatives_match_finite_differences(compute):
    regressions = regressions_of(compute, terms=2)
    theta, direction = np.random.default_rng(1).normal(0, 0.3, (2, regressions.size))
    theta[-1] = direction[-1] = 0
    centred, effects = regressions.model(theta)
    values, model = regressions.sample.values, centred.shifted(-regressions.sample.mean)
    odds = np.column_stack([model.log_odds(trait, values) for trait in range(5)])
    odds = odds + regressions.sample.terms @ effects
    at = regressions.derivatives(theta)
    assert at.loss == pytest.approx((np.logaddexp(0, odds) - values * odds).sum(), rel=1e-6)
    up, down = (regressions.derivatives(theta + step * direction) for step in (0.02, -0.02))
    by_slot = direction[regressions.index]
    assert (down.loss - up.loss) / 0.04 == pytest.approx((at.score * by_slot).sum(), rel=2e-3)
    curvature = (at.information @ by_slot[..., None])[..., 0]
    assert (down.score - up.score) / 0.04 == pytest.approx(curvature, rel=1e-3, abs=0.1)


def test_scores_match_a_full_regression_for_every_triple():
    regressions = regressions_of(Compute())
    sample = regressions.sample
    theta, at = regressions.minimise(regressions.independent(), regressions.precision(WIDE))
    model = regressions.model(theta)[0].shifted(-sample.mean)
    found = Scores(regressions, theta, at).triples(adjusted=True)
    for place, triple in enumerate(all_sets(5, 3)):
        widened = Regressions(sample, np.unique([*TRIPLES, triple], axis=0))
        steps, errors = [], []
        for trait in triple:
            x, chance = design(widened, trait), expit(model.log_odds(trait, sample.values))
            own = [tuple(t) for t in widened.triples if trait in t].index(tuple(triple)) + 5
            inverse = np.linalg.inv(x.T * (sample.weights * chance * (1 - chance)) @ x)
            steps.append(inverse[own] @ x.T @ (sample.weights * (sample.values[:, trait] - chance)))
            errors.append(inverse[own, own] ** 0.5)
        weights = np.power(errors, -2)
        error = np.average(errors, weights=weights)
        assert found.information[place] ** -0.5 == pytest.approx(error, rel=0.01)
        assert found.step[place] == pytest.approx(
            np.average(steps, weights=weights), abs=error / 20
        )


def test_triple_places_invert_all_sets():
    assert triple_places(all_sets(9, 3)[:, [2, 0, 1]], 9).tolist() == list(range(84))


def judge_cell(expected, observed, fitted=0.0):
    """The verdict on a 2 × 2 table whose one small cell is a Poisson count."""
    values = fitted, observed / expected - 1, expected, 1
    return judge(Evidence(*np.broadcast_arrays(*map(np.atleast_1d, values))))


@pytest.mark.parametrize("expected", [0.05, 0.5, 3, 20, 200])
def test_small_cells_keep_their_error_rates(expected):
    counts = np.arange(1000)
    verdict = judge_cell(float(expected), counts)
    for level in (0.05, 1e-3, 1e-6):
        assert poisson.pmf(counts, expected) @ (verdict.p_value <= level) <= level
    for true in (-1, 0, 0.5, 1):
        covering = (verdict.low <= true) & (true <= verdict.high)
        assert poisson.pmf(counts, expected * np.exp(true)) @ covering > 0.93


def test_an_empty_cell_is_significant_but_bounded_on_one_side():
    verdict = judge_cell(0.5, 0, fitted=np.log(0.5 / 50))
    assert verdict.low == -np.inf
    assert verdict.high == pytest.approx(np.log(3.7 / 50), abs=0.4)
    assert verdict.p_value < 1e-10


def test_intervals_are_wilsons():
    verdict = judge(Evidence(*np.array([[0.0], [0.8], [10.0], [0.0]])))  # 28 of 40
    true = binomtest(28, 40).proportion_ci(method="wilsoncc")
    assert expit([verdict.low[0], verdict.high[0]]) == pytest.approx(true)


def test_q_values_are_never_looser_than_benjamini_and_hochbergs():
    random = np.random.default_rng(0)
    mixed = np.r_[random.random(500) ** 8, random.random(500)]
    ratio = q_values(mixed) / false_discovery_control(mixed)
    assert ratio.min() >= 1
    assert np.median(ratio) < 1.05
    carried = np.r_[np.zeros(500), np.linspace(0.002, 1, 500)]
    assert (false_discovery_control(carried) < 0.05).sum() > 510
    assert (q_values(carried) < 0.05).sum() == 500
