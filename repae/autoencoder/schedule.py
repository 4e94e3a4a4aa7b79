"""What changes as training goes on: the rate, the penalty's strength and the pull."""

import math

import numpy as np

from repae.autoencoder.recipe import Recipe

# Steps between pulls. A round is also what a GPU replays and what a checkpoint falls between.
ROUND = 20


def count_rounds(recipe: Recipe, rows: int) -> int:
    steps = recipe.epochs * rows / recipe.batch if recipe.epochs else recipe.steps
    return math.ceil(steps / ROUND)


def rates_and_ramps(recipe: Recipe, index: int, rounds: int) -> np.ndarray:
    """For each step of a round, (ROUND, 2): the learning rate, and the share of γ in force."""
    if recipe.optimiser == "sgd":
        return np.full((ROUND, 2), [recipe.learning_rate, 1], np.float32)
    done = (index * ROUND + np.arange(ROUND) + 0.5) / (rounds * ROUND)
    warm_then_decay = np.minimum(done / 0.05, (1 - done) / 0.3).clip(max=1)
    both = [recipe.learning_rate * warm_then_decay, (done / 0.2).clip(max=1)]
    return np.stack(both, 1, dtype=np.float32)


def pull_per_step(recipe: Recipe, index: int, rows: int) -> float:
    """η λ(t), with λ(t) = λ0 (1 + λ1)^epoch."""
    epoch = index * ROUND * recipe.batch // rows
    growth = math.exp(min(epoch * math.log1p(recipe.pull_growth), 100))  # capped long before e¹⁰⁰
    return recipe.learning_rate * recipe.pull_start * growth
