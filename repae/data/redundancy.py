"""Identical and near-identical rows: groups, clusters and weights.

The identity of two protein rows is the share of columns in which they agree, gaps included. That
of two binary rows is their Jaccard index, since sparse rows agree almost everywhere on 0.
"""

import numpy as np

from repae.data.constants import IDENTITY
from repae.data.rows import MISSING

EXACT_ROWS = 100_000  # up to this many distinct rows, every pair is compared
SAMPLED_ROWS = 20_000  # beyond it, how many rows of a large cluster stand for all of them
_ROUNDS, _WINDOW = 48, 256


def identical_rows(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row of each group of identical rows, and each row's group."""
    whole_rows = np.ascontiguousarray(values).view(f"V{values[0].nbytes}").ravel()
    _, first, group = np.unique(whole_rows, return_index=True, return_inverse=True)
    return first, group


def clusters(values: np.ndarray, identity: float = IDENTITY, seed: int = 0) -> np.ndarray:
    """Each row's single-linkage cluster, from 0: rows of at least `identity` share one."""
    first, group = identical_rows(values)
    return _link(values[first], identity, np.random.default_rng(seed))[group]


def sequence_weights(values: np.ndarray, identity: float = IDENTITY, seed: int = 0) -> np.ndarray:
    """float32 (rows,): 1 over the number of rows, itself included, with at least `identity`."""
    from repae.data import neighbours

    first, group = identical_rows(values)
    distinct, copies = values[first], np.bincount(group)
    planes = neighbours.pack(distinct, _is_binary(distinct))
    slack = neighbours.slack(distinct.shape[1], identity)
    if len(distinct) <= EXACT_ROWS:
        others = neighbours.count(planes, planes, copies, slack) - copies
        return (1 / (copies + others)).astype(np.float32)[group]

    # Neighbours share a cluster, so only large clusters need sampling.
    rng = np.random.default_rng(seed)
    cluster = _link(distinct, identity, rng)
    order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    others = np.zeros(len(distinct))
    for end, size in zip(np.cumsum(sizes)[sizes > 1], sizes[sizes > 1], strict=True):
        members = order[end - size : end]
        sample = members if size <= SAMPLED_ROWS else rng.choice(members, SAMPLED_ROWS, False)
        others[members] = neighbours.count(
            planes.take(members, 2), planes.take(sample, 2), copies[sample], slack
        )
        others[sample] -= copies[sample]
        # Each member has some neighbour, even if the sample missed it.
        others[members] = np.maximum(others[members] * size / len(sample), 1)
    return (1 / (copies + others)).astype(np.float32)[group]


def _is_binary(values: np.ndarray) -> bool:
    return bool(((values <= 1) | (values == MISSING)).all())


def _link(distinct: np.ndarray, identity: float, rng: np.random.Generator) -> np.ndarray:
    from repae.data import neighbours

    count, width = distinct.shape
    binary = _is_binary(distinct)
    planes, slack = neighbours.pack(distinct, binary), neighbours.slack(width, identity)
    parent = np.arange(count)
    if count <= EXACT_ROWS:
        neighbours.link(planes, np.arange(count), count, slack, parent)
    else:
        # Sorting by a few random columns brings similar rows close, in some round.
        for _ in range(_ROUNDS):
            order = np.argsort(neighbours.sort_keys(distinct, rng.permutation(width), binary))
            neighbours.link(planes.take(order, 2), order, _WINDOW, slack, parent)
    while (parent != (grandparent := parent[parent])).any():
        parent = grandparent
    return np.unique(parent, return_inverse=True)[1]
