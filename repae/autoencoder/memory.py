"""How many runs to stack, and whether even one fits."""

import torch

from repae.autoencoder.footprint import USABLE, grid_bytes, run_bytes
from repae.autoencoder.recipe import Recipe
from repae.errors import UserError
from repae.hardware import host_memory

_CPU_STACK_BYTES = 64e6  # past the cache, a taller stack only slows a CPU down


def total_memory(device: torch.device) -> float:
    """What this job may use. Not what is free now, which would make runs unrepeatable."""
    if device.type == "cuda":
        return torch.cuda.get_device_properties(device).total_memory
    return host_memory()


def runs_per_stack(recipe: Recipe, inputs: int, replicas: int, device: torch.device) -> int:
    """Never from the host's memory: a retry has more, and another size voids its checkpoint."""
    room = USABLE * total_memory(device) if device.type == "cuda" else _CPU_STACK_BYTES
    return max(1, int(room / run_bytes(recipe, recipe.widths(inputs), replicas)))


def check_fit(recipe: Recipe, inputs: int, device: torch.device, source: str) -> None:
    """Refuse a recipe whose R-AE, or whose finished grid, cannot fit."""
    widths = recipe.widths(inputs)
    training = run_bytes(recipe, widths, recipe.replicas)
    finished = grid_bytes(recipe, widths)
    host = torch.device("cpu")
    needs = {host: training + finished} if device == host else {host: finished, device: training}
    for place, need in needs.items():
        if need > USABLE * total_memory(place):
            sizes = "`units`, `hidden`" if recipe.deep else "`units`"
            raise UserError(
                f"{source}: too wide: the {recipe.name} recipe needs about {need / 1e9:,.0f} GB "
                f"for {inputs:,} inputs and {recipe.code_units(inputs):,} units, and the "
                f"{place.type} has {total_memory(place) / 1e9:,.0f} GB; lower {sizes} or "
                f"`replicas` under autoencoder.{recipe.name}, or keep fewer columns "
                "(for a family, with `max_gap_fraction`)"
            )
