"""Simpler representations that an autoencoder has to beat. None sees a label.

The two clusterings get the `tuned` recipe's space, levels and unit scales, so that what is left of
its lead comes from the autoencoder and its replicas.
"""

import warnings
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from torch import Tensor
from torch.nn import functional

from repae.autoencoder import similarity
from repae.autoencoder.mixture import unit_scales
from repae.autoencoder.networks import affine, level_shares
from repae.autoencoder.recipe import LEVELS, Layers, recipe_for
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run
from repae.autoencoder.trainer import train
from repae.data.constants import BASELINE_ROWS, Kind
from repae.data.redundancy import identical_rows
from repae.evaluation import nmf
from repae.evaluation.q import Encoder

OfInputs = Callable[[Tensor], Tensor]

# Settings were chosen on validation rows; docs/method.md says how.
_SOFTNESS = 0.15  # of k-means, against the mean squared distance to the nearest centre
_SMOOTHING_HOPS = 3
_TOP = {"protein": 4, "binary": 8}
_TOP_STEPS = 1000
_MOST_PROTEIN_COMPONENTS = 200


class Baselines:
    """Each method fits a representation of at most `units` units to the training rows."""

    def __init__(self, values: np.ndarray, kind: Kind, units: int, seed: int) -> None:
        self.values, self.kind, self.units, self.seed = values, kind, units, seed
        distinct = np.random.default_rng(seed).permutation(identical_rows(values)[0])
        self.sample = torch.tensor(values[distinct[:BASELINE_ROWS]])
        self.sites = Sites(kind, torch.from_numpy(frequencies(self.sample.numpy(), kind)))

    def fit(self, name: str) -> Encoder:
        encode = getattr(self, f"_{name.replace('-', '_')}")()
        return lambda values: self.sites.apply(encode, values).numpy()

    def _raw(self) -> OfInputs:
        return lambda inputs: inputs

    def _pca(self) -> OfInputs:
        """The positive and the negative side of each component are a unit each."""
        axes = similarity.principal_axes(self.sites, self.sample, -(-self.units // 2))
        sides = torch.cat([axes, -axes], 1)[:, : self.units]
        return lambda inputs: affine(inputs, sides).relu_()

    def _nmf(self) -> OfInputs:
        count = min(self.units, _MOST_PROTEIN_COMPONENTS) if self.kind == "protein" else self.units
        rows = self.sample[: max(count, nmf.MOST_CELLS // self.sites.width)]
        parts = nmf.factorise(self.sites.inputs(rows), count, self.seed)
        return lambda inputs: nmf.amounts(inputs, parts)

    def _topk(self) -> OfInputs:
        form = Layers(top=_TOP[self.kind], from_data=True)
        recipe = recipe_for("tuned", "binary", form=form, units=self.units, steps=_TOP_STEPS)
        runs, cpu = [Run(0.0, self.seed)], torch.device("cpu")
        trained = train(self.values, self.values[:1], self.kind, recipe, runs, 1, cpu, task="TopK")
        return trained.models[0].network.encode

    @cached_property
    def _space(self) -> tuple[Tensor, Tensor]:
        return similarity.fit_space(self.sites, self.sample, LEVELS.dimensions)

    def _k_means(self) -> OfInputs:
        """Soft assignments to the centres of several k-means, from fine to broad."""
        axes, points = self._space
        sizes = [min(size, len(points)) for size in LEVELS.sizes(self.units, len(points))]
        encoders = []
        for level, size in enumerate(sizes):
            seed = (self.seed + level) % 2**32
            fitted = KMeans(size, init="random", n_init=1, max_iter=20, random_state=seed)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted.fit(points.numpy())
            centres = torch.from_numpy(fitted.cluster_centers_)
            temperature = _SOFTNESS * max(fitted.inertia_ / len(points), 1e-3)
            closeness = torch.cat([2 * centres, -centres.square().sum(1, keepdim=True)], 1)
            encoders.append(closeness / temperature)
        encoder = torch.cat(encoders)
        scales = unit_scales(level_shares(encoder, points, sizes).T)
        return lambda inputs: (
            level_shares(encoder, similarity.place(inputs, axes), sizes).T * scales
        )

    def _clades(self) -> OfInputs:
        """Membership of the largest clades of a Ward tree, averaged over near neighbours."""
        axes, points = self._space
        members = largest_clades(points, self.units)
        neighbours = similarity.nearest(points, points, LEVELS.neighbours)
        for _ in range(_SMOOTHING_HOPS - 1):
            members = functional.embedding_bag(neighbours, members)
        members *= unit_scales(functional.embedding_bag(neighbours, members))

        def encode(inputs: Tensor) -> Tensor:
            near = similarity.nearest(similarity.place(inputs, axes), points, LEVELS.neighbours)
            return functional.embedding_bag(near, members)

        return encode


def largest_clades(points: Tensor, count: int) -> Tensor:
    """(points, clades): 1 where a point is in one of the largest clades below the root."""
    leaves = len(points)
    if leaves < 3:
        return torch.eye(leaves)[:, :count]
    tree = linkage(torch.pdist(points).numpy(), "ward")
    largest = np.argsort(-tree[:-1, 3], kind="stable")[:count]
    inside = np.zeros((2 * leaves - 1, len(largest)), bool)
    inside[leaves + largest, np.arange(len(largest))] = True
    for merge in reversed(range(leaves - 1)):
        inside[tree[merge, :2].astype(int)] |= inside[leaves + merge]
    return torch.from_numpy(inside[:leaves]).float()
