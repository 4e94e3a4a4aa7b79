"""Adam on a CPU, for a network with one hidden layer.

Few units of the code fire in any row, and four of a step's five products involve those alone.
The kernels take `code` (B, H), `decoder` (H, N) and `slope` (B, N).
"""

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from repae.autoencoder.adam import AdamWeights
from repae.autoencoder.cpu_batches import CpuBatches
from repae.autoencoder.cpu_kernels import DEEP, WIDE
from repae.autoencoder.vectors import add_times, load, store, zeros
from repae.autoencoder.weights import working_type

_BLOCK = 16  # units whose gradients are turned over together; it divides every padded width
_kernel = njit(cache=True, parallel=True, fastmath={"reassoc", "contract"})


@njit
def _nonzero(shares: np.ndarray) -> np.ndarray:
    """np.flatnonzero, without a branch to guess wrongly."""
    places, count = np.empty(len(shares), np.uint32), 0
    for place in range(len(shares)):
        places[np.uint64(count)] = place
        count += shares[place] != 0
    return places[:count]


@njit
def _mix(shares: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """out = shares @ rows"""
    places, width = _nonzero(shares), len(out)
    for column in range(0, width - WIDE + 1, WIDE):
        wide = zeros(WIDE)
        for row in places:
            wide = add_times(wide, shares[row], load(rows, row * width + column, WIDE))
        store(out, column, wide)
    for column in range(width - width % WIDE, width, DEEP):
        narrow = zeros(DEEP)
        for row in places:
            narrow = add_times(narrow, shares[row], load(rows, row * width + column, DEEP))
        store(out, column, narrow)


@_kernel
def _multiply(sparse: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
    for row in prange(len(out)):
        _mix(sparse[row], dense, out[row])


@_kernel
def _multiply_and_turn(sparse: np.ndarray, dense: np.ndarray, out: np.ndarray) -> None:
    """out = (sparse @ dense)ᵀ"""
    for block in prange(len(sparse) // _BLOCK):
        first, rows = block * _BLOCK, np.empty((_BLOCK, len(out)), np.float32)
        for row in range(_BLOCK):
            _mix(sparse[first + row], dense, rows[row])
        for column in range(len(out)):
            for row in range(_BLOCK):
                out[column, np.uint64(first + row)] = rows[row, column]


@_kernel
def _carry_back(
    slope: np.ndarray, decoder: np.ndarray, code: np.ndarray, push: np.ndarray, out: np.ndarray
) -> None:
    for row in prange(len(code)):
        for unit in _nonzero(code[row]):
            total = np.float32(0)
            for column in range(slope.shape[1]):
                total += slope[row, column] * decoder[unit, column]
            out[row, unit] = total + push[row, unit]


class SparseAdam(CpuBatches, AdamWeights):
    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        weights = self.master[layer][0]
        if layer == 0:
            dtype = working_type(self.recipe.precision, weights.device)
            return (inputs.to(dtype) @ weights.to(dtype)).relu_().float()
        logits = inputs.new_empty(1, self.recipe.batch, weights.shape[1])
        _multiply(inputs.numpy()[0], weights.numpy(), logits.numpy()[0])
        return logits

    def backward(self, layer: int, slope: Tensor, inputs: Tensor, push: Tensor | None) -> Tensor:
        assert push is not None
        out = torch.zeros_like(inputs)
        code = inputs[..., : self.widths[layer]]  # the constant 1 is not learnt
        given = slope, self.master[layer], code, push.expand_as(inputs), out
        _carry_back(*(tensor.numpy()[0] for tensor in given))
        return out

    def _fill_gradients(self, inputs: list[Tensor], slopes: list[Tensor]) -> None:
        a, d, gradients = (
            [tensor.numpy()[0] for tensor in each] for each in (inputs, slopes, self.adam.gradients)
        )
        _multiply_and_turn(d[0].T, a[0], gradients[0])
        _multiply(a[1].T, d[1], gradients[1])
