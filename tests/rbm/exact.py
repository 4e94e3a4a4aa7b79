"""Small distributions by enumeration, which owes nothing to the code under test."""

from itertools import combinations, product

import numpy as np
from scipy.special import logsumexp

from repae.rbm.machines import Machines


def states(count):
    return np.array(list(product([0, 1], repeat=count)), float)


def random_machines(count, traits, hidden, seed=0):
    random = np.random.default_rng(seed)
    shapes = [(count, traits, hidden), (count, 1, traits), (count, 1, hidden)]
    return Machines(*(random.normal(size=shape).astype(np.float32) for shape in shapes))


def log_weights(machines, place, rows):
    """log Σ_h exp(−E(v, h)), with every hidden state spelt out."""
    weights, visible, hidden = (
        a[place].astype(float) for a in list(machines.arrays().values())[:3]
    )
    h = states(weights.shape[1])
    return logsumexp(rows @ weights @ h.T + rows @ visible.T + hidden @ h.T, axis=1)


def polynomial(model, rows):
    triples = rows[:, model.triples].prod(axis=2) @ model.strengths
    return rows @ model.bias + ((rows @ model.pairs) * rows).sum(axis=1) / 2 + triples


def coupling(log_weight, members, background):
    """The alternating sum of log weights over the members' states, averaged over `background`."""
    total = 0
    for size in range(len(members) + 1):
        for present in combinations(members, size):
            rows = np.array(background, float)
            rows[:, list(members)] = 0
            rows[:, list(present)] = 1
            total += (-1) ** (len(members) - size) * log_weight(rows).mean()
    return total


def distance(rows, log_weight):
    """Total variation between the rows' frequencies and a distribution over `states`."""
    codes = rows.astype(int) @ 2 ** np.arange(rows.shape[1])[::-1]
    seen = np.bincount(codes, minlength=len(log_weight)) / len(rows)
    return np.abs(seen - np.exp(log_weight - logsumexp(log_weight))).sum() / 2
