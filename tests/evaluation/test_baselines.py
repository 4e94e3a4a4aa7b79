import numpy as np
import pytest
import torch
from scipy.optimize import nnls

from repae.data.synthetic import simulate_composite
from repae.evaluation import baselines, nmf, units
from repae.evaluation.baselines import Baselines, largest_clades
from repae.evaluation.correlation import between_columns
from tests.autoencoder.test_mixture import clades

METHODS = ["pca", "nmf", "k-means", "clades", "topk"]


@pytest.fixture(autouse=True)
def short_topk(monkeypatch):
    monkeypatch.setattr(baselines, "_TOP_STEPS", 60)


@pytest.mark.parametrize("method", METHODS)
def test_each_finds_plain_clades_in_new_rows_within_its_units(method):
    values, clade = clades(500, 20)
    codes = Baselines(values[:400], "protein", 21, 0).fit(method)(values[400:])
    assert len(codes) == 100 and codes.shape[1] <= 21 and codes.min() >= 0
    assert between_columns(np.eye(6)[clade[400:]], codes).max(1).mean() > 0.75


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("rows", [1, 2, 8])
def test_each_copes_with_a_handful_of_rows_and_missing_cells(method, rows):
    values = np.random.default_rng(0).choice(np.uint8([0, 1, 255]), (rows, 6)).repeat(3, 0)
    codes = Baselines(values, "binary", 3, 0).fit(method)(values)
    assert len(codes) == len(values) and codes.shape[1] <= 3 and np.isfinite(codes).all()


def test_nmf_retrieves_planted_features():
    values, planted = simulate_composite(2000, 200, 20, 0.1, 0.1, seed=0)
    codes = Baselines(values[:1500], "binary", 22, 0).fit("nmf")(values[1500:])
    assert units.retrieved(codes, planted[1500:]) >= 0.9


def test_amounts_are_the_non_negative_least_squares():
    generator = np.random.default_rng(0)
    rows, parts = generator.random((5, 30)) ** 3, generator.random((6, 30)) ** 3
    found = nmf.amounts(torch.tensor(rows).float(), torch.tensor(parts).float())
    np.testing.assert_allclose(found, [nnls(parts.T, row)[0] for row in rows], atol=2e-3)


def test_largest_clades_by_hand():
    points = torch.tensor([[0.0], [1], [3], [100], [101.5]])
    assert largest_clades(points, 2).T.tolist() == [[1, 1, 1, 0, 0], [1, 1, 0, 0, 0]]
