import numpy as np
import pytest

from repae.data.synthetic import simulate_composite


def test_coefficients_are_those_of_redrawing_short_rows():
    _, coefficients = simulate_composite(20_000, 5, 40, 0.05, 0.1, seed=0)
    drawn = np.random.default_rng(1).random((100_000, 40)) < 0.05
    expected = np.bincount(drawn.sum(1), minlength=9)[3:9] / (drawn.sum(1) >= 3).sum()
    counts = np.bincount(coefficients.sum(1, dtype=int))
    assert counts[:3].sum() == 0 and coefficients.max() == 1
    assert counts[3:9] / 20_000 == pytest.approx(expected, abs=0.015)
    assert coefficients.mean(0) == pytest.approx(coefficients.mean(), abs=0.01)


def test_a_row_is_the_union_of_its_features():
    values, coefficients = simulate_composite(3000, 200, 20, 0.1, 0.1, seed=0)
    dictionary = np.stack([values[present == 1].min(0) for present in coefficients.T])
    assert dictionary.mean() == pytest.approx(0.1, abs=0.015)
    assert (np.minimum(1, coefficients @ dictionary) == values).all()
