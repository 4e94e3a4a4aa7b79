"""The memory that training takes. Imports nothing heavy, so that the workflow can ask for it."""

from itertools import pairwise

from repae.autoencoder.recipe import Recipe

USABLE = 0.8  # the share of a job's memory that models may take


def count_weights(widths: list[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def run_bytes(recipe: Recipe, widths: list[int], replicas: int) -> float:
    """Weights, their working copy, the optimiser's state and scratch; and a batch's activations."""
    per_weight = 22 if recipe.optimiser == "adam" else 14
    network = per_weight * count_weights(widths) + 24 * recipe.batch * sum(widths)
    return network * replicas + 8 * count_weights(widths)


def grid_bytes(recipe: Recipe, widths: list[int]) -> float:
    """The finished models, which are held twice while they are saved."""
    return 8 * len(recipe.gammas) * count_weights(widths)
