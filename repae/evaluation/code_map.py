"""A flat map of rows in code space, and the groups that colour it."""

import numpy as np
import pandas as pd

from repae.data.labels import UNKNOWN, YES, Labels

MOST_POINTS = 3000  # finding neighbours is quadratic in this
MOST_GROUPS = 9
OTHER, UNLABELLED = "Other", "Unlabelled"

_NEIGHBOURS, _STRANGERS, _STEPS = 15, 15, 150
_REPULSION = 8.0
_REST = 0.45  # neighbours settle this far apart, so that no dot hides another
_FIRST_GROUPS = 4  # of a tree, which leaves colours for the branches of the largest


def layout(codes: np.ndarray, seed: int) -> np.ndarray:
    """Points (rows, 2) that keep neighbours together, by the forces of LargeVis and UMAP.

    They start on the two principal axes. Each unit counts against its own largest value.
    """
    random, count = np.random.default_rng(seed), len(codes)
    if count == 1:
        return np.zeros((1, 2))
    scaled = np.sqrt(codes / codes.max(0).clip(min=1e-12))
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True).clip(min=1e-12)
    likeness = scaled @ scaled.T
    np.fill_diagonal(likeness, -1)
    nearest = min(_NEIGHBOURS, count - 1)
    neighbours = np.argpartition(-likeness, nearest - 1, axis=1)[:, :nearest].copy()

    centred, axes = scaled - scaled.mean(0), random.normal(size=(count, 2)).astype(np.float32)
    for _ in range(10):
        axes = np.linalg.qr(centred @ (centred.T @ axes))[0]
    # A point is a complex number.
    points = 4 * np.sqrt(count) * (axes @ [1, 1j]) + 0.1 * random.normal(size=(count, 2)) @ [1, 1j]
    for rate in np.linspace(1.5, 0, _STEPS, endpoint=False):
        near = points[neighbours] - points[:, None]
        far = points[random.integers(count, size=(count, _STRANGERS))] - points[:, None]
        length, distance = np.abs(near), np.abs(far) ** 2
        pull = near * (1 - _REST / (length + 0.01)) / (1 + length**2)
        push = far / ((0.1 + distance) * (1 + distance))
        points += rate * (pull.sum(1) / nearest - _REPULSION * push.mean(1))
    return np.stack([points.real, points.imag], 1)


def colour_groups(labels: Labels, source: str, rows: np.ndarray) -> np.ndarray:
    """Each row's group among the labels of one source: the largest, then their main branches."""
    own = [at for at, label in enumerate(labels.labels) if label.source == source]
    states = labels.states[:, own][labels.row_class[rows]]
    inside, depths = states == YES, np.array([labels.labels[at].depth for at in own])
    roots = np.flatnonzero(depths == 1)
    roots = roots[np.argsort(-inside[:, roots].sum(0), kind="stable")]
    group = np.full(len(rows), -1)
    for root in roots[: _FIRST_GROUPS if depths.max() > 1 else MOST_GROUPS]:
        group[inside[:, root]] = root
    while len(np.unique(group[group >= 0])) < MOST_GROUPS:
        # A taxon comes after its ancestors, and takes its rows from the nearest coloured one.
        free = inside & (group[:, None] < np.arange(len(own)))
        taken, sizes = free.sum(0), np.bincount(group + 1)[group + 1]
        evenness = np.minimum(taken, sizes[free.argmax(0)] - taken)
        if evenness.max() <= 0:
            break
        branch = (evenness / np.sqrt(depths)).argmax()
        group[free[:, branch]] = branch
    names = np.where((states == UNKNOWN).all(1), UNLABELLED, OTHER).astype(object)
    for at in np.unique(group[group >= 0]):
        name, whole = labels.labels[own[at]].name, (group[inside[:, at]] == at).all()
        names[group == at] = name if whole else f"other {name}"
    return names


def code_map(codes: np.ndarray, labels: Labels, rows: np.ndarray, seed: int) -> pd.DataFrame:
    """Each row's `x` and `y`, and its `group` under each `source` of labels."""
    points = pd.DataFrame(layout(codes, seed), columns=["x", "y"]).assign(row=rows)
    sources = dict.fromkeys(label.source for label in labels.labels)
    coloured = [points.assign(source=s, group=colour_groups(labels, s, rows)) for s in sources]
    return pd.concat(coloured) if coloured else points.assign(source="", group=UNLABELLED)
