from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp, softmax

from repae.data.cohort import CohortRows, prevalence
from repae.data.interactions import Interactions
from repae.data.planted import plant, sample_cohort, trait_names
from repae.data.rows import MISSING
from repae.evaluation.coupling_recovery import calibration, true_couplings
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets, averaged_couplings
from repae.rbm.fitting import fit_rbm, member_places
from repae.rbm.growth import grow_machine
from repae.rbm.recipes import Tuned
from tests.rbm import exact


def fit(values, covariates=None, compute=None, **settings):
    cohort = CohortRows.of(values.astype(np.uint8), trait_names(values.shape[1]), covariates)
    return fit_rbm(cohort, Tuned(generated=1, **settings), compute=compute)


def in_order(table):
    return table.sort_values([member for member in "abc" if member in table], ignore_index=True)


def planted(seed, missing=0.0, traits=14, rows=8000):
    random = np.random.default_rng(seed)
    truth = plant(traits, traits, 3, random)
    return truth, sample_cohort(truth, rows, missing, random)


def tally(truth, values, tables):
    names, mean = trait_names(values.shape[1]), prevalence(values)
    return [calibration(table, true_couplings(truth, table, names, mean)) for table in tables]


@pytest.mark.parametrize("missing", [0, 0.1])
def test_intervals_cover_and_discoveries_are_true(missing):
    counts = []
    for seed in range(12):
        truth, values = planted(seed, missing)
        tables = fit(values).tables.values()
        counts += tally(truth, values, tables)
        for table in tables:
            given = table.dropna(subset="low")
            assert (given.low <= given.coupling).all() and (given.coupling <= given.high).all()
            assert (given.high - given.low > 0.05).all()
    total = pd.DataFrame(counts).sum()
    assert 0.9 < total.planted_covered / total.planted_intervals < 1
    assert total.false_discoveries / total.discoveries < 0.05
    assert total.planted_discovered / total.planted > 0.6


def test_shuffled_columns_yield_nothing():
    _, values = planted(0, traits=20, rows=3000)
    draws = [np.random.default_rng(seed).permuted(values, axis=0) for seed in range(20)]
    found = [any((t.q_value < 0.05).any() for t in fit(draw).tables.values()) for draw in draws]
    assert sum(found) <= 3


def test_intervals_allow_for_many_triples_too_weak_to_find():
    random, triples = np.random.default_rng(1), all_sets(20, 3)
    pairs = np.triu(np.abs(random.normal(size=(20, 20))) * (random.random((20, 20)) < 0.4), 1)
    mean, weak = np.geomspace(0.4, 0.04, 20), random.normal(0, 0.12, len(triples))
    truth = Interactions(np.log(mean / (1 - mean)) - 0.3, pairs + pairs.T, triples, weak)
    truth = truth.shifted(-mean)
    values = truth.sample(24_000, 5, random)
    (counts,) = tally(truth, values, [fit(values).tables[2]])
    assert counts["planted_covered"] / counts["planted_intervals"] > 0.9


def test_the_strongest_pairs_are_covered_when_a_hidden_frailty_drives_all_traits():
    """Every set then interacts, and the weak triples gather round the strong pairs."""
    frailty, sets, covered = np.linspace(-6, 6, 41), all_sets(24, 2), []
    for seed in range(6):
        random = np.random.default_rng(seed)
        loadings, base = random.uniform(0.3, 1.6, 24), np.log(np.geomspace(0.4, 0.01, 24))
        odds, chances = base + np.outer(frailty, loadings), softmax(-(frailty**2) / 2)
        values = random.random((20_000, 24)) < expit(random.choice(odds, 20_000, p=chances))

        def log_chance(rows, odds=odds, chances=chances):
            return logsumexp(rows @ odds.T - np.logaddexp(0, odds).sum(1), b=chances, axis=1)

        strongest = np.argsort(-loadings[sets].prod(axis=1))[:25]
        true = [exact.coupling(log_chance, pair, values[:300] * 1) for pair in sets[strongest]]
        pairs = in_order(fit(values).tables[2]).iloc[strongest]
        covered += list(~((pairs.low > true) | (pairs.high < true)))
    assert np.mean(covered) > 0.9


def test_the_stored_machine_has_the_reported_couplings(compute):
    truth, values = planted(1, traits=9)
    result = fit(values, compute=compute)
    assert (result.tables[3].coupling != 0).any()
    for table, counts in zip(
        result.tables.values(), tally(truth, values, result.tables.values()), strict=True
    ):
        found = averaged_couplings(
            result.machines, member_places(table.head(12), trait_names(9)), values
        )
        assert found[0] == pytest.approx(table.coupling[:12], abs=1e-6)
        assert counts["planted_discovered"] > 0


@pytest.mark.parametrize("trait", [0, 9])
def test_flipping_a_trait_flips_only_its_couplings(trait):
    _, values = planted(2)
    flipped = values.copy()
    flipped[:, trait] ^= 1
    for before, after in zip(
        fit(values).tables.values(), fit(flipped).tables.values(), strict=True
    ):
        before, after = in_order(before), in_order(after)
        holds = (member_places(before, trait_names(14)) == trait).any(axis=1)
        np.testing.assert_allclose(after.coupling, before.coupling * (1 - 2 * holds), atol=1e-3)
        np.testing.assert_allclose(after.low, np.where(holds, -before.high, before.low), atol=1e-3)


def test_two_traits_give_the_textbook_odds_ratio():
    cells = np.array([900, 300, 200, 600])
    (pair,) = fit(np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], cells, axis=0)).tables[2].itertuples()
    reach = 1.96 * np.sqrt((1 / cells).sum())
    true = np.log(9) + np.array([-reach, 0, reach])
    assert [pair.low, pair.coupling, pair.high] == pytest.approx(true, abs=0.01)


def test_covariates_remove_curved_and_categorical_confounding():
    random = np.random.default_rng(0)
    age, centre = random.uniform(20, 80, 10_000), random.integers(3, size=10_000)
    odds = np.column_stack([((age - 50) / 18) ** 2 - 1] * 2 + [1.5 * (centre == 1)] * 2)
    values = random.random(odds.shape) < expit(odds)
    assert (fit(values).tables[2].q_value < 1e-6).sum() == 2
    age[:2000] = np.nan  # as a level of their own, these rows would stay confounded
    covariates = pd.DataFrame({"age": age, "centre": pd.Categorical(centre)})
    assert fit(values, covariates).tables[2].q_value.min() > 0.05


def test_a_covariate_that_is_mostly_zero_is_still_a_curve():
    random = np.random.default_rng(0)
    dose = (random.lognormal(2, 1, 100_000) * (random.random(100_000) < 0.15)).round()
    values = random.random((100_000, 4)) < expit(2 * np.log1p(dose) - 4)[:, None]
    for table in fit(values, pd.DataFrame({"dose": dose})).tables.values():
        assert table.q_value.min() > 0.05


def test_a_missing_mediator_leaks_no_direct_coupling():
    random = np.random.default_rng(0)
    middle = random.random((20_000, 1)) < 0.5
    values = np.hstack([middle, middle ^ (random.random((20_000, 2)) < 0.15)]).astype(np.uint8)
    values[random.random(20_000) < 0.2 + 0.4 * values[:, 1], 0] = MISSING
    pairs = in_order(fit(values).tables[2])
    assert pairs.coupling[:2].tolist() == pytest.approx([2 * np.log(0.85 / 0.15)] * 2, abs=0.2)
    assert pairs.q_value[2] > 0.05


def test_too_little_data_gives_no_confident_number():
    values = np.random.default_rng(0).integers(2, size=(4000, 8), dtype=np.uint8)
    values[:2000, 0] = values[2000:, 1] = MISSING  # never asked together
    values[values[:, 2] == 0, 3] = MISSING  # asked only after a yes
    values[:, 4:6] = 0
    values[:12, 4] = values[12:24, 5] = 1  # too rare to meet
    values[:, 7] &= 1 - values[:, 6]  # exclusive
    pairs = fit(values).tables[2].set_index(["a", "b"]).sort_index()
    for a, b in ((1, 2), (3, 4), (5, 6)):
        pair = pairs.loc[f"trait_{a}", f"trait_{b}"]
        assert not pair.high - pair.low < 10
        assert pair.q_value > 0.5
    exclusive = pairs.loc["trait_7", "trait_8"]
    assert exclusive.low == -np.inf and exclusive.high < -4 and exclusive.q_value < 1e-20


def test_triples_beyond_the_machines_room_are_still_reported():
    _, values = planted(1, traits=9)
    capped, free = fit(values, triples_per_trait=0), fit(values)
    assert (capped.machines.weights != 0).sum(axis=1).max() == 2
    assert capped.tables[3].coupling[0] == pytest.approx(free.tables[3].coupling[0], rel=0.25)


def test_resuming_and_threads_change_nothing(interrupted):
    _, values = planted(1, 0.05, traits=9)
    grow = partial(grow_machine, values, np.empty((len(values), 0), np.float32), Tuned(), 0)
    whole, (resumed, kills) = grow(Compute()), interrupted(partial(grow, Compute(2)))
    assert kills >= 2
    np.testing.assert_equal(vars(resumed.model), vars(whole.model))
    np.testing.assert_equal(vars(resumed.verdicts[2]), vars(whole.verdicts[2]))
    np.testing.assert_equal(resumed.without_triples, whole.without_triples)
