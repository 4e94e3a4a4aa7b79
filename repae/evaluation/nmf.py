"""Non-negative matrix factorisation X ≈ A P, in matrix products alone.

Coordinate descent, the usual solver, takes minutes for hundreds of components.
"""

import torch
from torch import Tensor

MOST_CELLS = 2**23  # of X, when factorising
_SWEEPS, _STEPS_PER_SWEEP, _FINAL_STEPS = 25, 8, 50


def _descend(start: Tensor, gram: Tensor, pull: Tensor, steps: int) -> Tensor:
    """Lower ½ a G aᵀ − a·pull over a ≥ 0, for each row, by accelerated projected gradient."""
    rates = 1 / gram.sum(0).clamp(min=1e-12)  # row sums bound a non-negative G, so steps are safe
    keep, push = torch.eye(len(gram)) - gram * rates, pull * rates
    current = ahead = start
    for step in range(steps):
        last, current = current, torch.addmm(push, ahead, keep).relu_()
        ahead = last.lerp(current, 1 + step / (step + 3))
    return current


def factorise(rows: Tensor, count: int, seed: int) -> Tensor:
    """The parts P (count, N), each of length 1."""
    generator = torch.Generator().manual_seed(seed)
    parts = rows[torch.randint(len(rows), (count,), generator=generator)]
    parts = parts + 0.01 * torch.rand(parts.shape, generator=generator)
    weights = torch.zeros(len(rows), count)
    for _ in range(_SWEEPS):
        weights = _descend(weights, parts @ parts.T, rows @ parts.T, _STEPS_PER_SWEEP)
        parts = _descend(parts.T, weights.T @ weights, rows.T @ weights, _STEPS_PER_SWEEP).T
        lengths = parts.norm(dim=1).clamp(min=1e-12)
        parts, weights = parts / lengths[:, None], weights * lengths
    return parts


def amounts(rows: Tensor, parts: Tensor) -> Tensor:
    """A (rows, count): how much of each part is in each row."""
    return _descend(
        torch.zeros(len(rows), len(parts)), parts @ parts.T, rows @ parts.T, _FINAL_STEPS
    )
