"""A batch's way into a network and out of it, each in one pass on a CPU.

In torch these take a dozen small operations on mixed types, which cost as much as a layer.
"""

import numba
import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from repae.autoencoder.recipe import Recipe
from repae.autoencoder.stack import TrainingRows
from repae.autoencoder.weights import Weights, padded
from repae.data.rows import MISSING


@njit(cache=True, parallel=True)
def _read(
    values: np.ndarray, mean: np.ndarray, protein: bool, centred: bool, out: np.ndarray
) -> None:
    """`Sites.inputs`, less the mean if `centred`, then the constant 1 and the padding."""
    columns, width, shift = values.shape[1], len(mean), np.float32(centred)
    for row in prange(len(values)):
        seen, inputs = values[row], out[row]
        if protein:
            for unit in range(width):
                inputs[unit] = np.float32(0) - shift * mean[unit]
            for column in range(columns):
                inputs[seen[column] * columns + column] += 1
        else:
            for unit in range(width):
                usual = mean[unit]
                bit = usual if seen[unit] == MISSING else np.float32(seen[unit])
                inputs[unit] = bit - shift * usual
        inputs[width:] = 0
        inputs[width] = 1


@njit(cache=True, parallel=True)
def _slope(
    values: np.ndarray, output: np.ndarray, protein: bool, squared: bool, out: np.ndarray
) -> None:
    """`Sites.error_slope`, from the probabilities, then the padding."""
    columns, width = values.shape[1], output.shape[1]
    for row in prange(len(values)):
        seen, chances, slope = values[row], output[row], out[row]
        if protein:
            for unit in range(width):
                slope[unit] = chances[unit]
            for column in range(columns):
                slope[seen[column] * columns + column] -= 1
        else:
            for unit in range(width):
                chance = chances[unit]
                gap = np.float32(0) if seen[unit] == MISSING else chance - np.float32(seen[unit])
                slope[unit] = gap * (chance + chance) * (np.float32(1) - chance) if squared else gap
        slope[width:] = 0


class CpuBatches(Weights):
    """For a lane of one network. Its kernels round the master as they read it, if at all."""

    keeps_copy = False

    def __init__(
        self, master: list[Tensor], working: list[Tensor], data: TrainingRows, recipe: Recipe
    ) -> None:
        super().__init__(master, working, data, recipe)
        threads = torch.get_num_threads()
        most = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        numba.set_num_threads(min(threads, most))
        torch.set_num_threads(threads)  # which starting numba's threads can alter

    def _values_and_room(self, rows: Tensor) -> tuple[np.ndarray, Tensor]:
        room = torch.empty(*rows.shape, padded(self.data.sites.width))
        return self.data.values.numpy()[rows.numpy()[0]], room

    def read(self, rows: Tensor) -> Tensor:
        sites, (values, out) = self.data.sites, self._values_and_room(rows)
        _read(values, sites.mean.numpy(), sites.protein, self.form.from_data, out.numpy()[0])
        return out

    def error_slope(self, logits: Tensor, rows: Tensor) -> Tensor:
        sites, (values, out) = self.data.sites, self._values_and_room(rows)
        output = sites.probabilities(logits[0, :, : sites.width]).numpy()
        _slope(values, output, sites.protein, self.recipe.error == "squared", out.numpy()[0])
        return out
