"""Every stored model opens, and gives the codes that it gave when it was made."""

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file

import repae
from tests.stored.make import FOLDER

RECIPES = ["tuned", "paper"]


def codes(path):
    return pd.read_csv(path, sep="\t", index_col="id", dtype={"id": str})


@pytest.mark.parametrize("model", ["s-ae", "r-ae"])
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("kind", ["protein", "binary"])
def test_autoencoder(kind, recipe, model):
    path = FOLDER / f"{kind}.{recipe}.{model}.safetensors"
    opened, expected = repae.Autoencoder.load(path), codes(path.with_suffix(".tsv"))
    assert (opened.recipe, opened.model) == (recipe, model)
    assert expected.std().max() > 0.01  # constant codes would prove little
    found = opened.embed(FOLDER / f"{kind}.input")
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-3, atol=1e-4)


def test_the_expected_codes_follow_from_the_stored_weights():
    """The paper's encoder by hand: two ReLU layers on one-hot residues, symbol by symbol."""
    arrays = load_file(FOLDER / "protein.paper.r-ae.safetensors")
    row = (FOLDER / "protein.input").read_text().split()[1]
    code = np.array([letter == symbol for symbol in "ACDEFGHIKLMNPQRSTVWY-" for letter in row])
    for layer in (arrays["0.0"], arrays["0.1"]):
        code = np.maximum(np.append(code, 1) @ layer, 0)
    assert code == pytest.approx(codes(FOLDER / "protein.paper.r-ae.tsv").loc["s0"], abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_rbm(recipe):
    opened = repae.RBM.load(FOLDER / f"cohort.{recipe}")
    expected = np.loadtxt(FOLDER / f"cohort.{recipe}.tsv")
    assert opened.recipe == recipe
    np.testing.assert_allclose(opened.transform(FOLDER / "cohort.input"), expected, atol=1e-5)
    pairs = pd.read_csv(FOLDER / f"cohort.{recipe}" / "pairs.tsv", sep="\t")
    assert len(pairs) == 15
    for pair in pairs.itertuples():
        assert opened.couplings_.loc[pair.b, pair.a] == pytest.approx(pair.coupling)
