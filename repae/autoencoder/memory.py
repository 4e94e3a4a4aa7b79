"""How many runs to stack, and whether even one fits."""

import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import torch

from repae.autoencoder.recipe import Recipe
from repae.errors import UserError

_USABLE = 0.8
_CPU_STACK_BYTES = 64e6  # past the cache, a taller stack only slows a CPU down


def total_memory(device: torch.device) -> float:
    """What this job may use. Not what is free now, which would make runs unrepeatable."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    limits = [float(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))]
    with suppress(OSError, ValueError):  # a container's limit; "max" if it has none
        limits.append(float(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)


def count_weights(widths: list[int]) -> int:
    return sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))


def run_bytes(recipe: Recipe, widths: list[int], replicas: int) -> float:
    """Weights, their working copy, the optimiser's state and scratch; and a batch's activations."""
    per_weight = 22 if recipe.optimiser == "adam" else 14
    network = per_weight * count_weights(widths) + 24 * recipe.batch * sum(widths)
    return network * replicas + 8 * count_weights(widths)


def runs_per_stack(recipe: Recipe, inputs: int, replicas: int, device: torch.device) -> int:
    room = _USABLE * total_memory(device) if device.type == "cuda" else _CPU_STACK_BYTES
    return max(1, int(room / run_bytes(recipe, recipe.widths(inputs), replicas)))


def check_fit(recipe: Recipe, inputs: int, device: torch.device, source: str) -> None:
    """Refuse a recipe whose R-AE, or whose finished grid, cannot fit."""
    widths = recipe.widths(inputs)
    training = run_bytes(recipe, widths, recipe.replicas)
    finished = 8 * len(recipe.gammas) * count_weights(widths)  # twice, while saved
    host = torch.device("cpu")
    needs = {host: training + finished} if device == host else {host: finished, device: training}
    for place, need in needs.items():
        if need > _USABLE * total_memory(place):
            sizes = "`units`, `hidden`" if recipe.deep else "`units`"
            raise UserError(
                f"{source}: too wide: the {recipe.name} recipe needs about {need / 1e9:,.0f} GB "
                f"for {inputs:,} inputs and {recipe.code_units(inputs):,} units, and the "
                f"{place.type} has {total_memory(place) / 1e9:,.0f} GB; lower {sizes} or "
                f"`replicas` under autoencoder.{recipe.name}, or keep fewer columns "
                "(for a family, with `max_gap_fraction`)"
            )
