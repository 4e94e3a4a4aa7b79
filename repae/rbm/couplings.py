"""Couplings of any order, in closed form, from a machine's weights.

With f(A) = Σ_i softplus(c_i + Σ_{j∈A} W_ji), a set S of traits has the coupling
K_S = Σ_{A⊆S} (−1)^{|S|−|A|} f(A). For a pair that is a conditional log odds ratio.
"""

import math
from collections.abc import Iterator
from itertools import chain, combinations

import numpy as np

from repae.rbm.compute import blocks
from repae.rbm.machines import Machines, softplus

_CELLS = 2**17  # of the arrays worked on at once, which then stay in cache


def all_sets(traits: int, order: int) -> np.ndarray:
    """Every set of `order` traits, in lexical order: (sets, order)."""
    members = chain.from_iterable(combinations(range(traits), order))
    return np.fromiter(members, np.int32, math.comb(traits, order) * order).reshape(-1, order)


def pair_matrix(values: np.ndarray, traits: int) -> np.ndarray:
    """One value for each of `all_sets(traits, 2)`, as a symmetric matrix with a zero diagonal."""
    matrix = np.zeros((traits, traits), values.dtype)
    matrix[np.triu_indices(traits, 1)] = values
    return matrix + matrix.T


def _signed_subsets(order: int) -> Iterator[tuple[int, list[int]]]:
    for size in range(order + 1):
        for places in combinations(range(order), size):
            yield (-1) ** (order - size), list(places)


def couplings(machines: Machines, sets: np.ndarray) -> np.ndarray:
    """K of each set with every other trait at 0, as in the talk: (machines, sets)."""
    count, traits, hidden = machines.weights.shape
    weights = machines.weights.astype(np.float64)
    total = np.zeros((count, len(sets)))
    for sign, places in _signed_subsets(sets.shape[1]):
        # Sets share most of their subsets, so f is found once for each.
        keys = sets[:, places] @ traits ** np.arange(len(places), dtype=np.int64)
        _, first, position = np.unique(keys, return_index=True, return_inverse=True)
        subsets = sets[first][:, places]
        f = np.empty((count, len(subsets)))
        for part in blocks(len(subsets), _CELLS // max(count * hidden, 1)):
            inputs = sum((weights[:, member] for member in subsets[part].T), machines.hidden_bias)
            f[:, part] = softplus(inputs).sum(axis=-1)
        total += sign * f[:, position]
    return total


def averaged_couplings(machines: Machines, sets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """K of each set with the other traits as in each row, averaged over rows: (machines, sets)."""
    weights = machines.weights
    rows = rows.astype(weights.dtype)
    inputs = rows @ weights + machines.hidden_bias  # (machines, rows, hidden)
    total = np.zeros((len(machines), len(sets)))
    for place, members in enumerate(sets):
        own = weights[:, members]
        others = inputs - rows[:, members] @ own
        for sign, places in _signed_subsets(len(members)):
            f = softplus(others + own[:, places].sum(axis=1, keepdims=True))
            total[:, place] += sign * f.sum(axis=(1, 2), dtype=np.float64)
    return total / len(rows)
