from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from Bio.Align import substitution_matrices
from scipy import sparse
from sklearn.decomposition import PCA

from repae.autoencoder import similarity
from repae.autoencoder.consensus import consensus, cover
from repae.autoencoder.draws import NOISE_STEP, Draws
from repae.autoencoder.measures import measure
from repae.autoencoder.mixture import MixtureStack, link_rows
from repae.autoencoder.model import load_models, save_models
from repae.autoencoder.recipe import LEVELS, recipe_for
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run, TrainingRows
from repae.autoencoder.trainer import train
from repae.data.rows import ALPHABET
from repae.evaluation.correlation import between_columns
from tests.autoencoder.reference import one_hot

RECIPE = recipe_for("tuned", "protein", steps=40, batch=32, units=14, precision="float32")


def clades(rows=240, columns=12):
    """Two clades of three sub-clades each, and each row's sub-clade."""
    generator = np.random.default_rng(0)

    def mutated(parents, change):
        drawn = generator.integers(0, 21, parents.shape, dtype=np.uint8)
        return np.where(generator.random(parents.shape) < change, drawn, parents)

    founders = mutated(generator.integers(0, 20, (2, columns), dtype=np.uint8).repeat(3, 0), 0.4)
    clade = generator.integers(0, 6, rows)
    return mutated(founders[clade], 0.15), clade


def sites_of(values, device="cpu"):
    return Sites("protein", torch.from_numpy(frequencies(values, "protein")).to(device))


def plain_loss(encoder, profiles, points, targets, sizes, temperature):
    log_likelihood = targets @ profiles.unflatten(0, (21, -1)).log_softmax(0).flatten(0, 1)
    scores, loss = points @ encoder[:, :-1].T + encoder[:, -1], 0
    for start, stop in pairwise(np.cumsum([0, *sizes])):
        shares = scores[:, start:stop].log_softmax(1)
        loss -= (shares + log_likelihood[:, start:stop] / temperature).logsumexp(1).sum()
    return temperature * loss


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.01), ("bfloat16", 0.1)])
def test_steps_match_plain_autograd(precision, tolerance, device, monkeypatch):
    if precision == "bfloat16":  # all networks in one product, as on a GPU
        monkeypatch.setattr("repae.autoencoder.stack.split_lanes", lambda n, *_: [slice(0, n)])
    values, runs = clades()[0], [Run(0.1, 3), Run(0.4, 4)]
    rows = TrainingRows(torch.tensor(values, device=device), sites_of(values, device), None)
    data = link_rows(rows, LEVELS)
    stack = MixtureStack(data, replace(RECIPE, precision=precision), runs, 2)
    starts = [layer.cpu().double() for layer in stack.master]
    stack.train_round(0)
    stack.train_round(1)
    points, inputs = data.points.cpu().double(), one_hot(data.values.cpu(), "protein")
    for member in range(4):
        run = runs[member // 2]
        draws = Draws(run.seed, member % 2)
        weights = [start[member].clone().requires_grad_() for start in starts]
        optimiser = torch.optim.Adam(weights, betas=(0.9, 0.99))
        for step in range(40):
            index, within = divmod(step, 20)
            drawn = draws.rows(index, 32, len(points), None)
            noise = draws.noise(index, (20, 32, points.shape[1]))[within] * NOISE_STEP
            noisy = points[drawn[within]] + LEVELS.noise * torch.tensor(noise)
            targets = inputs[draws.walk(index, drawn, data.neighbours, 2)[within]]
            share = np.interp((step + 0.5) / 40, [0, 0.05, 0.7, 1], [0, 1, 1, 0])
            optimiser.param_groups[0]["lr"] = RECIPE.learning_rate * share
            optimiser.zero_grad()
            plain_loss(*weights, noisy, targets, stack.sizes, run.gamma * 12).backward()
            optimiser.step()
        for trained, expected, start in zip(stack.master, weights, starts, strict=True):
            moved = (expected - start[member]).norm()
            assert (trained[member].cpu() - expected).norm() < tolerance * moved


def test_units_find_clades_at_both_scales_and_survive_storage(device, tmp_path):
    values, clade = clades(600, 20)
    recipe = replace(RECIPE, steps=100, units=40, precision="auto")
    (model,) = train(
        values[:500], values[500:], "protein", recipe, [Run(0.04, 0)], 3, device
    ).models
    codes = model.encode(values[500:])
    groups = np.c_[np.eye(6)[clade[500:]], np.eye(2)[clade[500:] // 3]]
    assert codes.shape == (100, 40) and codes.min() == 0
    assert between_columns(groups, codes).max(1).min() > 0.9
    fit = measure(model.network, model.sites, [torch.tensor(values[500:])], recipe.error)
    assert fit.error == pytest.approx(20 * 0.15 * 20 / 21, abs=0.5)  # the rows' own mutations
    save_models(tmp_path / "model.safetensors", [model])
    assert (load_models(tmp_path / "model.safetensors")[0].encode(values[500:]) == codes).all()


@pytest.mark.parametrize("units", [1, 2, 5, 60, 554])
@pytest.mark.parametrize("rows", [3, 500, 10**6])
def test_levels_use_every_unit_from_fine_to_broad(units, rows):
    sizes = LEVELS.sizes(units, rows)
    assert sum(sizes) == units and sizes[:-1] == sorted(sizes[:-1], reverse=True)
    assert min(sizes) >= min(units, 2) and max(sizes) <= max(3, rows // 20)


def test_noise_has_a_spread_of_one():
    noise = Draws(0, 0).noise(0, (100_000,)) * NOISE_STEP
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.01)


def test_a_walk_follows_the_neighbours():
    ring = np.c_[np.arange(10) + 1, np.arange(10) + 3] % 10
    assert set(Draws(0, 0).walk(0, np.zeros(200, int), ring, 2)) == {2, 4, 6}


def test_residue_vectors_give_blosum62():
    table, vectors = substitution_matrices.load("BLOSUM62"), similarity.residue_vectors()
    expected = np.array([[table[a][b] for b in ALPHABET[:20]] for a in ALPHABET[:20]])
    values, axes = np.linalg.eigh(expected)
    nearest_possible = axes * values.clip(min=0) @ axes.T
    np.testing.assert_allclose((vectors @ vectors.T)[:20, :20], nearest_possible, atol=1e-4)


def test_principal_axes_match_scikit_learn():
    values = clades()[0]
    sites, mixing = sites_of(values), similarity.residue_vectors()
    inputs = sites.inputs(torch.tensor(values))
    axes = similarity.principal_axes(sites, torch.tensor(values), 4, mixing)
    expected = PCA(4).fit_transform(mixing[values.astype(int)].flatten(1))
    found = (inputs @ axes[:-1] + axes[-1]).numpy()
    assert np.abs(between_columns(found, expected).diagonal()).min() > 0.999
    np.testing.assert_allclose(found.std(0), expected.std(0), rtol=0.01)


def test_lazy_cover_picks_what_plain_greedy_picks():
    generator = np.random.default_rng(0)
    likeness, worth = generator.random((40, 40)) ** 6, generator.random(40)
    covered, expected = np.zeros(40), []
    for _ in range(12):
        expected.append(int((np.maximum(likeness, covered) @ worth).argmax()))
        covered = np.maximum(covered, likeness[expected[-1]])
    assert cover(sparse.csr_array(likeness), worth, 12) == expected


def test_consensus_keeps_each_group_once_and_averages_its_finders():
    sizes = [100, 60, 40, 200]
    a, b, c, _ = torch.eye(4).repeat_interleave(torch.tensor(sizes), 1)
    dead = torch.zeros(400)
    partners, weights = consensus(torch.stack([a, b, dead, c, a, dead]), 2, torch.float32)
    expected = [[0.5, 0, 0, 0, 0.5, 0], [0, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0]]
    np.testing.assert_allclose(torch.zeros(3, 6).scatter(1, partners, weights), expected, atol=1e-5)
