"""Training a stack of mixture autoencoders, whose code is soft clusterings at many scales.

A row's point z gives, at each level, shares h = softmax(W z + b). Each unit k owns a profile p_k,
and a level reconstructs a target row y as the mixture of its profiles:

    loss = −T Σ_levels log Σ_k h_k p_k(y)^(1/T),    T = γ L.

The larger γ, the less a second unit adds, and the sparser the code. The target is not the row
itself but one a short random walk away, so units learn what relatives share.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder import similarity
from repae.autoencoder.adam import Adam
from repae.autoencoder.consensus import consensus
from repae.autoencoder.draws import NOISE_STEP, Draws
from repae.autoencoder.networks import Mixture, level_shares, level_softmax
from repae.autoencoder.one_hot import one_hot_rows
from repae.autoencoder.recipe import Levels, Recipe
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.stack import Run, Stack, TrainingRows
from repae.autoencoder.weights import working_type
from repae.data.redundancy import identical_rows

_START_ROWS = 4000
_PRIOR_ROWS = 5  # the weight of the family's frequencies in a unit's first profile
_CONSENSUS_ROWS = 12_000
_SCALE_POWER = 1.5
_LEAST_SPREAD = 0.01  # keeps the scale of a nearly silent unit finite


@dataclass(frozen=True)
class LinkedRows(TrainingRows):
    """Distinct rows, each with its point and its nearest neighbours."""

    axes: Tensor
    points: Tensor  # (M, D)
    neighbours: np.ndarray  # (M, k)


def link_rows(data: TrainingRows, form: Levels) -> LinkedRows:
    first, group = identical_rows(data.values.cpu().numpy())
    chosen = np.random.default_rng(0).permutation(len(first))[: form.most_rows]
    weights = None if data.weights is None else np.bincount(group, data.weights)[chosen]
    values, sites = data.values[first[chosen]], data.sites
    axes, points = similarity.fit_space(sites, values, form.dimensions)
    neighbours = similarity.nearest(points, points, form.neighbours).cpu().numpy()
    return LinkedRows(values, sites, weights, axes, points, neighbours)


def unit_scales(memberships: Tensor) -> Tensor:
    """From (rows, H), scales that let narrow units count in a distance between codes."""
    return (memberships.std(0, correction=0) + _LEAST_SPREAD) ** -_SCALE_POWER


class MixtureStack(Stack):
    """`master` holds the encoders (S, H, D + 1) and the profiles' logits (S, N, H)."""

    data: LinkedRows

    def __init__(self, data: LinkedRows, recipe: Recipe, runs: list[Run], count: int) -> None:
        assert isinstance(recipe.form, Levels)
        self.form = recipe.form
        self.sizes = self.form.sizes(recipe.code_units(data.sites.width), len(data.values))
        super().__init__(data, recipe, runs, count)
        self.dtype = working_type(recipe.precision, self.device)
        self.adams = [Adam([layer[lane] for layer in self.master]) for lane in self.lanes]

    def _start(self, draws: Draws) -> list[Tensor]:
        """Each unit starts as the mean of the rows nearest to a random one."""
        sites, points = self.data.sites, self.data.points[:_START_ROWS]
        founders = points[draws.founders(self.sizes, len(points))]
        members = level_softmax(100 * founders @ points.T, self.sizes)
        counts = members @ sites.inputs(self.data.values[:_START_ROWS]) + _PRIOR_ROWS * sites.mean
        profiles = counts / (members.sum(1, keepdim=True) + _PRIOR_ROWS)
        encoder = functional.pad(0.5 * functional.normalize(members @ points), (0, 1))
        return [encoder, (profiles + 1e-3).log().T.contiguous()]

    def _draw(self, draws: Draws, index: int) -> dict[str, np.ndarray]:
        rows = super()._draw(draws, index)["rows"]
        noise = draws.noise(index, (ROUND, self.recipe.batch, self.data.points.shape[1]))
        targets = draws.walk(index, rows, self.data.neighbours, self.form.walk)
        return {"rows": rows, "noise": noise, "targets": targets}

    def _step(self, step: int, rate: Tensor, gammas: Tensor, lane: int) -> None:
        data, adam, source = self.data, self.adams[lane], self.source[self.lanes[lane]]
        (encoder, profiles), (encoder_slope, profile_slope) = adam.master, adam.gradients
        noise, walked = (self.given[key][step][source] for key in ("noise", "targets"))
        points = data.points[self.rows[step, self.lanes[lane]]]
        points = points.add_(noise, alpha=self.form.noise * NOISE_STEP)
        points = functional.pad(points, (0, 1), value=1.0).to(self.dtype)
        targets = one_hot_rows(data.sites, data.values[walked], self.dtype)
        temperature = self.gammas[self.lanes[lane]] * data.values.shape[1]

        log_profiles = data.sites.log_probabilities(profiles.flatten(1)).view_as(profiles)
        evidence = targets.log_odds(log_profiles).mT
        scores = (encoder.to(self.dtype) @ points.mT).float()
        shares = level_softmax(scores, self.sizes)
        credit = level_softmax(scores.addcdiv_(evidence, temperature), self.sizes)  # having seen y

        torch.mul(shares.sub_(credit).to(self.dtype) @ points, temperature, out=encoder_slope)
        credit = credit.to(self.dtype).mT
        total_credit = credit.sum(1, keepdim=True, dtype=torch.float32)
        torch.mul(log_profiles.exp_(), total_credit, out=profile_slope).sub_(targets.count(credit))
        adam.step(rate)

    def _optimiser_state(self) -> list[Tensor]:
        return [tensor for adam in self.adams for tensor in adam.state()]

    def kept(self, run: int) -> Mixture:
        """All of the run's replicas; until they are finished, the code is the first one's."""
        encoders, profiles = (layer[run] for layer in self.members)
        finest = self.data.sites.log_probabilities(profiles.mT[:, : self.sizes[0]])
        own = torch.arange(sum(self.sizes), device=self.device)[:, None]
        layers = [
            self.data.axes,
            encoders.flatten(0, 1).clone(),
            finest,
            own,
            torch.ones_like(own).float(),
        ]
        return Mixture(layers, self.sizes)

    def finished(self, run: int) -> Mixture:
        """The replicas' consensus."""
        *trained, _, _ = self.kept(run).layers
        points = self.data.points[:_CONSENSUS_ROWS]
        shares = level_shares(trained[1], points, self.sizes * self.count)
        partners, weights = consensus(shares, self.count, self.dtype)
        code = Mixture([*trained, partners, weights], self.sizes).combine(shares)
        return Mixture([*trained, partners, weights * unit_scales(code)[:, None]], self.sizes)
