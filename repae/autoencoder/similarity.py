"""A space in which similar rows lie close: principal components, at unit length."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.sites import Sites

# The lower triangle of BLOSUM62 (Henikoff and Henikoff 1992), in the order of ALPHABET.
_BLOSUM62 = """
 4
 0  9
-2 -3  6
-1 -4  2  5
-2 -2 -3 -3  6
 0 -3 -1 -2 -3  6
-2 -3 -1  0 -1 -2  8
-1 -1 -3 -3  0 -4 -3  4
-1 -3 -1  1 -3 -2 -1 -3  5
-1 -1 -4 -3  0 -4 -3  2 -2  4
-1 -1 -3 -2  0 -3 -2  1 -1  2  5
-2 -3  1  0 -3  0  1 -3  0 -3 -2  6
-1 -3 -1 -1 -4 -2 -2 -3 -1 -3 -2 -2  7
-1 -3  0  2 -3 -2  0 -3  1 -2  0  0 -1  5
-1 -3 -2  0 -3 -2  0 -3  2 -2 -1  0 -2  1  5
 1 -1  0  0 -2  0 -1 -2  0 -2 -1  1 -1  0 -1  4
 0 -1 -1 -1 -2 -2 -2 -1 -1 -1 -1  0 -1 -1 -1  1  5
 0 -1 -3 -2 -1 -3 -3  3 -2  1  1 -3 -2 -2 -3 -2  0  4
-3 -2 -4 -3  1 -2 -2 -3 -3 -2 -1 -4 -4 -2 -3 -3 -2 -3 11
-2 -2 -3 -2  3 -3  2 -1 -2 -1 -1 -2 -3 -1 -2 -2 -2 -1  2  7
"""
_SPARE_DIRECTIONS, _POWER_STEPS = 32, 6
_PAIRS_AT_ONCE = 2**23


def residue_vectors() -> Tensor:
    """(21, 21): rows whose dot products are BLOSUM62, as nearly as any can be.

    The gap gets a short axis of its own, since missing ends say little about descent.
    """
    scores = np.eye(21)
    scores[np.tril_indices(20)] = _BLOSUM62.split()
    values, vectors = np.linalg.eigh(scores, UPLO="L")
    return torch.tensor(vectors * np.sqrt(values.clip(min=0)) @ vectors.T, dtype=torch.float32)


def principal_axes(
    sites: Sites, values: Tensor, count: int, mixing: Tensor | None = None
) -> Tensor:
    """The layer (N + 1, count) that centres inputs and gives their first principal components.

    A symmetric `mixing` (21, 21) first replaces each residue by its row. Subspace iteration keeps
    the cost linear in rows and in N.
    """

    def mix(axes: Tensor) -> Tensor:
        if mixing is None:
            return axes
        return (mixing.to(axes.device) @ axes.reshape(len(mixing), -1)).reshape(axes.shape)

    def scatter(axes: Tensor) -> Tensor:
        mixed, total = mix(axes), torch.zeros_like(axes)
        for batch in sites.batches(values):
            centred = sites.inputs(batch) - sites.mean
            total.addmm_(centred.T, centred @ mixed)
        return mix(total)

    shape = sites.width, min(count + _SPARE_DIRECTIONS, sites.width)
    images = torch.from_numpy(np.random.default_rng(0).standard_normal(shape, np.float32))
    for _ in range(_POWER_STEPS):
        basis = torch.linalg.qr(images.to(sites.mean.device)).Q.contiguous()
        images = scatter(basis)
    axes = mix(basis @ torch.linalg.eigh(basis.T @ images).eigenvectors.flip(1)[:, :count])
    return torch.cat([axes, -sites.mean[None] @ axes])


def place(inputs: Tensor, axes: Tensor) -> Tensor:
    """Points (rows, D) on a sphere, with coordinates of mean square 1."""
    return functional.normalize(torch.addmm(axes[-1], inputs, axes[:-1])) * axes.shape[1] ** 0.5


def fit_space(sites: Sites, values: Tensor, dimensions: int) -> tuple[Tensor, Tensor]:
    """The axes of the space, and the points of `values` in it."""
    axes = principal_axes(sites, values, dimensions, residue_vectors() if sites.protein else None)
    return axes, sites.apply(lambda inputs: place(inputs, axes), values)


def nearest(queries: Tensor, points: Tensor, count: int) -> Tensor:
    """The indices (queries, count) of the nearest points. A point is its own nearest."""
    # Filled in place: small results kept between large products would fragment the heap.
    found = queries.new_empty(len(queries), min(count, len(points)), dtype=torch.int64)
    size = max(1, _PAIRS_AT_ONCE // len(points))
    for batch, out in zip(queries.split(size), found.split(size), strict=True):
        out.copy_((batch @ points.T).topk(out.shape[1]).indices)
    return found
