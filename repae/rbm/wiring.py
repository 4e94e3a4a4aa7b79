"""The sparse RBM that has exactly the given couplings: one hidden unit to each pair or triple.

A unit wired to just a few traits has one free weight, and its coupling grows with that weight.
So `tuned` can train in terms of couplings, where the loss is convex, and solve for the weights.
"""

import numpy as np
from scipy.optimize import brentq

from repae.data.interactions import Interactions
from repae.rbm.couplings import all_sets, couplings
from repae.rbm.machines import Machines, softplus


def wire(model: Interactions, covariate_weights: np.ndarray) -> Machines:
    traits = len(model.bias)
    sizes = np.array([_triple_weight(abs(strength)) for strength in model.strengths])
    triple_units = _units(traits, model.triples, model.strengths, sizes)

    # Those units bring pair couplings of their own, and all units bring biases.
    pairs = all_sets(traits, 2)
    owed = model.pairs[tuple(pairs.T)] - couplings(triple_units, pairs)[0]
    needed = np.abs(owed) > 1e-9
    sizes = 2 * np.arccosh(np.exp(np.abs(owed[needed]) / 2))
    pair_units = _units(traits, pairs[needed], owed[needed], sizes)
    weights = np.concatenate([pair_units.weights, triple_units.weights], axis=2)
    hidden_bias = np.concatenate([pair_units.hidden_bias, triple_units.hidden_bias], axis=2)
    unbiased = Machines(weights, np.zeros((1, 1, traits)), hidden_bias)
    visible_bias = model.bias - couplings(unbiased, all_sets(traits, 1))[None]
    adjusting = covariate_weights[None] if len(covariate_weights) else None
    return Machines(weights, visible_bias, hidden_bias, adjusting)


def _units(traits: int, sets: np.ndarray, strengths: np.ndarray, sizes: np.ndarray) -> Machines:
    """Units whose input is w × (members present − 1) for a pair, w × (present − 2½) for a triple.

    Flipping the first member turns the coupling negative.
    """
    units, negative = np.arange(len(sets)), strengths < 0
    weights = np.zeros((traits, len(sets)))
    weights[sets.T, units] = sizes
    weights[sets[:, 0], units] = np.where(negative, -sizes, sizes)
    bias = sizes * (negative - (2.5 if sets.shape[1] == 3 else 1))
    return Machines(weights[None], np.zeros((1, 1, traits)), bias[None, None])


def _triple_weight(coupling: float) -> float:
    def excess(weight: float) -> float:
        return softplus(weight * np.array([0.5, -0.5, -1.5, -2.5])) @ [1, -3, 3, -1] - coupling

    return brentq(excess, 0, 2 * coupling + 10) if coupling > 1e-12 else 0.0
